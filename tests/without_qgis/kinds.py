"""One small scene as each kind of input that users hold.

As a script, it writes the files into a folder, and prints each kind's diagnosis as JSON, with the
parameters that give `qgis_process` the same files.
"""

import json
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

import geopandas
import numpy as np
import rasterio
import rasterio.shutil
import rioxarray
import shapely
from rasterio.vrt import WarpedVRT
from scipy.ndimage import gaussian_filter
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from geoholdout.core import api

CRS = "EPSG:32633"
UTM = rasterio.Affine(30, 0, 500_000, 0, -30, 5_800_000)
DEGREES = rasterio.Affine(0.0005, 0, 10, 0, -0.0004, 60.02)
NODATA = -32768
NAMES = np.array(["", "crop", "forest"])
#: Top, left, bottom and right. They differ in size, and the last overlaps two others.
TILES = [(0, 0, 25, 72), (25, 0, 60, 30), (20, 24, 60, 72)]

_generator = np.random.default_rng(0)
COVER = 1 + (gaussian_filter(_generator.normal(size=(60, 72)), 4) > 0)
_fields = gaussian_filter(_generator.normal(size=(6, 60, 72)), (0, 2, 2))
CUBE = (3000 + 200 * COVER + 3000 * _fields + _generator.normal(0, 90, _fields.shape)).astype("i2")
CUBE[:, 41:45, 8:20] = NODATA
#: Squares of 4 by 4 pixels, each with the class at its corner.
CORNERS = _generator.permutation(np.argwhere(np.ones((10, 12))))[:50] * 6 + 1
LABELS = np.zeros(COVER.shape, np.uint8)
for _row, _column in CORNERS:
    LABELS[_row : _row + 4, _column : _column + 4] = COVER[_row, _column]


def write(path, values, transform=UTM, crs=CRS, nodata=None):
    values = values[None] if values.ndim == 2 else values
    size = values.shape[::-1]
    with rasterio.open(path, "w", "GTiff", *size, crs, transform, values.dtype, nodata) as file:
        file.write(values)
    return str(path)


def write_tiles(folder, name, values, **options):
    return [
        write(
            folder / f"{name}{number}.tif",
            values[..., top:bottom, left:right],
            UTM * UTM.translation(left, top),
            **options,
        )
        for number, (top, left, bottom, right) in enumerate(TILES)
    ]


def polygons():
    boxes = [shapely.box(*UTM * (left, top + 4), *UTM * (left + 4, top)) for top, left in CORNERS]
    crops = NAMES[COVER[tuple(CORNERS.T)]]
    return geopandas.GeoDataFrame({"crop": crops, "farm": CORNERS[:, 0]}, geometry=boxes, crs=CRS)


def points():
    rows, columns = np.nonzero(LABELS)
    xy = geopandas.points_from_xy(*UTM * (columns + 0.3, rows + 0.6), crs=CRS)
    return geopandas.GeoDataFrame({"code": LABELS[rows, columns]}, geometry=xy)


def write_files(folder):
    """Return each kind's X, y and options for Python, and its parameters for qgis_process."""
    image = write(folder / "image.tif", CUBE, nodata=NODATA)
    labels = write(folder / "labels.tif", LABELS)
    rasters = {"RASTER": image, "LABEL_RASTER": labels}
    fields = str(folder / "fields.gpkg")
    polygons().to_crs(4326).to_file(fields)
    spots = str(folder / "points.gpkg")
    points().to_crs(3035).to_file(spots)
    warped = str(folder / "warped.tif")
    with rasterio.open(labels) as own, WarpedVRT(own, crs="EPSG:3035") as moved:
        rasterio.shutil.copy(moved, warped)
    envi = str(folder / "image.bsq")
    rasterio.shutil.copy(image, envi, driver="ENVI")
    Path(f"{envi}.aux.xml").unlink(missing_ok=True)
    with open(folder / "image.hdr", "a") as header:
        header.write("bbl = {1, 0, 1, 1, 1, 1}\nwavelength = {450, 500, 550, 600, 650, 700}\n")
    degrees = {
        "RASTER": write(folder / "degrees.tif", CUBE, DEGREES, "EPSG:4326", NODATA),
        "LABEL_RASTER": write(folder / "labels_degrees.tif", LABELS, DEGREES, "EPSG:4326"),
    }
    tiles = {
        "RASTER": write_tiles(folder, "tile", CUBE, nodata=NODATA),
        "LABEL_RASTER": write_tiles(folder, "labels", LABELS),
    }
    bare = {
        "RASTER": write(folder / "bare.tif", CUBE, None, None, NODATA),
        "LABEL_RASTER": write(folder / "bare_labels.tif", LABELS, None, None),
    }
    of_fields = {"RASTER": image, "LABELS": fields, "FIELD": "crop"}
    of_points = {"RASTER": image, "LABELS": spots, "FIELD": "code"}
    xarrays = [rioxarray.open_rasterio(path, masked=True) for path in (image, labels)]
    return {
        "paths": (Path(image), labels, {}, rasters),
        "datasets": (rasterio.open(image), rasterio.open(labels), {}, rasters),
        "xarray": (rioxarray.open_rasterio(image), LABELS, {}, rasters),
        "masked xarray": (xarrays[0].transpose("x", "band", "y"), xarrays[1], {}, rasters),
        "xarray dataset": (xarrays[0].to_dataset("band"), labels, {}, rasters),
        "masked array": (rasterio.open(image).read(masked=True), LABELS, {}, bare),
        "polygons": (image, geopandas.read_file(fields), {"field": "crop"}, of_fields),
        "polygons' file": (xarrays[0], fields, {"field": "crop"}, of_fields),
        "points": (image, geopandas.read_file(spots), {"field": "code"}, of_points),
        "warped labels": (image, warped, {}, {**rasters, "LABEL_RASTER": warped}),
        "envi": (envi, labels, {}, {**rasters, "RASTER": envi}),
        "degrees": (*degrees.values(), {}, degrees),
        "tiles": (tiles["RASTER"], tiles["LABEL_RASTER"][::-1], {}, tiles),
        "tiles and polygons": (tiles["RASTER"], fields, {"field": "crop"}, of_fields),
    }


def nearest():
    """The algorithms' nearest neighbours."""
    return make_pipeline(FunctionTransformer(np.float64), StandardScaler(), KNeighborsClassifier())


if __name__ == "__main__":
    assert not any(map(find_spec, ("osgeo", "qgis")))
    warnings.simplefilter("ignore")
    found = {}
    for kind, (X, y, options, parameters) in write_files(Path(sys.argv[1])).items():
        made = api.diagnose(nearest(), X, y, n_repeats=1, n_splits=3, **options)
        found[kind] = {"record": made.record, "parameters": parameters}
    json.dump(found, sys.stdout)
