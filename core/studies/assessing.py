"""The mapaccuracy job."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, crosstab
from ..errors import InputError
from ..fieldwork.map_accuracy import MapAccuracy, assess
from ..language import tr
from ..phrases import counted, listed
from ..progress import Progress
from ..samples.class_map import Legend, measure_cover, name_codes, single_band
from ..samples.label_layer import LabelLayer, label_pixels
from ..samples.labels import Labels, Task, name_key
from ..samples.pairing import join_labels
from ..samples.raster import Raster, RasterSource
from .outside import values_at

#: Classes without a sample may cover this share of the map; they then widen every margin.
UNSAMPLED = 0.02
FEW_SAMPLES = 20


@dataclass(frozen=True)
class Assessment:
    """`hectares` is the mapped area; None where the map has no CRS."""

    accuracy: MapAccuracy
    hectares: float | None
    pixels: Array


def assess_map(
    source: RasterSource, layer: LabelLayer, legend: Legend, zero_is_class: bool, progress: Progress
) -> Assessment:
    raster = single_band(Raster(source))
    grid = raster.measured(progress.quiet())
    samples = label_pixels(layer, grid, Task.CLASSES, progress.part(0, 0.2))
    if samples.shape.max() + 1 < len(samples):
        raise InputError(
            tr(
                "'{name}' has polygons or lines that cover several pixels. Those are no "
                "independent samples, so the intervals would be far too narrow. Give the points "
                "of a probability sample, such as a sampling plan makes.",
                name=layer.name,
            )
        )
    classes = samples.labels.classes or ()
    legend = legend or raster.legend
    zero_is_class |= any(name_key(name) in ("0", name_key(legend.get(0, ""))) for name in classes)
    cover = measure_cover(raster, grid, zero_is_class, progress.part(0.2, 0.9))
    values = values_at(raster, samples, progress.part(0.9, 1))
    on_map = np.isin(values, cover.codes)
    if not on_map.any():
        raise InputError(
            tr(
                "Every sample lies on NoData of '{name}'. Check that it is their map.",
                name=raster.name,
            )
        )
    if not on_map.all():
        progress.warn(
            tr(
                "Dropped {samples} on unmapped pixels{tally}.",
                samples=counted(int((~on_map).sum()), "sample"),
                tally=samples.labels.take(~on_map).tally(),
            )
        )
    truth = samples.labels.take(on_map).compact()
    names = tuple(name_codes(cover.codes, legend, truth.classes or (), raster.name))
    both = join_labels(truth, Labels(np.arange(len(names)), names))
    reference, stratum = np.split(both.values, [len(truth.values)])
    classes = both.classes or ()
    mapped = stratum[np.searchsorted(cover.codes, values[on_map])]
    counts = crosstab(mapped, reference, (len(classes), len(classes)))
    areas, pixels = (np.bincount(stratum, a, len(classes)) for a in (cover.areas, cover.pixels))
    _check_strata(counts.sum(axis=1), areas / areas.sum(), np.array(classes), progress)
    progress.note(tr("Using {samples}.", samples=counted(len(mapped), "sample")))
    hectares = areas.sum() / 10_000 if grid.ground.unit == "m" else None
    if hectares is None:
        progress.note(tr("The map has no CRS, so areas are shares of it, not hectares."))
    return Assessment(assess(counts, areas, classes), hectares, pixels.astype(np.int64))


def _check_strata(sizes: Array, shares: Array, classes: Array, progress: Progress) -> None:
    empty, thin = (shares > 0) & (sizes == 0), (sizes > 0) & (sizes < FEW_SAMPLES)
    values = {"classes": listed(classes[empty]), "share": shares[empty].sum()}
    if shares[empty].sum() > UNSAMPLED:
        raise InputError(
            tr(
                "No sample lies in the map's classes {classes}, which cover {share:.1%} of it. "
                "Sample every class, as a sampling plan does, or make these NoData.",
                **values,
            )
        )
    if empty.any():
        progress.warn(
            tr(
                "No sample lies in the map's classes {classes}. Their {share:.2%} of the map "
                "counts as wrong, is credited to no class, and widens every interval.",
                **values,
            )
        )
    if thin.any():
        progress.warn(
            tr(
                "These classes of the map have fewer than {least} samples, so their figures are "
                "rough: {classes}.",
                least=FEW_SAMPLES,
                classes=listed(classes[thin]),
            )
        )
