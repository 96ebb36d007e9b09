"""Labelled samples: what every split, semivariogram and evaluation starts from."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, renumber
from ..errors import InputError
from ..geo.sites import Sites
from ..phrases import counted, listed
from ..progress import Progress
from .labels import Labels

MAX_SAMPLES = 5_000_000


@dataclass(frozen=True)
class Band:
    """One column of the features."""

    number: int
    name: str
    wavelength: str | None = None


@dataclass(frozen=True)
class Samples:
    """Sites with their labels and, once an image has been read, their features."""

    sites: Sites
    labels: Labels
    #: A number that the samples of one label polygon or line share.
    shape: Array
    #: One row per sample: the bands, then their window means if a window was asked for.
    features: Array
    bands: tuple[Band, ...] = ()

    @classmethod
    def located(cls, sites: Sites, labels: Labels, shape: Array | None = None) -> Samples:
        """Samples without features, in an order that the file's row order cannot affect."""
        shape = np.arange(len(sites)) if shape is None else shape
        across, down = (sites.xy * (1, -1)).T if sites.pixels is None else sites.pixels.T[::-1]
        samples = cls(sites, labels, shape, np.empty((len(sites), 0), np.float32))
        return samples.take(np.lexsort((labels.values, across, down)))

    def __len__(self) -> int:
        return len(self.sites)

    def take(self, index: Array) -> Samples:
        return replace(
            self,
            sites=self.sites.take(index),
            labels=self.labels.take(index),
            shape=renumber(self.shape[index]),
            features=self.features[index],
        )

    @property
    def spectra(self) -> Array:
        """The features without their window means."""
        return self.features[:, : len(self.bands)] if self.bands else self.features


def check_count(count: int, origin: str) -> None:
    if count > MAX_SAMPLES:
        raise InputError(
            f"{origin} gives more than {MAX_SAMPLES:,} samples, which is the limit. "
            "Draw a sample of points from it, and use those as labels."
        )


def take_stock(samples: Samples, progress: Progress) -> Samples:
    """Log what is left after all losses, and forget the classes that lost every sample."""
    labels = samples.labels.compact()
    lost = [name for name in samples.labels.classes or () if name not in (labels.classes or ())]
    if lost:
        progress.warn(f"No usable sample is left of: {listed(lost)}.")
    place = samples.sites.place
    shared = np.bincount(place)[place] > 1
    if shared.any():
        pairs = np.unique(place[shared] + 1j * labels.values[shared])
        conflicts = np.count_nonzero(np.bincount(pairs.real.astype(int)) > 1)
        where = "pixel" if samples.sites.grid else "point"
        progress.warn(
            f"{counted(int(shared.sum()), 'sample')} share "
            f"{counted(len(np.unique(place[shared])), where)}; in {conflicts:,} of these the "
            "labels differ. All are kept, and a spatial split never separates them."
        )
    kinds = f" in {counted(len(labels.classes), 'class', 'classes')}" if labels.classes else ""
    bands = f", with {counted(len(samples.bands), 'band')}" if samples.bands else ""
    progress.note(f"Using {counted(len(samples), 'sample')}{kinds}{bands}.")
    return replace(samples, labels=labels)
