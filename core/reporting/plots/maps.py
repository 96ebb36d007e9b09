"""Small maps of the samples, drawn from a record's thumbnails: coarse cells with a code each."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array

from ...language import tr
from ...phrases import figure, round_down, unit_name
from .. import palette
from ..record import Record
from .axes import legend_below
from .lettering import choose_fonts

#: Maps with fewer cells than this show dots, since single cells would be too small to see.
FEW_CELLS = 1200
MOST_LEGEND_ENTRIES = 9


def folds(axes: Axes, thumbnail: Record) -> None:
    """Draw a map of the samples, coloured by the fold that tests them."""
    legend = {
        fold: (
            tr("fold {number}", number=fold) if fold else tr("training only"),
            palette.fold_colour(fold),
        )
        for fold in sorted(set(thumbnail["fold"]))
    }
    draw_map(axes, thumbnail, thumbnail["fold"], legend)


def roles(axes: Axes, thumbnail: Record) -> None:
    """Draw a map of one fold's training, test and buffer samples."""
    names = (tr("training"), tr("test"), tr("buffer"))
    legend = dict(enumerate(zip(names, palette.ROLES.values()), 1))
    draw_map(axes, thumbnail, thumbnail["role"], legend)


def leaks(axes: Axes, thumbnail: Record) -> None:
    """Draw a map of an audited split: which training samples leak, and which tests are exposed."""
    names = (tr("training, kept"), tr("training, leaks"), tr("test, clear"), tr("test, exposed"))
    colours = (palette.BLUE, palette.SKY, palette.PALE, palette.VERMILION)
    draw_map(axes, thumbnail, thumbnail["code"], dict(enumerate(zip(names, colours))))


def errors(axes: Axes, record: Record) -> None:
    """Draw a map of how wrong the spatial folds' predictions are at each sample."""
    names = (tr("within ½ SD"), tr("within 1 SD"), tr("over 1 SD"), tr("not tested"))
    if record["samples"]["classes"]:
        names = (tr("always right"), tr("sometimes"), tr("always wrong"), tr("not tested"))
    thumbnail = record["errors"]
    colours = (palette.SKY, palette.YELLOW, palette.VERMILION, palette.PALE)
    legend = {code: (names[code], colours[code]) for code in sorted(set(thumbnail["code"]))}
    draw_map(axes, thumbnail, thumbnail["code"], legend)


def draw_map(
    axes: Axes, thumbnail: Record, codes: list[int], legend: dict[int, tuple[str, str]]
) -> None:
    """Colour each cell of a thumbnail by its code. `legend` gives each code's name and colour."""
    rows = np.array(thumbnail["row"])
    columns = np.array(thumbnail["column"])
    height = rows.max() + 1
    width = columns.max() + 1
    colours = to_rgba_array([legend[code][1] for code in codes])
    if len(rows) < FEW_CELLS:
        axes.scatter(columns + 0.5, rows + 0.5, s=12, c=colours, lw=0, zorder=3)
    else:
        image = np.zeros((height, width, 4))
        image[rows, columns] = colours
        axes.imshow(image, extent=(0, width, height, 0), interpolation="nearest")
    axes.add_collection(
        LineCollection(thumbnail.get("outlines", []), colors="#555555", linewidths=0.5)
    )

    side = max(height, width)
    margin = side * 0.02
    # The scale bar lies under the map, and spans up to a quarter of its longer side.
    bar = round_down(side * thumbnail["cell"] / 4, 1)
    level = height + 3 * margin
    axes.axhspan(height + margin, height + 5 * margin, color="white", zorder=4)
    axes.plot([0, bar / thumbnail["cell"]], [level] * 2, c=palette.INK, lw=2, zorder=5)
    text = f"{figure(bar)} {unit_name(thumbnail['unit'])}"
    axes.text(bar / thumbnail["cell"] + margin, level, text, va="center", size="small", zorder=5)
    axes.set_xlim(-margin, max(width, side / 2) + margin)
    axes.set_ylim(height + 5 * margin, -margin)
    axes.set_aspect("equal")
    axes.set_axis_off()
    choose_fonts(axes)
    if len(legend) <= MOST_LEGEND_ENTRIES:
        for name, colour in legend.values():
            axes.plot([], [], "s", c=colour, label=name)
        legend_columns = 5 if len(legend) > 4 else 3
        if len(legend) == 4:
            legend_columns = 2
        legend_below(axes, legend_columns, drop=0)
