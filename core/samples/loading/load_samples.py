"""Loading samples from the user's labels and image. Start with `load_samples`."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ...geo.grid import Grid
from ...progress import Progress
from ..labels.class_pairing import ClassNames
from ..labels.class_styles import ClassStyles
from ..labels.task import Task
from ..rasters.raster import RasterSource
from ..rasters.raster_styles import raster_styles
from ..rasters.spectra import values_by_band, with_spectra
from ..samples import Samples, compact_and_log
from .label_layer import LabelLayer, samples_at_pixels, samples_at_points
from .label_raster import label_raster_pixels


@dataclass(frozen=True)
class SampleSource:
    """Labels, and the image that they label. A label layer is already in the image's CRS."""

    labels: LabelLayer | RasterSource
    image: RasterSource | None = None
    task: Task = Task.AUTOMATIC
    #: Whether 0 in a label raster is a label, and not its background.
    zero_is_label: bool = False
    #: The classes that other labels have shown to exist.
    classes: tuple[str, ...] = ()
    #: For a target: what the training labels call its classes.
    names: ClassNames = field(default_factory=ClassNames)
    #: What the user wants some classes to be called in reports and tables.
    titles: ClassNames = field(default_factory=ClassNames)

    @property
    def crs(self) -> str:
        """The CRS that the samples will be in."""
        return (self.image or self.labels).crs or ""

    def styles(self) -> ClassStyles:
        """Return the names and colours that the labels' classes are shown in."""
        return _styles_of(self.labels)


def load_samples(
    source: SampleSource, progress: Progress, window: int = 1, *, is_target: bool = False
) -> Samples:
    """Return the labels as samples, whose features are the image's values or else the attributes.

    A `window` above 1 adds each band's mean over that many pixels square. Unless they are a
    target's, the samples from now on decide which of the image's flat patches (one value in all
    bands) are data.
    """
    image = source.image.open(progress) if source.image else None
    if image and not is_target:
        image.set_training(None)
    grid = image.mapped_grid(progress) if image else None
    samples = locate_labels(
        source.labels,
        grid,
        source.task,
        source.zero_is_label,
        progress.part(0, 0.4),
        source.classes,
    )
    samples = replace(samples, titles=source.titles.given)
    if image:
        samples = with_spectra(samples, image, window, progress.part(0.4, 1))
    if image and not is_target:
        image.set_training(values_by_band(samples))
    return compact_and_log(samples, progress)


def locate_labels(
    labels: LabelLayer | RasterSource,
    grid: Grid | None,
    task: Task,
    zero_is_label: bool,
    progress: Progress,
    classes: tuple[str, ...] = (),
) -> Samples:
    """Return the labels as samples at pixels of `grid`, without reading an image.

    With no grid, they lie at a label raster's own pixels, or at points.
    """
    if isinstance(labels, RasterSource):
        raster = replace(labels, has_no_collar=True).open(progress)
        grid = grid or raster.measured(progress)
        samples = label_raster_pixels(raster, grid, task, zero_is_label, progress, classes)
    elif grid is None:
        samples = samples_at_points(labels, task, progress)
    else:
        samples = samples_at_pixels(labels, grid, task, progress)
    return replace(samples, styles=_styles_of(labels)) if samples.labels.classes else samples


def _styles_of(labels: LabelLayer | RasterSource) -> ClassStyles:
    return raster_styles(labels) if isinstance(labels, RasterSource) else labels.styles
