"""geoholdout:buffermask, which makes training and test masks for a model that trains elsewhere."""

from __future__ import annotations

from ...core.geo.shapes import trace
from ...core.language import tr
from ...core.progress import Progress
from ...core.splits.masks import Role
from ...core.workflows.blocksplit import zone_image
from .. import compat, styles
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Column, Outputs
from ..parameters.form import Form
from ..parameters.samples import add_image
from ..parameters.split import add_blocks, add_buffer, read_blocks
from ..tables import polygons


class BufferMaskAlgorithm(Algorithm):
    """Turns polygons with a fold field into masks of training, test and buffer pixels."""

    GROUP = "splits"
    TAGS = "spatial cross-validation,buffer,dead zone,mask,patch,window"

    def about(self) -> tuple[str, str]:
        """Return the title, and help on the masks' codes."""
        return tr("Buffer mask"), tr(
            "Turns any polygons with a fold field into masks on an image's grid, one band per "
            "fold: 1 training, 2 test, 3 buffer, 0 no data or outside the blocks.\n"
            "No training pixel lies within the buffer of a test pixel, from centre to centre, and "
            "no two of their windows overlap."
        )

    def define(self, form: Form) -> None:
        """Add the blocks, the image and the buffer, and the masks and zones as outputs."""
        add_blocks(form, optional=False)
        add_image(form, optional=False)
        add_buffer(form, form)
        form.switch(
            "BOTH_SIDES",
            tr("Buffer on both sides of the edge"),
            tr("Take half of the buffer from the test blocks. The whole gap stays the same."),
        )
        form.raster_output("OUTPUT", tr("Masks"), tr("A Byte raster with one band per fold."))
        form.layer_output(
            "ZONES",
            tr("Zones"),
            tr("The same as polygons: fold, and role (training, test or buffer)."),
            compat.POLYGON_LAYER,
            by_default=False,
        )
        form.figures(BUFFER_USED=tr("Buffer used"))
        form.words(UNIT=tr("Distance unit"))

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Compute each fold's mask, and write the masks as raster bands or as polygons."""
        image = arguments["RASTER"]
        zoning = zone_image(
            image,
            read_blocks(arguments, image.crs, progress.part(0, 0.05)),
            arguments["BUFFER"],
            arguments["WINDOW"],
            arguments["BOTH_SIDES"],
            progress.part(0.05, 0.4),
        )
        grid = zoning.grid
        masks = zoning.masks(progress.part(0.4, 0.9))
        outputs.figures(BUFFER_USED=zoning.buffer, UNIT=grid.ground.unit)
        if outputs.wanted("OUTPUT"):
            bands = {f"fold {fold}": roles for fold, roles in masks.items()}
            outputs.raster("OUTPUT", bands, grid, Role.NO_DATA, styles.role_raster)
        if outputs.wanted("ZONES"):
            zones = {
                (fold, Role(role).name.lower()): outline
                for fold, roles in masks.items()
                for role, outline in trace(roles, grid.transform).items()
            }
            folds, names = zip(*zones)
            columns: dict[str, Column] = {"fold": (int, folds), "role": (str, names)}
            table = polygons(zones.values(), grid.crs, columns)
            outputs.layer("ZONES", table, progress.part(0.9, 1), styles.by_role)
