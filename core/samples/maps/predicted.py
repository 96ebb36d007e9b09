"""Labelled samples paired with predictions for them, from a layer's field or a map's pixels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...geo.infer_grid import with_pixels
from ...language import tr
from ...phrases import counted, sentences
from ...progress import Progress
from ..joining import join_labels
from ..labels.class_pairing import ClassNames, Legend, check_class_pairing
from ..labels.class_styles import ClassStyles
from ..labels.task import Task
from ..labels.values import (
    Labels,
    has_fractions,
    labels_from_array,
    missing_cells,
    missing_values_text,
    read_cells,
    read_measurements,
)
from ..loading.label_layer import LabelLayer, samples_at_points
from ..nodata.marks import background_codes, is_missing_value
from ..samples import Samples
from .class_map import check_whole


@dataclass(frozen=True)
class Predicted:
    """Samples, each with its label and a prediction."""

    #: Their list of classes includes all that are predicted.
    samples: Samples
    #: The predictions, in the form of `samples.labels.values`: class indices, or numbers.
    values: Array
    #: Each sample's distance to the nearest training sample, where that is known.
    distance: Array | None = None
    #: The number of each sample's block and fold, where those are known.
    block: Array | None = None
    fold: Array | None = None
    #: The samples that have a label, but no prediction.
    unscored: Samples | None = None

    @property
    def share_scored(self) -> float:
        """The share of all labelled samples that have a prediction."""
        return len(self.samples) / (len(self.samples) + len(self.unscored or ()))

    @cached_property
    def loss(self) -> Array:
        """Each sample's loss: 1 for a wrong class and 0 for a right one, or the absolute error."""
        error = np.abs(self.values - self.samples.labels.values).astype(float)
        return np.sign(error) if self.samples.labels.classes else error

    def take(self, index: Array) -> Predicted:
        """Return the samples at some indices or a mask, with their predictions."""
        return Predicted(
            samples=self.samples.take(index),
            values=self.values[index],
            distance=None if self.distance is None else self.distance[index],
            block=None if self.block is None else self.block[index],
            fold=None if self.fold is None else self.fold[index],
            unscored=self.unscored,
        )


def from_fields(
    layer: LabelLayer, field: str, task: Task, names: ClassNames | None, progress: Progress
) -> Predicted:
    """Return a layer's labels, paired with the predictions in its attribute `field`.

    The attributes "distance" and "block" are read too, where it has them. `names` is None for a
    layer that GeoHoldout wrote, whose two fields name the classes alike.
    """
    columns = dict(layer.attributes or {})
    cells = columns.pop(field)
    if task == Task.AUTOMATIC and has_fractions(cells):
        task = Task.NUMBERS
    # The row numbers go along as the only feature, since samples are dropped and reordered.
    samples = samples_at_points(
        replace(layer, attributes={"row": range(len(cells))}), task, progress
    )
    rows = samples.features[:, 0].astype(np.int64)
    classes = samples.labels.classes
    samples = replace(samples, features=samples.features[:, :0], bands=())
    cells = [cells[row] for row in rows]
    kind = Task.CLASSES if classes else Task.NUMBERS
    has_prediction = ~missing_cells(cells, kind, classes or ())
    marks = missing_values_text(compress(cells, ~has_prediction))
    _note_unpredicted(samples, has_prediction, field, marks, progress)

    origin = replace(layer, field=field).origin
    values = read_cells([*compress(cells, has_prediction)], kind, origin, progress)
    samples = replace(samples, sites=with_pixels(samples.sites))
    predicted = _pair(samples, has_prediction, values, {}, names, field)
    distance = _complete_column(columns, "distance", layer.name, rows[has_prediction])
    block = _complete_column(columns, "block", layer.name, rows[has_prediction])
    return replace(predicted, distance=distance, block=block)


def from_pixels(
    samples: Samples,
    numbers: Array,
    legend: Legend,
    names: ClassNames,
    name: str,
    progress: Progress,
    *,
    guess_fill: bool = True,
) -> Predicted:
    """Return the samples paired with `numbers`: the map `name` at each, and NaN on its NoData.

    With `guess_fill`, values such as -9999 or a background of 255 are no prediction either.
    """
    has_prediction = ~is_missing_value(numbers) if guess_fill else ~np.isnan(numbers)
    classes = samples.labels.classes
    if classes:
        codes, counts = np.unique(numbers[has_prediction], return_counts=True)
        check_whole(codes, name)
        class_codes = [*(samples.labels.whole_codes() or ()), *legend]
        class_codes += [code for code in codes.tolist() if f"{code:g}" in names.given]
        if guess_fill:
            fill = background_codes(dict(zip(codes.tolist(), counts)), class_codes)
            has_prediction &= ~np.isin(numbers, fill)
    marks = missing_values_text(np.unique(numbers[~has_prediction]).tolist())
    _note_unpredicted(samples, has_prediction, name, marks, progress)
    values = labels_from_array(
        numbers[has_prediction], Task.CLASSES if classes else Task.NUMBERS, name
    )
    return _pair(samples, has_prediction, values, legend, names, name)


def _pair(
    samples: Samples,
    has_prediction: Array,
    values: Labels,
    legend: Legend,
    names: ClassNames | None,
    name: str,
) -> Predicted:
    """Give labels and predictions one list of classes. `values` are of the predicted samples."""
    scored = samples.take(has_prediction)
    truth = scored.labels.compact()
    count = len(scored)
    if truth.classes and names is not None:
        written = names.translate(values.classes or (), legend, truth.classes, samples.legend)
        # Where both sides have the same codes, the predictions' legend names them for the labels.
        same = {code for code, name in zip(values.classes or (), written) if code == name}
        in_legend = ((code, text, None) for code, text in legend.items() if str(code) in same)
        scored = replace(scored, styles=scored.styles.over(ClassStyles.of(in_legend)))
        values = Labels(values.values, written)
        check_class_pairing(values, truth, name, names)
    both = join_labels(truth, values)
    scored = replace(scored, labels=both.take(np.arange(count)))
    unscored = None if has_prediction.all() else samples.take(~has_prediction)
    return Predicted(scored, both.values[count:], unscored=unscored)


def _note_unpredicted(
    samples: Samples, has_prediction: Array, name: str, marks: str, progress: Progress
) -> None:
    if not has_prediction.any():
        raise InputError(
            "'{name}' has no prediction at any sample. Check that it belongs to these labels.",
            name=name,
        )
    if not has_prediction.all():
        lost = tr(
            "Dropped {samples} without a prediction in '{name}'{tally}.",
            samples=counted(int((~has_prediction).sum()), "sample"),
            name=name,
            tally=samples.tally(~has_prediction),
        )
        progress.dropped(float((~has_prediction).mean()), sentences(lost, marks))


def _complete_column(
    columns: Mapping[str, Sequence[object]], field: str, layer: str, rows: Array
) -> Array | None:
    """Return a field's numbers in some rows; None if it is absent, or any of them is missing."""
    if field not in columns:
        return None
    values = read_measurements(columns[field], field, layer)[rows]
    return None if np.isnan(values).any() else values
