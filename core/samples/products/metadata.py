"""Sensors' products (Sentinel-2, Landsat, EnMAP, EMIT): what they say of their bands and grid.

GDAL reads their pixels, but does not apply their scales, offsets, fill values and geolocation.
"""

from __future__ import annotations

import re
from dataclasses import replace
from html import unescape
from os.path import dirname, join
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...geo.gdal_modules import gdal
from ...geo.sources import file_behind, open_raster
from ...language import tr
from .band_facts import BandFacts
from .bands_last import upright
from .emit import emit_facts, is_emit, is_emit_swath
from .enmap import enmap_facts, is_enmap
from .landsat import is_landsat, landsat_facts
from .legends import flag_values
from .sentinel2 import is_sentinel2, sentinel2_facts

#: For each product, the function that recognises it and the one that reads its `BandFacts`.
PRODUCTS = (
    (is_sentinel2, sentinel2_facts),
    (is_landsat, landsat_facts),
    (is_enmap, enmap_facts),
    (is_emit, emit_facts),
)
#: Of a band of a virtual mosaic, about this many sources are opened.
MOST_SOURCES = 16


def band_facts(dataset: Any, path: str) -> dict[int, BandFacts]:
    """Return how to read each band of the GDAL dataset opened from `path`, by band number."""
    facts = _product_facts(dataset, path) or _declared_facts(dataset)
    if len(facts) == 1 and not facts[0].fill:
        facts = [replace(facts[0], fill=flag_values(dataset))]
    return dict(enumerate(facts, 1))


def on_map_grid(dataset: Any, name: str) -> tuple[Any, bool]:
    """Return the dataset on its map grid, and whether it is a swath that had to be warped there.

    A swath is placed by its geolocation arrays.
    """
    is_swath = is_emit_swath(dataset, _main_file(dataset))
    dataset = upright(dataset)
    if dataset.GetGeoTransform(can_return_null=True) and not is_swath:
        return dataset, False
    if dataset.GetMetadata("GEOLOCATION"):
        fill = dataset.GetRasterBand(1).GetNoDataValue()
        gaps = {"dstAlpha": True} if fill is None else {}
        warped = gdal.Warp("", dataset, format="VRT", geoloc=True, dstSRS="EPSG:4326", **gaps)
        if warped is None:  # As GDAL does itself where its exceptions are on.
            raise RuntimeError(gdal.GetLastErrorMsg())
        return warped, True
    if is_swath:
        raise InputError(
            "'{raster}' is an EMIT swath, which GDAL reads from version 3.8. Use a newer QGIS, or "
            "orthorectify it first with the EnMAP-Box or NASA's EMIT tools.",
            raster=name,
        )
    if dataset.GetGCPCount() or dataset.GetMetadata("RPC"):
        raise InputError(
            "'{raster}' is placed by control points, not on a map grid. Warp it first (Raster "
            "> Projections > Warp).",
            raster=name,
        )
    return dataset, False


def refuse_package(path: str) -> None:
    """Raise an `InputError` that says which file to give, for a product's metadata or archive."""
    give_bands = tr("Give its first band file as the image, and the others as further rasters.")
    for ending, step in (
        (r"_MTL\.(txt|xml|json)", give_bands),
        (r"L[CETO]0\d_L[12]\w+\.tar", tr("Unpack it.") + " " + give_bands),
        (r"ENMAP.*METADATA\.(XML|xml)", tr("Give the SPECTRAL_IMAGE file beside it.")),
        (r"\.SAFE/?", tr("Open its MTD_MSIL file in QGIS, and choose a resolution.")),
    ):
        if re.search(ending + "$", path):
            raise InputError(
                "'{file}' is not itself a raster. {step}", file=Path(path).name, step=step
            )


def _main_file(dataset: Any) -> str:
    """Return the file that GDAL opened: for a subdataset, the one that holds or lists it."""
    return str((dataset.GetFileList() or [dataset.GetDescription()])[0])


def _product_facts(dataset: Any, path: str) -> list[BandFacts] | None:
    """Return the facts of each band, if the dataset is a known product or is built of some."""
    file = _main_file(dataset)
    for is_product, read_facts in PRODUCTS:
        if is_product(dataset, file):
            return read_facts(dataset, file, _declared_facts(dataset))
    if dataset.GetDriver().ShortName == "VRT":
        return _virtual_facts(dataset, path)
    return None


