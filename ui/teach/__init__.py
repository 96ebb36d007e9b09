"""Teaching a map: the user labels points and polygons in rounds, and the model learns them."""
