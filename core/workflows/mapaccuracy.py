"""The mapaccuracy job."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, crosstab, members, renumber
from ..errors import InputError
from ..fieldwork import spread
from ..fieldwork.map_accuracy import MapAccuracy, allow_for_skipped, assess
from ..fieldwork.reference_sample import UNSAMPLED, ReferenceSample, read_reference
from ..fieldwork.weighted_accuracy import Design, assess_weighted
from ..language import tr
from ..phrases import counted, listed, sentences
from ..progress import Progress
from ..samples.class_map import Cover, cell_of, measure_cover, open_class_map
from ..samples.class_pairing import ClassNames, check_pairing
from ..samples.label_layer import LabelLayer, label_pixels
from ..samples.labels import Labels, name_key, spelling
from ..samples.map_area import Polygons
from ..samples.pairing import join_labels
from ..samples.raster import Raster, RasterSource
from ..samples.samples import Samples
from ..samples.task import Task
from .external_predictions import values_at

FEW_SAMPLES = 20


@dataclass(frozen=True)
class MapRequest:
    """Layers are in the map's CRS. `labels` has the plan's fields, and its clusters as groups."""

    map: RasterSource
    labels: LabelLayer
    names: ClassNames
    zero_is_class: bool = False
    weighted: bool = False
    #: The part of the map that was sampled.
    area: LabelLayer | None = None


@dataclass(frozen=True)
class Assessment:
    """`hectares` is the mapped area; None where the map has no CRS."""

    accuracy: MapAccuracy
    hectares: float | None
    pixels: Array
    skipped: int


def assess_map(request: MapRequest, progress: Progress) -> Assessment:
    raster = open_class_map(request.map, progress)
    grid = raster.measured(progress.quiet())
    plan = read_reference(request.labels, request.weighted, progress)
    samples = label_pixels(plan.layer, grid, Task.CLASSES, progress.part(0, 0.2))
    if samples.shape.max() + 1 < len(samples):
        raise InputError(
            "'{name}' has polygons or lines that cover several pixels. Those are no independent "
            "samples, so the intervals would be far too narrow. Give the points of a probability "
            "sample, such as a sampling plan makes.",
            name=plan.layer.name,
        )
    samples, cover, code = _on_map(samples, raster, request, progress.part(0.2, 0.95))
    truth = samples.labels.compact()
    codes = [spelling(each) for each in cover.codes.tolist()]
    names = request.names.translate(codes, raster.legend, truth.classes or (), {})
    both = join_labels(truth, Labels(np.arange(len(names)), names))
    reference, class_of = np.split(both.values, [len(truth.values)])
    classes, mapped = both.classes or (), class_of[code]
    areas, pixels = (np.bincount(class_of, a, len(classes)) for a in (cover.areas, cover.pixels))
    counts = crosstab(mapped, reference, (len(classes), len(classes)))

    rows = samples.features[:, 0].astype(int)
    cluster = _clusters(plan, rows, samples, pixels[mapped], progress)
    design = _plans_design(plan, rows, mapped, cluster, progress)
    if design is None:
        _check_strata(counts.sum(axis=1), areas / areas.sum(), np.array(classes), progress)
    _check_spread(samples, code, cover, design, cluster, plan.layer.name)
    if design is None and cluster is not None:
        design = Design((areas / areas.sum())[mapped] / counts.sum(axis=1)[mapped], mapped, cluster)
    if design is None:
        accuracy = assess(counts, areas, classes)
    else:
        accuracy = assess_weighted(mapped, reference, design, areas, classes)

    progress.note("Using {samples}.", samples=counted(len(mapped), "sample"))
    if plan.skipped:
        progress.warn(
            "The margin of overall accuracy allows for any class at {points} without a label.",
            points=counted(plan.skipped, "point"),
        )
        accuracy = allow_for_skipped(accuracy, plan.skipped_share)
    hectares = areas.sum() / 10_000 if grid.ground.unit == "m" else None
    if hectares is None:
        progress.note("The map has no CRS, so areas are shares of it, not hectares.")
    return Assessment(accuracy, hectares, pixels.astype(np.int64), plan.skipped)


def _on_map(
    samples: Samples, raster: Raster, request: MapRequest, progress: Progress
) -> tuple[Samples, Cover, Array]:
    """The samples on the mapped area, its classes, and the index of each sample's among these."""
    grid, classes = raster.measured(progress.quiet()), samples.labels.classes or ()
    area = Polygons.of(request.area, grid) if request.area else None
    values = values_at(raster, samples, progress.part(0, 0.1))

    def named(codes: Array) -> tuple[str, ...]:
        spelt = [spelling(code) for code in codes.tolist()]
        return request.names.translate(spelt, raster.legend, classes, {})

    doubtful = np.array([0, 255, 65535, -1])
    known = set(map(name_key, classes))
    seen = np.union1d(doubtful, values[~np.isnan(values)])
    labelled = [c for c, name in zip(seen.tolist(), named(seen)) if name_key(name) in known]
    labelled += [0] * request.zero_is_class
    cover = measure_cover(raster, grid, labelled, progress.part(0.1, 1), area)
    on_map = np.isin(values, cover.codes)
    if area is not None:
        on_map &= area.hold(np.asarray(samples.sites.pixels))
    if not on_map.any():
        raise InputError(
            "Every sample lies on NoData of '{name}'. Check that it is their map.", name=raster.name
        )
    evidence = on_map | (values == 0)  # A map that counts from 0 has a class there.
    codes = np.union1d(cover.codes, values[evidence])
    theirs = Labels(np.searchsorted(codes, values[evidence]), named(codes))
    check_pairing(theirs, samples.labels.take(evidence).compact(), raster.name, request.names)
    if not on_map.all():
        progress.warn(
            "Dropped {samples} on unmapped pixels{tally}.",
            samples=counted(int((~on_map).sum()), "sample"),
            tally=samples.labels.take(~on_map).tally(),
        )
    return samples.take(on_map), cover, np.searchsorted(cover.codes, values[on_map])


