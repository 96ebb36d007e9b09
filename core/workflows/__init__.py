"""One workflow for each algorithm: from its input layers to its results and their record."""
