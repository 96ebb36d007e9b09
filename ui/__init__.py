"""What the plugin shows in the QGIS window. Nothing here computes."""
