"""How output layers look when QGIS loads them. A style is a function that sets a renderer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsColorRampShader,
    QgsFillSymbol,
    QgsPalettedRasterRenderer,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterShader,
    QgsRendererCategory,
    QgsSingleBandPseudoColorRenderer,
    QgsSymbol,
)
from qgis.PyQt.QtGui import QColor

from ..core.geo.sources import open_raster
from ..core.language import tr
from ..core.reporting import palette
from ..core.samples.products.legends import class_colours, shown_names

Style = Callable[[Any], None]
#: The most pixels from which the ends of a colour ramp are estimated.
_SAMPLED_PIXELS = 250_000


def by_fold(layer: Any) -> None:
    """Colour blocks or samples by their fold."""
    folds = sorted(fold for fold in layer.uniqueValues(layer.fields().indexOf("fold")) if fold)
    entries = [(fold, palette.fold_colour(int(fold)), str(fold)) for fold in folds]
    _categorise(layer, "fold", [*entries, ("", palette.PALE, tr("training only"))])


def by_role(layer: Any) -> None:
    """Colour the first fold's training, test and buffer zones. All folds' zones overlap."""
    first = layer.minimumValue(layer.fields().indexOf("fold"))
    entries = [(role, *shown) for role, shown in zip(palette.ROLES, _roles())]
    _categorise(layer, f'if("fold" = {int(first)}, "role", NULL)', entries)


def by_error(layer: Any) -> None:
    """Colour predictions as right or wrong, or for numbers as too low or too high."""
    if layer.fields().indexOf("correct") >= 0:
        entries = [(1, palette.BLUE, tr("right")), (0, palette.ORANGE, tr("wrong"))]
        _categorise(layer, "correct", entries)
    else:
        entries = [(1, palette.BLUE, tr("too low")), (0, palette.ORANGE, tr("too high"))]
        _categorise(layer, '"error" < 0', entries)


def by_leak(layer: Any) -> None:
    """Colour test samples by whether training samples leak into them."""
    entries = [(0, palette.BLUE, tr("clear")), (1, palette.VERMILION, tr("exposed"))]
    _categorise(layer, "exposed", entries)


def by_spot(layer: Any) -> None:
    """Colour blocks as hot spots of error, cold spots, or neither."""
    entries = [
        (1, palette.VERMILION, tr("hot spot")),
        (0, palette.PALE, tr("as expected")),
        (-1, palette.BLUE, tr("cold spot")),
    ]
    _categorise(layer, "hotspot", entries)


def sites(layer: Any) -> None:
    """Colour sites by whether their label has been filled in."""
    entries = [(1, palette.YELLOW, tr("to label")), (0, palette.BLUE, tr("labelled"))]
    _categorise(layer, '"label" IS NULL', entries, opacity=1)


def role_raster(layer: Any) -> None:
    """Colour a mask's training, test and buffer pixels."""
    _paint(layer, [(code, *role) for code, role in enumerate(_roles(), 1)])


def applicability(layer: Any) -> None:
    """Colour the pixels inside and outside the area of applicability."""
    _paint(layer, [(0, palette.VERMILION, tr("outside")), (1, palette.SKY, tr("inside"))])


def prediction(layer: Any) -> None:
    """Colour a map of classes as its file says, or a map of numbers by a ramp.

    QGIS would list a palette's unused values too.
    """
    if isinstance(layer.renderer(), QgsPalettedRasterRenderer):
        _paint(layer, _legend_in(layer.source()), opacity=1)
    else:
        _shade(layer, palette.RISING)


def class_polygons(map_path: str) -> Style:
    """Return the style of a map's polygons, which have the colours and names of its file."""
    return partial(by_class, _legend_in(map_path))


def by_class(legend: list[tuple[int, str, str]], layer: Any) -> None:
    """Fill polygons by their field `class`, given each one's code, colour and name."""
    categories = []
    for code, colour, name in legend:
        symbol = QgsFillSymbol.createSimple({"color": colour, "outline_color": colour})
        categories.append(QgsRendererCategory(code, symbol, name))
    layer.setRenderer(QgsCategorizedSymbolRenderer("class", categories))


def dissimilarity(layer: Any) -> None:
    """Shade the dissimilarity index with the rising ramp."""
    _shade(layer, palette.RISING)


def expected_score(layer: Any) -> None:
    """Shade a score with the reversed ramp, so that low scores look like high dissimilarity."""
    _shade(layer, palette.RISING[::-1])


def _legend_in(map_path: str) -> list[tuple[int, str, str]]:
    """Return the code, colour and name of each class of a map's file."""
    dataset = open_raster(map_path)
    colours = class_colours(dataset)
    names = shown_names(dataset) or {code: str(code) for code in colours if any(colours[code])}
    return [(code, QColor(*colours.get(code, ())).name(), name) for code, name in names.items()]


def _roles() -> list[tuple[str, str]]:
    """Return the colour and the label of training, test and buffer."""
    return list(zip(palette.ROLES.values(), (tr("training"), tr("test"), tr("buffer"))))


def _paint(layer: Any, entries: list[tuple[int, str, str]], opacity: float = 0.6) -> None:
    """Give a raster a palette, from entries of code, colour and label."""
    classes = [
        QgsPalettedRasterRenderer.Class(code, QColor(colour), label)
        for code, colour, label in entries
    ]
    renderer = QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes)
    renderer.setOpacity(opacity)
    layer.setRenderer(renderer)


def _shade(layer: Any, colours: Sequence[str]) -> None:
    """Give a raster a colour ramp, between its 2nd and 98th percentile.

    So a few extremes do not take all contrast.
    """
    provider = layer.dataProvider()
    low, high = provider.cumulativeCut(1, 0.02, 0.98, layer.extent(), _SAMPLED_PIXELS)
    if not low < high:  # Also where they are NaN.
        low = 0
        high = 1
    steps = [low + (high - low) * step / (len(colours) - 1) for step in range(len(colours))]
    ramp = QgsColorRampShader(low, high)
    ramp.setColorRampItemList(
        [
            QgsColorRampShader.ColorRampItem(value, QColor(colour), f"{value:.3g}")
            for value, colour in zip(steps, colours)
        ]
    )
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(ramp)
    renderer = QgsSingleBandPseudoColorRenderer(provider, 1, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    layer.setRenderer(renderer)


def _categorise(
    layer: Any, expression: str, entries: list[tuple[Any, str, str]], opacity: float = 0.6
) -> None:
    """Colour features by a field or an expression, from entries of value, colour and label."""
    categories = []
    for value, colour, label in entries:
        symbol = QgsSymbol.defaultSymbol(layer.geometryType())
        symbol.setColor(QColor(colour))
        symbol.setOpacity(opacity)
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
        """Apply the style, and let this object be freed."""
        self._style(layer)
        Styler.waiting.discard(self)
