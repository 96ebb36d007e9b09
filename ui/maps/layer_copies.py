"""Saving to files what would be lost when QGIS closes: a drawn area, temporary points or maps."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataProvider,
    QgsFeatureRequest,
    QgsMapLayerStyle,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsVectorFileWriter,
)

from ...core.errors import InputError
from ...core.geo.writing import unwritable
from ..runs.recorded_inputs import path_of
from .map_folder import AREA, FILES, MapFolder


def is_temporary(layer: Any) -> bool:
    """Return whether a layer's data are lost when QGIS closes."""
    path = path_of(layer)
    temporary = Path(QgsProcessingUtils.tempFolder()).resolve()
    return layer.providerType() == "memory" or (path is not None and temporary in path.parents)


def with_kept_area(inputs: dict[str, Any], folder: MapFolder) -> dict[str, Any]:
    """Return a run's inputs with a copy of its area, or discard the `folder` if that fails."""
    if "PREDICTION_AREA" not in inputs or "TARGET_RASTER" in inputs:
        return inputs
    try:
        return {**inputs, "PREDICTION_AREA": _keep_area(inputs["PREDICTION_AREA"], folder)}
    except InputError:
        folder.discard()
        raise


def _keep_area(area: Any, folder: MapFolder) -> str:
    """Copy the outlines of an area into `folder`. It is a layer's id, or that layer's selection."""
    request = QgsFeatureRequest().setNoAttributes()
    if isinstance(area, QgsProcessingFeatureSourceDefinition):
        layer = QgsProject.instance().mapLayer(area.source.staticValue())
        request.setFilterFids(layer.selectedFeatureIds())
    else:
        layer = QgsProject.instance().mapLayer(area)
    return write_layer(layer.materialize(request), folder.path / AREA)


def keep_points(points: Any, folder: MapFolder) -> None:
    """Move a layer of points into `folder`. It stays one layer, so no twin lacks its labels."""
    relocate(points, Path(write_layer(points, folder.path / FILES["CHECK_POINTS"])))


def keep_map(layer: Any, folder: MapFolder) -> None:
    """Move a map into `folder`, with the files beside it that name its classes."""
    path = Path(layer.source().partition("|")[0])
    try:
        for file in path.parent.iterdir():
            if file.name.startswith(f"{path.stem}."):
                shutil.copy2(file, folder.path)
    except OSError as error:
        raise unwritable(str(folder.path), error.strerror) from error
    relocate(layer, folder.path / path.name)


def write_layer(layer: Any, path: Path) -> str:
    """Write a vector layer as a GeoPackage, with its edits, and return the path."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    # A GeoPackage would take a field 'fid' for its key, and merged layers repeat its values.
    options.layerOptions = ["FID=geoholdout_key"]
    context = QgsProject.instance().transformContext()
    failure, why, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(layer, str(path), context, options)
    if failure != QgsVectorFileWriter.WriterError.NoError:
        raise unwritable(str(path), why)
    return str(path)


def relocate(layer: Any, path: Path) -> None:
    """Let a layer read a copy of its data. It keeps its style, its CRS and its NoData."""
    is_raster = isinstance(layer, QgsRasterLayer)
    no_data = layer.dataProvider().userNoDataValues(1) if is_raster else None
    crs = layer.crs()
    style = QgsMapLayerStyle()
    style.readFromLayer(layer)
    provider = "gdal" if is_raster else "ogr"
    layer.setDataSource(str(path), layer.name(), provider, QgsDataProvider.ProviderOptions())
    style.writeToLayer(layer)
    layer.setCrs(crs)
    if no_data:
        layer.dataProvider().setUserNoDataValue(1, no_data)
