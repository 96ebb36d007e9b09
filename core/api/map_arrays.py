"""Maps as masked arrays that know where they lie, and can be saved so."""

from __future__ import annotations

import html
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType
from typing import Any, cast

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..geo.grid import Grid
from ..geo.without_gdal import affine
from ..geo.writing import CLASSES_TAG, RasterLayout
from ..optional import library
from ..samples.products.band_facts import BandFacts
from .data_arrays import like_data_array
from .raster_files import legend_in
from .rasters import DescribedSource
from .tiles import Tile

#: A saved map has overviews down to about so many pixels across.
SMALLEST_OVERVIEW = 256


@dataclass(frozen=True)
class Stored:
    """How a map is kept in a file. For classes, the `codes` stand for the caller's `classes`."""

    layout: RasterLayout
    classes: Array | None = None
    codes: Array | None = None
    #: The `form` of the image that was mapped.
    form: Any = None


class MapArray(np.ma.MaskedArray):
    """A map. That of an image has the image's `crs` and `transform`, and a part of it has none."""

    #: Where its model was trained, as a map's file says by its tags.
    tags: Mapping[str, str] = MappingProxyType({})
    stored: Stored | None = None

    def __reduce__(self) -> Any:
        plain = np.ma.masked_array(np.asarray(self), self.mask, fill_value=self.fill_value)
        return _restored, (type(self), plain, dict(self.tags), self.stored)

    @property
    def transform(self) -> Any:
        """From columns and rows to coordinates, as in rasterio. None without georeferencing."""
        grid = self._grid
        return affine(grid.transform) if grid.georeferenced else None

    @property
    def crs(self) -> Any:
        """Its CRS, as in rasterio, or None."""
        return library("rasterio.crs").CRS.from_wkt(self._grid.crs) if self._grid.crs else None

    def save(self, path: str | Path) -> None:
        """Write it as a compressed GeoTIFF, with the names and colours of its classes."""
        rasterio = library("rasterio")
        layout = self._whole.layout
        rows, columns = self.shape
        profile = {"dtype": layout.dtype, "nodata": layout.nodata, "compress": "deflate"}
        profile.update(crs=self.crs, transform=self.transform, tiled=True, bigtiff="if_safer")
        halvings = range(1, int(np.log2(max(*self.shape, 1) / SMALLEST_OVERVIEW)) + 1)
        with rasterio.open(path, "w", "GTiff", columns, rows, 1, **profile) as file:
            if layout.legend:
                colours = {code: bytes.fromhex(own[1][1:]) for code, own in layout.legend.items()}
                file.write_colormap(1, {code: (*rgb, 255) for code, rgb in colours.items()})
            file.write(self._stored_values(), 1)
            file.descriptions = tuple(layout.bands)
            file.update_tags(**file_tags(layout))
            if halvings:
                file.build_overviews([2**each for each in halvings])
        if layout.legend:
            Path(f"{path}.aux.xml").write_text(_category_names(layout), encoding="utf-8")

    def as_source(self, name: str) -> DescribedSource:
        """Return it as its file would be read."""
        layout = self._whole.layout
        values = np.ma.masked_array(self._stored_values(), np.ma.getmaskarray(self))
        return DescribedSource(
            name,
            name,
            layout.grid.crs,
            values=values[..., None],
            legend=legend_in(file_tags(layout)),
            tags=self.tags,
            transform=layout.grid.transform,
            band_names=("",),
            facts=(BandFacts(),),
            has_nodata=True,
            nodata=layout.nodata,
        )

    def as_given(self) -> Any:
        """Return it in the form of the image that was mapped: a DataArray, a list, or as it is."""
        stored = self.stored
        if stored is None or stored.form is None:
            return self
        if isinstance(stored.form, tuple):
            return [self._of_tile(tile).as_given() for tile in stored.form]
        return as_data_array(self._stored_values(), stored.layout, stored.form)

    @property
    def _grid(self) -> Grid:
        return self.stored.layout.grid if self.stored else Grid((0, 0))

    @property
    def _whole(self) -> Stored:
        if self.stored is None:
            raise InputError("Only a whole map of an image can be saved as a raster.")
        return self.stored

    def _of_tile(self, tile: Tile) -> MapArray:
        stored = self._whole
        part = cast(MapArray, self[tile.window.slices])
        # Tiles without places were laid out on a sheet, which the tags are of.
        part.tags = self.tags if self._grid.georeferenced else {}
        layout = replace(stored.layout, grid=tile.source.grid, tags=part.tags)
        part.stored = replace(stored, layout=layout, form=tile.source.form)
        return part

    def _stored_values(self) -> Array:
        """Return it as a file holds it: with codes for its classes, and a value for NoData."""
        stored = self._whole
        has_data = ~np.ma.getmaskarray(self)
        given = np.asarray(self)[has_data]
        if stored.classes is not None and stored.codes is not None:
            if not np.isin(given, stored.classes).all():
                raise InputError("The map was given classes that its model lacks. Undo that.")
            order = np.argsort(stored.classes)
            given = stored.codes[order[np.searchsorted(stored.classes[order], given)]]
        values = np.full(self.shape, stored.layout.nodata, stored.layout.dtype)
        values[has_data] = given
        return values


def as_data_array(values: Any, layout: RasterLayout, form: Any) -> Any:
    """Return a map's stored values as a DataArray that `rio.to_raster` writes whole."""
    return like_data_array(form, values, layout.nodata, layout.bands[0], file_tags(layout))


def file_tags(layout: RasterLayout) -> dict[str, str]:
    """Return the tags of a map's file: where it was trained, and its class names."""
    names = {code: name for code, (name, _) in layout.legend.items()}
    return {**layout.tags, **({CLASSES_TAG: json.dumps(names)} if names else {})}


def _restored(kind: type, plain: Any, tags: dict[str, str], stored: Stored | None) -> MapArray:
    made = kind(plain)
    made.tags = tags
    made.stored = stored
    return made


def _category_names(layout: RasterLayout) -> str:
    """Return the side file in which GDAL keeps a GeoTIFF's class names. rasterio writes none."""
    names = [layout.legend.get(code, ("",))[0] for code in range(max(layout.legend) + 1)]
    categories = "".join(f"<Category>{html.escape(name)}</Category>" for name in names)
    band = f'<PAMRasterBand band="1"><CategoryNames>{categories}</CategoryNames></PAMRasterBand>'
    return f"<PAMDataset>{band}</PAMDataset>"
