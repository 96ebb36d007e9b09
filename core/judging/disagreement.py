"""Where two maps differ, which of them is probably right there, and where labels would tell.

A pixel's gap is the difference of two numbers, or for classes 0 where they agree. Its loss is the
chance of a wrong class, or the squared error to expect.
"""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from ..arrays import Array

#: So many of the check points measure each map's own accuracy, wherever the two agree.
AGREEING_SHARE = 0.2
#: Numbers agree where their gap is under this share of the error to expect of them.
SMALL_GAP = 0.5
#: A class that cannot be judged is as doubtful as any can be.
UNKNOWN_LOSS = 0.5


class Side(IntEnum):
    """The codes of the raster of disagreement."""

    AGREE = 0
    #: The first map is probably right.
    MAP = 1
    #: The other map is probably right.
    OTHER = 2
    #: They differ, and nothing tells which is right.
    OPEN = 3


def sides(gaps: Array, losses: Array, other_losses: Array, of_classes: bool) -> Array:
    """Return each pixel's `Side`, given the `gaps` between two maps and their losses, or NaN."""
    differs = gaps != 0
    if not of_classes:
        differs &= ~(gaps**2 <= SMALL_GAP**2 * np.minimum(losses, other_losses))
    cases = [~differs, losses < other_losses, other_losses < losses]
    return np.select(cases, [Side.AGREE, Side.MAP, Side.OTHER], Side.OPEN)


def deciding_priorities(
    gaps: Array, losses: Array, other_losses: Array, of_classes: bool
) -> tuple[Array, Array]:
    """Return the rank and the worth of pixels as check points that are to tell two maps apart.

    The rank orders the pixels into strata, and the worth weighs their chance of being drawn.
    A label says nothing of the difference where the maps agree, so few points lie there. A gap is
    NaN where the other map has no value, and a loss where a class cannot be judged.
    """
    gaps = np.nan_to_num(gaps)
    losses = np.nan_to_num(losses, nan=UNKNOWN_LOSS)
    other_losses = np.where(np.isnan(other_losses), losses, other_losses)
    if not gaps.any():
        return losses, np.ones(len(gaps))
    if not of_classes:
        # The difference of two squared errors varies as the gap times the errors (Neyman).
        worth = np.abs(gaps) * np.sqrt(losses + other_losses)
        worth = AGREEING_SHARE + (1 - AGREEING_SHARE) * worth / worth.mean()
        return worth, worth
    differs = gaps != 0
    differing_pixels_share = differs.mean()
    agreeing_points_share = min(AGREEING_SHARE, 1 - differing_pixels_share)
    worth = np.where(
        differs,
        (1 - agreeing_points_share) / differing_pixels_share,
        agreeing_points_share / (1 - differing_pixels_share or 1),
    )
    # Losses lie between 0 and 1, so less 3 the pixels that agree come first, and fill whole strata.
    rank = np.where(differs, other_losses - losses, losses - 3)
    return rank, worth
