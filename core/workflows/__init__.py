"""Whole jobs, one per algorithm: from sources to results and their record."""
