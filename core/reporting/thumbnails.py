"""Per-sample data, reduced to what a picture can show, so that records stay small."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..evaluation.evaluation import Evaluation
from ..geo import shapes
from ..geo.sites import Sites
from ..samples.samples import Samples
from ..splits.audit import Audit
from ..splits.masks import Role
from ..splits.plan import Plan
from ..splits.tiles import square_pixel
from ..statistics.metrics import mean, sample_scores

#: Cells along the longer side of a map.
MAP_CELLS = 200
MAX_OUTLINES = 1500
MAX_DOTS = 1500


@dataclass(frozen=True)
class Canvas:
    """A coarse grid of square cells over the samples, with one sample to stand for each cell."""

    #: The top-left corner, and the side of a cell, in the sites' plane.
    origin: Array
    cell: float
    #: (row, column) of the cells that hold samples, and the sample that stands for each.
    cells: Array
    shown: Array

    @classmethod
    def over(cls, sites: Sites, side: int = MAP_CELLS) -> Canvas:
        """Return a canvas with about `side` cells along its longer side, each of whole pixels."""
        cell = np.ptp(sites.uv, axis=0).max() / side or 1.0
        pixel = square_pixel(sites) or (max(sites.grid.pixel_size) if sites.grid else None)
        if pixel:
            cell = max(np.ceil(cell / pixel), 1) * pixel
        margin = (pixel or cell) / 2
        origin = np.array([sites.uv[:, 0].min() - margin, sites.uv[:, 1].max() + margin])
        down_and_across = np.abs(sites.uv - origin)[:, ::-1]
        cells = (down_and_across / cell).astype(np.int64)
        cell_numbers = cells @ (2 * MAP_CELLS, 1)
        _, shown = np.unique(cell_numbers, return_index=True)
        return cls(origin, float(cell), cells[shown], shown)

    def place(self, uv: Array) -> Array:
        """Return points of the sites' plane as (column, row) positions on the canvas."""
        return ((uv - self.origin) * (1, -1) / self.cell).round(2)


@dataclass(frozen=True)
class CodeThumbnail:
    """A small map: the row, the column and a code of each cell that holds samples."""

    unit: str
    cell: float
    row: Array
    column: Array
    code: Array
    outlines: list[Array]


@dataclass(frozen=True)
class SplitThumbnail(CodeThumbnail):
    """A small map of one repeat's folds. The code is a cell's role while `role_fold` is tested."""

    fold: Array
    role_fold: int


@dataclass(frozen=True)
class FitThumbnail:
    """Numbers of the first repeat: what was measured, and what each protocol predicted."""

    observed: Array
    random: Array
    spatial: Array


def split_thumbnail(
    samples: Samples, plan: Plan, outlines: list[shapes.Geometry], repeat: int
) -> SplitThumbnail:
    """Return a small map of a repeat's folds, and of the samples' roles in its first fold."""
    first = plan.folds(repeat)[0]
    role = np.full(len(samples), Role.BUFFER)
    role[first.test] = Role.TEST
    role[first.train] = Role.TRAINING
    fold = plan.splits[repeat].fold[Canvas.over(samples.sites).shown]
    roles = code_thumbnail(samples.sites, role, outlines)
    return SplitThumbnail(**vars(roles), fold=fold, role_fold=first.number)


def _rings(sites: Sites, canvas: Canvas, outlines: Sequence[shapes.Geometry]) -> list[Array]:
    """Return the outlines' rings on the canvas, simplified to half a cell, unless too many."""
    tolerance = np.ptp(sites.xy, axis=0).max() / MAP_CELLS / 2
    return [
        canvas.place(sites.plane.forward(ring))
        for outline in (outlines if len(outlines) <= MAX_OUTLINES else [])
        for ring in shapes.rings(outline.SimplifyPreserveTopology(tolerance))
    ]


def audit_thumbnail(samples: Samples, is_test: Array, audit: Audit) -> CodeThumbnail:
    """Return a small map of an audited split.

    The codes are 0 for training samples that the repair keeps, 1 for those that it drops, 2 for
    clear test samples, and 3 for those exposed to a leak.
    """
    code = np.ones(len(samples), int)
    code[audit.repaired] = 0
    code[is_test] = 2 + audit.exposed
    return code_thumbnail(samples.sites, code)


def error_thumbnail(samples: Samples, evaluation: Evaluation) -> CodeThumbnail:
    """Return a small map of spatial errors: 0 small, 1 middling, 2 large, 3 never tested.

    For classes that is right in all, some or none of the repeats; for numbers, an error of less
    than half, less than one, or more than one standard deviation of the labels.
    """
    labels = samples.labels
    loss = 1 - mean(sample_scores(labels, evaluation.predictions["spatial"].values))
    # The loss of a number is its squared error in variances, so 0.25 is half an SD.
    limits = [1e-9, 1 - 1e-9] if labels.classes else [0.25, 1]
    code = np.where(np.isnan(loss), 3, np.searchsorted(limits, loss))
    return code_thumbnail(samples.sites, code)


def code_thumbnail(
    sites: Sites, code: Array, outlines: Sequence[shapes.Geometry] = (), cells: int = MAP_CELLS
) -> CodeThumbnail:
    """Return a small map of one `code` per sample, with about `cells` along its longer side."""
    canvas = Canvas.over(sites, cells)
    rows, columns = canvas.cells.T
    rings = _rings(sites, canvas, outlines)
    return CodeThumbnail(sites.ground.unit, canvas.cell, rows, columns, code[canvas.shown], rings)


def fit_thumbnail(samples: Samples, evaluation: Evaluation) -> FitThumbnail | None:
    """Return the observed and predicted numbers of up to `MAX_DOTS` samples. None for classes."""
    if samples.labels.classes is not None:
        return None
    shown = np.sort(np.random.default_rng(0).permutation(len(samples))[:MAX_DOTS])
    random, spatial = (
        evaluation.predictions[arm].values[0, shown] for arm in ("random", "spatial")
    )
    return FitThumbnail(samples.labels.values[shown], random, spatial)
