"""Steps 2 and 4: making a map, keeping it with its files, and delivering it."""
