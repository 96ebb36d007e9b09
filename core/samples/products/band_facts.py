"""How to read a band (its scale, offset, wavelength and fill values), and how the log says so."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ...phrases import listed
from ...progress import Progress


@dataclass(frozen=True)
class BandFacts:
    """How to read one band. A stored value times `scale`, plus `offset`, is the measurement."""

    scale: float = 1.0
    offset: float = 0.0
    wavelength: str | None = None
    #: Whether the band is flagged bad, or measures no light. It is then not used as a feature.
    is_bad: bool = False

    #: Stored values that the product defines as no measurement.
    fill: tuple[float, ...] = ()
    #: Where a sensor's product states the scale and the offset, in words for the log.
    origin: str = ""
    #: The metadata file that would state them, if it was not found.
    lacking: str = ""


def note_scaling(facts: Mapping[int, BandFacts], raster: str, progress: Progress) -> None:
    """Log the scales and offsets that a sensor's product gives the bands of a raster."""
    for origin in sorted({band.origin for band in facts.values() if band.origin}):
        bands = [band for band in facts.values() if band.origin == origin]
        progress.note(
            "'{raster}' is read with the scale {scales} and the offset {offsets}, from {origin}.",
            raster=raster,
            scales=listed(dict.fromkeys(f"{band.scale:g}" for band in bands), 3),
            offsets=listed(dict.fromkeys(f"{band.offset:g}" for band in bands), 3),
            origin=origin,
        )
    for file in sorted({band.lacking for band in facts.values() if band.lacking}):
        progress.warn(
            "'{raster}' is read as stored, since no {file} that fits it lies with it. Only that "
            "file gives the scale and the offset that make two scenes comparable.",
            raster=raster,
            file=file,
        )
