"""The widgets, layer lists and canvas helpers that all pages share."""
