"""The mapaccuracy workflow: a map's accuracy and areas, from a labelled probability sample."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, crosstab, renumber
from ..errors import InputError
from ..fieldwork.placeholders import check_classes, without_minus_one, without_unreached
from ..fieldwork.reference_sample import UNSAMPLED, ReferenceSample, distinct_points
from ..fieldwork.spread import FALSE_ALARM
from ..phrases import counted, listed
from ..progress import Progress
from ..samples.joining import join_labels
from ..samples.labels.class_pairing import check_class_pairing
from ..samples.labels.class_styles import ClassStyles
from ..samples.labels.task import Task
from ..samples.labels.values import Labels, missing_cells, name_key, spelling
from ..samples.loading.label_layer import LabelLayer
from ..samples.maps.class_map import DOUBTFUL_CODES, Cover, measure_cover, open_class_map
from ..samples.rasters.raster_styles import raster_styles
from ..samples.samples import Samples
from ..statistics.map_accuracy import MapAccuracy, allow_for_skipped, assess
from ..statistics.weighted_accuracy import Design, assess_weighted
from .steps.map_evidence import JudgedMap
from .steps.number_accuracy import NumberAccuracy, assess_numbers, holds_numbers
from .steps.other_map import Comparison, ScoredPoints, compare_with_other
from .steps.reference_points import (
    MapRequest,
    Points,
    check_spread,
    clusters_of,
    keep_mapped,
    read_design,
    read_points,
)

#: A map class with fewer samples than this gets a warning that its figures are rough.
FEW_SAMPLES = 20


@dataclass(frozen=True)
class Assessment:
    """The accuracy of a map of classes."""

    accuracy: MapAccuracy
    #: The mapped area. None where the map has no CRS.
    hectares: float | None
    #: The number of the map's pixels in each class.
    pixels: Array
    #: The number of planned points that were skipped.
    skipped: int
    #: The classes' names and colours.
    styles: ClassStyles


@dataclass(frozen=True)
class CheckedMap:
    """An `assessment` of classes or else `numbers`, and the `points` that it rests on."""

    assessment: Assessment | None
    numbers: NumberAccuracy | None
    points: Points
    #: The share of the area that has no value on the map.
    unmapped: float
    #: The comparison with another map, if one is given.
    other_map: Comparison | None = None

    def sections(self) -> dict[str, Any]:
        """Return the parts of the record."""
        found = self.assessment
        legend = found.styles.legend_of(found.accuracy.classes) if found else {}
        return {**vars(self), "legend": legend}


@dataclass(frozen=True)
class _OnMap:
    """The labelled points on the mapped area, and the map's classes.

    `layer` has lost its placeholders. `names` are the cover's classes as the labels call them, and
    `code` has the index of each sample's class among them.
    """

    layer: LabelLayer
    samples: Samples
    cover: Cover
    names: tuple[str, ...]
    code: Array


def assess_map(request: MapRequest, progress: Progress) -> CheckedMap:
    """Return a map's accuracy by the labels of a probability sample.

    The phases: clean the layer of points, assess the map as classes or as numbers, and compare it
    with any other map at the same points.
    """
    layer = distinct_points(request.labels, progress)
    layer = without_unreached(layer, layer.attributes or {}, progress)
    assessment = None
    numbers = None
    first = progress.part(0, 0.9)
    if holds_numbers(request, layer):
        numbers, points, unmapped, scored = assess_numbers(request, layer, first)
    else:
        assessment, points, unmapped, scored = _assess_classes(request, layer, first)
    comparison = None
    if request.other is not None:
        comparison = compare_with_other(scored, request.other, request, progress.part(0.9, 1))
    return CheckedMap(assessment, numbers, points, unmapped, comparison)


def _assess_classes(
    request: MapRequest, layer: LabelLayer, progress: Progress
) -> tuple[Assessment, Points, float, ScoredPoints]:
    """Return a class map's accuracy, its basis, the unmapped share, and the points' errors."""
    judged = request.judged(open_class_map(request.map, progress), progress)
    on_map = _on_map(layer, judged, request, progress.part(0, 0.8))
    samples = on_map.samples
    cover = on_map.cover
    code = on_map.code
    rows = np.asarray(samples.layer_row)

    xy = judged.places_of(layer)
    inside = np.isin(judged.values_at(xy, progress.part(0.8, 0.8)), cover.codes)
    inside[rows] = True
    class_share = np.full(len(xy), np.nan)
    class_share[rows] = (cover.areas / cover.areas.sum())[code]
    plan = read_design(request, on_map.layer, inside, class_share, progress)

    truth = samples.labels.compact()
    joined = join_labels(truth, Labels(np.arange(len(on_map.names)), on_map.names))
    reference, class_of = np.split(joined.values, [len(truth.values)])
    classes = joined.classes or ()
    mapped = class_of[code]
    areas = np.bincount(class_of, cover.areas, len(classes))
    pixels = np.bincount(class_of, cover.pixels, len(classes))
    counts = crosstab(mapped, reference, (len(classes), len(classes)))
    sizes = counts.sum(axis=1)
    shares = areas / areas.sum()
    styles = _class_styles(request, cover.codes, [classes[at] for at in class_of])
    names = np.array(styles.names_of(classes))

    cluster = clusters_of(plan, rows, samples, pixels[mapped], progress)
    design = _plans_design(plan, rows, mapped, cluster, progress)
    if cluster is not None:
        kind = "clusters"
    elif design is None:
        kind = "classes"
    else:
        kind = "weights"
    weight = shares[mapped] / sizes[mapped] if design is None else design.weight
    places = judged.exact_places(samples, xy)
    judged.check_untrained(places, weight, cover.codes, progress.part(0.8, 0.95), cluster)
    if design is None:
        _check_strata(sizes, shares, names, progress)
    else:
        _check_classes_met(sizes, shares, names, design)
    check_spread(samples, code, cover, design, cluster, layer.name)
    if design is None and cluster is not None:
        design = Design(weight, mapped, cluster)
    if design is None:
        accuracy = assess(counts, areas, classes)
    else:
        accuracy = assess_weighted(mapped, reference, design, areas, classes)

    progress.note("Using {samples}.", samples=counted(len(mapped), "sample"))
    if plan.skipped:
        accuracy = allow_for_skipped(accuracy, plan.skipped_share)
    hectares = areas.sum() / 10_000 if judged.grid.ground.unit == "m" else None
    if hectares is None:
        progress.note("The map has no CRS, so areas are shares of it, not hectares.")
    unmapped = judged.unmapped_share(areas.sum(), progress)
    assessment = Assessment(accuracy, hectares, pixels.astype(np.int64), plan.skipped, styles)
    design = design or Design(weight, mapped)
    errors = (mapped != reference).astype(float)
    scored = ScoredPoints(samples, places, errors, design, plan, judged)
    return assessment, Points.of(plan, len(mapped), kind, judged), unmapped, scored


def _class_styles(request: MapRequest, codes: Array, classes: list[str]) -> ClassStyles:
    """Return how the map shows the `classes` of its `codes`, or else what the points call them.

    A class of several codes has the style of none.
    """
    by_code = raster_styles(request.map)
    of_map = ClassStyles.of(
        (label, by_code.names.get(code, ""), by_code.colours.get(code))
        for code, label in zip(map(spelling, codes.tolist()), classes)
        if classes.count(label) == 1
    )
    return of_map.over(ClassStyles(request.labels.styles.names))


def _on_map(
    layer: LabelLayer, judged: JudgedMap, request: MapRequest, progress: Progress
) -> _OnMap:
    """Return the labelled points that lie on mapped pixels, paired with the map's classes."""
    raster = judged.raster
    samples = read_points(layer, judged.grid, Task.CLASSES, progress.part(0, 0.1))
    classes = samples.labels.classes or ()
    values = judged.values_at(samples.sites.xy, progress.part(0.1, 0.2))

    def names_of(codes: Array) -> tuple[str, ...]:
        spelt = [spelling(code) for code in codes.tolist()]
        return request.names.translate(spelt, raster.legend, classes, {})

    doubtful = np.array(DOUBTFUL_CODES)
    keys = set(map(name_key, classes))
    seen = np.union1d(doubtful, values[~np.isnan(values)])
    labelled = [
        candidate
        for candidate, name in zip(seen.tolist(), names_of(seen))
        if name_key(name) in keys
    ]
    if request.zero_is_class:
        labelled.append(0)
    key = frozenset(labelled) & frozenset(doubtful.tolist())
    if key not in request.measured:
        measuring = progress.part(0.2, 1)
        request.measured[key] = measure_cover(raster, judged.grid, labelled, measuring, judged.area)
    cover = request.measured[key]

    # Where no point lies on a 0, nothing shows that it is a class of the map, and not its fill.
    shown = cover.codes[(cover.codes != 0) | (values == 0).any()]
    legend = raster.legend
    map_names = [
        *names_of(shown),
        *map(str, legend),
        *legend.values(),
        *request.names.given.values(),
    ]
    layer = without_minus_one(layer, map_names, progress)
    has_label = ~missing_cells(layer.cells, Task.CLASSES)[samples.layer_row]
    samples = samples.take(has_label)
    values = values[has_label]

    on_map = np.isin(values, cover.codes)
    mapped = keep_mapped(samples, on_map, raster.name, progress)
    evidence = on_map | (values == 0)  # A map that counts from 0 has a class there.
    codes = np.union1d(cover.codes, values[evidence])
    map_labels = Labels(np.searchsorted(codes, values[evidence]), names_of(codes))
    check_class_pairing(
        map_labels, samples.labels.take(evidence).compact(), raster.name, request.names
    )
    check_classes(mapped.labels, map_names, request.names, request.zero_is_class, layer.name)

    spelt = [spelling(value) for value in cover.codes.tolist()]
    names = request.names.translate(spelt, legend, mapped.labels.compact().classes or (), {})
    return _OnMap(layer, mapped, cover, names, np.searchsorted(cover.codes, values[on_map]))


