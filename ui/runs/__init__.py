"""Running an algorithm in the background, and the list and summaries of past runs."""
