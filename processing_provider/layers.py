"""Reading QGIS's raster and vector layers into the forms that the core takes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from ..core.errors import InputError
from ..core.fieldwork.reference_sample import SKIPPED
from ..core.geo.crs import same_crs
from ..core.language import tr
from ..core.phrases import counted, listed, sentences
from ..core.progress import Progress
from ..core.samples.labels.class_styles import ClassStyles
from ..core.samples.loading.label_layer import PLAN_FIELDS, LabelLayer
from ..core.samples.rasters.raster import Raster, RasterSource
from . import compat
from .decimal_commas import comma_columns, with_point
from .spreadsheets import ENDINGS, check_places, field_index, read_places


def raster_source(layer: Any) -> RasterSource:
    """Return a raster layer as QGIS shows it: with the CRS and the NoData that the user set."""
    if layer.providerType() != "gdal":
        raise InputError(
            "'{layer}' is a {provider} layer, not a raster file with measured values. Save the "
            "image as a GeoTIFF, and use that.",
            layer=layer.name(),
            provider=layer.providerType(),
        )
    provider = layer.dataProvider()
    bands = range(1, layer.bandCount() + 1)
    missing = {
        band: [(span.min(), span.max()) for span in provider.userNoDataValues(band)]
        for band in bands
        if provider.userNoDataValues(band)
    }
    untagged = frozenset(
        band
        for band in bands
        if provider.sourceHasNoDataValue(band) and not provider.useSourceNoDataValue(band)
    )
    source = RasterSource(layer.source(), layer.name(), compat.wkt(layer.crs()), missing, untagged)
    # QGIS gives no CRS or a wrong one to a swath or an image with its bands last, in NetCDF or HDF.
    if not re.match(r"NETCDF|HDF|.*\.(nc4?|h5|hdf)$", source.path, re.I):
        return source
    has_users_crs = layer.crs().isValid() and layer.crs() != provider.crs()
    raster = Raster(source if has_users_crs else replace(source, crs=None))
    return replace(source, crs=raster.grid.crs) if raster.is_view else source


@dataclass(frozen=True)
class VectorSource:
    """A snapshot of a layer, with its filter, selection and edits, that any thread may read."""

    #: QGIS's feature source, or a `FeatureSnapshot` of it.
    features: Any
    name: str
    path: str
    provider: str
    transform_context: Any
    #: Rows of a text file whose coordinates QGIS could not read.
    unread: int = 0
    #: Whether Processing is set to skip invalid features. Otherwise they are repaired.
    skips_invalid: bool = False
    #: The field by which its style is categorized, if any, and the styles of that field's values.
    categories: tuple[str, ClassStyles] | None = None

    def read(
        self,
        field: str | None,
        crs: str | None,
        progress: Progress,
        *,
        group: str | None = None,
        time: str | None = None,
        features: Sequence[str] = (),
        needs_field: bool = True,
    ) -> LabelLayer:
        """Return the layer's labels in `field`, with its geometries and any further fields.

        The geometries are in `crs` or, if that is None, in the layer's own. `group`, `time` and
        `features` name the further fields. Unless it `needs_field`, `field` may be None.
        """
        commas = comma_columns(self.features) if self._is_spreadsheet else set()

        def cell_of(feature: Any, index: int) -> object:
            cell = _cell(feature.attribute(index))
            return with_point(cell) if index in commas else cell

        layer_crs, place_indices, geometry_of = read_places(self.features, self.name, cell_of)
        total = max(self.features.featureCount(), 1)
        if self.unread:
            lost = tr(
                "Dropped {rows} of '{layer}' with unreadable coordinates.",
                rows=counted(self.unread, "row"),
                layer=self.name,
            )
            progress.dropped(self.unread / (self.unread + total), lost)
        names = self.features.fields().names()
        label_index = self._index(field) if field or needs_field else None
        group_index = self._index(group) if group else None
        time_index = self._index(time) if time else None
        feature_indices = [self._index(name) for name in features]
        if label_index in feature_indices:
            raise InputError(
                "'{field}' is the label, so it cannot be among FEATURE_FIELDS too.", field=field
            )
        is_plan = all(map(self.has, PLAN_FIELDS))
        plan_fields = [name for name in (*PLAN_FIELDS, SKIPPED) if is_plan and self.has(name)]
        plan_indices = [self._index(name) for name in plan_fields]
        styled_field, styles = self.categories or ("", ClassStyles())
        style_index = names.index(styled_field) if styled_field in names else None
        wanted = [
            at
            for at in (label_index, group_index, time_index, *feature_indices, *plan_indices)
            if at is not None
        ]
        columns: dict[int, list[object]] = {index: [] for index in wanted}
        styled_cells: list[object] = []
        transform = None if crs is None else self._transform(layer_crs, crs, progress)
        if read_with_commas := sorted(commas & {*columns, *place_indices}):
            progress.note(
                "The commas in {fields} of '{layer}' are read as decimal commas.",
                fields=listed(f"'{names[index]}'" for index in read_with_commas),
                layer=self.name,
            )
        geometries = []
        invalid_count = 0
        needed = (
            [*columns, *place_indices]
            if style_index is None
            else [*columns, *place_indices, style_index]
        )
        for done, feature in enumerate(compat.every_feature(self.features, needed)):
            if done % 500 == 0:
                progress.update(min(done / total, 1))
            geometry = geometry_of(feature)
            if not geometry.isEmpty() and geometry.constGet().dimension() == 2:
                valid = geometry.isGeosValid()
                invalid_count += not valid
                if not valid and self.skips_invalid:
                    continue
                geometry = geometry if valid else geometry.makeValid()
            for index, cells in columns.items():
                cells.append(cell_of(feature, index))
            if style_index is not None:
                styled_cells.append(cell_of(feature, style_index))
            geometries.append(_wkb(geometry, transform))
        for index, cells in columns.items():
            self._check_encoding(names[index], cells)
        self._report_invalid(invalid_count, total, progress)
        if style_index != label_index:
            styles = styles.for_labels(
                styled_cells, [] if label_index is None else columns[label_index]
            )
        plan = {name: columns[index] for name, index in zip(plan_fields, plan_indices)}
        return LabelLayer(
            self.name,
            "" if label_index is None else names[label_index],
            ["unlabelled"] * len(geometries) if label_index is None else columns[label_index],
            geometries,
            compat.wkt(layer_crs) if crs is None else crs,
            None if group_index is None else columns[group_index],
            {names[index]: columns[index] for index in feature_indices},
            None if label_index in plan_indices else plan,
            times=None if time_index is None else columns[time_index],
            styles=styles,
        )

    def has(self, field: str) -> bool:
        """Return whether the layer has a field of this name, in any case."""
        return field_index(self.features, field) >= 0

    def field(self, name: str | None) -> str:
        """Return a field's name as the layer spells it, or refuse a field that it lacks."""
        return str(self.features.fields().names()[self._index(name)])

    def rows(self) -> Iterator[bytes]:
        """Yield each feature's attributes and geometry, for a fingerprint, without row numbers."""
        fields = self.features.fields()
        columns = [index for index, name in enumerate(fields.names()) if name != "fid"]
        for feature in compat.every_feature(self.features, columns):
            cells = [_cell(feature.attribute(index)) for index in columns]
            yield repr(cells).encode() + bytes(feature.geometry().asWkb())

    @property
    def _is_spreadsheet(self) -> bool:
        file = self.path.partition("|")[0]
        return self.provider == "delimitedtext" or file.lower().endswith(ENDINGS)

    def _check_encoding(self, field: str, cells: list[object]) -> None:
        if any(isinstance(cell, str) and "\N{REPLACEMENT CHARACTER}" in cell for cell in cells):
            raise InputError(
                "The field '{field}' of '{layer}' has unreadable characters, so different "
                "names could look alike. Set the layer's encoding, or save it as UTF-8.",
                field=field,
                layer=self.name,
            )

    def _report_invalid(self, count: int, total: int, progress: Progress) -> None:
        """Log how many of the `total` features were invalid polygons, skipped or repaired."""
        if count and self.skips_invalid:
            lost = tr(
                "Skipped {polygons} of '{layer}', as Processing's settings ask.",
                polygons=counted(count, "invalid polygon"),
                layer=self.name,
            )
            progress.dropped(count / total, lost)
        elif count:
            progress.note(
                "Repaired {polygons} of '{layer}'.",
                polygons=counted(count, "invalid polygon"),
                layer=self.name,
            )

    def _index(self, field: str | None) -> int:
        """Return a field's index, or refuse with a list of the fields that there are."""
        fields = self.features.fields()
        index = field_index(self.features, field or "")
        if index < 0:
            check_places(self.features, self.name)  # Then its header was not understood.
            fault = tr("'{layer}' has no field '{field}'.", layer=self.name, field=field)
            choices = listed((f"'{name}'" for name in fields.names()), 30) or tr("none")
            remedy = tr("Choose one of the fields of '{layer}': {choices}.")
            remedy = remedy.format(layer=self.name, choices=choices)
            raise InputError(sentences(fault if field else tr("FIELD is not set."), remedy))
        return index

    def _transform(self, layer_crs: Any, crs: str, progress: Progress) -> Any:
        """Return the transform from the layer's CRS to `crs`, or None if none is to be applied."""
        if same_crs(compat.wkt(layer_crs), crs):
            return None
        if compat.wkt(layer_crs) and crs:
            target = QgsCoordinateReferenceSystem.fromWkt(crs)
            transform = QgsCoordinateTransform(layer_crs, target, self.transform_context)
            if not transform.isValid():
                raise InputError(
                    "The CRS of '{layer}' cannot be transformed to that of the other input. "
                    "Assign each layer the CRS that it was made in.",
                    layer=self.name,
                )
            return transform
        fault = tr("'{layer}' has no CRS, unlike the layer that it is used with.")
        if compat.wkt(layer_crs):
            fault = tr("'{layer}' has a CRS, unlike the layer that it is used with.")
        as_they_are = tr("Their coordinates are compared as they are.")
        progress.warn(sentences(fault.format(layer=self.name), as_they_are))
        return None


def _cell(value: Any) -> object:
    """Return an attribute as plain Python, with dates as ISO text."""
    if compat.is_null(value):
        return None
    if isinstance(value, (QDate, QDateTime, QTime)):
        return value.toString(Qt.DateFormat.ISODate)
    return value if isinstance(value, (bool, int, float, str)) else str(value)


def _wkb(geometry: QgsGeometry, transform: Any) -> bytes | None:
    """Return a geometry as WKB after any transform, or None if it is empty or out of reach."""
    if geometry.isEmpty():
        return None
    if transform is not None:
        try:
            geometry.transform(transform)
        except QgsCsException:  # Beyond what the image's CRS can map, so not on the image.
            return None
    return bytes(geometry.asWkb())
