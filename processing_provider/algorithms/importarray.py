"""geoholdout:importarray, which converts an array file to a raster."""

from __future__ import annotations

from ...core.errors import InputError
from ...core.language import tr
from ...core.progress import Progress
from ...core.samples.rasters.array_axes import Axes
from ...core.workflows.importarray import import_array
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.form import Form


class ImportArrayAlgorithm(Algorithm):
    """Writes an image or its labels from a .mat, .npy or .npz file as a GeoTIFF."""

    GROUP = "data"
    TAGS = "matlab,mat,numpy,npy,npz,convert,benchmark,hyperspectral"
    READS_RASTERS = False

    def about(self) -> tuple[str, str]:
        """Return the title, and help on the formats that are read."""
        return tr("Import a MATLAB or numpy array"), tr(
            "Writes an image or its labels from a .mat, .npy or .npz file as GeoTIFF. Import both, "
            "and they line up.\n"
            "Where several variables or orders of the axes fit, it lists them and asks."
        )

    def define(self, form: Form) -> None:
        """Add the file, its variable, axes and georeferencing, and the raster as an output."""
        kinds = tr("Arrays (*.mat *.npy *.npz)")
        form.file("INPUT", tr("Array file"), tr("MATLAB files of any version, or numpy's."), kinds)
        form.text("VARIABLE", tr("Variable"), tr("Needed where the file holds several arrays."))
        form.number(
            "PIXEL_SIZE",
            tr("Pixel size (unset: distances in pixels)"),
            tr("The side of a pixel. Distances are then in its unit."),
        )
        form.advanced.raster(
            "LIKE",
            tr("Raster to line up with"),
            tr("The output takes its size and georeferencing, such as the image's for labels."),
        )
        form.advanced.choice(
            "AXES",
            tr("Order of the axes"),
            tr("As MATLAB or numpy shows the array."),
            [
                tr("Automatic"),
                tr("Rows, columns, bands"),
                tr("Bands, rows, columns"),
                tr("Columns, rows, bands"),
                tr("Bands, columns, rows"),
                tr("Rows, bands, columns"),
                tr("Bands by pixels"),
            ],
        )
        form.advanced.integer(
            "ROWS", tr("Rows"), tr("The image's height, for an array of bands by pixels.")
        )
        form.advanced.number(
            "NODATA", tr("NoData value"), tr("The value of missing pixels, if any."), signed=True
        )
        form.raster_output("OUTPUT", tr("Imported array"), tr("A raster with the array's values."))
        form.figures(ROW_COUNT=tr("Rows"), COLUMN_COUNT=tr("Columns"), BAND_COUNT=tr("Bands"))

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Read the array, and write it as a raster, tile by tile."""
        if arguments["INPUT"] is None:
            raise InputError("Give the array file as INPUT.")
        imported = import_array(
            arguments["INPUT"],
            arguments["VARIABLE"],
            Axes(arguments["AXES"]),
            arguments["ROWS"],
            arguments["PIXEL_SIZE"],
            arguments["LIKE"],
            arguments["NODATA"],
            progress,
        )
        bands, rows, columns = imported.cube.shape
        outputs.figures(ROW_COUNT=rows, COLUMN_COUNT=columns, BAND_COUNT=bands)
        if outputs.wanted("OUTPUT"):
            with outputs.raster_tiles("OUTPUT", imported.layout) as write:
                for window, values in imported.tiles(progress):
                    write(window, values)
