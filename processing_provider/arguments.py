"""An algorithm's parameter values as plain Python, read once on the main thread."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import NULL, QgsProcessingFeatureSourceDefinition, QgsRasterLayer
from qgis.PyQt.QtCore import QUrl

from ..core.errors import InputError
from ..core.geo.sources import file_behind
from ..core.samples.rasters.array_files import refuse_array_file
from ..core.samples.rasters.raster import Raster, RasterSource
from ..core.samples.rasters.stack import StackSource
from ..core.workflows.steps.fold_folder import FoldFolder, RecordFile
from . import compat
from .layers import VectorSource, raster_source
from .lost_rows import rows_without_coordinates
from .renderers import STYLED, categories_of, with_palette
from .titled_tables import below_title

#: The types of the parameters that are recorded by their origin, not their value.
LAYER_KINDS = ("raster", "multilayer", "source", "file")
#: By parameter name. What is not set is None.
Arguments = dict[str, Any]


def read_arguments(algorithm: Any, parameters: dict[str, Any], context: Any) -> Arguments:
    """Return the value of each input parameter by name, with layers as the core's sources."""
    return {
        definition.name(): _read(algorithm, definition, parameters, context)
        for definition in algorithm.parameterDefinitions()
        if not definition.isDestination()
    }


def stacked(arguments: Arguments) -> Arguments:
    """Return the arguments with the further rasters stacked on the image and on the target."""
    stacks = {}
    for prefix in ("", "TARGET_"):
        first = arguments.get(prefix + "RASTER")
        others = arguments.get(prefix + "EXTRA_RASTERS")
        declared = arguments.get("CATEGORICAL") or ""
        if others and not first:
            raise InputError(
                "{prefix}EXTRA_RASTERS are aligned to {prefix}RASTER. Give the first as that.",
                prefix=prefix,
            )
        if first and (others or declared):
            stack = replace(StackSource.of(first), others=others or (), declared=declared)
            stacks[prefix + "RASTER"] = stack
    return {**arguments, **stacks}


def _read(algorithm: Any, definition: Any, parameters: dict[str, Any], context: Any) -> Any:
    """Return one parameter's value, or None if it is not set."""
    kind = definition.type()
    call = (parameters, definition.name(), context)
    if kind in ("raster", "source"):
        return _read_layer(algorithm, kind, call)
    if kind == "multilayer":
        given = parameters.get(definition.name()) or ()
        kind = "raster" if takes_rasters(definition) else "source"
        sources = []
        for layer in layer_list(given):
            with_one_layer = {**parameters, definition.name(): layer}
            sources.append(_read_layer(algorithm, kind, (with_one_layer, *call[1:])))
        return tuple(sources) or None
    if kind == "boolean":
        return algorithm.parameterAsBoolean(*call)
    if kind == "enum" and definition.allowMultiple():
        unset = parameters.get(definition.name()) in (None, NULL, "")
        return [] if unset else algorithm.parameterAsEnums(*call)  # It would give the first choice.
    if kind == "enum":
        return algorithm.parameterAsEnum(*call)
    if kind == "field" and definition.allowMultiple():
        return compat.field_names(algorithm, *call) or None
    text = algorithm.parameterAsString(*call)  # The number readers turn "not set" into 0.
    if not text:
        return None
    if kind == "file":
        path = Path(text).resolve()
        if definition.behavior() == compat.FOLDER:
            return FoldFolder(path)
        return path if definition.name() == "INPUT" else RecordFile(path)
    if kind == "band":
        band = algorithm.parameterAsInt(*call)
        return None if band == -1 else band
    if kind == "number":
        number = algorithm.parameterAsDouble(*call)
        if not definition.minimum() <= number <= definition.maximum():
            raise InputError(
                "{parameter} cannot be {value}. {help}",
                parameter=definition.name(),
                value=text,
                help=definition.help(),
            )
        return number if definition.dataType() == definition.Type.Double else round(number)
    return text


def takes_rasters(definition: Any) -> bool:
    """Return whether a parameter of several layers is for rasters, and not for vector layers."""
    return bool(definition.layerType() == compat.RASTER_LAYER)


def layer_list(given: Any) -> list[Any]:
    """Return the value of a parameter of several layers as a flat list.

    QGIS's own reader would pass over a layer that it cannot open. Models nest their lists.
    """
    if isinstance(given, str) and ";" in given and not Path(given).exists():
        given = given.split(";")
    if isinstance(given, (list, tuple)):
        return [layer for part in given for layer in layer_list(part)]
    return [given] if given else []


def _read_layer(algorithm: Any, kind: str, call: tuple[Any, ...]) -> Any:
    """Return a raster's or a vector layer's source, or None if it is not set.

    `call` holds the arguments of QGIS's readers: the parameters, the name and the context.
    """
    parameters, name, context = call
    if kind == "raster":
        layer = algorithm.parameterAsRasterLayer(*call) or _subdataset(
            parameters.get(name), context
        )
        if layer is not None:
            keep_fill = algorithm.parameterAsBoolean(parameters, "KEEP_FILL", context)
            source = replace(raster_source(layer), keep_fill=keep_fill)
            return with_palette(source, layer, context) if name in STYLED else source
    else:
        features = algorithm.parameterAsSource(*call)
        if features is not None:
            layer = _layer_behind(algorithm, *call)
            path = "" if layer is None else layer.source()
            provider = "" if layer is None else layer.providerType()
            title = features.sourceName() or Path(QUrl(path).path()).stem
            table = None if layer is None else below_title(layer, features, title, context)
            unread = 0
            if table is not None:
                features = table
            elif layer is not None:
                unread = rows_without_coordinates(layer, title)
            transform = context.transformContext()
            return VectorSource(
                features,
                title,
                path,
                provider,
                transform,
                unread,
                compat.skips_invalid(context, parameters[name]),
                categories_of(layer, context) if layer is not None and name in STYLED else None,
            )
    given = algorithm.parameterAsString(*call)
    if parameters.get(name) and given:
        refuse_array_file(given)
        if kind == "raster" and (file_behind(given) or Path(given).is_dir()):  # GDAL knows why.
            Raster(RasterSource(given, Path(given).name))
        if given.startswith("delimitedtext:"):
            raise InputError(
                "{name}: QGIS finds no coordinates in '{given}'. Check the path, xField and "
                "yField. Add &delimiter=; or &delimiter=%5Ct if commas do not separate the "
                "columns, and &skipLines=2 for two lines above the header.",
                name=name,
                given=given,
            )
        raise InputError(
            "{name}: '{given}' cannot be opened. Check the path and the format.",
            name=name,
            given=given,
        )
    return None


def _subdataset(value: Any, context: Any) -> Any:
    """Return the layer of a source such as NETCDF:"file.nc":variable, or None for any other.

    Processing in QGIS 3.22 does not load those.
    """
    if not (
        isinstance(value, str)
        and re.match(r'\w{2,}:"|SENTINEL2_|/vsi(zip|tar|gzip)/|.*\|option:', value)
    ):
        return None
    layer = QgsRasterLayer(value, Path(value.partition("|")[0]).name.rpartition('":')[2])
    return context.temporaryLayerStore().addMapLayer(layer) if layer.isValid() else None


def _layer_behind(algorithm: Any, parameters: dict[str, Any], name: str, context: Any) -> Any:
    value = parameters[name]
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        value = value.source
    return algorithm.parameterAsVectorLayer({name: value}, name, context)
