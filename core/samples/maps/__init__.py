"""Finished maps and predictions, read beside their labels."""
