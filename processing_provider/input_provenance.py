"""Where an input came from: written into a run's record, and found again from it.

An input's origin is a dict with its name, path, provider, CRS and the fingerprint of its content.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsRasterRange,
    QgsVectorLayer,
)

from ..core.errors import InputError
from ..core.geo.packages import package_contents
from ..core.geo.sources import WRAPPER, file_behind, split_source_name
from ..core.progress import Progress
from ..core.reporting.provenance import file_fingerprint, rows_fingerprint
from ..core.samples.rasters.raster import Raster, RasterSource
from ..core.workflows.steps.fold_folder import FoldFolder
from . import compat
from .arguments import LAYER_KINDS, Arguments
from .layers import VectorSource

#: Only local files are recorded. Other sources can hold passwords, and a record is passed on.
FILE_PROVIDERS = ("gdal", "ogr", "delimitedtext")
#: The parts of a source that choose within its file.
URI_PARTS = ("layerName", "layerId", "subset", "geometryType", "openOptions")


def local_file(source: RasterSource | VectorSource) -> tuple[Path | None, dict[str, Any]]:
    """Return the file behind a source, or None, and what the source chooses within it."""
    if isinstance(source, RasterSource):
        before, file, after = split_source_name(source.path) or ("", None, "")
        around = {"around": [before, after]} if before or after else {}
        return file.resolve() if file else None, around
    provider = source.provider
    if provider not in FILE_PROVIDERS:
        return None, {}
    parts = QgsProviderRegistry.instance().decodeUri(provider, source.path)
    path = Path(parts.get("path") or "")
    if parts.get("vsiPrefix") or not path.is_file():
        return None, {}
    chosen = {key: parts[key] for key in URI_PARTS if not compat.is_null(parts.get(key))}
    return path.resolve(), {key: value for key, value in chosen.items() if value not in ("", [])}


def files_of(argument: Any) -> list[tuple[Path, str | None]]:
    """Return the local files that an argument reads, each with its layer in a GeoPackage."""
    if isinstance(argument, Path):
        return [(argument, None)]
    if isinstance(argument, tuple):
        return [file for source in argument for file in files_of(source)]
    if isinstance(argument, FoldFolder):
        return [(Path(file), None) for file in argument.files]
    if isinstance(argument, RasterSource):
        return [
            (Path(file_behind(file) or file).resolve(), None) for file in Raster(argument).files
        ]
    path, parts = local_file(argument) if isinstance(argument, VectorSource) else (None, {})
    if path is None:
        return []
    layers_from_id = package_contents(path)[int(parts.get("layerId", 0)) :]
    layer = parts.get("layerName") or next(iter(layers_from_id), None)
    endings = (".shp", ".dbf", ".shx") if path.suffix.lower() == ".shp" else ()
    return [(path, layer), *((path.with_suffix(ending), None) for ending in endings)]


def describe(arguments: Arguments, folder: Path | None, progress: Progress) -> dict[str, Any]:
    """Return the arguments that are set, as a record holds them: layers by their origin.

    `folder` is where the record will lie, if it is kept.
    """
    described = {}
    for name, value in arguments.items():
        if isinstance(value, tuple):
            described[name] = _origins(value, folder, progress)
        elif isinstance(value, (RasterSource, VectorSource, FoldFolder)):
            described[name] = _origin(value, folder, progress)
        elif value is not None:
            described[name] = value
    return described


def _origins(
    sources: tuple[RasterSource | VectorSource, ...], folder: Path | None, progress: Progress
) -> dict[str, Any]:
    """Return the origin of a list of layers. Its fingerprint depends on their order."""
    layers = [_origin(source, folder, progress) for source in sources]
    rows = (f"{at} {layer['fingerprint']}".encode() for at, layer in enumerate(layers))
    name = ", ".join(layer["name"] for layer in layers)
    return {"name": name, "layers": layers, "fingerprint": rows_fingerprint(rows)}


def _origin(
    source: RasterSource | VectorSource | FoldFolder, folder: Path | None, progress: Progress
) -> dict[str, Any]:
    path, parts = (source.path, {}) if isinstance(source, FoldFolder) else local_file(source)
    origin: dict[str, Any] = {
        "name": source.name,
        "parts": parts,
        "path": str(path) if path else None,
    }
    if path is not None and folder is not None and path.anchor == folder.anchor:
        origin["relative_path"] = Path(os.path.relpath(path, folder)).as_posix()
    if isinstance(source, FoldFolder):
        origin.update(provider="folder", fingerprint=file_fingerprint(source.files, progress))
    elif isinstance(source, RasterSource):
        missing = [
            [band, *map(str, span)] for band, spans in source.missing.items() for span in spans
        ]
        origin.update(
            provider="gdal", crs=source.crs, missing=missing, untagged=sorted(source.untagged)
        )
        origin["fingerprint"] = file_fingerprint(Raster(source).files, progress)
    else:
        origin.update(provider=source.provider, crs=compat.wkt(source.features.sourceCrs()))
        origin["fingerprint"] = rows_fingerprint(source.rows())
    return origin


def recorded_values(
    algorithm: Any,
    record: dict[str, Any],
    path: Path,
    given: Arguments,
    parameters: dict[str, Any],
    context: Any,
) -> dict[str, Any]:
    """Return the inputs of the record at `path` as parameters, with any `given` layers instead."""
    values = dict(record["inputs"])
    try:
        for name, origin in record["inputs"].items():
            definition = algorithm.parameterDefinition(name)
            if definition and definition.type() in LAYER_KINDS:
                values[name] = (
                    parameters[name] if given[name] else reopen(name, origin, path.parent, context)
                )
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            "The inputs in '{file}' are damaged. Use an intact copy.", file=path.name
        ) from error
    return values


def reopen(name: str, origin: dict[str, Any], folder: Path, context: Any) -> Any:
    """Return the layer that `origin` describes, a list of layers, or a folder's path.

    `folder` is the record's. The file is looked for as it lay from there, then where it was, then
    beside the record.
    """
    if "layers" in origin:
        return [reopen(name, part, folder, context) for part in origin["layers"]]
    former = origin["path"] if origin["provider"] in (*FILE_PROVIDERS, "folder") else None
    places = (
        [origin.get("relative_path"), former, Path(former.replace("\\", "/")).name]
        if former
        else []
    )
    path = next((folder / place for place in places if place and (folder / place).exists()), None)
    if path is None:
        layer = origin["name"]
        if former:
            raise InputError(
                "The record's {name}, '{layer}', is no longer at {former}, nor beside the record. "
                "Give it as {name}.",
                name=name,
                layer=layer,
                former=former,
            )
        raise InputError(
            "The record's {name}, '{layer}', was not a local file. Give it as {name}.",
            name=name,
            layer=layer,
        )
    if origin["provider"] == "folder":
        return str(path)
    parts = {key: value for key, value in origin["parts"].items() if key in URI_PARTS}
    uri = QgsProviderRegistry.instance().encodeUri(
        origin["provider"], {**parts, "path": str(path.resolve())}
    )
    before, after = origin["parts"].get("around", ("", ""))
    if (before or after) and WRAPPER.fullmatch(before):
        uri = f"{before}{path.resolve()}{after}"
    kind = QgsRasterLayer if origin["provider"] == "gdal" else QgsVectorLayer
    layer = kind(uri, origin["name"], origin["provider"])
    if not layer.isValid():
        raise InputError(
            "The record's {name}, {path}, cannot be opened. Give it as {name}.",
            name=name,
            path=path,
        )
    if origin["crs"] != compat.wkt(layer.crs()):
        layer.setCrs(QgsCoordinateReferenceSystem.fromWkt(origin["crs"]))
    for band, low, high in origin.get("missing", ()):
        spans = layer.dataProvider().userNoDataValues(band)
        layer.dataProvider().setUserNoDataValue(
            band, [*spans, QgsRasterRange(float(low), float(high))]
        )
    for band in origin.get("untagged", ()):
        layer.dataProvider().setUseSourceNoDataValue(band, False)
    context.temporaryLayerStore().addMapLayer(layer)  # It then lives as long as the run.
    return layer
