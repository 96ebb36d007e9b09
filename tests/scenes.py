"""Small generated scenes, and the files that hold them."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import cKDTree

from geoholdout.core.geo.distance_metric import CurvedGround, Ground
from geoholdout.core.geo.gdal_modules import gdal, ogr, osr
from geoholdout.core.geo.grid import Grid
from geoholdout.core.geo.sites import Sites
from geoholdout.core.samples.labels.values import Labels
from geoholdout.core.samples.samples import Samples

UTM = (500000.0, 30.0, 0.0, 5800000.0, 0.0, -30.0)
DEGREES_60N = (10.0, 0.0005, 0.0, 60.02, 0.0, -0.0004)

GRIDS = {
    "pixels": lambda shape: Grid(shape),
    "utm": lambda shape: Grid(shape, UTM, "", Ground("m")),
    "oblong": lambda shape: Grid(shape, (0, 20, 0, 0, 0, -35), "", Ground("m")),
    "rotated": lambda shape: Grid(shape, (100, 24, 7, 900, 7, -24), "", Ground("m")),
    "south-up feet": lambda shape: Grid(shape, (0, 90, 0, 0, 0, 90), "", Ground("m", 0.3048)),
    "degrees at 60N": lambda shape: Grid(shape, DEGREES_60N, "", CurvedGround(meridian=10)),
    "across 180": lambda shape: Grid(
        shape, (179.99, 0.0005, 0, -40, 0, -0.0004), "", CurvedGround(meridian=180)
    ),
}


def true_distances(first, second, ground):
    """All distances between two sets of nearby map points, without the product's geometry."""
    east, north = (np.subtract.outer(first[:, axis], second[:, axis]) for axis in (0, 1))
    if ground.flat:
        return np.hypot(east, north) * ground.scale
    latitude = np.radians(np.add.outer(first[:, 1], second[:, 1]) / 2)
    e2 = 0.00669437999014
    w = np.sqrt(1 - e2 * np.sin(latitude) ** 2)
    return 6378137 * np.hypot(
        np.radians(east) * np.cos(latitude) / w, np.radians(north) * (1 - e2) / w**3
    )


def random_field(shape, reach, generator):
    """White noise averaged over a disc: unit variance, and no correlation beyond `reach`."""
    radius = reach // 2
    rows, columns = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    disc = (rows**2 + columns**2 <= radius**2).astype(float)
    return ndimage.correlate(generator.normal(size=shape), disc, mode="wrap") / disc.sum() ** 0.5


def patches(shape, classes, count, generator):
    seeds = generator.random((count, 2)) * shape
    nearest = cKDTree(seeds).query(np.argwhere(np.ones(shape)))[1]
    return (nearest % classes).reshape(shape)


def leaky_scene(seed=0, shape=(60, 72), bands=8, classes=3, reach=8):
    """Weak class means under strong local fields; a quarter of the pixels is labelled from 1."""
    generator = np.random.default_rng(seed)
    cover = patches(shape, classes, 45, generator)
    means = generator.normal(size=(bands, classes)) * 0.35
    fields = np.array([random_field(shape, reach, generator) for _ in range(bands)])
    cube = 10 + means[:, cover] + fields + generator.normal(size=fields.shape) * 0.15
    labelled = random_field(shape, 6, generator) > 0.67
    return cube.astype(np.float32), ((cover + 1) * labelled).astype(np.uint8)


def scattered_samples(grid, seed, count=300, classes=3):
    """Random pixels, some of them twice, with patchy classes (numbers if `classes` is 0)."""
    generator = np.random.default_rng(seed)
    pixels = (generator.random((count, 2)) * grid.shape).astype(int)
    pixels[: count // 20] = pixels[-(count // 20) :]
    if classes:
        values = patches(grid.shape, classes, 25, generator)[tuple(pixels.T)]
        labels = Labels(values, tuple("abcdefgh"[:classes])).compact()
    else:
        labels = Labels(random_field(grid.shape, 10, generator)[tuple(pixels.T)])
    features = labels.values[:, None] + generator.normal(size=(count, 4))
    return Samples(Sites.on_grid(grid, pixels), labels, np.arange(count), np.float32(features))


def reference(epsg):
    pytest.importorskip("osgeo")
    system = osr.SpatialReference()
    system.ImportFromEPSG(epsg)
    system.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return system


def write_raster(path, values, transform=UTM, epsg=32633, nodata=None, driver="GTiff", options=()):
    gdal_array = pytest.importorskip("osgeo.gdal_array")
    values = values[None] if values.ndim == 2 else values
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype)
    size = values.shape[::-1]
    dataset = gdal.GetDriverByName(driver).Create(str(path), *size, kind, list(options))
    if transform:
        dataset.SetGeoTransform(transform)
    if transform and epsg:
        dataset.SetProjection(reference(epsg).ExportToWkt())
    for number, layer in enumerate(values, 1):
        if nodata is not None:  # First, or GDAL leaves blocks of 0 unwritten.
            dataset.GetRasterBand(number).SetNoDataValue(nodata)
        dataset.GetRasterBand(number).WriteArray(layer)
    dataset.FlushCache()
    return str(path)


def write_layer(path, wkts, epsg=32633, kind=0, **fields):
    """A GeoPackage. Each field takes its type from its first value."""
    source = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    layer = source.CreateLayer("layer", reference(epsg) if epsg else None, kind)
    fields = {name: np.array(values, object).tolist() for name, values in fields.items()}
    types = {int: ogr.OFTInteger64, float: ogr.OFTReal, str: ogr.OFTString}
    for name, values in fields.items():
        layer.CreateField(ogr.FieldDefn(name, types[type(values[0])]))
    layer.StartTransaction()
    for index, wkt in enumerate(wkts):
        feature = ogr.Feature(layer.GetLayerDefn())
        if wkt:
            feature.SetGeometry(ogr.CreateGeometryFromWkt(wkt))
        for name, values in fields.items():
            if values[index] is not None:
                feature.SetField(name, values[index])
        layer.CreateFeature(feature)
    layer.CommitTransaction()
    return str(path)


def write_points(path, xy, epsg=32633, **fields):
    wkts = [f"POINT ({x!r} {y!r})" for x, y in np.asarray(xy).tolist()]
    return write_layer(path, wkts, epsg, ogr.wkbPoint, **fields)


def centres(pixels, transform=UTM):
    rows, columns = (np.asarray(pixels) + 0.5).T
    return np.column_stack(
        [transform[0] + columns * transform[1], transform[3] + rows * transform[5]]
    )


def box(top, left, bottom, right, transform=UTM):
    """A polygon along the edges of pixels, as WKT."""
    corners = [(top, left), (top, right), (bottom, right), (bottom, left), (top, left)]
    ring = centres(np.array(corners) - 0.5, transform).tolist()
    return f"POLYGON (({', '.join(f'{x!r} {y!r}' for x, y in ring)}))"


def read_layer(path):
    """A layer's fields as arrays, with `geometry`, and `xy` for points."""
    source = ogr.Open(str(path))
    features = list(source.GetLayer(0))
    table = {name: np.array([f.GetField(name) for f in features]) for name in features[0].keys()}  # noqa: SIM118
    if features[0].GetGeometryRef() is not None:
        table["geometry"] = [feature.GetGeometryRef().Clone() for feature in features]
        if table["geometry"][0].GetDimension() == 0:
            table["xy"] = np.array([point.GetPoint_2D() for point in table["geometry"]])
    return table


def read_raster(path):
    return gdal.Open(str(path)).ReadAsArray()
