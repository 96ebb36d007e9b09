"""Labelled samples beside predictions that were made for them, here or elsewhere."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..geo.lattice import with_pixels
from ..language import tr
from ..phrases import counted, listed
from ..progress import Progress
from .class_map import Legend, name_codes
from .label_layer import LabelLayer, label_points
from .labels import Labels, Task, is_blank, name_key, read_cells, read_measurements
from .pairing import join_labels
from .samples import Samples


@dataclass(frozen=True)
class Predicted:
    """`values` are on the scale of the samples' labels, whose classes include all predicted ones.

    Where they are known: the `distance` to training, and the number of each `block` and `fold`.
    """

    samples: Samples
    values: Array
    distance: Array | None = None
    block: Array | None = None
    fold: Array | None = None

    @cached_property
    def loss(self) -> Array:
        """1 for a wrong class, or the absolute error of a number."""
        error = np.abs(self.values - self.samples.labels.values).astype(float)
        return np.sign(error) if self.samples.labels.classes else error

    def take(self, index: Array) -> Predicted:
        more = (self.distance, self.block, self.fold)
        taken = (None if each is None else each[index] for each in more)
        return Predicted(self.samples.take(index), self.values[index], *taken)


def from_fields(
    layer: LabelLayer, field: str, task: Task, legend: Legend, progress: Progress
) -> Predicted:
    """The layer's attributes hold the predictions in `field`, and may hold distance and block."""
    columns = dict(layer.attributes or {})
    cells = columns.pop(field)
    if task == Task.AUTOMATIC and any(isinstance(c, float) and c % 1 > 0 for c in cells):
        task = Task.NUMBERS
    samples = label_points(replace(layer, attributes={"row": range(len(cells))}), task, progress)
    rows = samples.features[:, 0].astype(int)
    samples = replace(samples, features=samples.features[:, :0], bands=())
    made = np.array([not is_blank(cells[row]) for row in rows])
    samples, rows = _drop_unpredicted(samples, made, field, progress), rows[made]
    kind = Task.CLASSES if samples.labels.classes else Task.NUMBERS
    origin = replace(layer, field=field).origin
    values = read_cells([cells[row] for row in rows], kind, origin, progress)
    codes = values.whole_codes()
    if codes:
        values = _named(np.array(codes)[values.values], samples.labels, legend, field)
    found = _pair(replace(samples, sites=with_pixels(samples.sites)), values, field)
    distance, block = (_numbers(columns, name, layer.name, rows) for name in ("distance", "block"))
    return replace(found, distance=distance, block=block)


def from_pixels(
    samples: Samples, numbers: Array, legend: Legend, name: str, progress: Progress
) -> Predicted:
    """`numbers` are the values of the raster `name` at the samples, and NaN on its NoData."""
    made = ~np.isnan(numbers)
    samples, numbers = _drop_unpredicted(samples, made, name, progress), numbers[made]
    if samples.labels.classes is None:
        return _pair(samples, Labels(numbers.astype(float)), name)
    return _pair(samples, _named(numbers, samples.labels, legend, name), name)


def _named(numbers: Array, truth: Labels, legend: Legend, name: str) -> Labels:
    """Class codes by their names. A network's argmax counts from 0, where labels count from 1."""
    codes, index = np.unique(numbers, return_inverse=True)
    classes = truth.classes or ()
    wanted = np.array([name_key(each) for each in classes])[truth.values]

    def hits(names: Sequence[str]) -> float:
        return float(np.mean(np.array([name_key(each) for each in names])[index] == wanted))

    names = name_codes(codes, legend, classes, name)
    raised = [legend.get(int(code) + 1) or str(int(code) + 1) for code in codes]
    if codes[0] == 0 and names[0] not in classes and hits(raised) > max(2 * hits(names), 0.3):
        raise InputError(
            tr(
                "The classes in '{name}' seem to count from 0: {now:.0%} match the labels, and "
                "{raised:.0%} would with 1 added. Write them with the labels' own codes, or name "
                "the codes in CLASS_NAMES.",
                name=name,
                now=hits(names),
                raised=hits(raised),
            )
        )
    return Labels(index, tuple(names))


def _pair(samples: Samples, made: Labels, name: str) -> Predicted:
    truth = samples.labels.compact()
    both, count = join_labels(truth, made), len(samples)
    if truth.classes and len(both.classes or ()) == len(truth.classes) + len(made.classes or ()):
        raise InputError(
            tr(
                "No class in '{name}' ({predicted}) is among the labels ({labels}). Give "
                "predictions that name the classes as the labels do.",
                name=name,
                predicted=listed(made.classes or (), 6),
                labels=listed(truth.classes, 6),
            )
        )
    return Predicted(replace(samples, labels=both.take(np.arange(count))), both.values[count:])


def _drop_unpredicted(samples: Samples, made: Array, name: str, progress: Progress) -> Samples:
    if not made.any():
        raise InputError(
            tr(
                "'{name}' has no prediction at any sample. Check that it belongs to these labels.",
                name=name,
            )
        )
    if not made.all():
        progress.warn(
            tr(
                "Dropped {samples} without a prediction in '{name}'{tally}.",
                samples=counted(int((~made).sum()), "sample"),
                name=name,
                tally=samples.labels.take(~made).tally(),
            )
        )
    return samples.take(made)


def _numbers(
    columns: Mapping[str, Sequence[object]], field: str, layer: str, rows: Array
) -> Array | None:
    if field not in columns:
        return None
    values = read_measurements(columns[field], field, layer)[rows].astype(float)
    return None if np.isnan(values).any() else values
