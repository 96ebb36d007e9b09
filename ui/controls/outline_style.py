"""The style of polygons through which the user must still see the image."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsFillSymbol, QgsSingleSymbolRenderer

from ...core.reporting import palette


def show_as_outline(layer: Any) -> None:
    """Draw a layer's polygons with a yellow edge and no fill."""
    outline = {"style": "no", "outline_color": palette.YELLOW, "outline_width": "0.7"}
    layer.setRenderer(QgsSingleSymbolRenderer(QgsFillSymbol.createSimple(outline)))
