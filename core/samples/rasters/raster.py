"""Reading a raster through GDAL, with every kind of missing value as NaN.

"Fill" is missing data that the file does not declare as NoData, such as a collar of zeros around a
scene. `fill.py` finds it. Bands are numbered from 1, as in GDAL.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...geo.crs import ground_for
from ...geo.distance_metric import CurvedGround
from ...geo.gdal_modules import gdal
from ...geo.grid import PIXEL_TRANSFORM, Grid, Window
from ...geo.sources import file_behind, open_raster
from ...language import tr
from ...phrases import listed
from ...progress import Progress
from ..nodata.fill import Fill, Findings
from ..nodata.flat_patches import FlatPatches
from ..nodata.marks import HUGE, PROGRAM_MARKS
from ..products.band_facts import BandFacts, note_scaling
from ..products.legends import class_names, declares_classes
from ..products.metadata import band_facts, on_map_grid, refuse_package
from ..samples import Band
from .array_files import refuse_array_file
from .bands import usable_bands
from .file_blocks import READ_CELLS, FileBlocks

_NO_FACTS = BandFacts()


@dataclass(frozen=True)
class RasterSource:
    """A GDAL dataset, and what the user has changed about it in QGIS."""

    path: str
    name: str
    #: WKT that replaces the file's CRS; '' for none.
    crs: str | None = None
    #: Further (lowest, highest) ranges of missing values, by band number.
    missing: Mapping[int, Sequence[tuple[float, float]]] = field(default_factory=dict)
    #: Bands whose NoData tag is switched off.
    untagged: frozenset[int] = frozenset()
    #: Bands that the user leaves out.
    dropped: frozenset[int] = frozenset()
    #: If not empty, the only bands that are needed.
    needed: frozenset[int] = frozenset()
    #: Whether only declared NoData is missing.
    keep_fill: bool = False
    #: Whether what lies around the other values is known to be data, as a class may be.
    has_no_collar: bool = False
    #: For a second date that is normalised, by band: the band to read, and its gain and offset.
    radiometry: Mapping[int, tuple[int, float, float]] = field(default_factory=dict)
    #: Shared by all the sources that `replace` derives from this one.
    findings: Findings = field(default_factory=Findings, compare=False, repr=False)

    def open(self, progress: Progress | None = None) -> Raster:
        """Open the raster. `progress` hears of its undeclared fill."""
        return Raster(self, progress)


@dataclass(frozen=True)
class _Missing:
    """What is declared missing in one band."""

    #: The lowest and the highest stored value of each range.
    ranges: list[tuple[float, float]]
    #: Whether it holds floats, whose huge values are missing too.
    may_be_huge: bool
    #: Whether a mask band hides further pixels.
    has_mask: bool


class Raster:
    """An open raster. Use it on one thread only. `progress` hears of undeclared fill."""

    def __init__(self, source: RasterSource, progress: Progress | None = None) -> None:
        self.source = source
        self._progress = progress or Progress()
        self.name = source.name
        refuse_array_file(source.path)
        refuse_package(source.path)
        self._dataset = self._file = self._call(open_raster, source.path)
        if self._dataset.RasterCount == 0:
            raise InputError(
                "'{raster}' holds several rasters: {names}. Give one of these subdatasets, or "
                "stack them as bands first (Raster > Miscellaneous > Build Virtual Raster, or "
                "gdalbuildvrt -separate).",
                raster=self.name,
                names=listed((name for name, _ in self._dataset.GetSubDatasets()), 6),
            )
        self._facts = band_facts(self._file, source.path)
        note_scaling(self._facts, self.name, self._progress)
        self._dataset, is_swath = self._call(on_map_grid, self._file, self.name)
        #: Whether it was warped by its geolocation arrays, which then decide its CRS.
        self.is_swath: bool = is_swath
        self._bands = {
            number: self._dataset.GetRasterBand(number)
            for number in range(1, self._dataset.RasterCount + 1)
        }
        if any(gdal.DataTypeIsComplex(band.DataType) for band in self._bands.values()):
            raise InputError(
                "'{raster}' holds complex numbers. Convert it to amplitudes.", raster=self.name
            )
        self._blocks = FileBlocks(self._dataset)
        #: The file's layout; `measured` gives the same grid with its ground.
        self.grid = self._grid()
        self._check_length()

    def measured(self, progress: Progress) -> Grid:
        """Return the grid, with the `ground` that measures distances on it."""
        grid = self.grid
        if not grid.georeferenced:
            progress.note(
                "'{raster}' has no georeferencing, so distances are in pixels.", raster=self.name
            )
            return grid
        corners = grid.corners()
        ground = ground_for(grid.crs, corners, self.name, progress)
        if isinstance(ground, CurvedGround):
            ground = replace(ground, meridian=float(corners[:, 0].mean()))
        return replace(grid, ground=ground)

    def mapped_grid(self, progress: Progress) -> Grid:
        """Return the `measured` grid, with the window that holds the data as its footprint."""
        return replace(self.measured(progress), footprint=self.footprint)

    @property
    def footprint(self) -> Window | None:
        """Return the smallest window around the data, or None if they reach all four corners."""
        return self.fill.outline.footprint

    @property
    def fill(self) -> Fill:
        """Return the rule for undeclared fill, as it applies to this raster."""
        return Fill(self, self._progress)

    @cached_property
    def undeclared_bands(self) -> list[int]:
        """Return the bands for which nothing says what NoData is, so that fill may be guessed."""
        if self.source.keep_fill:
            return []
        return [number for number in self.measured_bands if not self.declares_nodata(number)]

    def possible_marks(self, number: int) -> Array:
        """Return the usual marks of missing data, such as -9999, as a band would store them.

        Marks that are known to be data are left out: a NoData tag that the user has switched off,
        and the codes in the legend.
        """
        data = [self._tag(number), *(self.legend if self.source.has_no_collar else ())]
        marks = np.array([mark for mark in PROGRAM_MARKS.tolist() if mark not in data], float)
        precision = self._precisions[number]
        return np.unique(_as_stored(marks[np.abs(marks) <= np.finfo(precision).max], precision))

    def set_training(self, trained: Mapping[int, Array] | None) -> None:
        """Leave out of all later reads the flat patches that the training samples do not show.

        `trained` has the samples' values by band number; None ends this. It holds for every
        raster that is opened from the same source.
        """
        patches = None
        if trained:
            scaling = {number: self._scaling(number) for number in trained}
            declared = not set(trained) & set(self.undeclared_bands)
            patches = FlatPatches(trained, scaling, declared)
        self.source.findings.patches = patches

    def assume_no_training(self) -> None:
        """Leave out the flat patches of an image that has no training samples to show them.

        That takes three bands that declare no NoData: a single band is often flat by nature.
        """
        bands = [number for number in self.undeclared_bands if number not in self.bad_bands]
        if self.source.findings.patches is None and len(bands) >= 3:
            self.set_training(dict.fromkeys(bands, np.empty(0)))

    @property
    def is_view(self) -> bool:
        """Whether it is read through a view of its file: a warped swath, or a reordered netCDF."""
        return self._dataset is not self._file

    @property
    def band_count(self) -> int:
        """The number of bands, with any alpha band."""
        return len(self._bands)

    @property
    def files(self) -> list[str]:
        """The files that hold the data, in local archives too, but no statistics or overviews."""
        names = self._file.GetFileList() or []
        return [n for n in names if file_behind(n) and not n.endswith((".aux.xml", ".ovr"))]

    @cached_property
    def has_classes(self) -> bool:
        """Whether the first band names or colours its values as classes."""
        return declares_classes(self._dataset)

    @cached_property
    def legend(self) -> dict[int, str]:
        """The first band's class names, by value."""
        return class_names(self._dataset)

    @property
    def is_integer(self) -> bool:
        """Return whether the first band is stored as whole numbers."""
        return not gdal.GetDataTypeName(self._bands[1].DataType).startswith("Float")

    @property
    def nodata(self) -> float | None:
        """The first band's NoData tag."""
        return self._tag(1)

    @property
    def tags(self) -> dict[str, str]:
        """The dataset's metadata, in GDAL's default domain."""
        return dict(self._dataset.GetMetadata())

    def band_name(self, number: int) -> str:
        """Return a band's description, or else "band" and its number."""
        return self._bands[number].GetDescription() or tr("band {number}", number=number)

    @property
    def measured_bands(self) -> list[int]:
        """The numbers of all bands but alpha."""
        kinds = {number: band.GetColorInterpretation() for number, band in self._bands.items()}
        return [number for number, kind in kinds.items() if kind != gdal.GCI_AlphaBand]

    def wavelength(self, number: int) -> str | None:
        """Return a band's wavelength with its unit as the file gives them, or None."""
        return self._facts[number].wavelength

    def describe(self, numbers: Sequence[int] | None = None) -> tuple[Band, ...]:
        """Return the number, name and wavelength of some bands, or else of all but alpha."""
        chosen = numbers or self.measured_bands
        return tuple(Band(n, self.band_name(n), self.wavelength(n)) for n in chosen)

    @property
    def bad_bands(self) -> list[int]:
        """The numbers of the bands that the file flags as bad, or that measure no light."""
        return [number for number, facts in self._facts.items() if facts.is_bad]

    def good_bands(self, progress: Progress) -> list[int]:
        """Return the numbers of the bands that are neither alpha, bad nor left out.

        If the source needs only some of them, return only those.
        """
        bad = self.bad_bands
        dropped = self.source.dropped
        good = usable_bands(self.name, self.measured_bands, bad, dropped, progress)
        return [number for number in good if number in self.source.needed] or good

    def read(self, window: Window, bands: Sequence[int]) -> Array:
        """Return physical values, shaped (bands, rows, columns), with NaN for no data."""
        corrections = [self.source.radiometry.get(number, (number, 1, 0)) for number in bands]
        values = self._read_physical(window, [number for number, _, _ in corrections])
        if self.source.radiometry:
            for layer, (_, gain, offset) in zip(values, corrections):
                layer[:] = (layer - offset) / gain
        return values

    def read_single(self, window: Window, bands: Sequence[int]) -> Array:
        """Return the same as `read` in single precision, without a copy of it all in double."""
        height, width = window.shape
        values = np.empty((len(bands), height, width), np.float32)
        for strip in window.tiles(READ_CELLS // (2 * len(bands) * width) + 1, width):
            values[:, strip.relative_to(window).slices[0]] = self.read(strip, bands)
        return values

    def _read_physical(self, window: Window, bands: Sequence[int]) -> Array:
        values = self.fill.read(window, bands)
        for number, layer in zip(bands, values):
            scale, offset = self._scaling(number)
            if (scale, offset) != (1.0, 0.0):
                layer *= scale
                layer += offset
        return values

    def physical(self, number: int, stored: float) -> float:
        """Return what a stored value of a band measures."""
        scale, offset = self._scaling(number)
        return stored * scale + offset

    def _scaling(self, number: int) -> tuple[float, float]:
        facts = self._facts.get(number, _NO_FACTS)
        return facts.scale, facts.offset

    def _tag(self, number: int) -> float | None:
        return self._bands[number].GetNoDataValue()

    def declares_nodata(self, number: int) -> bool:
        """Return whether the file, its product or the user says where a band lacks data."""
        return bool(
            self._tag(number) is not None
            or self.source.missing.get(number)
            or self._facts.get(number, _NO_FACTS).fill
            or not self._bands[number].GetMaskFlags() & gdal.GMF_ALL_VALID
            or self._has_alpha
        )

    @cached_property
    def _has_alpha(self) -> bool:
        return len(self.measured_bands) < self.band_count

    @cached_property
    def _precisions(self) -> dict[int, type[np.floating[Any]]]:
        """By band number, the type of float that holds its values as they are stored."""
        return {number: _precision_of(band) for number, band in self._bands.items()}

    def read_declared(self, window: Window, bands: Sequence[int]) -> Array:
        """Return values as stored, with NaN for what the file or the user declares missing."""
        self._progress.check_cancel()
        self._blocks.make_room(window)
        place = (window.left, window.top, window.shape[1], window.shape[0])
        data = self._call(
            self._dataset.ReadRaster, *place, buf_type=gdal.GDT_Float64, band_list=list(bands)
        )
        values = np.require(np.frombuffer(data, float), requirements="W")
        values = values.reshape(len(bands), *window.shape)
        for number, layer in zip(bands, values):
            missing = self._missing[number]
            if missing.may_be_huge:
                layer[np.abs(layer) >= HUGE] = np.nan
            for lowest, highest in missing.ranges:
                layer[(layer >= lowest) & (layer <= highest)] = np.nan
            if missing.has_mask:
                layer[self._hidden(self._bands[number].GetMaskBand(), place)] = np.nan
        last = self._bands[self.band_count]  # GDAL masks by alpha only with two or four bands.
        if last.GetColorInterpretation() == gdal.GCI_AlphaBand:
            values[:, self._hidden(last, place)] = np.nan
        return values

    def windows(self, band_count: int) -> list[Window]:
        """Return windows that cover the raster, follow its blocks and fit in memory."""
        return self._blocks.windows(band_count)

    def tiles(self, band_count: int) -> list[Window]:
        """Return windows that cover the raster, fit in memory, and can be a GeoTIFF's blocks."""
        return self._blocks.tiles(band_count)

    def tiles_holding(self, pixels: Array, band_count: int, halo: int) -> Iterator[Array]:
        """Yield the positions in `pixels` of each group that is best read together."""
        return self._blocks.tiles_holding(pixels, band_count, halo)

    def _check_length(self) -> None:
        """Refuse an ENVI file that is cut short, whose missing end GDAL would read as zeros."""
        dataset = self._dataset
        if dataset.GetDriver().ShortName != "ENVI" or not Path(self.source.path).is_file():
            return
        header = dataset.GetMetadata("ENVI")
        depth = gdal.GetDataTypeSize(self._bands[1].DataType) // 8 * self.band_count
        wanted = depth * self.grid.shape[0] * self.grid.shape[1]
        length = Path(self.source.path).stat().st_size - int(header.get("header_offset", 0))
        if length < wanted and header.get("file_compression", "0") == "0":
            raise InputError(
                "'{raster}' is incomplete: {found:,} of {wanted:,} bytes. Copy it again.",
                raster=self.name,
                found=length,
                wanted=wanted,
            )

    @cached_property
    def _missing(self) -> dict[int, _Missing]:
        """By band number, what is declared missing. To ask GDAL at every read would be slow."""
        return {number: self._missing_in(number) for number in self._bands}

    def _missing_in(self, number: int) -> _Missing:
        band = self._bands[number]
        fill = () if self.source.keep_fill else self._facts.get(number, _NO_FACTS).fill
        ranges = [*self.source.missing.get(number, ()), *zip(fill, fill)]
        tag = band.GetNoDataValue()
        if tag is not None and number not in self.source.untagged:
            ranges.append((tag, tag))
        stored = (_as_stored(np.array(each, float), self._precisions[number]) for each in ranges)
        return _Missing(
            ranges=[(limits[:, 0].min(), limits[:, 1].max()) for limits in stored],
            may_be_huge=gdal.GetDataTypeName(band.DataType).startswith("Float"),
            has_mask=not band.GetMaskFlags() & (gdal.GMF_ALL_VALID | gdal.GMF_NODATA),
        )

    def _hidden(self, mask: Any, place: tuple[int, int, int, int]) -> Array:
        """Return where a mask band is 0, within GDAL's (left, top, width, height)."""
        data = self._call(mask.ReadRaster, *place, buf_type=gdal.GDT_Byte)
        return np.frombuffer(data, np.uint8).reshape(place[3], place[2]) == 0

    def _grid(self) -> Grid:
        dataset = self._dataset
        shape = (dataset.RasterYSize, dataset.RasterXSize)
        transform = dataset.GetGeoTransform(can_return_null=True)
        crs = (
            dataset.GetProjection() if self.source.crs is None or self.is_swath else self.source.crs
        )
        return Grid(shape, tuple(transform or PIXEL_TRANSFORM), crs if transform else "")

    def _call(self, function: Any, *arguments: Any, **options: Any) -> Any:
        """Call GDAL, whose exceptions may be on or off in the host program."""
        try:
            result = function(*arguments, **options)
            cause = gdal.GetLastErrorMsg()
        except RuntimeError as error:
            result = None
            cause = str(error)
        if result is None:
            raise InputError(
                "'{raster}' cannot be read ({cause}). If the file is damaged or incomplete, copy "
                "or export it again.",
                raster=self.name,
                cause=cause,
            )
        return result


def _precision_of(band: Any) -> type[np.floating[Any]]:
    name = gdal.GetDataTypeName(band.DataType)
    # Before version 3.11, GDAL gives half precision as Float32 of 16 bits.
    has_16_bits = band.GetMetadataItem("NBITS", "IMAGE_STRUCTURE") == "16"
    if name == "Float16" or (name == "Float32" and has_16_bits):
        return np.float16
    return np.float32 if name == "Float32" else np.float64


def _as_stored(values: Array, precision: type[np.floating[Any]]) -> Array:
    """Return a row of the values for each way in which a file of this precision may store them."""
    largest = min(float(np.finfo(precision).max), HUGE)
    rounded = np.clip(values, -largest, largest).astype(precision)
    if precision is not np.float16:
        return rounded[None].astype(float)
    # numpy rounds -9999 to -10000, and GDAL cuts it to -9992.
    cut = np.where(np.abs(rounded) > np.abs(values), np.nextafter(rounded, precision(0)), rounded)
    return np.array([rounded, cut], float)
