"""A guard against Sentinel-2 band files that have lost their offset with their metadata.

Newer products add 1,000 to reflectance, and only the metadata say so. A scene that still holds this
offset does not match one that is read without it.
"""

from __future__ import annotations

import numpy as np

from ...errors import InputError
from ...geo.sources import file_behind, open_raster
from ..products.glimpse import glimpse
from ..products.metadata import band_facts
from ..products.sentinel2 import FILL, METADATA_FILE, USUAL_OFFSET
from ..rasters.raster import Raster
from ..rasters.stack import StackSource

#: With the offset, values below this would be reflectances well below 0.
DARK = -0.9 * USUAL_OFFSET


def refuse_lost_offset(image: Raster, target: Raster) -> None:
    """Raise an `InputError` if one scene has its offset taken off, while the other's is unknown.

    A scene with dark values has no offset, whatever has become of its metadata.
    """
    for scene, other in ((image, target), (target, image)):
        lost = _without_metadata(other)
        if lost and _has_stated_scaling(scene) and not any(map(_has_dark_values, lost)):
            raise InputError(
                "'{raster}' may hold Sentinel-2's offset of 1,000, which '{other}' is read "
                "without. Put its product's {file} beside its band files, or set each band's "
                "offset (gdal_edit -offset -1000).",
                raster=other.name,
                other=scene.name,
                file=METADATA_FILE,
            )


def _paths(raster: Raster) -> list[str]:
    others = raster.source.others if isinstance(raster.source, StackSource) else ()
    paths = [source.path for source in (raster.source, *others)]
    return [path for path in paths if file_behind(path)]


def _without_metadata(raster: Raster) -> list[str]:
    """Return the raster's files whose Sentinel-2 offset is unknown."""
    paths = []
    for path in _paths(raster):
        bands = band_facts(open_raster(path), path).values()
        if any(band.lacking == METADATA_FILE for band in bands):
            paths.append(path)
    return paths


def _has_stated_scaling(raster: Raster) -> bool:
    """Return whether a product states the scale and offset of any of the raster's bands."""
    files = (band_facts(open_raster(path), path) for path in _paths(raster))
    return any(band.origin for bands in files for band in bands.values())


def _has_dark_values(path: str) -> bool:
    dataset = open_raster(path)
    for number in range(1, dataset.RasterCount + 1):
        values = glimpse(dataset.GetRasterBand(number))
        values = values[~np.isin(values, FILL)]
        if len(values) and np.percentile(values, 1) < DARK:
            return True
    return False
