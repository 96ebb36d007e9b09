"""Writing an algorithm's layers, files and figures. Nothing appears unless the run succeeds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFields,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsRasterFileWriter,
)

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.geo.grid import Grid, Window
from ..core.geo.packages import add_layer, is_whole, no_crs, package_contents
from ..core.geo.writing import RasterLayout, Write, checked, raster_writer, unwritable
from ..core.language import tr
from ..core.progress import Progress
from ..core.reporting.map_data import MapData
from ..core.reporting.paper import write_for_paper
from ..core.reporting.provenance import library_versions
from ..core.reporting.record import Record, make_record, record_text
from ..core.reporting.report import render_report
from ..core.reporting.results import look_up, results_of
from ..core.reporting.schema import encode
from ..core.staging import Staging, check_replaceable
from ..core.workflows.blocksplit import SplitResult
from . import compat
from .arguments import Arguments
from .destinations import check_destinations, check_no_labels_lost, find_destinations
from .input_provenance import describe, files_of
from .spreadsheets import ENDINGS, place_columns
from .styles import Style, Styler

#: A field's type (int, float or str) and its values.
Column = tuple[type, Iterable[Any]]


@dataclass(frozen=True)
class Table:
    """The content of an output layer: its columns by name, and any geometries with their CRS."""

    columns: Mapping[str, Column]
    geometry_type: Any = compat.NO_GEOMETRY
    geometries: Iterable[QgsGeometry] = ()
    #: As WKT, or empty for none.
    crs: str = ""


class Outputs:
    """Writes the outputs of one run, and collects its `results`. Write inside `delivering`.

    Each file is first written as a draft, and takes its place only when the run has succeeded.
    """

    def __init__(
        self, algorithm: Any, arguments: Arguments, parameters: dict[str, Any], context: Any
    ) -> None:
        self.results: dict[str, Any] = {}
        self.record: Record = {}
        #: Makes the dock's map data, if the run split samples.
        self.map_data: Callable[[Progress], MapData] | None = None
        self._figures: dict[str, Any] = {}
        self._algorithm = algorithm
        self._arguments = arguments
        self._context = context
        self._staging = Staging()
        self._places = find_destinations(algorithm, parameters, context, self._staging)
        #: Layers that join a GeoPackage: their draft, the package and their name in it.
        self._joining: list[tuple[Path, Path, str]] = []
        self._styles: dict[str, Style | None] = {}
        record = self._places.get("RECORD")
        self._record_folder = record.path.parent if record and record.path else None

    @contextmanager
    def delivering(self) -> Iterator[None]:
        """Check the destinations first, and move the files into place at the end."""
        kinds = {name: self._algorithm.parameterDefinition(name).type() for name in self._places}
        sinks = {name for name, kind in kinds.items() if kind == "sink"}
        try:
            check_destinations(self._places, self._arguments, sinks)
            check_no_labels_lost(self._places)
            for name, place in self._places.items():
                if place.path is not None and kinds[name] != "folderDestination":
                    self._staging.draft(place.path)
            self._check_replaceable()
            yield
            # A file may have been loaded or labelled since. None is changed yet.
            self._check_replaceable()
            check_no_labels_lost({name: at for name, at in self._places.items() if at.path})
            for draft, package, table in self._joining:
                add_layer(draft, package, table)
            self._staging.commit()
        except OSError as error:
            raise unwritable(self._staging.named(error.filename), error.strerror) from error
        finally:
            self._staging.discard()
        for name, style in self._styles.items():
            self._load(name, style)

    def _check_replaceable(self) -> None:
        """Refuse a file that cannot be replaced. A GeoPackage with layers is added to instead."""
        for place in self._places.values():
            if place.path is not None and not (place.table and package_contents(place.path)):
                check_replaceable(place.path)
        for path in self._staging.replaced():
            check_replaceable(path)

    def wanted(self, name: str) -> bool:
        """Return whether the output `name` is to be written."""
        return name in self._places

    def figures(self, **figures: Any) -> None:
        """Add numbers or words to the results and to the record, each given as NAME=value."""
        self._figures.update(encode(figures))
        self.results.update(self._figures)

    def layer(
        self, name: str, table: Table, progress: Progress, style: Style | None = None
    ) -> None:
        """Write a table to the wanted output `name`. `style` applies if QGIS loads the layer."""
        place = self._places[name]
        self._styles[name] = style
        if place.path is None:
            target = place.text if place.definition is None else place.definition
            self.results[name] = self._fill(name, target, table, progress)[0]
            return
        if place.path.suffix.lower() in ENDINGS and table.geometry_type != compat.NO_GEOMETRY:
            places = place_columns(table.geometries, table.geometry_type == compat.POINT, table.crs)
            table = Table({**table.columns, **places})
            self._styles[name] = None
        draft = self._staging.draft(place.path)
        existing_layers = package_contents(place.path)
        if place.table and (existing_layers or draft.exists()):
            package = draft
            draft = self._staging.scratch(place.path) / draft.name
            self._joining.append((draft, place.path if existing_layers else package, place.table))
        target = QgsProcessingOutputLayerDefinition(str(draft))
        options = place.definition.createOptions if place.definition else {}
        named = {"layerName": place.table} if place.table else {}
        target.createOptions = {**options, **named, "fileEncoding": "UTF-8"}
        if place.table and not table.crs:
            table = replace(table, crs=no_crs())
        if not is_whole(draft, self._fill(name, target, table, progress)[1]):
            raise unwritable(place.text, tr("it does not read back whole"))
        is_among_others = place.text.startswith("ogr:") or set(existing_layers) - {place.table}
        self.results[name] = (
            f"{place.path}|layername={place.table}" if is_among_others else place.text
        )

    def raster(
        self,
        name: str,
        bands: Mapping[str, Array],
        grid: Grid,
        nodata: float,
        style: Style | None = None,
    ) -> None:
        """Write whole bands, each of shape (rows, columns) and by name, to the output `name`."""
        layout = RasterLayout(grid, list(bands), next(iter(bands.values())).dtype.name, nodata)
        with self.raster_tiles(name, layout, style) as write:
            write(Window(0, 0, *grid.shape), list(bands.values()))

    @contextmanager
    def raster_tiles(
        self, name: str, layout: RasterLayout, style: Style | None = None
    ) -> Iterator[Write]:
        """Open the raster output `name`, and yield the function that writes one window of it."""
        draft = self._draft(name)
        driver = QgsRasterFileWriter.driverForExtension(draft.suffix) or "GTiff"
        if driver == "VRT":
            raise InputError("{name} cannot be a VRT, which holds no pixels.", name=name)
        self._styles[name] = style
        with raster_writer(str(draft), layout, driver) as write:
            yield write

    def folder(self, name: str) -> tuple[Path, Path]:
        """Return the output folder, and where to write the files that are to join it."""
        self.results[name] = self._places[name].text
        folder = Path(self.results[name]).resolve()
        self._record_folder = self._record_folder or folder
        return folder, self._staging.draft_folder(folder)

    @property
    def input_files(self) -> set[Path]:
        """The local files that the run reads."""
        return {path for argument in self._arguments.values() for path, _ in files_of(argument)}

    def report(
        self, sections: dict[str, Any], progress: Progress, splitting: SplitResult | None = None
    ) -> None:
        """Make the record from its `sections`, and write REPORT, RECORD and TABLES if wanted.

        The algorithm's results are looked up in the sections.
        """
        paths = results_of(self._algorithm.name())
        self.figures(**{name: look_up(sections, path) for name, (_, path) in paths.items()})
        inputs = describe(self._arguments, self._record_folder, progress.part(1, 1))
        versions = {**library_versions(), "QGIS": Qgis.version()}
        heading = {"versions": versions, "inputs": inputs, "results": self._figures}
        self.map_data = partial(splitting.map_data, sections) if splitting else None
        self.write_record(make_record(self._algorithm.name(), heading, progress.notes, sections))
        if self.wanted("TABLES"):
            write_for_paper(self.record, self.folder("TABLES")[1], progress.part(1, 1))

    def write_record(self, record: Record) -> None:
        """Keep a finished record, and write RECORD and REPORT from it if they are wanted."""
        self.record = record
        self.page("RECORD", record_text)
        self.page("REPORT", render_report)

    def page(self, name: str, render: Callable[[Record], str]) -> None:
        """Write the text that `render` makes of the record, if the output `name` is wanted."""
        self.file(name, lambda path: path.write_text(render(self.record), encoding="utf-8"))

    def file(self, name: str, write: Callable[[Path], object]) -> None:
        """Call `write` with the path to write to, if the output `name` is wanted."""
        if self.wanted(name):
            try:
                write(self._draft(name))
            except OSError as error:  # A full disk names no file.
                raise unwritable(self._places[name].text, error.strerror) from error

    def only_record(self, algorithm: Any, arguments: Arguments) -> Outputs:
        """Return outputs for another algorithm that write nothing, and keep its record."""
        skipped = dict.fromkeys(
            output.name() for output in algorithm.destinationParameterDefinitions()
        )
        inner = Outputs(algorithm, arguments, skipped, self._context)
        inner._record_folder = self._record_folder
        return inner

    def _draft(self, name: str) -> Path:
        """Enter an output among the results, and return the path of its draft."""
        self.results[name] = self._places[name].text
        return self._staging.draft(Path(self.results[name]))

    def _fill(self, name: str, target: Any, table: Table, progress: Progress) -> tuple[str, int]:
        """Write a sink and close it. Return QGIS's name for it, and the number of features."""
        fields = QgsFields()
        for field, (kind, _) in table.columns.items():
            fields.append(compat.field(field, kind))
        crs = QgsCoordinateReferenceSystem.fromWkt(table.crs)
        shown = self._places[name].text
        try:
            # The sink is held only by this list, so that clearing the list closes it.
            *open_sink, sink_id = self._algorithm.parameterAsSink(
                {name: target}, name, self._context, fields, table.geometry_type, crs
            )
        except QgsProcessingException as error:
            raise unwritable(shown, error) from None
        spreadsheet = shown.lower().endswith((".csv", ".tsv"))
        columns = [_values(*column, spreadsheet) for column in table.columns.values()]
        geometries = iter(table.geometries)
        try:
            for done, row in enumerate(zip(*columns)):
                if done % 1000 == 0:
                    progress.update(done / len(columns[0]))
                feature = QgsFeature(fields)
                feature.setAttributes(list(row))
                feature.setGeometry(next(geometries, QgsGeometry()))
                if not open_sink[0].addFeature(feature):
                    raise unwritable(shown, open_sink[0].lastError())
            if not open_sink[0].flushBuffer():
                raise unwritable(shown, open_sink[0].lastError())
            checked(shown, open_sink.clear)  # Dropping the sink closes its file.
        finally:
            open_sink.clear()
        return sink_id, len(columns[0])

    def _load(self, name: str, style: Style | None) -> None:
        """Have QGIS load and style a layer, if the user asked for that."""
        place = self._places[name]
        target = self.results[name]
        context = self._context
        project = place.definition.destinationProject if place.definition else None
        if project is not None and place.path is not None:
            title = self._algorithm.parameterDefinition(name).description()
            title = place.definition.destinationName or title
            details = QgsProcessingContext.LayerDetails(title, project, name)
            context.addLayerToLoadOnCompletion(target, details)
        if style is not None and context.willLoadLayerOnCompletion(target):
            context.layerToLoadOnCompletionDetails(target).setPostProcessor(Styler(style))


def _values(kind: type, values: Iterable[Any], spreadsheet: bool) -> list[Any]:
    """Return a column's cells as QGIS takes them, with None for what is missing."""
    cells = encode(list(values))
    if kind is str and spreadsheet:  # A spreadsheet would run such a label as a formula.
        return [f"'{cell}" if cell and cell[0] in "=+-@" else cell for cell in cells]
    convert = int if kind is compat.Count else kind
    return [None if cell is None else convert(cell) for cell in cells]
