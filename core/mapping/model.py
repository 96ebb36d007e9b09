"""A model with all that it needs to map another image, and to say how good that map is."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..diagnosis.applicability import Applicability
from ..evaluation.learner import FittedModel
from ..fieldwork.check_points import CheckPool
from ..geo.grid import Grid
from ..geo.sites import Sites
from ..samples.samples import Band, Samples
from ..statistics.resampling import Estimate
from ..teaching.measured_errors import MeasuredErrors
from ..teaching.new_labels import NewLabels
from ..unlabelled.assessor import Assessor
from .images import Fingerprint, KnownTarget, LabelledImage, PixelSize


@dataclass(frozen=True)
class Taught:
    """What a taught model keeps of its new labels, and of the image or table that they label."""

    new_labels: NewLabels
    #: The pixels that it has learnt from, and their bands.
    pixels: Array
    features: Array
    #: None if no check points have measured the map.
    errors: MeasuredErrors | None
    #: The name of the area that the score is of, and whether that is all of the image.
    area: str
    is_whole: bool
    #: A table is one column of pixels.
    grid: Grid
    #: None for a table. The fingerprint is of the image with any gains and offsets undone.
    fingerprint: Fingerprint | None = None
    pixel_size: PixelSize | None = None

    @property
    def sites(self) -> Sites | None:
        """Where the new labels lie, if that is on an image."""
        return Sites.on_grid(self.grid, self.new_labels.pixels) if self.fingerprint else None

    def is_of_table(self, features: Array) -> bool:
        """Return whether some rows are the table that was taught."""
        if self.fingerprint or len(features) != self.grid.shape[0]:
            return False
        return np.array_equal(features[self.pixels[:, 0]], self.features)


@dataclass(frozen=True)
class MapModel:
    """A `fitted` model, its training `samples`, and the `assessor` that estimates its errors.

    This is what a model file holds.
    """

    fitted: FittedModel
    samples: Samples
    assessor: Assessor
    #: By repeat and sample, the predictions of the folds at the labelled image's distances.
    near_tests: Array | None
    #: None where the samples are a table's rows.
    image: LabelledImage | None = None
    #: The second date that it was made for, if any.
    second_date: KnownTarget | None = None
    #: The estimated score of the map that it was made for.
    score: Estimate | None = None
    #: The places on that map from which check points are drawn.
    pool: CheckPool | None = None
    #: Where a caller from Python gave the labels, each class as they wrote it.
    class_values: Array | None = None
    #: Where the samples are a table's rows, all its columns, also those that the model leaves out.
    columns: tuple[Band, ...] = ()
    #: The widest window that the user allows it, if any.
    widest_window: int | None = None
    #: If it was taught, `samples` has the new classes too, and `assessor` is the first model's.
    taught: Taught | None = None

    @cached_property
    def applicability(self) -> Applicability:
        """Its area of applicability, which any new labels have widened."""
        area = self.assessor.applicability
        if self.taught is None:
            return area
        features = np.vstack([area.measure.features, self.taught.features])
        return replace(area, measure=replace(area.measure, features=features))

    @property
    def check_seed(self) -> int:
        """What to add to a seed, so that each round of teaching draws its points anew."""
        return len(self.taught.new_labels) if self.taught else 0

    @property
    def given_bands(self) -> tuple[Band, ...]:
        """All bands of the image, or columns of the table, that it was made from."""
        return self.image.bands if self.image else self.columns or self.samples.bands
