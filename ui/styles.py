"""How output layers look when QGIS loads them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsPalettedRasterRenderer,
    QgsProcessingLayerPostProcessorInterface,
    QgsRendererCategory,
    QgsSymbol,
)
from qgis.PyQt.QtGui import QColor

from ..core.language import tr
from ..core.reporting import palette

Style = Callable[[Any], None]


def by_fold(layer: Any) -> None:
    folds = sorted(fold for fold in layer.uniqueValues(layer.fields().indexOf("fold")) if fold)
    entries = [(fold, palette.fold_colour(int(fold)), str(fold)) for fold in folds]
    _categorise(layer, "fold", [*entries, ("", palette.PALE, tr("training only"))])


def by_role(layer: Any) -> None:
    """All folds' zones lie on top of each other, so the first fold's are shown."""
    first = layer.minimumValue(layer.fields().indexOf("fold"))
    entries = [(role, colour, role) for role, colour in palette.ROLES.items()]
    _categorise(layer, f'if("fold" = {int(first)}, "role", NULL)', entries)


def by_error(layer: Any) -> None:
    if layer.fields().indexOf("correct") >= 0:
        entries = [(1, palette.BLUE, tr("right")), (0, palette.ORANGE, tr("wrong"))]
        _categorise(layer, "correct", entries)
    else:
        entries = [(1, palette.BLUE, tr("too low")), (0, palette.ORANGE, tr("too high"))]
        _categorise(layer, '"error" < 0', entries)


def by_leak(layer: Any) -> None:
    entries = [(0, palette.BLUE, tr("clear")), (1, palette.VERMILION, tr("exposed"))]
    _categorise(layer, "exposed", entries)


def role_raster(layer: Any) -> None:
    classes = [
        QgsPalettedRasterRenderer.Class(code, QColor(colour), role)
        for code, (role, colour) in enumerate(palette.ROLES.items(), 1)
    ]
    renderer = QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes)
    renderer.setOpacity(0.6)
    layer.setRenderer(renderer)


def _categorise(layer: Any, expression: str, entries: list[tuple[Any, str, str]]) -> None:
    categories = []
    for value, colour, label in entries:
        symbol = QgsSymbol.defaultSymbol(layer.geometryType())
        symbol.setColor(QColor(colour))
        symbol.setOpacity(0.6)
        categories.append(QgsRendererCategory(value, symbol, label))
    layer.setRenderer(QgsCategorizedSymbolRenderer(expression, categories))


class Styler(QgsProcessingLayerPostProcessorInterface):
    """Applies a style on the main thread, once the layer is loaded."""

    #: QGIS silently skips a post-processor to which Python holds no reference.
    waiting: set[Styler] = set()  # noqa: RUF012

    def __init__(self, style: Style) -> None:
        super().__init__()
        self._style = style
        Styler.waiting.add(self)

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        self._style(layer)
        Styler.waiting.discard(self)
