"""OGR geometries: reading and building them, rasterising them, and polygonising pixels."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from .distance_metric import Ground
from .gdal_modules import gdal, ogr, osr
from .grid import Grid, Window
from .without_gdal import burnt_by_rasterio, shapes_in

Geometry = Any

#: Pixel centres are tested this far (in pixels) down and to the right, so that a centre that is
#: exactly on the edge between two polygons falls in one of them.
NUDGE = 1e-5
#: A large shape is rasterised in strips of about this many pixels.
STRIP_PIXELS = 4_000_000
#: How the WKB of a point with only x and y begins: little-endian, and of type 1.
_POINT_HEADER = struct.pack("<BI", 1, 1)


def from_wkb(wkb: bytes, ground: Ground) -> Geometry:
    """Return WKB as a 2D geometry without curves, on the area's side of the 180th meridian."""
    geometry = ogr.CreateGeometryFromWkb(wkb)
    if geometry.HasCurveGeometry():
        geometry = geometry.GetLinearGeometry()
    geometry.FlattenTo2D()
    if not ground.flat and not np.array_equal(ground.wrap(bounds(geometry)), bounds(geometry)):
        move_vertices(geometry, ground.wrap)
    return geometry


class Point(NamedTuple):
    """A point with the method of OGR's that is needed here, so that it needs no GDAL."""

    x: float
    y: float

    def GetDimension(self) -> int:
        """Return 0, as for any point."""
        return 0


def point_wkb(x: float, y: float) -> bytes:
    """Return a point as WKB."""
    return _POINT_HEADER + struct.pack("<2d", x, y)


def parts_of_wkb(wkb: bytes, ground: Ground) -> Iterable[Geometry]:
    """Return the single points, lines and polygons in some WKB. A plain point needs no GDAL."""
    if not (ground.flat and wkb.startswith(_POINT_HEADER)):
        return shapes_in(wkb, ground) if ogr is None else parts(from_wkb(wkb, ground))
    point = Point(*struct.unpack_from("<2d", wkb, len(_POINT_HEADER)))
    return [] if math.isnan(point.x) else [point]


def parts(geometry: Geometry) -> Iterator[Geometry]:
    """Yield the single points, lines and polygons of a geometry, without the empty ones."""
    if ogr.GT_IsSubClassOf(geometry.GetGeometryType(), ogr.wkbGeometryCollection):
        for index in range(geometry.GetGeometryCount()):
            yield from parts(geometry.GetGeometryRef(index).Clone())
    elif not geometry.IsEmpty():
        yield geometry


def rings(geometry: Geometry) -> list[Array]:
    """Return the (x, y) vertices of every ring of a polygon or multipolygon, holes included."""
    return [
        np.array(part.GetGeometryRef(index).GetPoints())[:, :2]
        for part in parts(geometry)
        for index in range(part.GetGeometryCount())
    ]


def bounds(geometry: Geometry) -> Array:
    """Return the four (x, y) corners of a geometry's envelope, clockwise from the north-west."""
    west, east, south, north = geometry.GetEnvelope()
    return np.array([[west, north], [east, north], [east, south], [west, south]])


def inner_point(geometry: Geometry) -> tuple[float, float]:
    """Return the x and y of a point that lies on the geometry."""
    if isinstance(geometry, Point):
        return geometry.x, geometry.y
    point = geometry if geometry.GetDimension() == 0 else geometry.PointOnSurface()
    return point.GetX(), point.GetY()


def move_vertices(geometry: Geometry, move: Callable[[Array], Array]) -> None:
    """Replace the vertices by `move` of their (vertices, 2) coordinates, in place."""
    for index in range(geometry.GetGeometryCount()):
        move_vertices(geometry.GetGeometryRef(index), move)
    if geometry.GetPointCount():
        for index, (x, y) in enumerate(move(np.array(geometry.GetPoints())[:, :2]).tolist()):
            geometry.SetPoint_2D(index, x, y)


def polygon(corners: Array) -> Geometry:
    """Return the polygon with these (x, y) corners."""
    ring = ogr.Geometry(ogr.wkbLinearRing)
    for x, y in corners.tolist():
        ring.AddPoint_2D(x, y)
    ring.CloseRings()
    result = ogr.Geometry(ogr.wkbPolygon)
    result.AddGeometry(ring)
    return result


