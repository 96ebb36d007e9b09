"""The picture of a delivered map, with its legend and its scale."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap, ListedColormap
from matplotlib.patches import Patch
from matplotlib.transforms import ScaledTranslation

from ...phrases import figure, unit_name
from .. import palette
from ..map_sketch import MapSketch
from ..statement import Statement
from .lettering import choose_fonts, literal

#: In inches: the room around the map.
MARGIN = 0.05
#: In inches: the room for the scale bar.
BELOW = 0.25
#: In inches: the room for a colour bar.
COLOUR_BAR = 1.1


def delivered_map(axes: Axes, statement: Statement) -> None:
    """Draw a statement's map, with the legend to its right and a scale bar below."""
    sketch = statement.sketch
    if sketch is None:
        return
    height, width = np.multiply(sketch.values.shape, sketch.cell)
    placing: dict[str, Any] = {"extent": (0, width, 0, height), "interpolation": "nearest"}
    if sketch.legend:
        colours = ListedColormap([colour for _, colour in sketch.legend])
        axes.imshow(sketch.values, colours, vmin=-0.5, vmax=colours.N - 0.5, **placing)
        _legend(axes, [sketch.legend[at] for at in statement.shown if sketch.areas[at]])
    else:
        low, high = np.nanpercentile(sketch.values, (2, 98))
        ramp = LinearSegmentedColormap.from_list("rising", palette.RISING)
        image = axes.imshow(sketch.values, ramp, vmin=low, vmax=high, **placing)
        bar = axes.figure.colorbar(image, axes.inset_axes((1.03, 0.2, 0.03, 0.6)), extend="both")
        bar.ax.tick_params(labelsize="small")
    axes.set_xticks([])
    axes.set_yticks([])
    for spine in axes.spines.values():
        spine.set_color(palette.GREY)
    _scale_bar(axes, sketch, width)
    choose_fonts(axes)
    _centre(axes, width / height)


def _centre(axes: Axes, ratio: float) -> None:
    """Centre the map with its legend. matplotlib's own layout cuts off one beside a fixed shape."""
    page: Any = axes.figure
    legend = axes.get_legend()
    beside = COLOUR_BAR
    if legend:
        renderer = FigureCanvasAgg(page).get_renderer()
        beside = legend.get_window_extent(renderer).width / page.dpi + 2 * MARGIN
    page_width, page_height = page.get_size_inches()
    width = min(page_width - beside - MARGIN, (page_height - BELOW - MARGIN) * ratio)
    height = width / ratio
    left = (page_width - beside - width + MARGIN) / 2
    bottom = page_height - MARGIN - height
    place = (left / page_width, bottom / page_height, width / page_width, height / page_height)
    axes.set_position(place)


def _legend(axes: Axes, entries: list[tuple[str, str]]) -> None:
    axes.legend(
        [Patch(facecolor=colour, edgecolor=palette.GREY, linewidth=0.5) for _, colour in entries],
        [literal(name, 36) for name, _ in entries],
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize="small",
        labelspacing=0.3,
        handlelength=1.4,
    )


def _scale_bar(axes: Axes, sketch: MapSketch, width: float) -> None:
    """Draw the longest bar of 1, 2 or 5 times a power of ten within a third of the width."""
    power = 10 ** np.floor(np.log10(width / 3))
    length = max(step * power for step in (1, 2, 5) if step * power <= width / 3 * 1.001)
    text = f"{figure(length)} {unit_name(sketch.unit)}"
    if sketch.unit == "m" and length >= 1000:
        text = f"{figure(length / 1000)} km"
    below = axes.transAxes + ScaledTranslation(0, -0.13, axes.figure.dpi_scale_trans)
    share = length / width
    style: dict[str, Any] = {"c": palette.INK, "lw": 3, "solid_capstyle": "butt", "clip_on": False}
    axes.plot([0, share], [0, 0], transform=below, scalex=False, scaley=False, **style)
    axes.text(share, 0, f"  {text}", transform=below, va="center", size="small")