def _plans_design(
    plan: ReferenceSample, rows: Array, mapped: Array, cluster: Array | None, progress: Progress
) -> Design | None:
    """Return the design that the points' own weights give.

    None if they have no weights, or were drawn within the classes of this very map.
    """
    if plan.weight is None or plan.stratum is None:
        return None
    weight = plan.weight[rows]
    stratum = renumber(plan.stratum[rows])
    # As complex numbers, pairs can go through `np.unique`.
    class_weight_pairs = np.unique(mapped + 1j * weight)
    if len(class_weight_pairs) == len(np.unique(mapped)):
        return None
    progress.note(
        "The points were not drawn within this map's classes, so their own weights are used."
    )
    return Design(weight / weight.sum(), stratum, cluster)


def _check_strata(sizes: Array, shares: Array, classes: Array, progress: Progress) -> None:
    """Refuse or warn of map classes with no or few samples. `sizes` counts each one's."""
    empty = (shares > 0) & (sizes == 0)
    thin = (sizes > 0) & (sizes < FEW_SAMPLES)
    if shares[empty].sum() > UNSAMPLED:
        raise _unsampled(classes[empty], shares[empty].sum())
    if empty.any():
        progress.warn(
            "No sample lies in the map's classes {classes}. Their {share:.2%} of the map counts "
            "as wrong, is credited to no class, and widens every interval.",
            classes=listed(classes[empty]),
            share=shares[empty].sum(),
        )
    if thin.any():
        progress.warn(
            "These classes of the map have fewer than {least} samples, so their figures are "
            "rough: {classes}.",
            least=FEW_SAMPLES,
            classes=listed(classes[thin]),
        )


def _check_classes_met(sizes: Array, shares: Array, classes: Array, design: Design) -> None:
    """Refuse weighted points that miss a class of the map which is too large for chance."""
    weight = design.weight if design.cluster is None else np.bincount(design.cluster, design.weight)
    chance_of_missing = (1 - shares) ** (1 / weight.max())
    missed = (sizes == 0) & (chance_of_missing < FALSE_ALARM)
    if shares[missed].sum() > UNSAMPLED:
        raise _unsampled(classes[missed], shares[missed].sum())


def _unsampled(classes: Array, share: float) -> InputError:
    return InputError(
        "No sample lies in the map's classes {classes}, which cover {share:.1%} of it. Sample "
        "every class, as a sampling plan does, or make these NoData.",
        classes=listed(classes),
        share=share,
    )
