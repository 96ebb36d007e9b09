"""The workflows that split samples or an image into spatial folds, and that mask their buffers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

from ..arrays import Array
from ..autocorrelation.semivariogram import Semivariogram
from ..errors import InputError
from ..evaluation.random_baselines import random_folds
from ..geo.gdal_modules import ogr
from ..geo.shapes import Geometry
from ..language import tr
from ..phrases import sentences
from ..progress import Progress
from ..reporting.map_data import MapData, make_map_data
from ..reporting.thumbnails import split_thumbnail
from ..samples.loading.label_layer import LabelLayer
from ..samples.rasters.raster import Raster, RasterSource
from ..samples.rasters.surface import read_coverage, read_surface
from ..samples.sample_summary import summarise_samples
from ..samples.samples import Samples
from ..splits.account import summarise_plan
from ..splits.config import SplitConfig, check_buffer
from ..splits.distances import compare_distances
from ..splits.given import Blocks, fold_raster, read_blocks, split_by_blocks
from ..splits.masks import FoldMasks, automatic_buffer
from ..splits.methods import UNSIZED, Method
from ..splits.outlines import block_outlines
from ..splits.plan import Plan, Scene, plan_splits
from ..splits.unlabelled import cover_pixels
from .semivariogram import image_range, leakage_range
from .steps.map_distances import MapDistances


@dataclass(frozen=True)
class SplitRequest:
    """How to split, and what the model is meant to map."""

    config: SplitConfig
    image: RasterSource | None = None
    #: Ready-made blocks, which replace a generated split.
    blocks: LabelLayer | None = None
    #: The area to be mapped, if that is not the whole image.
    area: LabelLayer | None = None
    #: Whether the map is of another image, of other ground.
    elsewhere: bool = False
    #: What distance-matched folds are matched to instead: another image, or points on the labels'
    #: map, which are NaN where they are not known.
    target: RasterSource | Array | None = None


@dataclass(frozen=True)
class SplitResult:
    """The result of a split: the `plan` of folds, and the samples that it covers."""

    samples: Samples
    plan: Plan
    #: Gives the autocorrelation range, and the distances from the map to the labels.
    scene: Scene
    #: The user's own blocks, if any were given.
    blocks: Blocks | None = None
    #: The repeat that layers and maps show, from 0.
    repeat: int = 0
    #: The `mapped_scene`, where it may differ from the `scene`.
    matched_to: Scene | None = None

    @property
    def mapped_scene(self) -> Scene:
        """The scene that the plan was made for: the target's, if the folds are matched to one."""
        return self.matched_to or self.scene

    def showing(self, repeat: int) -> SplitResult:
        """Return the same split, set to show another repeat. They count from 0."""
        if repeat >= len(self.plan.splits):
            raise InputError(
                "REPEAT is {repeat}, but the last repeat is {count}. Lower REPEAT, or raise "
                "REPEATS.",
                repeat=repeat + 1,
                count=len(self.plan.splits),
            )
        return replace(self, repeat=repeat)

    @cached_property
    def outlines(self) -> list[Geometry]:
        """The polygon of each block in the repeat that is shown."""
        if ogr is None:  # A report from Python then shows its samples without them.
            return []
        if self.blocks is not None and self.blocks.points is None:
            return self.blocks.polygons
        return block_outlines(self.samples, self.plan.splits[self.repeat])

    def check_fits_rasters(self) -> None:
        """Refuse to write folds as label rasters, if a pixel would both train and be tested."""
        if not self.plan.holds_places and self.samples.sites.place.max() + 1 < len(self.samples):
            raise InputError(
                "A raster cannot hold several dates of one pixel. Take the folds from the layer "
                "of samples, or hold out places."
            )

    def map_data(self, sections: dict[str, Any], progress: Progress) -> MapData:
        """Return what the map of the split shows, given the record's `sections`."""
        return make_map_data(
            self.samples, self.plan, self.repeat, self.outlines, sections, progress
        )

    def sections(self, progress: Progress) -> dict[str, Any]:
        """Return the parts of the record that tell of the samples and of the split's quality."""
        samples = self.samples
        plan = self.plan
        repeat = self.repeat
        random = random_folds(plan, repeat, samples.labels.strata())
        from_map = self.mapped_scene.map_distances()
        distances = compare_distances(samples, from_map, random, plan.folds(repeat))
        clustering = distances.clustering
        length = samples.sites.ground.length
        kind = (
            tr("The labels are clustered.")
            if clustering.clustered
            else tr("The labels are not clustered.")
        )
        means = tr(
            "The mean distance to the nearest sample is {from_sample} from a sample, and "
            "{from_map} from a place on the map.",
            from_sample=length(clustering.between_samples),
            from_map=length(clustering.from_map),
        )
        progress.note(sentences(kind, means))
        return {
            "samples": summarise_samples(samples),
            "legend": samples.class_legend,
            "split": summarise_plan(samples, plan, progress, repeat),
            "distances": distances,
            "map": split_thumbnail(samples, plan, self.outlines, repeat),
        }


