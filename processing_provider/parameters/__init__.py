"""Groups of parameters that several algorithms share: their definitions and their reading."""
