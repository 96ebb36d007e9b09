"""What a caller gives any function, in one of the two forms that it works on: images, or rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..geo.crs import ground_for, reference, same_crs, transformer
from ..geo.sites import Sites
from ..progress import Progress
from ..samples.labels.task import Task
from ..samples.loading.load_samples import load_samples
from ..samples.samples import Samples
from .images import Images, LabelInput, is_sheet_of_placed_tiles
from .options import read_task, refuse_for_images
from .places import warning_progress
from .raster_files import is_raster_file
from .rasters import described
from .tables import patch_side
from .tiles import Tile
from .vectors import is_frame, is_vector
from .vocabulary import python_words

#: Where tiles differ in their CRS, their samples are placed in this one.
DEGREES = "EPSG:4326"


class Labelled(NamedTuple):
    """Each sample's row of `X`, its label, its place, and its polygon or group."""

    X: Array
    y: Array
    places: Sites
    groups: Array | None


@dataclass(frozen=True)
class Inputs:
    """The data of a call. Once they are `read`, either `images` has them or they are rows."""

    X: Any
    y: Any
    places: Any = None
    field: Any = None
    groups: Any = None
    target_X: Any = None
    target_y: Any = None
    target_places: Any = None
    target_field: Any = None
    params: Mapping[str, Any] | None = None
    keep_fill: bool = False
    zero_is_label: bool = False
    images: Images | None = None

    def read(self, task: Task, progress: Progress, *, needs_image: bool = False) -> Inputs:
        """Return the inputs with their images opened, or as rows with their places.

        Tiles that make no image together become rows, unless the call `needs_image`.
        """
        given = self._with_geometry_as_places()
        if given.places is not None:
            return given._as_rows()
        images = given.opened(progress)
        if not is_sheet_of_placed_tiles(images.image):
            return replace(given, images=images)
        if needs_image or images.target or images.target_labels:
            raise InputError(
                "The tiles lie far apart, or differ in their CRS or pixel size, so they make no "
                "image together. Give those of one region, or take their rows from read_samples."
            )
        progress.warn(
            "The tiles lie far apart, or differ in their CRS or pixel size. So their labelled "
            "pixels are used as rows, each at its true place, and no image is mapped."
        )
        X, y, places, groups = labelled_rows(images, task, self.zero_is_label, progress)
        return Inputs(X, y, places, groups=groups)

    @property
    def patch_side(self) -> int:
        """The side of the patches in X, or 1 if X is an image or flat rows."""
        return 1 if self.images else patch_side(self.X)

    def opened(self, progress: Progress) -> Images:
        """Return the images and their labels."""
        groups = None if is_vector(self.y) else self.groups
        refuse_for_images(
            groups=groups, params=self.params or None, target_places=self.target_places
        )
        if self.field is not None and not (is_vector(self.y) or is_vector(self.target_y)):
            raise InputError(
                "field is a column of points or polygons, and y is none. Leave it out."
            )
        ours = LabelInput("y", self.y, self.field, self.groups)
        field = self.field if self.target_field is None else self.target_field
        theirs = LabelInput("target_y", self.target_y, field)
        return Images.of(self.X, ours, self.target_X, theirs, self.keep_fill, progress)

    def _with_geometry_as_places(self) -> Inputs:
        """Take a GeoDataFrame of features apart into its columns and its places."""
        given = self
        if is_frame(self.X):
            places = self.X.geometry if self.places is None else self.places
            given = replace(given, X=without_geometry(self.X), places=places)
        if is_frame(self.target_X):
            places = self.target_X.geometry if self.target_places is None else self.target_places
            given = replace(given, target_X=without_geometry(self.target_X), target_places=places)
        return given

    def _as_rows(self) -> Inputs:
        if is_raster_file(self.X) or is_vector(self.y) or self.field is not None:
            raise InputError(
                "With places, X and y are rows. For an image with points or polygons, give those "
                "as y, name their field, and leave places out."
            )
        if self.groups is None and self.params:
            return replace(self, groups=self.params.get("groups"))
        return self


def without_geometry(rows: Any) -> Any:
    """Return a GeoDataFrame's other columns, and any other rows as they are."""
    return rows.drop(columns=rows.geometry.name) if is_frame(rows) else rows


@python_words()
def read_samples(
    X: Any,
    y: Any,
    *,
    field: Any = None,
    groups: Any = None,
    task: str | None = None,
    keep_fill: bool = False,
    zero_is_label: bool = False,
) -> Labelled:
    """Return the labelled pixels of an image or of tiles as rows, for the splitters.

    The arguments are those of `improve`. Bad and empty bands are left out.

    >>> labels = np.tile([0, 1, 2, 0], (5, 1))
    >>> X, y, places, groups = read_samples(np.random.default_rng(0).random((5, 4, 3)), labels)
    >>> X.shape, len(places)
    ((10, 3), 10)
    """
    progress = warning_progress()
    images = Inputs(X, y, field=field, groups=groups, keep_fill=keep_fill).opened(progress)
    return labelled_rows(images, read_task(task), zero_is_label, progress)


def labelled_rows(images: Images, task: Task, zero_is_label: bool, progress: Progress) -> Labelled:
    """Return the labelled pixels of an image as rows."""
    is_sheet = is_sheet_of_placed_tiles(images.image)
    heard = progress.quiet()
    samples = load_samples(images.labelled(task, zero_is_label), heard)
    progress.repeat([note for note in heard.notes if note.warning or not is_sheet])
    if is_sheet:
        samples = _at_true_places(samples, described(images.image).form, progress)
    classes = images.class_values(samples.labels)
    y = samples.labels.values if classes is None else classes[samples.labels.values]
    has_groups = samples.shape.max() + 1 < len(samples)
    return Labelled(samples.features, y, samples.sites, samples.shape if has_groups else None)


def _at_true_places(samples: Samples, tiles: tuple[Tile, ...], progress: Progress) -> Samples:
    """Return the samples of a sheet where their tiles lie. A pixel that two share counts once."""
    systems = {tile.source.grid.crs for tile in tiles}
    first = tiles[0].source.grid.crs
    crs = first if all(same_crs(each, first) for each in systems) else DEGREES
    if crs and "" in systems:
        raise InputError("Some tiles have a CRS and others have none. Give each its own.")
    pixels = np.asarray(samples.sites.pixels)
    xy = np.empty(pixels.shape)
    number = np.empty(len(pixels), np.int64)
    for at, tile in enumerate(tiles):
        grid = tile.source.grid
        own = ((pixels >= tile.window[:2]) & (pixels < tile.window[2:])).all(axis=1)
        number[own] = at
        xy[own] = grid.centres(pixels[own] - tile.window[:2])
        if own.any() and not same_crs(grid.crs, crs):
            xy[own] = transformer(reference(grid.crs), reference(crs))(xy[own])
    ground = ground_for(crs, xy, "X", progress)
    _, first_there, place = np.unique(xy.round(8), axis=0, return_index=True, return_inverse=True)
    is_kept = number == number[first_there][place.ravel()]
    return replace(samples, sites=Sites(ground.wrap(xy), ground, crs)).take(np.flatnonzero(is_kept))
