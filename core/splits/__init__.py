"""Spatial splits: blocks, folds and buffers."""
