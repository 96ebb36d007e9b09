"""Step 1: the form of the image and its labels, and diagnosing them or judging a map."""
