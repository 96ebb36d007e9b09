"""Field work: where to label next, and what a probability sample says of a map."""
