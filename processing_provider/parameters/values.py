"""The parameters for the values whose autocorrelation is measured, and for the lags."""

from __future__ import annotations

from ...core.autocorrelation.semivariogram import Lags
from ...core.errors import InputError
from ...core.geo.grid import Surface
from ...core.language import tr
from ...core.progress import Progress
from ...core.samples.labels.task import Task
from ...core.samples.loading.load_samples import SampleSource, load_samples
from ...core.samples.rasters.surface import read_surface
from ...core.samples.samples import Samples
from .. import compat
from ..arguments import Arguments
from .form import Form
from .samples import add_extra_rasters, add_image, add_labels, has_labels


def add_values(form: Form) -> None:
    """Add the image, points or labels to measure, and the lags."""
    add_image(form)
    add_extra_rasters(form)
    form.band(
        "BAND",
        tr("Band (unset: first principal component)"),
        tr("The band to measure. Unset, the first principal component of all good bands."),
        "RASTER",
    )
    form.vector("POINTS", tr("Points"), tr("Points to measure instead."), compat.ANY_LAYER)
    form.field(
        "FIELD",
        tr("Value field"),
        tr("The points' field. It also names the label layer's field, where that is not set."),
        "POINTS",
    )
    add_labels(form, "LABEL_FIELD")
    form.number(
        "MAX_LAG",
        tr("Longest lag (m; unset: automatic)"),
        tr(
            "In metres on the ground; without a CRS, in map units or pixels. "
            "Unset, a third of the data's diagonal."
        ),
    )
    form.integer(
        "LAGS",
        tr("Lags (unset: automatic)"),
        tr("The number of equal distance bins. Each includes its upper edge."),
    )


def read_lags(arguments: Arguments) -> Lags:
    """Return the longest lag and the number of lags. None stands for automatic."""
    return Lags(arguments["MAX_LAG"], arguments["LAGS"])


def read_points(arguments: Arguments, progress: Progress) -> Samples:
    """Return the layer POINTS as samples, with their values as the labels."""
    if arguments["RASTER"] or has_labels(arguments):
        raise InputError("Give POINTS alone, or RASTER and labels without POINTS.")
    layer = arguments["POINTS"].read(arguments["FIELD"], None, progress.part(0, 0.5))
    return load_samples(SampleSource(layer, task=Task(arguments["TASK"])), progress.part(0.5, 1))


def read_image_surface(arguments: Arguments, progress: Progress) -> Surface:
    """Return the image's BAND, or else its first principal component."""
    if arguments["RASTER"] is None:
        raise InputError("There is nothing to measure. Give RASTER, or POINTS with their FIELD.")
    return read_surface(arguments["RASTER"].open(progress), arguments["BAND"], progress)
