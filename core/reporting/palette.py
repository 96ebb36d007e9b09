"""Colours that readers with any common colour blindness can tell apart (Okabe and Ito)."""

BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
VERMILION = "#D55E00"
SKY = "#56B4E9"
PURPLE = "#CC79A7"
YELLOW = "#F0E442"
GREY = "#999999"
INK = "#222222"
PALE = "#CCCCCC"

SERIES = (BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, YELLOW, INK)
#: From pale to dark, for numbers.
RISING = ("#FFF7D6", YELLOW, ORANGE, VERMILION, "#4D1A00")
PROTOCOLS = {"random": ORANGE, "matched": SKY, "spatial": BLUE}
ROLES = {"training": BLUE, "test": ORANGE, "buffer": PALE}


def fold_colour(fold: int) -> str:
    """Return a fold's colour. Folds count from 1; 0 is for blocks that only train, and is pale."""
    return SERIES[(fold - 1) % len(SERIES)] if fold else PALE
