"""Rounds of teaching that draw no map, and so are quick enough for someone who is labelling.

To teach is to let a map's model learn from new labels on that map.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...fieldwork.check_points import CheckPoints
from ...geo.grid import Grid
from ...mapping.model_file import read_model
from ...progress import Progress
from ...reporting.record import Record, make_record
from ...samples.loading.label_layer import LabelLayer
from ...samples.loading.load_samples import SampleSource
from ...samples.rasters.raster import RasterSource
from ...statistics.metrics import check_required
from ..applymodel import ApplyOptions, apply_model
from .final_map import FinalMap
from .new_label_layers import read_batches
from .taught_map import MapTeacher, untaught, with_map_names, with_new_styles

#: The model learns again after so many check points.
ROUND = 10
#: A round draws so many more, which are labelled while the model learns.
SPARE = 5


@dataclass(frozen=True)
class QuickRound:
    """The `map` that some labels teach. Its `record` has `teaching`, `metric` and `notes`."""

    map: FinalMap
    record: Record
    #: The points to label next, if they were asked for.
    points: CheckPoints | None


@dataclass(frozen=True)
class QuickTeacher:
    """Teaches a saved model as `improve` would. Only one thread at a time may use it."""

    teacher: MapTeacher
    grid: Grid
    area: LabelLayer | None

    @classmethod
    def of(
        cls, model_file: Path, image: RasterSource, options: ApplyOptions, progress: Progress
    ) -> QuickTeacher:
        """Return the teacher of a saved model and the `image` it has mapped. This is slow."""
        model = untaught(read_model(model_file))
        first = apply_model(model, image, options, progress.part(0, 0.5))
        teacher = MapTeacher.of(first, None, options.area is None, progress.part(0.5, 1))
        return cls(teacher, image.open().measured(progress.quiet()), options.area)

    @property
    def first_map(self) -> FinalMap:
        """The map before any teaching."""
        return self.teacher.first

    def teach(
        self,
        layers: Sequence[SampleSource],
        required: float | None,
        seed: int | None,
        progress: Progress,
    ) -> QuickRound:
        """Return what the `layers` of all rounds teach, and with a `seed` the next points.

        `required` is a score in the model's metric. The record advises to stop once it is met.
        """
        model = self.first_map.model
        metric = model.assessor.resampler.metric
        check_required(required, metric)
        layers = with_map_names(layers, model.samples)
        batches = read_batches(layers, model.samples, self.grid, self.area, progress.part(0, 0.1))
        taught = self.teacher.teach_batches(batches, required, progress.part(0.1, 1))
        taught = with_new_styles(taught, layers)

        parts = {"teaching": taught.teaching, "metric": metric}
        record = make_record("improve", {}, progress.notes, parts)
        points = None if seed is None else taught.check_points(ROUND + SPARE, seed)
        return QuickRound(taught, record, points)
