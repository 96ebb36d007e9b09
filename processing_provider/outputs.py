"""Writing an algorithm's layers, files and figures."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFields,
    QgsGeometry,
    QgsProcessing,
    QgsProcessingOutputLayerDefinition,
    QgsRasterFileWriter,
)

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.geo.grid import Grid
from ..core.geo.writing import write_raster
from ..core.progress import Progress
from ..core.reporting.provenance import library_versions
from ..core.reporting.record import Record, make_record, plain, record_text
from ..core.reporting.report import render_report
from ..core.samples.raster import RasterSource
from ..ui.styles import Style, Styler
from . import compat
from .arguments import Arguments
from .layers import VectorSource
from .origins import describe, local_file

#: A field's type (int, float or str) and its values.
Column = tuple[type, Iterable[Any]]


@dataclass(frozen=True)
class Table:
    columns: Mapping[str, Column]
    geometry_type: Any = compat.NO_GEOMETRY
    geometries: Iterable[QgsGeometry] = ()
    crs: str = ""


class Outputs:
    """Collects the results of one run."""

    def __init__(
        self, algorithm: Any, arguments: Arguments, parameters: dict[str, Any], context: Any
    ) -> None:
        self.results: dict[str, Any] = {}
        self.record: Record = {}
        self.sections: dict[str, Any] = {}
        self._figures: dict[str, Any] = {}
        self._algorithm, self._arguments, self._context = algorithm, arguments, context
        self._parameters = dict(parameters)
        self._check_destinations()

    def wanted(self, name: str) -> bool:
        if name in self._parameters:
            return bool(self._parameters[name])
        return self._algorithm.parameterDefinition(name).createByDefault()

    def figures(self, **figures: Any) -> None:
        self._figures.update(plain(figures))
        self.results.update(self._figures)

    def layer(
        self, name: str, table: Table, progress: Progress, style: Style | None = None
    ) -> None:
        fields = QgsFields()
        for field, (kind, _) in table.columns.items():
            fields.append(compat.field(field, kind))
        crs = QgsCoordinateReferenceSystem.fromWkt(table.crs)
        sink, target = self._algorithm.parameterAsSink(
            self._destination(name), name, self._context, fields, table.geometry_type, crs
        )
        spreadsheet = target.lower().endswith(".csv")
        columns = [_values(*column, spreadsheet) for column in table.columns.values()]
        geometries = iter(table.geometries)
        for done, row in enumerate(zip(*columns)):
            if done % 1000 == 0:
                progress.update(done / len(columns[0]))
            feature = QgsFeature(fields)
            feature.setAttributes(list(row))
            feature.setGeometry(next(geometries, QgsGeometry()))
            if not sink.addFeature(feature):
                raise _unwritable(target, sink.lastError())
        if not sink.flushBuffer():
            raise _unwritable(target, sink.lastError())
        self._deliver(name, target, style)

    def raster(
        self,
        name: str,
        bands: Mapping[str, Array],
        grid: Grid,
        nodata: float,
        style: Style | None = None,
    ) -> None:
        path = self._algorithm.parameterAsOutputLayer(self._destination(name), name, self._context)
        driver = QgsRasterFileWriter.driverForExtension(Path(path).suffix) or "GTiff"
        write_raster(path, bands, grid, nodata, driver)
        self._deliver(name, path, style)

    def folder(self, name: str) -> Path:
        path = self._algorithm.parameterAsString(self._destination(name), name, self._context)
        self.results[name] = path
        return Path(path)

    @property
    def input_files(self) -> dict[Path, str]:
        """The name of the parameter that reads each file."""
        files = {name: _input_file(value) for name, value in self._arguments.items()}
        return {path: name for name, path in files.items() if path}

    def report(self, sections: Mapping[str, Any], progress: Progress) -> None:
        """Make the record, from the figures given so far, and write REPORT and RECORD."""
        inputs = describe(self._arguments, self._record_folder, progress.part(1, 1))
        versions = {"QGIS": Qgis.version(), **library_versions()}
        parts = {"inputs": inputs, "results": self._figures, **sections}
        self.sections.update(sections)
        self.write_record(make_record(self._algorithm.name(), versions, progress.notes, parts))

    def write_record(self, record: Record) -> None:
        self.record = record
        for name, render in (("RECORD", record_text), ("REPORT", render_report)):
            if self.wanted(name):
                self._path(name).write_text(render(record), encoding="utf-8")

    def only_record(self, algorithm: Any, arguments: Arguments) -> Outputs:
        """Outputs for another algorithm that write nothing, and keep its record."""
        skipped = dict.fromkeys(each.name() for each in algorithm.destinationParameterDefinitions())
        inner = Outputs(algorithm, arguments, skipped, self._context)
        inner._record_folder, inner.sections = self._record_folder, self.sections
        return inner

    @cached_property
    def _record_folder(self) -> Path | None:
        return self._path("RECORD").resolve().parent if self.wanted("RECORD") else None

    def _path(self, name: str) -> Path:
        """A file output's path. It is asked for once, since a temporary one is new each time."""
        if name not in self.results:
            destination = self._destination(name)
            self.results[name] = self._algorithm.parameterAsFileOutput(
                destination, name, self._context
            )
        return Path(self.results[name])

    def _deliver(self, name: str, target: str, style: Style | None) -> None:
        self.results[name] = target
        if style is not None and self._context.willLoadLayerOnCompletion(target):
            self._context.layerToLoadOnCompletionDetails(target).setPostProcessor(Styler(style))

    def _destination(self, name: str) -> dict[str, Any]:
        """The parameters, with a default for an output that the user did not name."""
        if name in self._parameters:
            return self._parameters
        if not compat.in_shell():
            return {name: QgsProcessing.TEMPORARY_OUTPUT}
        extension = self._algorithm.parameterDefinition(name).defaultFileExtension()
        return {name: str(self._kept_folder / f"{name.lower()}.{extension}")}

    @cached_property
    def _kept_folder(self) -> Path:
        """qgis_process deletes its own temporary files on exit, before anyone can open them."""
        return Path(tempfile.mkdtemp(prefix=f"geoholdout-{self._algorithm.name()}-"))

    def _check_destinations(self) -> None:
        """Refuse, before any work, an output that would overwrite an input or another output."""
        taken = {path: f"the input {name}" for path, name in self.input_files.items()}
        for definition in self._algorithm.destinationParameterDefinitions():
            name = definition.name()
            value = self._parameters.get(name)
            if isinstance(value, QgsProcessingOutputLayerDefinition):
                value = value.sink.staticValue()
            if not isinstance(value, str) or not Path(value).suffix or value.startswith("ogr:"):
                continue
            path = _file(value)
            if path in taken:
                raise InputError(f"{name} would overwrite {taken[path]}. Give it another file.")
            taken[path] = f"the output {name}"


def _input_file(argument: Any) -> Path | None:
    if isinstance(argument, (RasterSource, VectorSource)):
        return local_file(argument)[0]
    return argument if isinstance(argument, Path) else None


def _file(source: str) -> Path:
    return Path(source.partition("|")[0]).resolve()


def _values(kind: type, values: Iterable[Any], spreadsheet: bool) -> list[Any]:
    cells = plain(list(values))
    if kind is str and spreadsheet:  # A spreadsheet would run such a label as a formula.
        return [f"'{cell}" if cell and cell[0] in "=+-@" else cell for cell in cells]
    convert = int if kind is compat.Count else kind
    return [None if cell is None else convert(cell) for cell in cells]


def _unwritable(path: str, cause: str | None) -> InputError:
    return InputError(f"Cannot write {path} ({cause}). Choose a folder that you can write to.")
