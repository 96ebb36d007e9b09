"""What a file or a sensor's product says of its bands: scales, wavelengths and legends."""
