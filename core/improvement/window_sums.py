"""Sums over square windows, in single precision.

A run of 31 values is two runs of 15 and the value between them, and so on down. So a pixel's sum is
always added in the same order, and does not depend on the tile that it is in. That of a summed-area
table would, and one huge value would spoil all sums after it.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Array


class WindowSums:
    """The sums of some `planes`, each of which is an image of that `width`, row after row."""

    def __init__(self, planes: Array, width: int) -> None:
        self._width = width
        self._down = _Runs(planes, width)
        self._shape = planes.shape

    def everywhere(self, side: int) -> Array:
        """Return planes of the sums around each pixel. Those at the edges mean nothing."""
        sums = _Runs(self._down.of(side), 1).of(side)
        margin = side // 2 * (self._width + 1)
        centred = np.zeros(self._shape, sums.dtype)
        centred[:, margin : margin + sums.shape[1]] = sums
        return centred

    def around(self, pixels: Array, side: int) -> Array:
        """Return each plane's sums around some pixels, which are numbered row after row."""
        columns = self._down.of(side)
        corners = pixels - side // 2 * (self._width + 1)
        if len(pixels) * side < columns.shape[1]:  # Few pixels: only their own columns are added.
            own = columns.take((np.arange(side)[:, None] + corners).ravel(), axis=1)
            return _Runs(own, len(pixels)).of(side)
        return _Runs(columns, 1).of(side).take(corners, axis=1)


class _Runs:
    """Sums along the rows of some values, whose terms lie a `step` apart."""

    def __init__(self, values: Array, step: int) -> None:
        self._step = step
        self._sums = {1: values}

    def of(self, length: int) -> Array:
        """Return the sum of the run that starts at each value, as far as runs are whole."""
        if length not in self._sums:
            half = length // 2
            halves = self.of(half)
            second = (length - half) * self._step
            sums = halves[:, :-second] + halves[:, second:]
            if length % 2:
                middle = half * self._step
                sums += self._sums[1][:, middle : middle + sums.shape[1]]
            self._sums[length] = sums
        return self._sums[length]
