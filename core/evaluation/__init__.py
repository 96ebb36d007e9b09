"""Models, the protocols that test them, and their scores."""
