"""How much of a scene lies outside the area of applicability, from a sample of its pixels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..diagnosis.applicability import Applicability, in_chunks
from ..language import tr
from ..progress import Progress
from ..reporting.familiarity import familiarity
from ..reporting.thumbnails import CodeThumbnail, code_thumbnail
from ..samples.samples import Samples
from ..splits.distances import QUANTILES

#: Few enough that nearly every cell holds one of the sampled pixels.
THUMBNAIL_CELLS = 44
#: The share outside, beyond that of the test samples, from which a scene is unfamiliar.
NOTABLE = 0.05


@dataclass(frozen=True)
class Coverage:
    """How much of one scene lies outside a model's area of applicability."""

    name: str
    share_outside: float
    #: How many pixels `share_outside` rests on, or None for all.
    sampled: int | None
    #: Quantiles of the pixels' dissimilarity index.
    quantiles: Array
    thumbnail: CodeThumbnail
    applicability: Applicability
    #: Whether check points all over the scene have measured its map, the unfamiliar parts too.
    is_measured: bool = False

    @property
    def matters(self) -> bool:
        """Whether the share outside casts doubt on the score. A few per cent always lie outside."""
        usual = self.applicability.held_out_outside
        return not self.is_measured and self.share_outside > usual + NOTABLE

    @property
    def finding(self) -> str:
        """The share outside, and what it means for the score."""
        if self.is_measured:
            return tr(
                "{share:.0%} of '{name}' lies outside the area of applicability. The score does "
                "not rest on that, since check points have measured it.",
                share=self.share_outside,
                name=self.name,
            )
        if not self.matters:
            usual = self.applicability.held_out_outside
            return familiarity(self.name, self.share_outside, usual, self.quantiles)
        return tr(
            "{share:.0%} of '{name}' lies outside the area of applicability, against "
            "{usual:.0%} of the spatial test samples. The tests say little of it.",
            share=self.share_outside,
            name=self.name,
            usual=self.applicability.held_out_outside,
        )


def coverage_of(
    scene: Samples, name: str, known: Applicability, threads: int | None, progress: Progress
) -> Coverage:
    """Return the coverage of a scene's sampled pixels by the area of applicability `known`."""
    index = in_chunks(known.measure, scene.features, threads, progress)
    outside = index > known.threshold
    thumbnail = code_thumbnail(scene.sites, outside.astype(np.int64), cells=THUMBNAIL_CELLS)
    quantiles = np.quantile(index, QUANTILES)
    return Coverage(name, float(outside.mean()), len(scene), quantiles, thumbnail, known)
