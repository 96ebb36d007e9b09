"""The leaks in a train/test split that was made elsewhere, measured without a model.

A test sample leaks if a training sample is too near it. The "repair" drops those training samples.
A "window" is the square of pixels that a model reads around a sample.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import TIE, Array
from ..language import tr
from ..samples.samples import Samples
from .buffers import clearance
from .distances import QUANTILES
from .groups import patches

#: The curve of leaks by window size goes at least this far, in pixels.
CURVE_WINDOW = 31


@dataclass(frozen=True)
class Shares:
    """The counts of one class or of all, and the shares of its test samples that have each leak.

    A share is None where there is no grid, or no range.
    """

    name: str
    test: int
    train: int
    #: Training samples that the repair keeps.
    kept: int
    #: From a test sample to the nearest training sample, in ground units.
    median_distance: float | None
    #: A training sample lies at the very same point.
    shared_place: float | None = None
    #: One lies in the same connected patch of labels, or in the same group.
    shared_patch: float | None = None
    #: One lies inside the test sample's window.
    in_window: float | None = None
    #: The window of one overlaps the test sample's.
    overlapping: float | None = None
    #: One lies within the autocorrelation range.
    within_range: float | None = None


@dataclass(frozen=True)
class WindowCurve:
    """The shares `in_window` and `overlapping`, as in `Shares`, at each odd size of the window."""

    window: Array
    in_window: Array
    overlapping: Array


@dataclass(frozen=True)
class Audit:
    """The leaks of a split: in all, by class and for each test sample; and its repair."""

    unit: str
    window: int
    range: float | None
    #: Whether `shared_patches` counts the user's groups instead of connected patches.
    grouped: bool
    #: The numbers of places, and of patches, that hold both training and test samples.
    shared_pixels: int
    shared_patches: int | None
    overall: Shares
    classes: tuple[Shares, ...]
    curve: WindowCurve | None
    #: The `QUANTILES` of `distance`.
    quantiles: Array
    #: Per test sample: its distance to training, and its faults by the names in `Shares`.
    distance: Array
    faults: dict[str, Array]
    #: The indices of the training samples that the repair keeps.
    repaired: Array

    @property
    def exposed(self) -> Array:
        """Whether each test sample has a fault that the repair removes."""
        kinds = [kind for kind in self.faults if kind != "shared_patch" or self.grouped]
        return np.asarray(np.any([self.faults[kind] for kind in kinds], axis=0))


def audit(samples: Samples, is_test: Array, window: int, reach: float | None) -> Audit:
    """Return the leaks of a split in which the samples `is_test` are tested, and all others train.

    `reach` is the autocorrelation range, if known. The repair drops the training samples in a test
    sample's place, range or group, or whose windows overlap its own.
    """
    sites = samples.sites
    labels = samples.labels
    test = np.flatnonzero(is_test)
    train = np.flatnonzero(~is_test)
    repaired = clearance(sites, 1, is_test, window).fold(reach or 0).train
    distance = sites.distances(test, train)
    faults = {"shared_place": np.isin(sites.place[test], sites.place[train])}
    if reach is not None:
        faults["within_range"] = distance <= reach * (1 + TIE)

    curve = None
    patch = None
    shared_patches = None
    if sites.pixels is not None:
        # The Chebyshev distance to the nearest training pixel.
        pixels_apart = cKDTree(sites.pixels[train]).query(sites.pixels[test], p=np.inf)[0]
        faults.update(in_window=pixels_apart <= window // 2, overlapping=pixels_apart < window)
        windows = np.arange(1, max(window, CURVE_WINDOW) + 1, 2)
        histogram = np.bincount(pixels_apart.astype(np.int64), minlength=windows[-1])
        share_within = np.cumsum(histogram) / len(test)
        curve = WindowCurve(windows, share_within[windows // 2], share_within[windows - 1])
        patch = patches(sites.pixels, labels)
    if samples.grouped:
        patch = samples.shape
        repaired = repaired[~np.isin(patch[repaired], patch[test])]
    if patch is not None:
        faults["shared_patch"] = np.isin(patch[test], patch[train])
        shared_patches = len(np.intersect1d(patch[test], patch[train]))

    def shares(name: str, chosen: Array) -> Shares:
        is_chosen = chosen[test]
        share_of = {}
        if is_chosen.any():
            share_of = {fault: float(hit[is_chosen].mean()) for fault, hit in faults.items()}
        return Shares(
            name,
            test=int(is_chosen.sum()),
            train=int(chosen[train].sum()),
            kept=int(chosen[repaired].sum()),
            median_distance=float(np.median(distance[is_chosen])) if is_chosen.any() else None,
            **share_of,
        )

    names = labels.classes if labels.classes and len(labels.classes) > 1 else ()
    return Audit(
        unit=sites.ground.unit,
        window=window,
        range=reach,
        grouped=samples.grouped,
        shared_pixels=len(np.intersect1d(sites.place[test], sites.place[train])),
        shared_patches=shared_patches,
        overall=shares(tr("all"), np.ones(len(samples), bool)),
        classes=tuple(shares(name, labels.values == code) for code, name in enumerate(names)),
        curve=curve,
        quantiles=np.quantile(distance, QUANTILES),
        distance=distance,
        faults=faults,
        repaired=repaired,
    )
