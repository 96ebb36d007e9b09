"""From the user's image and labels to samples."""

from __future__ import annotations

from dataclasses import dataclass

from ..progress import Progress
from .label_layer import LabelLayer, label_pixels, label_points
from .label_raster import label_raster_pixels
from .labels import Task
from .raster import Raster, RasterSource
from .samples import Samples, take_stock
from .spectra import with_spectra


@dataclass(frozen=True)
class SampleSource:
    """Labels, and the image that they label. A label layer is already in the image's CRS."""

    labels: LabelLayer | RasterSource
    image: RasterSource | None = None
    task: Task = Task.AUTOMATIC
    zero_is_label: bool = False

    @property
    def crs(self) -> str:
        """The CRS that the samples will be in."""
        return (self.image or self.labels).crs or ""


def load_samples(source: SampleSource, progress: Progress, window: int = 1) -> Samples:
    """Without an image, the samples have places and labels but no features."""
    image = Raster(source.image) if source.image else None
    locating = progress.part(0, 0.4)
    if isinstance(source.labels, RasterSource):
        labels = Raster(source.labels)
        grid = (image or labels).measured(progress)
        samples = label_raster_pixels(labels, grid, source.task, source.zero_is_label, locating)
    elif image:
        samples = label_pixels(source.labels, image.measured(progress), source.task, locating)
    else:
        samples = label_points(source.labels, source.task, locating)
    if image:
        samples = with_spectra(samples, image, window, progress.part(0.4, 1))
    return take_stock(samples, progress)