def _declared_facts(dataset: Any) -> list[BandFacts]:
    """Return what each band's own tags say, and an ENVI header's list of bad bands."""
    flags = (dataset.GetMetadataItem("bbl", "ENVI") or "").strip("{} ").split(",")
    dataset = upright(dataset)
    flags += [""] * dataset.RasterCount
    return [
        _declared_by_band(dataset.GetRasterBand(index + 1), flags[index])
        for index in range(dataset.RasterCount)
    ]


def _declared_by_band(band: Any, flag: str) -> BandFacts:
    """Return what a band's tags say. `flag` is its entry in ENVI's bad band list: 0 for bad."""
    tags = {key.lower(): value for key, value in band.GetMetadata().items()}
    unit = tags.get("wavelength_units") or tags.get("wavelength_unit", "")
    microns = band.GetMetadataItem("CENTRAL_WAVELENGTH_UM", "IMAGERY")
    wavelength = f"{tags['wavelength']} {unit}".strip() if "wavelength" in tags else None
    if not wavelength:
        wavelength = f"{microns} Micrometers" if microns else microns
    flag = tags.get("bbl") or flag
    is_zero = bool(flag.strip()) and not flag.strip(" 0.")
    return BandFacts(
        scale=band.GetScale() or 1.0,
        offset=band.GetOffset() or 0.0,
        wavelength=wavelength,
        is_bad=is_zero,
    )


def _virtual_facts(dataset: Any, path: str) -> list[BandFacts]:
    """Return the facts that a virtual raster's bands take over from the products they show.

    Bands that a product flags as bad stay so, unless there are no others: then they were picked.
    """
    opened: dict[str, list[BandFacts] | None] = {}
    bands = []
    flagged = []
    for number, facts in enumerate(_declared_facts(dataset), 1):
        inherited = []
        for source, source_band in _sources(dataset.GetRasterBand(number), _main_file(dataset)):
            if source not in opened:
                opened[source] = _source_facts(source)
            source_facts = opened[source] or []
            inherited += source_facts[source_band - 1 : source_band]
        zeros = {round(band.offset / band.scale) for band in inherited if not band.lacking}
        if len(zeros) > 1:  # The stored value that means no light differs from scene to scene.
            raise InputError(
                "'{raster}' joins scenes that are stored with different offsets. "
                "Convert each to reflectance first, or give one of them.",
                raster=Path(path).name,
            )
        if inherited and (facts.scale, facts.offset) == (1, 0):
            stated = min(inherited, key=lambda band: bool(band.lacking))
            wavelength = facts.wavelength or stated.wavelength
            facts = replace(stated, wavelength=wavelength, is_bad=facts.is_bad)
        bands.append(facts)
        flagged.append(facts.is_bad or any(band.is_bad for band in inherited))
    if all(flagged):
        return bands
    return [replace(facts, is_bad=is_bad) for facts, is_bad in zip(bands, flagged)]


def _sources(band: Any, file: str) -> list[tuple[str, int]]:
    """Return the local files and their bands whose values a virtual band shows unchanged."""
    elements = list((band.GetMetadata("vrt_sources") or {}).values())
    sources = []
    step = len(elements) // MOST_SOURCES + 1
    for element in elements[::step]:
        name = re.search(r"<SourceFilename([^>]*)>([^<]+)", element)
        number = re.search(r"<SourceBand>(\d+)", element)
        if not (name and number) or re.search("<(ScaleRatio|LUT|Exponent)", element):
            return []
        is_relative = 'relativeToVRT="1"' in name[1]
        source = join(dirname(file) if is_relative else "", unescape(name[2]))
        if file_behind(source) and source != file:
            sources.append((source, int(number[1])))
    return sources


def _source_facts(source: str) -> list[BandFacts] | None:
    try:
        dataset = open_raster(source)
    except RuntimeError:  # A damaged source is refused when its pixels are used.
        return None
    return None if dataset is None else _product_facts(dataset, source)
