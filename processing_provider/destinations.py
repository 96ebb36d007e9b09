"""Where each output goes, and the refusal of any that would destroy something."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessing,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
    QgsVectorLayer,
)

from ..core.errors import InputError
from ..core.fieldwork.entered_labels import count_entered, entered_in_file, is_plan
from ..core.geo.packages import is_package, package_contents
from ..core.language import tr
from ..core.phrases import counted
from ..core.staging import Staging
from . import compat
from .arguments import Arguments
from .input_provenance import files_of

#: QGIS's provider, by what the address of an output in a database starts with.
DATABASES = {
    "ogr": "ogr",
    "spatialite": "spatialite",
    "postgis": "postgres",
    "postgres": "postgres",
    "mssql": "mssql",
    "oracle": "oracle",
    "hana": "hana",
}


@dataclass(frozen=True)
class Destination:
    """Where one output is to be written."""

    #: As the user gave it, with any ending added, or else a temporary one.
    text: str
    #: None for a layer in memory or in a database.
    path: Path | None
    #: The name of the layer, in a GeoPackage.
    table: str | None
    #: How QGIS is to write and load it.
    definition: Any


def find_destinations(
    algorithm: Any, parameters: dict[str, Any], context: Any, staging: Staging
) -> dict[str, Destination]:
    """Return the destination of each wanted output. Those that were not named are temporary."""
    destinations = {}
    lasting_folder = None
    for parameter in algorithm.destinationParameterDefinitions():
        name = parameter.name()
        default = QgsProcessing.TEMPORARY_OUTPUT if parameter.createByDefault() else None
        given = parameters.get(name, default)
        definition = given if isinstance(given, QgsProcessingOutputLayerDefinition) else None
        value = given if definition is None else definition.sink
        if isinstance(value, QgsProperty):
            value = value.valueAsString(context.expressionContext())[0]
        if not value:
            continue
        text = str(value)
        if text == QgsProcessing.TEMPORARY_OUTPUT:
            is_folder = parameter.type() == "folderDestination"
            extension = parameter.defaultFileExtension()
            file = name.lower() if is_folder else f"{name.lower()}.{extension}"
            if compat.in_shell() and name not in parameters:
                # qgis_process deletes its own temporary files before anyone can open them.
                lasting_folder = lasting_folder or staging.new_folder(
                    f"geoholdout-{algorithm.name()}-", compat.temporary_folder(context).parent
                )
                text = str(lasting_folder / file)
            elif parameter.type() != "sink":
                text = compat.temporary_file(file, context)
        destinations[name] = _destination(text, parameter, definition)
    return destinations


def check_destinations(
    destinations: dict[str, Destination], arguments: Arguments, sinks: set[str]
) -> None:
    """Refuse, before any work, an output that would overwrite an input, an output or a layer."""
    # Each file that is in use, its layer if any, and what uses it.
    taken = [
        (path, layer, tr("the input {name}", name=name))
        for name, argument in arguments.items()
        for path, layer in files_of(argument)
    ]
    for name, place in destinations.items():
        if place.path is None:
            continue
        table = place.table and place.table.casefold()
        for path, layer, what in taken:
            is_same_file = path == place.path or (path.exists() and _same_file(path, place.path))
            names_its_layer = place.text.startswith("ogr:")
            if is_same_file and not (names_its_layer and layer and layer.casefold() != table):
                raise InputError(
                    "{name} would overwrite {what}. Give it another file.", name=name, what=what
                )
        other_layers = [
            content for content in package_contents(place.path) if content != place.path.stem
        ]
        if other_layers and name not in sinks:
            raise InputError(
                "{name} would overwrite the layers of '{file}'. Give it a file of its own.",
                name=name,
                file=place.path.name,
            )
        taken.append((place.path, place.table, tr("the output {name}", name=name)))


def check_no_labels_lost(destinations: dict[str, Destination]) -> None:
    """Refuse an output that would replace check points, or a plan, that hold entered labels."""
    for name, place in destinations.items():
        if place.path is None:
            entered = _entered_in_database(place)
        else:
            entered = entered_in_file(place.path, place.table)
        if entered:
            raise InputError(
                "{name} would overwrite '{file}', which has labels or notes at {points}. Give "
                "{name} another file, or move that one away.",
                name=name,
                file=_shown(place),
                points=counted(entered, "point"),
            )


def _entered_in_database(place: Destination) -> int:
    """Return how many points have entered labels in a table that QGIS would replace.

    One that is appended to loses nothing.
    """
    provider = DATABASES.get(place.text.partition(":")[0])
    if provider is None or (place.definition is not None and place.definition.useRemapping()):
        return 0
    uri = _uri_of(place.text)
    if provider == "ogr":
        return entered_in_file(Path(uri.database()), uri.table() or None)
    layer = QgsVectorLayer(uri.uri(False), "", provider)
    header = layer.fields().names()
    if not (layer.isValid() and is_plan(header)):
        return 0
    rows = (feature.attributes() for feature in layer.getFeatures())
    cells = ([None if compat.is_null(cell) else cell for cell in row] for row in rows)
    return count_entered([header, *cells])


def _shown(place: Destination) -> str:
    """Return a destination's name for a message. A database's address may hold a password."""
    if place.path is None:
        uri = _uri_of(place.text)
        return str(uri.table() or Path(uri.database()).name)
    if place.table in (None, place.path.stem):
        return place.path.name
    return f"{place.path.name}|layername={place.table}"


def _uri_of(text: str) -> Any:
    return QgsDataSourceUri(text.partition(":")[2].removeprefix("//"))


def _destination(text: str, parameter: Any, definition: Any) -> Destination:
    """Return the destination that a text names: a folder, a file, a package's layer or none."""
    if parameter.type() == "folderDestination":
        return Destination(text, Path(text).resolve(), None, definition)
    if parameter.type() == "sink":
        uri = QgsDataSourceUri(text.removeprefix("ogr:"))
        appended = definition is not None and definition.useRemapping()
        if text.startswith("ogr:") and is_package(Path(uri.database())) and not appended:
            path = Path(uri.database()).resolve()
            return Destination(text, path, uri.table() or path.stem, definition)
        if appended or text == QgsProcessing.TEMPORARY_OUTPUT or _names_provider(text):
            return Destination(text, None, None, definition)
    if "|" in text:
        raise InputError(
            "{name} must be a file. For a layer of a GeoPackage, write {example}.",
            name=parameter.name(),
            example="ogr:dbname='file.gpkg' table=\"layer\" (geom)",
        )
    if not Path(text).suffix:
        text = f"{text}.{parameter.defaultFileExtension()}"
    path = Path(text).resolve()
    table = path.stem if parameter.type() == "sink" and is_package(path) else None
    return Destination(text, path, table, definition)


def _names_provider(text: str) -> bool:
    """Return whether a text starts like 'memory:' or 'postgres://'. One letter is a drive."""
    scheme, colon, _ = text.partition(":")
    return bool(colon) and len(scheme) > 1 and scheme.isalpha()


def _same_file(first: Path, second: Path) -> bool:
    """Return whether two paths are one file, though they differ by case or by a hard link."""
    return second.exists() and first.samefile(second)
