"""One thin class per algorithm."""