def split_samples(samples: Samples, request: SplitRequest, progress: Progress) -> SplitResult:
    """Return the samples' folds: generated, or following the request's blocks.

    The request's layers are in the samples' CRS. The range and the map's distances are measured
    only when they are first needed.
    """
    polygons = None
    given = None
    if request.blocks is not None:
        polygons = read_blocks(request.blocks, samples.sites.ground, progress)
        samples, given = split_by_blocks(samples, polygons, progress.part(0, 0.2))
    find_range = cache(partial(leakage_range, samples, progress.part(0.2, 0.6)))
    distances = _map_distances(samples, request, progress.part(1, 1))
    on_image = Scene(find_range, lambda: distances.of_image)
    on_target = Scene(find_range, lambda: distances.of_target)
    is_matched = request.config.method == Method.DISTANCE_MATCHED and given is None
    is_for_target = request.elsewhere or (is_matched and request.target is not None)
    mapped = on_target if is_for_target else on_image
    plan = plan_splits(samples, request.config, mapped, progress.part(0.6, 1), given)
    return SplitResult(samples, plan, on_image, polygons, matched_to=mapped)


def split_image(source: RasterSource, request: SplitRequest, progress: Progress) -> SplitResult:
    """Return folds of an image's pixels with data, about equal in area. It takes no labels."""
    config = request.config
    if config.method in UNSIZED or request.blocks or config.train_per_class or config.train_share:
        raise InputError(
            "This METHOD, a label budget and ready-made BLOCKS need labels. Give LABELS or "
            "LABEL_RASTER, or choose another METHOD."
        )
    image = source.open(progress)
    grid = image.mapped_grid(progress)
    samples = cover_pixels(read_coverage(image, progress.part(0, 0.3)), grid, config.block_size)
    distances = _map_distances(samples, request, progress.part(1, 1))
    find_range = cache(partial(_range_of, image, progress.part(0.3, 0.8)))
    scene = Scene(find_range, lambda: distances.of_image)
    return SplitResult(samples, plan_splits(samples, config, scene, progress.part(0.8, 1)), scene)


def _map_distances(samples: Samples, request: SplitRequest, progress: Progress) -> MapDistances:
    return MapDistances(
        samples, request.image, request.area, request.target, request.elsewhere, progress
    )


def zone_image(
    source: RasterSource,
    blocks: LabelLayer,
    buffer: float | None,
    window: int,
    both_sides: bool,
    progress: Progress,
) -> FoldMasks:
    """Return the train, test and buffer zones of an image, for the folds of some `blocks`.

    Without a `buffer`, one is chosen from the `window` and the image's autocorrelation range.
    """
    check_buffer(buffer, window)
    image = source.open(progress)
    grid = image.measured(progress)
    folds = fold_raster(read_blocks(blocks, grid.ground, progress), grid, progress.part(0, 0.2))
    coverage = read_coverage(image, progress.part(0.2, 0.5))
    if buffer is None:
        find_range = partial(_range_of, image, progress.part(0.5, 1))
        buffer = automatic_buffer(folds, coverage, grid, window, find_range, progress)
    return FoldMasks(folds, coverage, grid, buffer, window, both_sides)


def _range_of(image: Raster, progress: Progress) -> Semivariogram:
    return image_range(read_surface(image, None, progress.part(0, 0.7)), progress.part(0.7, 1))
