"""Everything that differs between QGIS 3.22 and 4, and short names for QGIS's enums."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsField,
    QgsProcessing,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
    QgsProcessingUtils,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QMetaType, QUrl, QVariant

ADVANCED = QgsProcessingParameterDefinition.Flag.FlagAdvanced
OPTIONAL = QgsProcessingParameterDefinition.Flag.FlagOptional
INTEGER = QgsProcessingParameterNumber.Type.Integer
DOUBLE = QgsProcessingParameterNumber.Type.Double
ANY_FIELD = QgsProcessingParameterField.DataType.Any
FOLDER = QgsProcessingParameterFile.Behavior.Folder
DECODED = QUrl.ComponentFormattingOption.FullyDecoded

_OWN_CHECK = QgsProcessingFeatureSourceDefinition.Flag.FlagOverrideDefaultGeometryCheck
ANY_LAYER = QgsProcessing.SourceType.TypeVectorAnyGeometry
POINT_LAYER = QgsProcessing.SourceType.TypeVectorPoint
POLYGON_LAYER = QgsProcessing.SourceType.TypeVectorPolygon
RASTER_LAYER = QgsProcessing.SourceType.TypeRaster
TABLE = QgsProcessing.SourceType.TypeVector

POLYGONS = QgsWkbTypes.GeometryType.PolygonGeometry
POINT = QgsWkbTypes.Type.Point
MULTIPOLYGON = QgsWkbTypes.Type.MultiPolygon
NO_GEOMETRY = QgsWkbTypes.Type.NoGeometry


class Count(int):
    """The type of a field whose whole numbers may need more than 32 bits."""


def field(name: str, kind: type) -> QgsField:
    """Return a field for values of the type `kind`: int, `Count`, float or str."""
    types = QMetaType.Type
    code = {int: types.Int, Count: types.LongLong, float: types.Double, str: types.QString}[kind]
    if Qgis.QGIS_VERSION_INT < 33800:  # It takes another enum with the same numbers.
        code = type(QgsField().type())(int(code))
    return QgsField(name, code)


def skips_invalid(context: Any, given: Any) -> bool:
    """Return whether invalid features are to be skipped, by the input's or Processing's setting."""
    overrides = isinstance(given, QgsProcessingFeatureSourceDefinition) and given.flags & _OWN_CHECK
    check = given.geometryCheck if overrides else context.invalidGeometryCheck()
    return bool(check == QgsFeatureRequest.InvalidGeometryCheck.GeometrySkipInvalid)


def temporary_folder(context: Any) -> Path:
    """Return the temporary folder that Processing's settings name. It goes with the session."""
    context_if_taken = (context,) if Qgis.QGIS_VERSION_INT >= 33200 else ()
    return Path(QgsProcessingUtils.tempFolder(*context_if_taken))


def temporary_file(name: str, context: Any) -> str:
    """Return a new path for a file called `name`, in Processing's temporary folder."""
    context_if_taken = (context,) if Qgis.QGIS_VERSION_INT >= 33200 else ()
    return str(QgsProcessingUtils.generateTempFilename(name, *context_if_taken))


def field_names(algorithm: Any, parameters: dict[str, Any], name: str, context: Any) -> list[str]:
    """Return the names that are chosen in a parameter of several fields."""
    newer = Qgis.QGIS_VERSION_INT >= 33200
    read = algorithm.parameterAsStrings if newer else algorithm.parameterAsFields
    return [field for field in read(parameters, name, context) if field]


def in_shell() -> bool:
    """Return whether this is qgis_process, and not the desktop or a script."""
    return QgsApplication.platform() == "qgis_process"


def is_null(value: Any) -> bool:
    """Return whether an attribute is empty, as None or as Qt's NULL."""
    return value is None or (isinstance(value, QVariant) and value.isNull())


def wkt(crs: QgsCoordinateReferenceSystem) -> str:
    """Return a CRS as WKT, or '' for a layer without one.

    Older GeoPackages fill in a stand-in, which claims degrees. That gives '' too.
    """
    text = crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED) if crs.isValid() else ""
    return "" if re.match(r'\w+\["Undefined (geographic |Cartesian )?SRS"', text, re.I) else text


def every_feature(source: Any, attributes: list[int]) -> Any:
    """Return an iterator over a source's features, invalid geometries included.

    `attributes` are the indices of the fields to read.
    """
    request = QgsFeatureRequest().setSubsetOfAttributes(attributes)
    unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
    return source.getFeatures(request, unchecked)
