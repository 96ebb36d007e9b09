"""The rule for fill: which values of a raster stand for no data, though nothing declares it.

1. What is declared is NoData, and `Raster` has taken it out before this module sees the values.
2. A mark (a usual NoData value, such as -9999) is fill if it is far beyond its band's other values.
3. In bands that declare no NoData, a collar (the fill around a scene) is fill (`collar.py`). Among
   class codes, a background such as 255 takes the collar's place (`class_codes.py`).
4. A patch of one value in all bands is fill, unless a training sample has it (`flat_patches.py`).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from ...arrays import Array
from ...geo.grid import Window
from ...phrases import counted
from ...progress import Progress
from .collar import Outline, find_outline
from .flat_patches import FlatPatches
from .marks import PROGRAM_MARKS, is_among
from .stored_raster import StoredRaster

#: A mark is fill only if the band's other values stay within this share of it.
FURTHEST_DATA = 0.9
#: No mark lies between these two.
_LOW_MARK = PROGRAM_MARKS[PROGRAM_MARKS < 0].max()
_HIGH_MARK = PROGRAM_MARKS[PROGRAM_MARKS > 0].min()


@dataclass
class Findings:
    """A cache of what is known of a raster's fill, since a run opens the raster many times."""

    #: Where the data lie, by the bands in which a collar was sought.
    outlines: dict[tuple[int, ...], Outline] = field(default_factory=dict)
    #: By band number, the marks that are fill.
    marks: dict[int, Array] = field(default_factory=dict)
    #: None until the training samples are known.
    patches: FlatPatches | None = None


class FillSettings(Protocol):
    """What a raster's source says of its fill. `RasterSource` fits this protocol."""

    @property
    def keep_fill(self) -> bool:
        """Whether only declared NoData is missing."""

    @property
    def has_no_collar(self) -> bool:
        """Whether what lies around the other values is known to be data."""

    @property
    def findings(self) -> Findings:
        """What has been found of the fill so far."""


class RasterWithSource(StoredRaster, Protocol):
    """An open raster, with the source that it was opened from."""

    @property
    def source(self) -> FillSettings:
        """The settings and the cache of its fill."""


class Fill:
    """Finds the undeclared fill of an open raster, blanks it, and tells `progress` of it."""

    def __init__(self, raster: RasterWithSource, progress: Progress) -> None:
        self._raster = raster
        self._progress = progress
        self._findings = raster.source.findings

    @property
    def outline(self) -> Outline:
        """The raster's collar, if it has one, and the window that holds its data."""
        raster = self._raster
        bands = () if raster.source.has_no_collar else tuple(raster.undeclared_bands)
        if bands not in self._findings.outlines:
            self._findings.outlines[bands] = find_outline(raster, bands)
        outline = self._findings.outlines[bands]
        if outline.collar is not None:
            self._progress.warn(
                "{pixels} around the data of '{raster}' hold the fill value {value:.10g}, and "
                "count as NoData. If they are measured, set KEEP_FILL.",
                pixels=counted(outline.collar_pixels, "pixel"),
                raster=raster.name,
                value=outline.collar.value,
            )
        return outline

    def read(self, window: Window, bands: Sequence[int]) -> Array:
        """Return stored values as (bands, rows, columns), with NaN for NoData and for all fill."""
        values = self._read_without_patches(window, bands)
        if self._findings.patches is not None and not self._raster.source.keep_fill:
            self._blank_patches(self._findings.patches, values, window, bands)
        return values

    def _read_without_patches(self, window: Window, bands: Sequence[int]) -> Array:
        values = self._raster.read_declared(window, bands)
        if not self._raster.source.keep_fill:
            self._blank_collar(values, window, bands)
            self._blank_marks(values, bands)
        return values

    def _blank_collar(self, values: Array, window: Window, bands: Sequence[int]) -> None:
        collar = self.outline.collar
        if collar is None or not (values == collar.value).any():
            return
        if set(collar.witnesses) <= set(bands):
            witnesses = values[[list(bands).index(band) for band in collar.witnesses]]
        else:
            witnesses = self._raster.read_declared(window, collar.witnesses)
        in_collar = (witnesses == collar.value).all(axis=0)
        values[(values == collar.value) & in_collar] = np.nan

    def _blank_marks(self, values: Array, bands: Sequence[int]) -> None:
        lowest = np.fmin.reduce(values, axis=(1, 2))
        highest = np.fmax.reduce(values, axis=(1, 2))
        has_extremes = (lowest <= _LOW_MARK) | (highest >= _HIGH_MARK)
        marked = [
            index
            for index in np.flatnonzero(has_extremes).tolist()
            if _holds(values[index], self._raster.possible_marks(bands[index])).any()
        ]
        unjudged = {bands[index] for index in marked} - set(self._findings.marks)
        self._judge_marks(sorted(unjudged))
        for index in marked:
            is_fill = _holds(values[index], self._findings.marks[bands[index]])
            for mark in np.unique(values[index][is_fill]).tolist():
                self._progress.warn(
                    "'{raster}' holds {value:.10g}, far from its other values. It counts as "
                    "NoData. If it is measured, set KEEP_FILL.",
                    raster=self._raster.name,
                    value=mark,
                )
            values[index][is_fill] = np.nan

    def _judge_marks(self, bands: list[int]) -> None:
        """Find which marks are fill in some bands, and keep that in the findings.

        It reads the whole bands, since values near a mark may lie anywhere in them.
        """
        if not bands:
            return
        raster = self._raster
        lowest = np.full(len(bands), np.inf)
        highest = np.full(len(bands), -np.inf)
        for window in raster.windows(len(bands)):
            for index, layer in enumerate(raster.read_declared(window, bands)):
                layer[_holds(layer, PROGRAM_MARKS)] = np.nan
                layer[_holds(layer, raster.possible_marks(bands[index]))] = np.nan
                lowest[index] = np.fmin.reduce(layer, axis=None, initial=lowest[index])
                highest[index] = np.fmax.reduce(layer, axis=None, initial=highest[index])
        for band, low, high in zip(bands, lowest, highest):
            marks = raster.possible_marks(band)
            below = (marks < 0) & (low > FURTHEST_DATA * marks)
            # Beside one other value, a high mark is the second value of a mask.
            above = (marks > 0) & (low < high) & (high < FURTHEST_DATA * marks)
            self._findings.marks[band] = marks[below | above]

    def _blank_patches(
        self, patches: FlatPatches, values: Array, window: Window, bands: Sequence[int]
    ) -> None:
        blanked = patches.blank(
            values, window, bands, self._read_without_patches, self._raster.windows
        )
        for value, count in blanked.items():
            self._progress.warn(
                "{pixels} of '{raster}' hold {value:.10g} in all bands, as a masked cloud does and "
                "no training sample. They count as NoData, and are left out of maps and scores. "
                "To keep them, label some, or set KEEP_FILL.",
                pixels=counted(count, "pixel"),
                raster=self._raster.name,
                value=value,
            )


def _holds(layer: Array, marks: Array) -> Array:
    """Return which pixels hold one of the `marks`. Only extreme values are compared, for speed."""
    holds = (layer <= _LOW_MARK) | (layer >= _HIGH_MARK)
    holds[holds] = is_among(layer[holds], marks)
    return holds
