"""xarray's arrays as images, and maps as such arrays. rioxarray knows where they lie."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..errors import InputError
from ..geo.grid import Window
from ..optional import is_instance, library
from ..phrases import listed
from .raster_files import legend_in
from .rasters import DescribedSource, LazyValues, band_facts, placement

#: The usual names of the rows and of the columns.
_AXES = (("y", "x"), ("lat", "lon"), ("latitude", "longitude"))


def is_data_array(data: Any) -> bool:
    """Tell whether something is an image of xarray: one whose dimensions name rows and columns."""
    return is_instance(data, "xarray", "DataArray", "Dataset") and _axes(data) is not None


class XarrayValues(LazyValues):
    """An xarray or a Dask array of (y, x, band), which may be in a file."""

    def __init__(self, cube: Any, nodata: float | None, dtype: np.dtype[Any]) -> None:
        self.cube = cube
        self.nodata = nodata
        self.shape = cube.shape
        self.dtype = dtype

    def read(self, window: Window) -> np.ma.MaskedArray:
        """Return all bands of a window, masked where they have no data."""
        return masked_values(np.asarray(self.cube[window.slices]), self.nodata, self.dtype)


def masked_values(values: Any, nodata: float | None, dtype: np.dtype[Any]) -> np.ma.MaskedArray:
    """Return values in the type that they were stored in, masked where they are NaN or NoData."""
    stored = np.ma.getdata(values)
    missing = np.ma.getmaskarray(values) | np.isnan(stored)
    if nodata is not None:
        missing |= stored == nodata
    return np.ma.masked_array(np.where(missing, 0, stored).astype(dtype, copy=False), missing)


def read_data_array(data: Any, name: str) -> DescribedSource:
    """Return a DataArray as a source. A Dataset's variables are its bands."""
    library("rioxarray")
    rows, columns = _axes(data) or ("", "")
    if is_instance(data, "xarray", "Dataset"):
        data = _as_bands(data, rows, columns)
    cube = _as_cube(data, rows, columns, name)
    count = cube.shape[2]

    def of_bands(*keys: str) -> list[Any]:
        """Return an attribute or a coordinate that has a value for all bands, or one for each."""
        known = {**cube.attrs, **cube.coords}
        given = [np.ravel(known[key]) for key in keys if key in known]
        fitting = [values for values in given if len(values) in (1, count)]
        return list(np.broadcast_to(fitting[0], count)) if fitting else [""] * count

    placed = cube.isel({cube.dims[2]: 0}, drop=True).rio.set_spatial_dims(columns, rows)
    nodata = placed.rio.nodata
    flags = [int(flag) if isinstance(flag, np.bool_) else flag for flag in of_bands("bbl")]
    return DescribedSource(
        name,
        name,
        values=XarrayValues(cube.variable, nodata, _stored_type(cube)),  # type: ignore[arg-type]
        legend=legend_in(cube.attrs),
        tags={key: text for key, text in cube.attrs.items() if isinstance(text, str)},
        band_names=_band_names(cube),
        facts=band_facts(
            of_bands("scales", "scale_factor"),
            of_bands("offsets", "add_offset"),
            of_bands("wavelength", "wavelengths"),
            flags,
        ),
        has_nodata=nodata is not None,
        nodata=nodata,
        form=placed,
        **placement(_transform(placed, name), placed.rio.crs or _degrees(placed)),
    )


def like_data_array(form: Any, values: Any, nodata: Any, name: str, tags: Any) -> Any:
    """Return a map's values with the coordinates and the CRS of the array that was mapped."""
    made = library("xarray").DataArray(values, form.coords, form.dims, name, dict(tags))
    made = made.rio.set_spatial_dims(*form.dims[::-1])
    crs = form.rio.crs or _degrees(form)
    if crs:
        made.rio.write_crs(crs, grid_mapping_name=form.rio.grid_mapping, inplace=True)
    return made.rio.write_nodata(nodata, inplace=True)


def _axes(data: Any) -> tuple[str, str] | None:
    by_name = {str(name).lower(): name for name in data.dims}
    found = [pair for pair in _AXES if set(pair) <= set(by_name)]
    return (by_name[found[0][0]], by_name[found[0][1]]) if found else None


def _as_bands(dataset: Any, rows: str, columns: str) -> Any:
    """Return the variables of a Dataset as one array. Each may have its own NoData and scale."""
    names = [name for name, each in dataset.data_vars.items() if {rows, columns} <= {*each.dims}]
    if len(names) == 1:
        return dataset[names[0]]
    return library("xarray").decode_cf(dataset[names]).to_array("variable")


def _as_cube(array: Any, rows: str, columns: str, name: str) -> Any:
    """Return an array as (y, x, band)."""
    others = [dim for dim in array.dims if dim not in (rows, columns)]
    long = [dim for dim in others if array.sizes[dim] > 1]
    if len(long) > 1:
        raise InputError(
            "{name} has the dimensions {dimensions} beside its rows and columns, but an image has "
            "only bands. Select one date, or join them with .stack(bands={stacked}).",
            name=name,
            dimensions=listed(long),
            stacked=long,
        )
    cube = array.squeeze([dim for dim in others if dim not in long], drop=True)
    return (cube if long else cube.expand_dims("band")).transpose(rows, columns, ...)


def _stored_type(cube: Any) -> np.dtype[Any]:
    """Return the type of the values before xarray made floats of them, to hold NaN."""
    encoding = cube.encoding
    is_scaled = encoding.get("scale_factor", 1) != 1 or encoding.get("add_offset", 0) != 0
    stored = np.dtype(encoding.get("rasterio_dtype", encoding.get("dtype", cube.dtype)))
    # An encoding outlives changes to the values, so it is believed only where they bear it out.
    if is_scaled or stored.kind not in "iu" or cube.dtype.kind != "f" or cube.shape[2] > 1:
        return np.dtype(cube.dtype)
    if cube.chunks:
        return np.dtype(cube.dtype)
    values = np.nan_to_num(cube.values)
    return stored if (values.astype(stored) == values).all() else np.dtype(cube.dtype)


def _band_names(cube: Any) -> tuple[str, ...]:
    count = cube.shape[2]
    for given in (cube[cube.dims[2]].values, cube.attrs.get("long_name", ())):
        names = np.ravel(given).tolist()
        if len(names) == count and all(isinstance(each, str) for each in names):
            return tuple(names)
    return ("",) * count


def _transform(placed: Any, name: str) -> Any:
    """Return the transform that the coordinates show. The stored one is exact, but may be stale."""
    stored = placed.rio.transform()
    if not all(dim in placed.coords for dim in placed.dims):
        return stored
    for dim in placed.dims:
        steps = np.diff(placed[dim].values.astype(float))
        if len(steps) and np.ptp(steps) > np.abs(steps.mean()) / 2:
            raise InputError(
                "The coordinates '{dimension}' of {name} are not evenly spaced, so it is on no map "
                "grid. Reproject it first.",
                dimension=dim,
                name=name,
            )
    shown = placed.rio.transform(recalc=True)
    return stored if np.allclose(stored[:6], shown[:6], rtol=1e-9, atol=0) else shown


def _degrees(placed: Any) -> Any:
    """Return WGS 84 for an array without a CRS whose coordinates are latitudes and longitudes."""
    is_named = str(placed.dims[0]).lower().startswith("lat") and placed.dims[0] in placed.coords
    return library("rasterio.crs").CRS.from_epsg(4326) if is_named else None
