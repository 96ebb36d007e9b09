"""From images and label layers to samples."""
