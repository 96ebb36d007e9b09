"""Where an input came from: written into a record, and found again from it."""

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
from ..core.geo.sources import WRAPPER, around_file, file_behind
from ..core.progress import Progress
from ..core.reporting.provenance import file_fingerprint, rows_fingerprint
from ..core.samples.raster import Raster, RasterSource
from ..core.workflows.steps.fold_folder import FoldFolder
from . import compat
from .arguments import LAYER_KINDS, Arguments
from .layers import VectorSource

#: Only local files are recorded. Other sources can hold passwords, and a record is passed on.
FILE_PROVIDERS = ("gdal", "ogr", "delimitedtext")
#: The parts of a source that choose within its file.
URI_PARTS = ("layerName", "layerId", "subset", "geometryType", "openOptions")


def local_file(source: RasterSource | VectorSource) -> tuple[Path | None, dict[str, Any]]:
    """The file behind a source, if there is one, and what the source chooses within it."""
    if isinstance(source, RasterSource):
        before, file, after = around_file(source.path) or ("", None, "")
        return file and file.resolve(), {"around": [before, after]} if before or after else {}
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
    """The local files that an argument reads, each with its layer if it is a GeoPackage's."""
    if isinstance(argument, Path):
        return [(argument, None)]
    if isinstance(argument, tuple):
        return [file for each in argument for file in files_of(each)]
    if isinstance(argument, FoldFolder):
        return [(Path(file), None) for file in argument.files]
    if isinstance(argument, RasterSource):
        return [
            (Path(file_behind(file) or file).resolve(), None) for file in Raster(argument).files
        ]
    path, parts = local_file(argument) if isinstance(argument, VectorSource) else (None, {})
    if path is None:
        return []
    first = package_contents(path)[int(parts.get("layerId", 0)) :]
    layer = parts.get("layerName") or next(iter(first), None)
    endings = (".shp", ".dbf", ".shx") if path.suffix.lower() == ".shp" else ()
    return [(path, layer), *((path.with_suffix(ending), None) for ending in endings)]


def describe(arguments: Arguments, folder: Path | None, progress: Progress) -> dict[str, Any]:
    """The arguments that are set. `folder` is where the record will lie, if it is kept."""
    return {
        name: _origins(value, folder, progress)
        if isinstance(value, tuple)
        else _origin(value, folder, progress)
        if isinstance(value, (RasterSource, VectorSource, FoldFolder))
        else value
        for name, value in arguments.items()
        if value is not None
    }


def _origins(
    sources: tuple[RasterSource | VectorSource, ...], folder: Path | None, progress: Progress
) -> dict[str, Any]:
    layers = [_origin(source, folder, progress) for source in sources]
    rows = (f"{at} {layer['fingerprint']}".encode() for at, layer in enumerate(layers))
    name = ", ".join(layer["name"] for layer in layers)
    return {"name": name, "layers": layers, "fingerprint": rows_fingerprint(rows)}


def _origin(
    source: RasterSource | VectorSource | FoldFolder, folder: Path | None, progress: Progress
) -> dict[str, Any]:
    path, parts = (source.path, {}) if isinstance(source, FoldFolder) else local_file(source)
    origin: dict[str, Any] = {"name": source.name, "parts": parts, "path": path and str(path)}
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
    """The inputs of the record at `path`, as parameters. Any `given` layers replace its own."""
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
    """The layer that `origin` describes: as it lay from the record, where it was, or beside it."""
    if "layers" in origin:
        return [reopen(name, each, folder, context) for each in origin["layers"]]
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
