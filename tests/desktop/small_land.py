"""Inputs so small that a map takes seconds, and so made that each map betrays its own.

Each image has a width of its own, and each field of each label layer calls the last class by a
name of its own. So a map's file shows what it was made from, whatever the dock says of it.
"""

import json
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr
from qgis.PyQt.QtWidgets import QLabel, QPushButton
from scenes import UTM, centres, write_points, write_raster

HEIGHT = 30
WIDTHS = {"spring": 30, "autumn": 32}
LABELS = ("survey", "census")
FIELDS = ("cover", "use")
COMMON = ("crop", "forest")
DIAGNOSE, IMPROVE, CHECK, DELIVER = range(4)


def true_class(rows, columns):
    """Three classes in diagonal stripes."""
    return (rows // 5 + columns // 5) % 3


def write_inputs(folder):
    """Write the images and the label layers. Returns their files by name."""
    generator = np.random.default_rng(0)
    files = {}
    for name, width in WIDTHS.items():
        cover = true_class(*np.indices((HEIGHT, width)))
        cube = 500 + 100 * np.eye(3)[:, cover] + generator.normal(0, 30, (3, HEIGHT, width))
        files[name] = write_raster(folder / f"{name}.tif", cube.astype(np.int16))
    for name in LABELS:
        pixels = generator.choice(np.argwhere(np.ones((HEIGHT, HEIGHT))), 75, replace=False)
        cover = true_class(*pixels.T)
        fields = {field: np.array([*COMMON, f"{name} {field}"])[cover] for field in FIELDS}
        files[name] = write_points(folder / f"{name}.gpkg", centres(pixels), **fields)
    return files


def inputs_behind(map_file):
    """Return the image, the labels and the field of a map, from its raster alone."""
    raster = gdal.Open(str(map_file))
    (image,) = (name for name, width in WIDTHS.items() if width == raster.RasterXSize)
    names = json.loads(raster.GetMetadataItem("GEOHOLDOUT_CLASSES")).values()
    (own,) = (name for name in names if name.startswith(LABELS))
    return [image, *own.split()]


def inputs_shown(desk):
    """Return the image, the labels and the field of each text in sight that names them."""
    texts = [label.text() for label in desk.dock.findChildren(QLabel) if label.isVisible()]
    found = (re.search(r"Image: (\w+) . Labels: (\w+) . Field: (\w+)", text) for text in texts)
    return [list(each.groups()) for each in found if each]


def file_of(picker):
    """Return the file of the layer that a list shows, or None."""
    layer = picker.currentLayer()
    return None if layer is None else Path(layer.source().partition("|")[0])


def label_point(desk, panel="labelling"):
    """Press the key of the true class at the middle of the canvas. Returns the site and label."""
    x, y = desk.canvas.center()
    row = int((UTM[3] - y) / 30)
    column = int((x - UTM[0]) / 30)
    buttons = [each.text() for each in desk[panel].findChildren(QPushButton)]
    starts = (*COMMON, LABELS)[true_class(row, column)]
    text = next(text for text in buttons if text[3:].startswith(starts))
    desk.type_key(text[0])
    return f"{x:.0f} {y:.0f}", text[3:]


def labels_in_a_copy(package):
    """Return the labels by site in a plain copy of a GeoPackage, without any file beside it."""
    with tempfile.TemporaryDirectory() as folder:
        copy = str(Path(folder, "copy.gpkg"))
        # In another process, since closing the file here would release QGIS's locks on it.
        subprocess.run(["cp", str(package), copy], check=True)
        source = ogr.Open(copy)
        labels = {}
        for feature in source.GetLayer(0):
            x, y = feature.GetGeometryRef().GetPoint_2D()
            if feature["label"] not in (None, ""):
                labels[f"{x:.0f} {y:.0f}"] = str(feature["label"])
        return labels
