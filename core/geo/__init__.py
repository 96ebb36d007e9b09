"""Where things are: pixel grids, ground distances and shapes."""
