"""How far things resemble their neighbours: semivariograms, Moran's I and Geary's C."""
