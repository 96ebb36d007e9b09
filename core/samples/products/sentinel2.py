"""Sentinel-2: each band's wavelength, and the offset that newer products add to reflectance.

Values stay in the unit of the older products, reflectance times 10,000, so that the two can meet.
"""

from __future__ import annotations

import re
from dataclasses import replace
from os.path import basename, dirname
from typing import Any

from ...geo.sources import find_in, text_of
from ...language import tr
from .band_facts import BandFacts
from .glimpse import holds_digital_numbers

#: In nanometres, as GDAL gives them, and in the order of the metadata's `band_id`.
WAVELENGTHS = {
    "B1": 443,
    "B2": 490,
    "B3": 560,
    "B4": 665,
    "B5": 705,
    "B6": 740,
    "B7": 783,
    "B8": 842,
    "B8A": 865,
    "B9": 945,
    "B10": 1375,
    "B11": 1610,
    "B12": 2190,
}
#: The values for no data and for saturation.
FILL = (0, 65535)
#: The offset's name in Level 2A and in Level 1C.
OFFSET_TAGS = ("BOA_ADD_OFFSET", "RADIO_ADD_OFFSET")
#: ESA's products have this offset from baseline 04.00 on. Sen2Cor writes 99.99, whatever it read.
USUAL_OFFSET = -1000
OFFSET_BASELINES = range(4, 99)
METADATA_FILE = "MTD_MSIL*.xml"

_BAND_FILE = re.compile(
    r"(?:(?P<scene>T\d\d[A-Z]{3}_\d{8}T\d{6})_|^(?=B\w+\.jp2$))"
    r"B0?(?P<band>1[0-2]|8A|[1-9])(?:_\d\dm)?(?P<suffix>[_-].*)?\.\w+$"
)
#: A band file lies in GRANULE/…/IMG_DATA/R10m, so the product's folder is the fifth upwards.
_FOLDERS_UP = 5


def is_sentinel2(dataset: Any, file: str) -> bool:
    """Return whether a GDAL dataset is a Sentinel-2 product, a band file of one, or a copy."""
    bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
    if any(_tagged_offset(band) for band in bands):
        return True
    if dataset.GetDriver().ShortName == "SENTINEL2":
        return True
    if str(dataset.GetMetadataItem("PRODUCT_TYPE")).startswith("S2MSI"):
        return any(band.GetMetadataItem("BANDNAME") for band in bands)
    return len(bands) == 1 and bool(_BAND_FILE.search(basename(file)))


def sentinel2_facts(dataset: Any, file: str, declared: list[BandFacts]) -> list[BandFacts]:
    """Return each band's `declared` facts, with the product's wavelength, offset and fill."""
    name_parts = _BAND_FILE.search(basename(file))
    has_original_name = name_parts is not None and not name_parts["suffix"]
    is_delivered = dataset.GetDriver().ShortName == "SENTINEL2" or has_original_name
    scene = name_parts["scene"] if name_parts else None
    metadata = _metadata_of(file, scene) if is_delivered else ""

    baseline = _baseline(dataset, file if is_delivered else "")
    bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
    names = [band.GetMetadataItem("BANDNAME") or "" for band in bands]
    if name_parts and len(bands) == 1:
        names = ["B" + name_parts["band"]]

    completed = []
    for band, name, facts in zip(bands, names, declared):
        if name in WAVELENGTHS:
            facts = replace(facts, wavelength=facts.wavelength or f"{WAVELENGTHS[name]} nm")
        if name not in WAVELENGTHS and not _tagged_offset(band):
            # AOT, WVP, SCL and the like stand beside the bands that measure light.
            is_auxiliary = bool(name) and any(other in WAVELENGTHS for other in names)
            facts = replace(facts, is_bad=facts.is_bad or is_auxiliary)
        elif holds_digital_numbers(band):
            facts = _with_offset(replace(facts, fill=FILL), band, name, metadata, baseline)
        completed.append(facts)
    return completed


def _with_offset(
    facts: BandFacts, band: Any, name: str, metadata: str, baseline: float | None
) -> BandFacts:
    """Take the offset from the band's tag, else the metadata file, else the baseline."""
    if facts.offset:
        return facts
    if tag := _tagged_offset(band):
        offset = float(band.GetMetadataItem(tag))
        origin = tr("its tag {tag}", tag=tag)
    elif metadata:
        band_id = list(WAVELENGTHS).index(name)
        stated = re.search(rf"""_ADD_OFFSET\s+band_id=["']{band_id}["']\s*>\s*(-?\d+)""", metadata)
        offset = float(stated[1]) if stated else 0.0
        origin = tr("its product's metadata file")
    elif baseline is not None:
        offset = USUAL_OFFSET if int(baseline) in OFFSET_BASELINES else 0.0
        origin = tr("its processing baseline {baseline:05.2f}", baseline=baseline)
    else:
        return replace(facts, lacking=METADATA_FILE)
    return replace(facts, offset=offset * facts.scale, origin=origin)


def _tagged_offset(band: Any) -> str | None:
    """Return the name of the tag that holds a band's offset. GDAL 3.6 writes none."""
    for tag in OFFSET_TAGS:
        if re.fullmatch(r"-?\d+(\.\d*)?", band.GetMetadataItem(tag) or ""):
            return tag
    return None


def _metadata_of(file: str, scene: str | None) -> str:
    """Return the text of the metadata file of the product that holds `file`; '' if none does."""
    folder = file
    for _ in range(_FOLDERS_UP):
        folder = dirname(folder)
        text = text_of(find_in(folder, r"(S2._\w{4}_)?MTD_(MSI|SAF)L(1C|2A).*\.xml"))
        if text and (scene is None or scene in text or "GRANULE" in file[len(folder) :]):
            return text
    return ""


def _baseline(dataset: Any, file: str) -> float | None:
    """Return the baseline of ESA's processing, from a copy's tags or the SAFE folder's name."""
    stated = re.fullmatch(r"(\d\d)\.(\d\d)", dataset.GetMetadataItem("PROCESSING_BASELINE") or "")
    stated = stated or re.search(r"_MSIL(?:1C|2A)_\w+?_N(\d\d)(\d\d)_", file)
    if stated is None or int(stated[1]) >= OFFSET_BASELINES.stop:
        return None
    return float(f"{stated[1]}.{stated[2]}")
