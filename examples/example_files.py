"""A simulated scene as files, for the notebook: two images of farmland, and some labelled fields.

It needs numpy, scipy, rasterio and geopandas, but not GeoHoldout.
"""

from __future__ import annotations

from typing import Any

import geopandas
import numpy as np
import rasterio
from scipy.ndimage import gaussian_filter

CROPS = np.array(["wheat", "maize", "grass", "vines"])
BANDS = 8
#: An image has so many fields across, and a field so many pixels of 10 m.
FIELDS = 16
SIDE = 8
CRS = "EPSG:32633"


def write_example_files() -> None:
    """Write image.tif with its fields.gpkg, and next_valley.tif with its true crops."""
    generator = np.random.default_rng(0)
    spectra = generator.normal(2000, 130, (len(CROPS), BANDS))
    crops = generator.integers(0, 3, (FIELDS, FIELDS))  # Only the next valley has vines.
    _write("image.tif", _image(crops, spectra, generator), 500_000)

    chosen = generator.choice(crops.size, 70, replace=False)
    rows, columns = np.unravel_index(chosen, crops.shape)
    xy = _transform(500_000) * ((columns + 0.5) * SIDE, (rows + 0.5) * SIDE)
    squares = geopandas.points_from_xy(*xy, crs=CRS).buffer(20, cap_style="square")
    geopandas.GeoDataFrame({"crop": CROPS[crops[rows, columns]]}, geometry=squares).to_file(
        "fields.gpkg"
    )

    crops = generator.integers(0, 4, (FIELDS, FIELDS))
    _write("next_valley.tif", _image(crops, spectra, generator), 520_000)
    _write("next_valley_truth.tif", _as_pixels(crops[..., None]), 520_000)


def true_crops(points: Any) -> Any:
    """Return the crop at some points in the next valley, as a visit would show it."""
    with rasterio.open("next_valley_truth.tif") as file:
        return CROPS[[code for (code,) in file.sample(points.get_coordinates().to_numpy())]]


def _image(crops: Any, spectra: Any, generator: np.random.Generator) -> Any:
    """Return (rows, columns, bands). Each field departs from its crop, so its pixels are alike."""
    of_fields = spectra[crops] + generator.normal(0, 90, (*crops.shape, BANDS))
    pixels = _as_pixels(of_fields)
    soil = gaussian_filter(generator.normal(0, 1500, pixels.shape), (8, 8, 0))
    return pixels + soil + generator.normal(0, 45, pixels.shape)


def _as_pixels(of_fields: Any) -> Any:
    return of_fields.repeat(SIDE, axis=0).repeat(SIDE, axis=1)


def _transform(west: float) -> Any:
    return rasterio.Affine(10, 0, west, 0, -10, 5_800_000)


def _write(path: str, values: Any, west: float) -> None:
    height, width, count = values.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, count, CRS, _transform(west), "int16"
    ) as file:
        file.write(values.transpose(2, 0, 1).astype("int16"))
