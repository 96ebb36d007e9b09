"""Landsat Collection 2: each band file's wavelength, and its scale to reflectance."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from os.path import basename, dirname
from typing import Any

import numpy as np

from ...geo.gdal_modules import gdal
from ...geo.sources import find_in, text_of
from ...language import tr
from .band_facts import BandFacts
from .glimpse import glimpse, holds_digital_numbers

#: In nanometres, by band from 1. Red is band 4 of Landsat 8 and 9, and band 3 of those before.
OLI_WAVELENGTHS = (443, 482, 561, 655, 865, 1609, 2201, 590, 1373, 10895, 12005)
TM_WAVELENGTHS = (485, 560, 660, 835, 1650, 11450, 2220, 710)
#: The scale and the offset of every Level-2 scene: to surface reflectance, and to kelvin.
LEVEL_2 = {"SR": (0.0000275, -0.2), "ST": (0.00341802, 149.0)}
#: In Level 2, counts below this would be reflectances well below 0.
LEAST_LEVEL_2 = 5000

_BAND_FILE = re.compile(
    r"(?P<scene>L[COTE]0(?P<satellite>[4-9])_(?P<level>L[12]\w\w|CU|AK|HI)_\d{6}_\d{8}_\d{8}_02"
    r"(?:_T1|_T2|_RT)?)_(?:(?P<kind>SR|ST)_)?B(?P<band>1[01]|[1-9])(?P<suffix>[_-].*)?\.\w+$"
)


def is_landsat(dataset: Any, file: str) -> bool:
    """Return whether a GDAL dataset is a band file of Landsat Collection 2, or a clip of one."""
    return dataset.RasterCount == 1 and bool(_BAND_FILE.search(basename(file)))


def landsat_facts(dataset: Any, file: str, declared: list[BandFacts]) -> list[BandFacts]:
    """Return the one band's `declared` facts, with the product's wavelength, scale and offset."""
    (name_parts,) = _BAND_FILE.finditer(basename(file))
    (facts,) = declared
    band = dataset.GetRasterBand(1)
    number = int(name_parts["band"])
    is_oli = int(name_parts["satellite"]) >= 8
    wavelengths = dict(enumerate(OLI_WAVELENGTHS if is_oli else TM_WAVELENGTHS, 1))
    if number in wavelengths:
        facts = replace(facts, wavelength=facts.wavelength or f"{wavelengths[number]} nm")

    # The counts of Level 1 have 8 bits before Landsat 8.
    has_counts = holds_digital_numbers(band) or (band.DataType == gdal.GDT_Byte and not is_oli)
    if (facts.scale, facts.offset) != (1, 0) or not has_counts:
        return [facts]
    if name_parts["kind"] and name_parts["suffix"] and _is_rescaled(band):
        return [facts]
    if name_parts["kind"]:
        scale, offset = LEVEL_2[name_parts["kind"]]
        origin = tr("the specification of Landsat Level 2")
        return [replace(facts, scale=scale, offset=offset, fill=(0,), origin=origin)]
    if not name_parts["level"].startswith("L1"):
        return [facts]
    metadata = text_of(find_in(dirname(file), name_parts["scene"] + r"_MTL\.txt"))
    thermal_gain = re.match(r"_VCID_\d", name_parts["suffix"] or "")
    key = f"BAND_{number}{thermal_gain[0] if thermal_gain else ''}"
    return [_level_1(replace(facts, fill=(0,)), metadata, key)]


def _is_rescaled(band: Any) -> bool:
    """Return whether a copy of a Level-2 band has another unit, such as reflectance x 10,000."""
    values = glimpse(band)
    values = values[values > 0]
    return bool(len(values) and np.median(values) < LEAST_LEVEL_2)


def _level_1(facts: BandFacts, metadata: str, band: str) -> BandFacts:
    """Scale to reflectance at the top of the atmosphere, or a thermal band to radiance."""
    stated = dict(re.findall(r"(\w+) = ([-+.\dEe]+)\s", metadata))
    sun_elevation = float(stated.get("SUN_ELEVATION", 0))
    sun = math.sin(math.radians(sun_elevation))

    for quantity, divisor in (("REFLECTANCE", sun), ("RADIANCE", 1)):
        gain = stated.get(f"{quantity}_MULT_{band}")
        bias = stated.get(f"{quantity}_ADD_{band}")
        if gain and bias and divisor > 0:
            origin = tr("its product's metadata file")
            scale = float(gain) / divisor
            return replace(facts, scale=scale, offset=float(bias) / divisor, origin=origin)
    return replace(facts, lacking="*_MTL.txt")
