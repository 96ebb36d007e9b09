"""From label layers and label rasters to samples, for training and for a target."""
