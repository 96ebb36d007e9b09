"""The auditsplit workflow: how much a train/test split that was made elsewhere leaks."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..autocorrelation.fit import Structure
from ..errors import InputError
from ..geo import shapes
from ..geo.crs import ground_for
from ..geo.distance_metric import MAP_UNITS
from ..language import tr
from ..phrases import counted, listed, sentences
from ..progress import Progress
from ..samples.joining import join_samples
from ..samples.labels.task import Task
from ..samples.loading.label_layer import LabelLayer
from ..samples.loading.load_samples import locate_labels
from ..samples.rasters.raster import Raster, RasterSource
from ..samples.rasters.spectra import with_spectra
from ..samples.samples import Samples
from ..splits.audit import Audit, audit
from ..splits.config import check_buffer
from .semivariogram import leakage_range


@dataclass(frozen=True)
class AuditRequest:
    """The two sides of a split, and what they are checked against.

    Layers are in the CRS of the first raster among `image`, `train` and `test`, if any.
    """

    train: LabelLayer | RasterSource
    test: LabelLayer | RasterSource
    image: RasterSource | None = None
    #: The side, in pixels, of the patch that the model reads.
    window: int = 1
    #: The autocorrelation range. None to measure it, if there is an image.
    range: float | None = None
    task: Task = Task.AUTOMATIC
    zero_is_label: bool = False
    #: Whether the repaired training samples are to be written.
    repair: bool = False


@dataclass(frozen=True)
class Audited:
    """An audit, with the samples of both sides and which of them are tests."""

    samples: Samples
    is_test: Array
    audit: Audit


def run_audit(request: AuditRequest, progress: Progress) -> Audited:
    """Return the audit of a split, and tell what would be left of it after a repair.

    The phases: load both sides, find the autocorrelation range, and count the samples that leak.
    """
    check_buffer(request.range, request.window)
    samples, is_test = _load(request, progress.part(0, 0.5))
    reach = request.range
    if reach is None and request.image is not None:
        curve = leakage_range(samples, progress.part(0.5, 0.9))
        if curve.fit.structure != Structure.TOO_FEW_PAIRS:
            reach = curve.reach
    elif reach is None:
        progress.note("The autocorrelation range is not checked. For that, give RANGE or RASTER.")
    result = audit(samples, is_test, request.window, reach)
    overall = result.overall
    progress.note(
        "{samples} against {train:,} for training. Without those that leak, {kept:,} training "
        "samples are left.",
        samples=counted(overall.test, "test sample"),
        train=overall.train,
        kept=overall.kept,
    )
    by_class = zip(samples.class_names, result.classes)
    emptied = [name for name, shares in by_class if shares.train and not shares.kept]
    if not overall.kept:
        text = tr(
            "No training sample is left once those that leak are removed, so this split cannot be "
            "repaired. Make a new one from all labels with geoholdout:blocksplit."
        )
        if request.repair:
            raise InputError(sentences(text, tr("For the audit alone, skip the repaired outputs.")))
        progress.warn(text)
    elif emptied:
        progress.warn("The repair leaves no training sample of: {names}.", names=listed(emptied))
    return Audited(samples, is_test, result)


def _load(request: AuditRequest, progress: Progress) -> tuple[Samples, Array]:
    """Return the samples of both sides together, and which of them are tests."""
    sides = (request.train, request.test)
    rasters = [source for source in (request.image, *sides) if isinstance(source, RasterSource)]
    grid = Raster(rasters[0]).measured(progress) if rasters else None
    layers = [side for side in sides if isinstance(side, LabelLayer)]
    if grid is None and (request.window > 1 or not all(map(_only_points, layers))):
        raise InputError("Polygons, lines and WINDOW need the image's pixels. Give RASTER.")
    train, test = (
        locate_labels(side, grid, request.task, request.zero_is_label, progress.part(at, at + 0.3))
        for side, at in zip(sides, (0, 0.3))
    )
    samples = join_samples(train, test)
    if grid is None:
        ground = ground_for(samples.sites.crs, samples.sites.xy, layers[0].name, Progress())
        sites = replace(samples.sites, xy=ground.wrap(samples.sites.xy), ground=ground)
        samples = replace(samples, sites=sites)
    if request.image is not None:
        samples = with_spectra(samples, Raster(request.image, progress), 1, progress.part(0.6, 1))
    is_test = np.asarray(samples.row) >= len(train)
    if is_test.all():
        raise InputError("Every training sample lies on NoData. Check that RASTER is their image.")
    if not is_test.any():
        raise InputError("Every test sample lies on NoData. Check that RASTER is their image.")
    return samples, is_test


def _only_points(layer: LabelLayer) -> bool:
    geometries = (shapes.from_wkb(wkb, MAP_UNITS) for wkb in layer.geometries if wkb is not None)
    return all(geometry.GetDimension() == 0 for geometry in geometries)
