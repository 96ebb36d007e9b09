"""The points that judge a map, of classes or of numbers, and whether they are a sample of it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...arrays import Array, members, renumber
from ...errors import InputError
from ...fieldwork import spread
from ...fieldwork.reference_sample import ReferenceSample, read_reference
from ...geo.grid import Grid
from ...language import tr
from ...phrases import counted, sentences
from ...progress import Progress
from ...samples.areas.map_area import Polygons
from ...samples.labels.class_pairing import ClassNames
from ...samples.labels.task import Task
from ...samples.loading.label_layer import LabelLayer, samples_at_pixels
from ...samples.maps.class_map import Cover, cell_of
from ...samples.rasters.raster import Raster, RasterSource
from ...samples.samples import Samples
from ...statistics.weighted_accuracy import Design
from .map_evidence import JudgedMap

#: With fewer clusters, no interval is given.
LEAST_CLUSTERS = 5


@dataclass(frozen=True)
class MapRequest:
    """The inputs for measuring a map's accuracy. Layers are in the map's CRS."""

    map: RasterSource
    #: The reference points, with their sampling plan's fields, and its clusters as groups.
    labels: LabelLayer
    names: ClassNames
    zero_is_class: bool = False
    weighted: bool = False
    #: The part of the map that was sampled.
    area: LabelLayer | None = None
    task: Task = Task.AUTOMATIC
    #: A second map, to be compared with the first at the same points.
    other: RasterSource | None = None
    #: What the user says of its classes, if that is not what `names` says.
    other_names: ClassNames | None = None
    #: What has been measured of the whole map, for a caller who asks again as labels come in.
    measured: dict[object, Any] = field(default_factory=dict, compare=False)

    def judged(self, raster: Raster, progress: Progress) -> JudgedMap:
        """Return the opened map, with the area that is asked for."""
        grid = raster.measured(progress.quiet())
        area = Polygons.of(self.area, grid) if self.area else None
        return JudgedMap(raster, grid, area, self.measured)


@dataclass(frozen=True)
class Points:
    """The counts of the reference points that a figure rests on."""

    planned: int
    labelled: int
    skipped: int
    #: Those of the skipped points whose rows are gone.
    deleted: int
    used: int
    #: How they count as drawn: "weights", "classes", "simple" or "clusters".
    design: str
    #: Whether the map says where it was trained, so that this could be checked.
    apart_from_training: bool

    @classmethod
    def of(cls, plan: ReferenceSample, used: int, design: str, judged: JudgedMap) -> Points:
        """Return the account of a sample that has passed all checks."""
        is_checked = judged.training is not None
        return cls(
            plan.planned, plan.labelled, plan.skipped, plan.deleted, used, design, is_checked
        )


def read_design(
    request: MapRequest,
    layer: LabelLayer,
    inside: Array,
    class_share: Array | None,
    progress: Progress,
) -> ReferenceSample:
    """Return how the points were drawn, as `read_reference` does, and say what is lacking."""
    plan = read_reference(layer, weighted=request.weighted, inside=inside, class_share=class_share)
    if plan.deleted:
        progress.warn(
            "The plan has lost {points}, which count as skipped. To judge a part of a map, give "
            "all of the plan's rows, and that part as AREA.",
            points=counted(plan.deleted, "point"),
        )
    return plan


def read_points(layer: LabelLayer, grid: Grid, task: Task, progress: Progress) -> Samples:
    """Return a sample for each labelled point, whose `layer_row` leads back to it."""
    samples = samples_at_pixels(replace(layer, groups=None, attributes=None), grid, task, progress)
    if samples.shape.max() + 1 < len(samples):
        raise InputError(
            "'{name}' has polygons or lines that cover several pixels. Those are no independent "
            "samples, so the intervals would be far too narrow. Give the points of a probability "
            "sample, such as a sampling plan makes.",
            name=layer.name,
        )
    return samples


def keep_mapped(samples: Samples, on_map: Array, name: str, progress: Progress) -> Samples:
    """Return the samples that are `on_map`. Warn of any others, and refuse if none is left."""
    if not on_map.any():
        raise InputError(
            "Every sample lies on NoData of '{name}'. Check that it is their map.", name=name
        )
    if not on_map.all():
        progress.warn(
            "Dropped {samples} on unmapped pixels{tally}.",
            samples=counted(int((~on_map).sum()), "sample"),
            tally=samples.tally(~on_map),
        )
    return samples.take(on_map)


def clusters_of(
    plan: ReferenceSample, rows: Array, samples: Samples, room: Array, progress: Progress
) -> Array | None:
    """Return each sample's cluster, from 0, or None if the samples are independent.

    They are the user's clusters, or else the pixels, if more points share one than chance explains.
    `room` has the number of pixels that each sample was drawn from.
    """
    place = samples.sites.place
    if plan.cluster is not None:
        cluster = renumber(plan.cluster[rows])
    else:
        # Of n points among m pixels, about n² / 2m share a pixel by chance.
        by_chance = sum(len(group) ** 2 / (2 * room[group[0]]) for group in members(room))
        sharing = len(place) - place.max() - 1
        if not spread.beyond_chance(sharing, by_chance, 0):
            return None
        cluster = place
    if cluster.max() + 1 < LEAST_CLUSTERS:
        raise InputError("An interval takes at least 5 clusters. Check CLUSTER_FIELD.")
    count = counted(cluster.max() + 1, "cluster")
    progress.note("The points lie in {clusters}, on which the margins rest.", clusters=count)
    return cluster


def check_spread(
    samples: Samples,
    code: Array,
    cover: Cover,
    design: Design | None,
    cluster: Array | None,
    name: str,
) -> None:
    """Refuse points that are not spread over the map as a probability sample would be.

    `code` has the index of each one's class in the `cover`. A cluster is judged by one of its
    points.
    """
    grid = samples.sites.grid
    weight = np.ones(len(code)) if design is None else design.weight
    pixels = np.asarray(samples.sites.pixels)
    if cluster is not None:
        middles = [cluster_rows[len(cluster_rows) // 2] for cluster_rows in members(cluster)]
        pixels = pixels[middles]
        code = code[middles]
        weight = np.ones(len(code)) if design is None else np.bincount(cluster, weight)
    cells = cell_of(pixels, grid.shape if grid else (1, 1))
    observed = np.zeros(cover.cells.shape[1:])
    np.add.at(observed, tuple(cells.T), weight / weight.sum())
    sizes = np.bincount(code, minlength=len(cover.codes))
    chances = cover.chances
    class_shares = sizes / len(code) if design is None else cover.areas / cover.areas.sum()
    effective_count = weight.sum() / weight.max()
    gap = spread.uneven_part(
        observed, np.tensordot(class_shares, chances, 1), effective_count, spread.is_grid(pixels)
    )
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
    remedy = tr(
        "If only a part was sampled, give it as AREA. If the points are plots at random places, "
        "give CLUSTER_FIELD; if they were drawn in other strata, WEIGHT_FIELD. For any other "
        "labels, use geoholdout:scorepredictions."
    )
    raise InputError(sentences(fault, remedy))
