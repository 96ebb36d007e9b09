"""Draws check points, and reads them back once they are labelled.

Check points are a small probability sample of an area, which measures a map and then teaches it.
Each pixel has a "rank", by which the strata are ordered, and a "worth": a stratum has as many
points as its pixels have worth. A "plan" is a layer of drawn points with their strata and weights.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy.linalg import eigh
from scipy.spatial import cKDTree

from ..arrays import Array, product, renumber
from ..geo.sites import Sites
from ..progress import Progress
from ..samples.labels.task import Task
from ..samples.labels.values import Labels, missing_cells, read_cells
from ..samples.loading.label_layer import LabelLayer
from ..samples.loading.load_samples import SampleSource
from ..samples.samples import Samples
from ..statistics.weighted_accuracy import Design, Sampling
from .allocation import for_check_points
from .placeholders import check_classes, check_zeros, without_minus_one, without_unreached
from .reference_sample import ReferenceSample, distinct_points, numbers_in, read_reference

#: The default number of check points.
CHECK_COUNT = 50
#: This share of a taught map's points lies evenly, to find what it is sure of and has wrong.
EVEN_SHARE = 0.3
#: A class with a smaller share than this gets no further help.
RAREST_SHARE = 0.02
#: Added to a pixel's chance of error, and to its variance, so that sure pixels are drawn too.
DOUBT_FLOOR = 0.02
#: The principal components by which pixels are put in order of likeness.
ORDER_COMPONENTS = 8


@dataclass(frozen=True)
class CheckPoints:
    """Drawn check points, in the order to label them."""

    sites: Sites
    #: Each point's stratum, counted from 1.
    stratum: Array
    #: The share of the area that each point stands for.
    weights: Array
    #: Their positions among the sites that they were drawn from.
    index: Array


@dataclass(frozen=True)
class CheckPool:
    """Pixels that stand for a mapped area, from which its check points are drawn.

    Like pixels lie side by side in it, so that evenly spaced ones differ.
    """

    sites: Sites
    #: What the strata are ordered by.
    rank: Array
    #: How many points each pixel deserves, up to a common factor.
    worth: Array
    #: Where they are a caller's rows, their numbers.
    rows: Array | None = None

    @classmethod
    def of(
        cls, sites: Sites, rank: Array, worth: Array, features: Array, rows: Array | None
    ) -> CheckPool:
        """Return the pool of some pixels. Their likeness is judged by the `features`."""
        order = _in_order_of_likeness(features)
        rows = None if rows is None else rows[order]
        return cls(sites.take(order), rank[order], worth[order], rows)

    def draw(self, count: int, seed: int) -> CheckPoints:
        """Return check points, more of them where the map is in doubt."""
        return draw_check_points(self.sites, self.rank, self.worth, count, seed)


def first_priorities(loss: Array, predicted: Array, of_classes: bool) -> tuple[Array, Array]:
    """Return the rank and the worth of pixels with an expected `loss`, for an unmeasured map.

    The worth is how much the true loss may vary (Neyman), raised in the rare `predicted` classes.
    """
    if not of_classes:
        return loss, np.sqrt(loss + 1e-30)
    spread = np.sqrt(loss * (1 - loss) + DOUBT_FLOOR)
    rarity = np.sqrt(_rarity(spread, predicted))
    return (loss + DOUBT_FLOOR) * rarity**2, spread * rarity


def teaching_priorities(worth: Array, predicted: Array, of_classes: bool) -> tuple[Array, Array]:
    """Return the rank and the worth of a taught map's pixels.

    The given `worth` is how much a label at each pixel would teach.
    """
    worth = worth + 1e-30
    if of_classes:
        worth = worth * _rarity(worth, predicted)
    worth = EVEN_SHARE + (1 - EVEN_SHARE) * worth / worth.mean()
    return worth, worth


def draw_check_points(
    sites: Sites, rank: Array, worth: Array, count: int, seed: int
) -> CheckPoints:
    """Return `count` points, drawn in strata of the `rank` that have equal parts of the `worth`.

    The strata have equal parts of the points too. Within a stratum all sites have the same chance.
    They are taken at even steps through their order, and the strata's steps interlock, as in a
    Latin hypercube. The points take the strata in turn, so that labelling may end anywhere.
    """
    generator = np.random.default_rng(seed)
    count = min(count, len(sites))
    order = np.lexsort((generator.random(len(rank)), rank))
    sizes = for_check_points(count)
    strata = len(sizes)
    cumulative_worth = np.cumsum(worth[order]) / worth.sum()
    ends = np.searchsorted(cumulative_worth, np.arange(1, strata) / strata)
    # Each stratum needs as many pixels as points.
    taken = sizes.cumsum()[:-1]
    spare = np.maximum.accumulate((ends - taken).clip(0, len(order) - count))
    parts = [np.sort(part) for part in np.split(order, taken + spare)]

    starts = (generator.random() + generator.permutation(strata)) / strata
    drawn = []
    for part, size, start in zip(parts, sizes, starts):
        positions = (start + generator.permutation(size)) / size * len(part)
        drawn.append(part[positions.astype(np.int64)])
    stratum = np.repeat(np.arange(strata), sizes)
    turn = np.concatenate([np.arange(size) for size in sizes])
    labelling_order = np.lexsort((generator.random(len(turn)), turn))
    weights = np.array([len(part) / size / len(sites) for part, size in zip(parts, sizes)])
    index = np.concatenate(drawn)[labelling_order]
    stratum = stratum[labelling_order]
    return CheckPoints(sites.take(index), stratum + 1, weights[stratum], index)


def _rarity(worth: Array, predicted: Array) -> Array:
    """Return a factor for each pixel that is the larger, the less worth its class has in all."""
    code = predicted.round().astype(np.int64)
    class_share = np.bincount(code, worth)[code] / worth.sum()
    return (class_share + RAREST_SHARE) ** -0.5


def _in_order_of_likeness(features: Array) -> Array:
    """Return the order of the leaves of a k-d tree of some rows' first principal components."""
    centred = features - features.mean(axis=0)
    axes = eigh(product(centred.T, centred))[1][:, -ORDER_COMPONENTS:]
    scores = product(centred, axes)
    scores *= np.where((scores**3).sum(axis=0) < 0, -1, 1)  # An axis has no sign of its own.
    return np.asarray(cKDTree(scores.astype(np.float32)).indices)


