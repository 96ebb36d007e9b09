"""What `crs.py` asks of GDAL's `osr`, answered by pyproj. It serves where there is no `osgeo`."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from ..arrays import Array
from ..optional import library

#: GDAL's name for x before y, whatever order the CRS defines.
OAMS_TRADITIONAL_GIS_ORDER = 0


class SpatialReference:
    """A pyproj CRS with the methods of osr's class. x is always east, and y north."""

    def __init__(self, crs: Any = None) -> None:
        self.crs = crs

    def SetFromUserInput(self, text: str) -> None:
        """Read WKT or an authority code. A vertical part is left out."""
        crs = library("pyproj").CRS(text)
        self.crs = crs.sub_crs_list[0] if crs.is_compound else crs

    def SetAxisMappingStrategy(self, strategy: int) -> None:
        """Do nothing, since there is only the one order of axes."""

    def IsGeographic(self) -> bool:
        """Tell whether its coordinates are angles."""
        return bool(self.crs.is_geographic)

    def IsProjected(self) -> bool:
        """Tell whether it is a map projection."""
        return bool(self.crs.is_projected)

    def IsLocal(self) -> bool:
        """Tell whether it has no place on the Earth."""
        return bool(self.crs.is_engineering)

    def IsSame(self, other: SpatialReference) -> bool:
        """Tell whether two systems are one, however they are written."""
        return bool(self.crs.equals(other.crs, ignore_axis_order=True))

    def GetName(self) -> str:
        """Return its name."""
        return str(self.crs.name)

    def GetLinearUnits(self) -> float:
        """Return the metres in its unit."""
        return float(self.crs.axis_info[0].unit_conversion_factor)

    def GetAngularUnits(self) -> float:
        """Return the radians in the unit of its longitudes."""
        return float(self.crs.geodetic_crs.axis_info[0].unit_conversion_factor)

    def GetSemiMajor(self) -> float:
        """Return the radius of its equator."""
        return float(self.crs.ellipsoid.semi_major_metre)

    def GetSemiMinor(self) -> float:
        """Return the radius at its poles."""
        return float(self.crs.ellipsoid.semi_minor_metre)

    def GetAttrValue(self, node: str) -> str | None:
        """Return the name of a part, such as the DATUM."""
        return getattr(getattr(self.crs, node.lower()), "name", None)

    def CloneGeogCS(self) -> SpatialReference:
        """Return the longitudes and latitudes that it projects."""
        return SpatialReference(self.crs.geodetic_crs)

    def ExportToProj4(self) -> str:
        """Return its terms in PROJ's short form."""
        with warnings.catch_warnings():  # That this form loses the datum is why it is asked for.
            warnings.simplefilter("ignore", UserWarning)
            return str(self.crs.to_proj4())


class CoordinateTransformation:
    """The transformation of points from one CRS to another, with the methods of osr's class."""

    def __init__(self, source: SpatialReference, target: SpatialReference) -> None:
        transformers = library("pyproj").Transformer
        self._transformer = transformers.from_crs(source.crs, target.crs, always_xy=True)

    def TransformPoints(self, points: list[list[float]]) -> Array:
        """Return x, y and a height of 0 for each point. One without a place there is infinite."""
        x, y = self._transformer.transform(*np.reshape(points, (-1, 2)).T.tolist())
        return np.column_stack([x, y, np.zeros(len(points))])
