"""From the user's image and labels to samples."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ..geo.grid import Grid
from ..progress import Progress
from .array_raster import ArraySource
from .class_pairing import ClassNames
from .collar import COLLAR_VALUES
from .label_layer import LabelLayer, label_pixels, label_points
from .label_raster import label_raster_pixels
from .raster import Raster, RasterSource
from .samples import Samples, take_stock
from .spectra import with_spectra
from .task import Task


@dataclass(frozen=True)
class SampleSource:
    """Labels, and the image that they label. A label layer is already in the image's CRS."""

    labels: LabelLayer | RasterSource
    image: RasterSource | None = None
    task: Task = Task.AUTOMATIC
    zero_is_label: bool = False
    #: The classes that other labels have shown to exist.
    classes: tuple[str, ...] = ()
    #: For a target: what the training labels call its classes.
    names: ClassNames = field(default_factory=ClassNames)
    titles: ClassNames = field(default_factory=ClassNames)

    @property
    def crs(self) -> str:
        """The CRS that the samples will be in."""
        return (self.image or self.labels).crs or ""


def load_samples(source: SampleSource, progress: Progress, window: int = 1) -> Samples:
    """Without an image, the features are the label layer's attributes, if it has any."""
    image = source.image.open(progress) if source.image else None
    grid = image.mapped_grid(progress) if image else None
    samples = locate_labels(
        source.labels,
        grid,
        source.task,
        source.zero_is_label,
        progress.part(0, 0.4),
        source.classes,
    )
    if image:
        samples = with_spectra(samples, image, window, progress.part(0.4, 1))
    return take_stock(replace(samples, titles=source.titles.given), progress)


def locate_labels(
    labels: LabelLayer | RasterSource,
    grid: Grid | None,
    task: Task,
    zero_is_label: bool,
    progress: Progress,
    classes: tuple[str, ...] = (),
) -> Samples:
    """Labels as pixels of `grid`; with no grid, a label raster's own pixels, or points."""
    if isinstance(labels, ArraySource) and grid is not None:
        return labels.labels(grid, task)
    if isinstance(labels, RasterSource):
        raster = Raster(labels, progress, never_fill=COLLAR_VALUES)
        grid = grid or raster.measured(progress)
        return label_raster_pixels(raster, grid, task, zero_is_label, progress, classes)
    if grid is None:
        return label_points(labels, task, progress)
    return label_pixels(labels, grid, task, progress)
