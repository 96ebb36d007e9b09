"""Undeclared NoData inside an image: patches of one value in all bands, such as masked clouds.

A pixel is flat if all its bands hold one value. Ground can be flat too: lidar metrics are all 0 on
a field, and a roof saturates a camera. So a value is fill only if no training sample has it, and
the data meet its patches in a step.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from ...arrays import Array
from ...geo.grid import Window
from .collar import COLLAR_VALUES, WITNESSES, witnesses_of

#: So many bands do not agree by chance, whatever the value. Three do, in every grey pixel.
MANY_BANDS = 4
#: What programs write over a cloud.
USUAL_VALUES = (*COLLAR_VALUES, 1)
#: A value forms patches if this share of its pixels is surrounded by it.
LEAST_INNER_SHARE = 0.1
#: A neighbour tapers off towards the value if it is this much nearer to it than pixels usually are.
TAPER = 0.1

#: Gives a window of some bands as stored, with NaN for NoData and all other fill.
Read = Callable[[Window, Sequence[int]], Array]

#: For each of the four directions: the pixels that have a neighbour there, and those neighbours.
_SIDES = (
    (np.s_[1:, :], np.s_[:-1, :]),
    (np.s_[:-1, :], np.s_[1:, :]),
    (np.s_[:, 1:], np.s_[:, :-1]),
    (np.s_[:, :-1], np.s_[:, 1:]),
)


@dataclass
class _Tally:
    """Counts by flat value, over a whole file."""

    pixels: Counter[float] = field(default_factory=Counter)
    #: The pixels whose four neighbours have the same value.
    inner: Counter[float] = field(default_factory=Counter)
    #: The neighbouring data that meet the value in a step, and those that taper off towards it.
    steps: Counter[float] = field(default_factory=Counter)
    tapers: Counter[float] = field(default_factory=Counter)


class FlatPatches:
    """The search for flat patches in one file. It reads the file only once it meets a flat pixel.

    :param trained: By band number, the training samples' physical values.
    :param scaling: By band number, the scale and offset that make a stored value physical.
    :param declared: Whether the file declares its NoData. Then it takes many bands to show a patch.
    """

    def __init__(
        self,
        trained: Mapping[int, Array],
        scaling: Mapping[int, tuple[float, float]],
        declared: bool,
    ) -> None:
        self._bands = sorted(trained)
        #: A few bands that stand for all.
        self._witnesses = witnesses_of(self._bands)
        self._trained = np.column_stack([trained[band] for band in self._witnesses])
        self._scaling = np.array([scaling[band] for band in self._witnesses])
        are_copies = len(self._trained) > 0 and not np.ptp(self._trained, axis=1).any()
        self._has_many_bands = len(self._bands) >= MANY_BANDS and not are_copies
        #: The number of pixels of each value that is fill. None until the file is searched.
        self._fill_counts: dict[float, int] | None = None
        if declared and not self._has_many_bands:
            self._fill_counts = {}

    def blank(
        self,
        values: Array,
        window: Window,
        bands: Sequence[int],
        read: Read,
        windows: Callable[[int], Iterable[Window]],
    ) -> dict[float, int]:
        """Set the patches among a window's `values` of some `bands` to NaN, in place.

        Returns each value that was blanked, with its number of pixels in the whole file. `windows`
        gives windows that cover the file, for a number of bands.
        """
        if self._fill_counts == {}:
            return {}
        trained = set(self._bands)
        loaded = {band: layer for band, layer in zip(bands, values) if band in trained}
        flat = self._flat_values(window, read, loaded)
        if flat is None:
            return {}
        if self._fill_counts is None:
            self._fill_counts = self._search(read, windows(4 * WITNESSES))
        blanked = {
            value: count for value, count in self._fill_counts.items() if (flat == value).any()
        }
        values[:, np.isin(flat, list(blanked))] = np.nan
        return blanked

    def _flat_values(self, window: Window, read: Read, loaded: Mapping[int, Array]) -> Array | None:
        """Return each pixel's value where all bands agree on one that may be fill, else NaN.

        It looks at the `loaded` bands first, and gives None as soon as no pixel is left.
        """
        others = [band for band in self._bands if band not in loaded]
        groups = (others[start : start + WITNESSES] for start in range(0, len(others), WITNESSES))
        unread = (layer for group in groups for layer in read(window, group))
        flat = np.full(window.shape, np.nan)
        agreeing = np.zeros(window.shape, np.int32)
        is_flat = np.ones(window.shape, bool)
        for done, layer in enumerate(chain(loaded.values(), unread), 1):
            present = ~np.isnan(layer)  # A band without data does not disagree.
            np.copyto(flat, layer, where=agreeing == 0)
            agreeing += present
            is_flat &= (layer == flat) | ~present
            if not self._has_many_bands:
                is_flat[is_flat] = np.isin(layer[is_flat], USUAL_VALUES) | ~present[is_flat]
            if done >= WITNESSES:
                is_flat &= agreeing > 0  # The rest is NoData already.
            if not is_flat.any():
                return None
        is_flat &= agreeing >= min(len(self._bands), MANY_BANDS)
        return np.where(is_flat, flat, np.nan) if is_flat.any() else None

    def _search(self, read: Read, windows: Iterable[Window]) -> dict[float, int]:
        """Return the values that are fill, with their pixels. It takes a pass over the file."""
        tally = _Tally()
        for window in windows:
            cube = read(window, self._witnesses)
            flat = self._flat_values(window, read, dict(zip(self._witnesses, cube)))
            if flat is not None:
                _add_to_tally(tally, cube, flat)
        return {
            value: count for value, count in tally.pixels.items() if self._is_fill(value, tally)
        }

    def _is_fill(self, value: float, tally: _Tally) -> bool:
        forms_patches = tally.inner[value] >= LEAST_INNER_SHARE * tally.pixels[value]
        is_dropout = self._has_many_bands and value in USUAL_VALUES
        if not (forms_patches or is_dropout) or tally.tapers[value] > tally.steps[value]:
            return False
        physical = value * self._scaling[:, 0] + self._scaling[:, 1]
        if value == 1 and self._trained.size and len(self._bands) < 3:
            # In so few bands, 1 is an ordinary code or count, unless all training lies above it.
            return bool((physical < self._trained.min(axis=0)).all())
        sample_has_value = np.isclose(self._trained, physical, rtol=1e-6, atol=0).all(axis=1)
        return not sample_has_value.any()


def _add_to_tally(tally: _Tally, cube: Array, flat: Array) -> None:
    """Add one window to the tally. `flat` is NaN but at its flat pixels."""
    is_flat = ~np.isnan(flat)
    equal_neighbours = np.zeros(flat.shape, np.uint8)
    for pixel, neighbour in _SIDES:
        equal_neighbours[pixel] += flat[pixel] == flat[neighbour]
    tally.pixels.update(_value_counts(flat[is_flat]))
    tally.inner.update(_value_counts(flat[equal_neighbours == len(_SIDES)]))

    is_ground = ~is_flat & ~np.isnan(cube).any(axis=0)
    if not is_ground.any():
        return
    ground = cube[:, is_ground]
    centre = ground.mean(axis=1, keepdims=True)
    spread = ground.std(axis=1, keepdims=True)
    for pixel, neighbour in _SIDES:
        at_rim = is_flat[pixel] & is_ground[neighbour]
        value = flat[pixel][at_rim]
        neighbours = cube[(slice(None), *neighbour)][:, at_rim]
        distance = np.median(np.abs(neighbours - value), axis=0)
        usual_distance = np.median(np.abs(centre - value) + spread, axis=0)
        tapers = distance < TAPER * usual_distance
        tally.tapers.update(_value_counts(value[tapers]))
        tally.steps.update(_value_counts(value[~tapers]))


def _value_counts(values: Array) -> dict[float, int]:
    distinct, counts = np.unique(values, return_counts=True)
    return dict(zip(distinct.tolist(), counts.tolist()))
