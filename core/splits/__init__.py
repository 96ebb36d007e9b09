"""Spatial cross-validation: samples go into blocks, blocks into folds, and a buffer between.

Start at `plan.py`, which makes the splits that a `config.py` asks for, as `split.py` holds them.
"""