def multipolygon(geometries: Iterable[Geometry]) -> Geometry:
    """Return the polygons of some geometries as one multipolygon, without any lines or points."""
    result = ogr.Geometry(ogr.wkbMultiPolygon)
    for geometry in geometries:
        for part in parts(geometry):
            if part.GetDimension() == 2:
                result.AddGeometry(part)
    return result


def faces(segments: Array) -> list[Geometry]:
    """Return the polygons that line segments enclose. `segments` is (count, 2 ends, x and y)."""
    # Each record is the WKB of one line.
    lines = np.zeros(
        len(segments),
        [("byte_order", "u1"), ("type", "<u4"), ("points", "<u4"), ("ends", "<f8", (2, 2))],
    )
    lines["byte_order"] = 1  # Little-endian.
    lines["type"] = ogr.wkbLineString
    lines["points"] = 2
    lines["ends"] = segments
    wkb = struct.pack("<BII", 1, ogr.wkbMultiLineString, len(lines)) + lines.tobytes()
    return list(parts(ogr.CreateGeometryFromWkb(wkb).Polygonize()))


def covered_pixels(geometry: Geometry, grid: Grid) -> Iterator[Array]:
    """Yield the (row, column) pairs that `burn` marks, strip by strip, to bound the memory."""
    window = grid.window_over(bounds(geometry))
    if window is None:
        return
    strip_rows = STRIP_PIXELS // window.shape[1] + 1
    for strip in window.tiles(strip_rows, grid.shape[1]):
        burnt = burn(geometry, grid, strip)
        if burnt is not None and burnt[1].any():
            yield np.argwhere(burnt[1]) + strip[:2]


def burn(
    geometry: Geometry, grid: Grid, window: Window | None = None
) -> tuple[Window, Array] | None:
    """Rasterise a geometry, and return a window with its boolean mask; None if off the grid.

    The mask has the pixels whose centres a polygon covers, or that a line touches. Unless a
    `window` is given, it is the one that spans the geometry.
    """
    window = window or grid.window_over(bounds(geometry))
    if window is None:
        return None
    transform = grid.transform_from(window.top + NUDGE, window.left + NUDGE)
    if gdal is None:
        return window, burnt_by_rasterio(geometry, window.shape, transform)
    raster = memory_raster(np.zeros(window.shape, np.uint8), transform)
    _source, layer = _memory_layer()
    raster.SetSpatialRef(layer.GetSpatialRef())
    feature = ogr.Feature(layer.GetLayerDefn())
    feature.SetGeometry(geometry)
    layer.CreateFeature(feature)
    options = ["ALL_TOUCHED=TRUE"] if geometry.GetDimension() == 1 else []
    gdal.RasterizeLayer(raster, [1], layer, burn_values=[1], options=options)
    return window, np.frombuffer(raster.ReadRaster(), bool).reshape(window.shape)


def trace(codes: Array, transform: tuple[float, ...]) -> dict[int, Geometry]:
    """Polygonise a byte array, and return the multipolygon of each code other than 0."""
    raster = memory_raster(codes.astype(np.uint8, copy=False), transform)
    band = raster.GetRasterBand(1)
    _source, layer = _memory_layer()
    layer.CreateField(ogr.FieldDefn("code", ogr.OFTInteger))
    gdal.Polygonize(band, band, layer, 0)
    by_code: dict[int, list[Geometry]] = {}
    for feature in layer:
        by_code.setdefault(feature.GetField(0), []).append(feature.GetGeometryRef().Clone())
    return {code: multipolygon(by_code[code]) for code in sorted(by_code)}


def memory_raster(values: Array, transform: tuple[float, ...]) -> Any:
    """Return a one-band GDAL dataset in memory that holds a copy of a uint8 or float64 array."""
    height, width = values.shape
    kind = gdal.GDT_Byte if values.dtype == np.uint8 else gdal.GDT_Float64
    raster = gdal.GetDriverByName("MEM").Create("", width, height, 1, kind)
    raster.SetGeoTransform(transform)
    raster.WriteRaster(0, 0, width, height, values.tobytes())
    return raster


def _memory_layer() -> tuple[Any, Any]:
    """Return a data source and an empty layer in it. The source must outlive the layer."""
    driver = "MEM" if int(gdal.VersionInfo()) >= 3110000 else "Memory"
    source = ogr.GetDriverByName(driver).CreateDataSource("")
    unnamed = osr.SpatialReference('LOCAL_CS["map"]')  # Without a CRS, GDAL warns at every shape.
    return source, source.CreateLayer("shapes", unnamed)
