"""Colours that readers with any common colour blindness can tell apart (Okabe and Ito)."""

BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, YELLOW, GREY = "#56B4E9", "#CC79A7", "#F0E442", "#999999"
INK, PALE = "#222222", "#CCCCCC"

SERIES = (BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, YELLOW, INK)
#: From pale to dark, for numbers.
RISING = ("#FFF7D6", YELLOW, ORANGE, VERMILION, "#4D1A00")
PROTOCOLS = {"random": ORANGE, "matched": SKY, "spatial": BLUE}
ROLES = {"training": BLUE, "test": ORANGE, "buffer": PALE}


def fold_colour(fold: int) -> str:
    """Folds count from 1; blocks that only train are pale."""
    return SERIES[(fold - 1) % len(SERIES)] if fold else PALE
