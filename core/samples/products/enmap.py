"""EnMAP: the wavelengths, gains and offsets that stand in the metadata beside the image."""

from __future__ import annotations

import re
from dataclasses import replace
from os.path import basename, dirname
from typing import Any

from ...geo.sources import find_in, text_of
from ...language import tr
from .band_facts import BandFacts
from .glimpse import holds_digital_numbers

_IMAGE_FILE = re.compile(
    r"(?P<scene>ENMAP\w*-_*L(?P<level>1C|2A)\b.*?)-SPECTRAL_IMAGE\w*\.\w+$", re.IGNORECASE
)


def is_enmap(dataset: Any, file: str) -> bool:
    """Return whether a file is the image of an EnMAP product of Level 1C or 2A."""
    return bool(_IMAGE_FILE.search(basename(file)))


def enmap_facts(dataset: Any, file: str, declared: list[BandFacts]) -> list[BandFacts]:
    """Return each band's `declared` facts, with the product's wavelength, gain and offset.

    Radiance (Level 1C) has gains of its own in each scene. Reflectance has one scale in all, and is
    left so.
    """
    (name_parts,) = _IMAGE_FILE.finditer(basename(file))
    metadata_name = re.escape(name_parts["scene"]) + r"-METADATA\.XML"
    folder = dirname(file)
    metadata = text_of(find_in(folder, metadata_name) or find_in(folder, r"METADATA\.XML"))

    wavelengths = re.findall(r"<wavelengthCenterOfBand>\s*([^<\s]+)", metadata)
    gains = re.findall(r"<GainOfBand>([^<]+)", metadata)
    offsets = re.findall(r"<OffsetOfBand>([^<]+)", metadata)

    bands = declared
    if len(wavelengths) == len(bands):
        bands = [replace(facts, wavelength=f"{nm} nm") for facts, nm in zip(bands, wavelengths)]
    if name_parts["level"].upper() != "1C" or not holds_digital_numbers(dataset.GetRasterBand(1)):
        return bands
    if len(gains) == len(offsets) == len(bands):
        origin = tr("its product's metadata file")
        return [
            replace(facts, scale=float(gain), offset=float(offset), origin=origin)
            for facts, gain, offset in zip(bands, gains, offsets)
        ]
    return [replace(facts, lacking="METADATA.XML" if facts.scale == 1 else "") for facts in bands]