def _clusters(
    plan: ReferenceSample, rows: Array, samples: Samples, room: Array, progress: Progress
) -> Array | None:
    """The user's clusters, or else pixels if many hold several points. `room` is in pixels."""
    place = samples.sites.place
    if plan.cluster is not None:
        cluster = renumber(plan.cluster[rows])
    else:
        by_chance = sum(len(own) ** 2 / (2 * room[own[0]]) for own in members(room))
        if not spread.beyond_chance(len(place) - place.max() - 1, by_chance, 0):
            return None
        cluster = place
    if cluster.max() < 4:
        raise InputError("An interval takes at least 5 clusters. Check CLUSTER_FIELD.")
    count = counted(cluster.max() + 1, "cluster")
    progress.note("The points lie in {clusters}, on which the margins rest.", clusters=count)
    return cluster


def _plans_design(
    plan: ReferenceSample, rows: Array, mapped: Array, cluster: Array | None, progress: Progress
) -> Design | None:
    """None if the points have no weights, or were drawn within the classes of this very map."""
    if plan.weight is None or plan.stratum is None:
        return None
    weight, stratum = plan.weight[rows], renumber(plan.stratum[rows])
    if len(np.unique(mapped + 1j * weight)) == len(np.unique(mapped)):
        return None
    progress.note(
        "The points were not drawn within this map's classes, so their own weights are used."
    )
    return Design(weight / weight.sum(), stratum, cluster)


def _check_spread(
    samples: Samples,
    code: Array,
    cover: Cover,
    design: Design | None,
    cluster: Array | None,
    name: str,
) -> None:
    """A cluster is judged by one of its points."""
    grid, weight = samples.sites.grid, np.ones(len(code)) if design is None else design.weight
    pixels = np.asarray(samples.sites.pixels)
    if cluster is not None:
        middles = [own[len(own) // 2] for own in members(cluster)]
        pixels, code = pixels[middles], code[middles]
        weight = np.ones(len(code)) if design is None else np.bincount(cluster, weight)
    cells = cell_of(pixels, grid.shape if grid else (1, 1))
    observed = np.zeros(cover.cells.shape[1:])
    np.add.at(observed, tuple(cells.T), weight / weight.sum())
    sizes, chances = np.bincount(code, minlength=len(cover.codes)), cover.chances
    due = sizes / len(code) if design is None else cover.areas / cover.areas.sum()
    count = weight.sum() / weight.max()
    gap = spread.uneven_part(observed, np.tensordot(due, chances, 1), count, spread.is_grid(pixels))
    if gap is not None:
        fault = tr(
            "'{name}' is no probability sample of this map: a part that should hold {expected:.0%} "
            "of the points has {found:.0%}.",
            name=name,
            expected=gap.expected,
            found=gap.found,
        )
    elif design is None and spread.is_bunched(cells, chances, sizes):
        fault = tr(
            "'{name}' is no probability sample of this map: its points lie in bunches.", name=name
        )
    else:
        return
    ways_out = tr(
        "If only a part was sampled, give it as AREA. If the points are plots at random places, "
        "give CLUSTER_FIELD; if they were drawn in other strata, WEIGHT_FIELD. For any other "
        "labels, use geoholdout:scorepredictions."
    )
    raise InputError(sentences(fault, ways_out))


def _check_strata(sizes: Array, shares: Array, classes: Array, progress: Progress) -> None:
    empty, thin = (shares > 0) & (sizes == 0), (sizes > 0) & (sizes < FEW_SAMPLES)
    values = {"classes": listed(classes[empty]), "share": shares[empty].sum()}
    if shares[empty].sum() > UNSAMPLED:
        raise InputError(
            "No sample lies in the map's classes {classes}, which cover {share:.1%} of it. Sample "
            "every class, as a sampling plan does, or make these NoData.",
            **values,
        )
    if empty.any():
        progress.warn(
            "No sample lies in the map's classes {classes}. Their {share:.2%} of the map counts "
            "as wrong, is credited to no class, and widens every interval.",
            **values,
        )
    if thin.any():
        progress.warn(
            "These classes of the map have fewer than {least} samples, so their figures are "
            "rough: {classes}.",
            least=FEW_SAMPLES,
            classes=listed(classes[thin]),
        )
