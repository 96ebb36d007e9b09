"""The loop in which the user's labels teach a map."""
