"""The legend of the raster that shows where two maps differ, and which is probably right."""

from __future__ import annotations

from ..judging.disagreement import Side
from ..language import tr
from . import palette


def side_legend(name: str, other: str) -> dict[int, tuple[str, str]]:
    """Return the name and the colour of each code of the raster of disagreement."""
    return {
        int(Side.AGREE): (tr("they agree"), palette.PALE),
        int(Side.MAP): (tr("probably '{name}'", name=name), palette.BLUE),
        int(Side.OTHER): (tr("probably '{name}'", name=other), palette.ORANGE),
        int(Side.OPEN): (tr("either may be right"), palette.INK),
    }
