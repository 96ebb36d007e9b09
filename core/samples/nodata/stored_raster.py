"""What the search for undeclared fill needs of an open raster: its values as they are stored.

`Raster` fits this protocol. It lets `fill.py` and `collar.py`, which it imports, do without it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from ...arrays import Array
from ...geo.grid import Grid, Window


class StoredRaster(Protocol):
    """An open raster, read without any guess at its fill."""

    name: str
    grid: Grid

    @property
    def measured_bands(self) -> list[int]:
        """The numbers of all bands but alpha."""

    @property
    def undeclared_bands(self) -> list[int]:
        """The numbers of the bands for which nothing says what NoData is."""

    def possible_marks(self, number: int) -> Array:
        """Return the marks such as -9999 that may be fill in a band, as it would store them."""

    def read_declared(self, window: Window, bands: Sequence[int]) -> Array:
        """Return stored values as (bands, rows, columns), with NaN for declared NoData."""

    def windows(self, band_count: int) -> list[Window]:
        """Return windows that cover the raster, and each fit in memory."""
