"""Remembering a check that has not been delivered, so that its labelling can be resumed.

The QGIS profile holds it, since a project may be unsaved.
"""

from __future__ import annotations

from itertools import compress
from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayerStyle, QgsProject, QgsRasterLayer, QgsSettings, QgsVectorLayer

from ...core.errors import InputError
from ..maps.bundle import DRAWN_FOR, MapBundle
from ..maps.current_map import CurrentMap
from ..maps.judgement_folder import JudgementFolder
from ..maps.map_folder import MapFolder
from ..runs.recorded_inputs import recall

#: The setting that holds the sources of its map, its points, and any map that it is compared with.
UNFINISHED = "GeoHoldout/unfinished"
#: The styles of those maps by source, which may be all that names their classes.
_STYLES = f"{UNFINISHED}/styles"
#: The source of the one that the points were drawn for.
_DRAWN_FOR = f"{UNFINISHED}/drawn_for"


def remember(bundle: MapBundle, *, replace: bool) -> None:
    """Note a check as unfinished. It takes the place of another only if it is to `replace` it."""
    if _stored() != _sources(bundle) and (replace or not _stored()):
        QgsSettings().setValue(UNFINISHED, _sources(bundle))
        maps = [layer for layer in (bundle.map, bundle.other) if layer is not None]
        QgsSettings().setValue(_STYLES, {layer.source(): _style_of(layer) for layer in maps})
        drawn_for = bundle.drawn_for
        QgsSettings().setValue(_DRAWN_FOR, drawn_for.source() if drawn_for in maps else "")
        QgsSettings().sync()


def forget(bundle: MapBundle) -> None:
    """Note that a check is finished."""
    if (
        bundle.map is not None
        and bundle.points is not None
        and _stored()[:2] == _sources(bundle)[:2]
    ):
        QgsSettings().remove(UNFINISHED)


def is_out_of_reach(current: CurrentMap) -> bool:
    """Return whether there is an unfinished check that the dock does not show or list."""
    loaded = {layer.source() for layer in QgsProject.instance().mapLayers().values()}
    return bool(_stored()) and (current.bundle is None or not loaded.issuperset(_stored()))


def map_source() -> str:
    """Return the file of the unfinished check's map, or '' if there is no such check."""
    return next(iter(_stored()), "")


def resume(current: CurrentMap) -> None:
    """Load whatever of that check the project lacks, with the image to label on, and take it."""
    sources = _stored()  # The map, its points, and perhaps the map that it is compared with.
    exists = [Path(source.partition("|")[0]).is_file() for source in sources]
    if not all(exists[:2]):
        QgsSettings().remove(UNFINISHED)
        raise InputError("Its files are gone: {files}.", files=", ".join(sources))
    sources = [*compress(sources, exists)]
    has_image = _load_folder(MapFolder, sources[0], "PREDICTION")
    has_image &= _load_folder(JudgementFolder, sources[1], "CHECK_POINTS")
    kinds = (QgsRasterLayer, QgsVectorLayer, QgsRasterLayer)
    styles = QgsSettings().value(_STYLES) or {}
    layers = [_layer_of(kind, source, styles.get(source)) for kind, source in zip(kinds, sources)]
    if not QgsProject.instance().crs().isValid():
        QgsProject.instance().setCrs(layers[0].crs())
    if (drawn_for := QgsSettings().value(_DRAWN_FOR)) in sources:
        layers[1].setCustomProperty(DRAWN_FOR, layers[sources.index(drawn_for)].id())
    current.take(*layers)
    if not has_image:
        raise InputError("The map's image is no longer where it was. Load one to label on.")


def _load_folder(kind: type[MapFolder], source: str, output: str) -> bool:
    """Load the folder that has a source as its output, if any. False if its image is gone."""
    path = Path(source.partition("|")[0]).resolve()
    folder = kind(path.parent)
    record = folder.record() if path.name == kind.files[output] else None
    if record is None:
        return True
    prefix = "TARGET_" if "TARGET_RASTER" in record["inputs"] else ""
    try:
        recall(record, folder.path, [prefix + "RASTER", prefix + "EXTRA_RASTERS"])
    except InputError:  # The labels must stay within reach without the image.
        return False
    finally:
        folder.layers()
    return True


def _layer_of(kind: Any, source: str, style: str | None) -> Any:
    """Return the project's layer of a source, or else load it with the `style` that it had."""
    project = QgsProject.instance()
    layer = next(
        (loaded for loaded in project.mapLayers().values() if loaded.source() == source), None
    )
    if layer is None:
        name = f"{Path(source).stem} ({Path(source).parent.name})"
        layer = project.addMapLayer(kind(source, name))
        if layer is None:
            raise InputError("{path} cannot be opened. Use an intact copy.", path=source)
        if style:
            QgsMapLayerStyle(style).writeToLayer(layer)
    return layer


def _style_of(layer: Any) -> str:
    style = QgsMapLayerStyle()
    style.readFromLayer(layer)
    return str(style.xmlData())


def _stored() -> list[str]:
    return list(QgsSettings().value(UNFINISHED) or [])


def _sources(bundle: MapBundle) -> list[str]:
    layers = (bundle.map, bundle.points, bundle.other)
    return [layer.source() for layer in layers if layer is not None]
