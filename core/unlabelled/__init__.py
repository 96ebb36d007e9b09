"""Estimates a map's score where there are no labels, from test folds and the map's pixels."""
