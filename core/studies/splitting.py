"""The jobs that split samples or an image, and that mask the result."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

from ..autocorrelation.semivariogram import Semivariogram
from ..errors import InputError
from ..geo.shapes import Geometry
from ..progress import Progress
from ..samples.label_layer import LabelLayer
from ..samples.raster import Raster, RasterSource
from ..samples.samples import Samples
from ..samples.surface import read_coverage, read_surface
from ..splits.given import Blocks, fold_raster, read_blocks, split_by_blocks
from ..splits.masks import Zoning, automatic_buffer
from ..splits.outlines import block_outlines
from ..splits.plan import Plan, RangeSource, plan_splits
from ..splits.protocol import Protocol, check_buffer
from ..splits.unlabelled import cover_pixels
from .ranges import image_range, leakage_range


@dataclass(frozen=True)
class Splitting:
    """A plan, the samples that it covers, and the repeat that layers and maps show."""

    samples: Samples
    plan: Plan
    blocks: Blocks | None = None
    repeat: int = 0

    def showing(self, repeat: int) -> Splitting:
        if repeat >= len(self.plan.splits):
            raise InputError(
                f"REPEAT is {repeat + 1}, but the last repeat is {len(self.plan.splits)}. "
                "Lower REPEAT, or raise REPEATS."
            )
        return replace(self, repeat=repeat)

    @cached_property
    def outlines(self) -> list[Geometry]:
        if self.blocks is not None:
            return self.blocks.polygons
        return block_outlines(self.samples, self.plan.splits[self.repeat])


def split_samples(
    samples: Samples,
    protocol: Protocol,
    blocks: LabelLayer | None,
    progress: Progress,
    find_range: RangeSource | None = None,
) -> Splitting:
    """Make a split, or follow the polygons `blocks`, which are in the samples' CRS."""
    polygons, given = None, None
    if blocks is not None:
        polygons = read_blocks(blocks, samples.sites.ground, progress)
        samples, given = split_by_blocks(samples, polygons, progress.part(0, 0.2))
    find_range = find_range or cache(partial(leakage_range, samples, progress.part(0.2, 0.6)))
    plan = plan_splits(samples, protocol, find_range, progress.part(0.6, 1), given)
    return Splitting(samples, plan, polygons)


def split_image(source: RasterSource, protocol: Protocol, progress: Progress) -> Splitting:
    """Split the pixels with data, so that the folds are about equal in area."""
    image = Raster(source)
    grid = image.measured(progress)
    samples = cover_pixels(read_coverage(image, progress.part(0, 0.3)), grid, protocol.block_size)
    find_range = cache(partial(_range_of, image, progress.part(0.3, 0.8)))
    return Splitting(samples, plan_splits(samples, protocol, find_range, progress.part(0.8, 1)))


def zone_image(
    source: RasterSource,
    blocks: LabelLayer,
    buffer: float | None,
    window: int,
    both_sides: bool,
    progress: Progress,
) -> Zoning:
    check_buffer(buffer, window)
    image = Raster(source)
    grid = image.measured(progress)
    folds = fold_raster(read_blocks(blocks, grid.ground, progress), grid, progress.part(0, 0.2))
    coverage = read_coverage(image, progress.part(0.2, 0.5))
    if buffer is None:
        find_range = partial(_range_of, image, progress.part(0.5, 1))
        buffer = automatic_buffer(folds, coverage, grid, window, find_range, progress)
    return Zoning(folds, coverage, grid, buffer, window, both_sides)


def _range_of(image: Raster, progress: Progress) -> Semivariogram:
    return image_range(read_surface(image, None, progress.part(0, 0.7)), progress.part(0.7, 1))