def read_plan(
    source: SampleSource, progress: Progress
) -> tuple[SampleSource, ReferenceSample | None]:
    """Return the source to load, and how its labels were drawn if they are the points of a plan.

    A plan's repeated points are dropped. Any other source comes back as it is, with None.
    """
    if not (isinstance(source.labels, LabelLayer) and source.labels.plan):
        return source, None
    layer = distinct_points(source.labels, progress)
    fields = replace(layer, attributes=layer.plan, groups=None)
    plan = read_reference(fields, by_class=False)
    return replace(source, labels=layer), None if plan.weight is None else plan


def read_target_plan(
    source: SampleSource, training: Labels, progress: Progress
) -> tuple[SampleSource, ReferenceSample | None]:
    """Return what `read_plan` does for a target's labels, after emptying their placeholders.

    The `training` labels tell a placeholder, such as -1 for "not labelled", from a true label.
    """
    if not isinstance(source.labels, LabelLayer):
        return source, None
    layer = without_placeholders(source.labels, source, training, progress)
    return read_plan(replace(source, labels=layer), progress)


def without_placeholders(
    layer: LabelLayer, source: SampleSource, training: Labels, progress: Progress
) -> LabelLayer:
    """Return the `layer` with the cells emptied that stand for no label, such as a final run of 0.

    Where the evidence leaves a doubt, an `InputError` asks the user.
    """
    trained_labels = training.classes or (["-1"] if training.values.min() < 0 else [])
    layer = without_unreached(layer, layer.plan or {}, progress)
    layer = without_minus_one(layer, [*trained_labels, *source.names.given], progress)
    cells = [*compress(layer.cells, ~missing_cells(layer.cells, Task.CLASSES))]
    if layer.plan and cells and training.classes:
        labels = read_cells(cells, Task.CLASSES, layer.origin, progress.quiet())
        named = [*trained_labels, *source.names.given]
        check_classes(labels, named, source.names, source.zero_is_label, layer.name)
    elif layer.plan and cells:
        is_stated = source.zero_is_label or source.names.states("0")
        if not (is_stated or (training.values == 0).any()):
            check_zeros(numbers_in(cells), None, layer.name)
    return layer


def sampling_of(samples: Samples, plan: ReferenceSample | None) -> Sampling | None:
    """Return the weights and strata of samples that were loaded from a weighted plan, or None."""
    if plan is None or plan.weight is None or plan.stratum is None:
        return None
    weight = plan.weight[samples.layer_row]
    stratum = renumber(plan.stratum[samples.layer_row])
    return Sampling(Design(weight / weight.sum(), stratum), plan.skipped, plan.skipped_share)
