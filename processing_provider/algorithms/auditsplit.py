"""geoholdout:auditsplit, which checks a training and test split from another tool for leakage."""

from __future__ import annotations

from dataclasses import replace

from ...core.errors import InputError
from ...core.language import tr
from ...core.progress import Progress
from ...core.reporting.thumbnails import audit_thumbnail
from ...core.samples.labels.task import Task
from ...core.splits.export import label_image
from ...core.workflows.auditsplit import AuditRequest, run_audit
from .. import compat, styles
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.form import Form
from ..parameters.samples import add_label_options
from ..tables import audit_table, label_table


class AuditSplitAlgorithm(Algorithm):
    """Measures the leakage between given training and test samples, and repairs the split."""

    GROUP = "splits"
    TAGS = "leakage,overlap,patch,window,train,test,check,repair"

    def about(self) -> tuple[str, str]:
        """Return the title, and help on the kinds of leak that are measured."""
        return tr("Audit a split"), tr(
            "Measures the leaks between training and test samples from any tool or paper: shared "
            "pixels and patches, overlapping windows, and neighbours within the autocorrelation "
            "range. It fits no model.\n"
            "The repair is the same split without the training samples that leak."
        )

    def define(self, form: Form) -> None:
        """Add both sides of the split, and the test samples and the repaired set as outputs."""
        shapes = tr("Points, lines or polygons.")
        raster = tr("The same as a label raster.")
        form.vector("TRAIN", tr("Training layer"), shapes, compat.ANY_LAYER)
        form.raster("TRAIN_RASTER", tr("Training raster"), raster)
        form.vector("TEST", tr("Test layer"), shapes, compat.ANY_LAYER)
        form.raster("TEST_RASTER", tr("Test raster"), raster)
        form.field("FIELD", tr("Label field"), tr("In both layers; for figures by class."), "TRAIN")
        form.raster("RASTER", tr("Image"), tr("Gives the pixel grid and, if unset, the range."))
        form.integer(
            "WINDOW", tr("Model window (pixels, odd)"), tr("The side of the model's patch."), 1
        )
        form.number(
            "RANGE",
            tr("Autocorrelation range (m; unset: from the image)"),
            tr("In metres on the ground; without a CRS, in map units or pixels."),
        )
        form.advanced.field(
            "GROUP_FIELD",
            tr("Group field"),
            tr("In both layers: the polygon, plot or field that a sample comes from."),
            "TRAIN",
        )
        add_label_options(form)
        form.report_outputs()
        form.layer_output(
            "OUTPUT",
            tr("Test samples"),
            tr("Points with their distance to training, and 1 for each kind of leak."),
            compat.POINT_LAYER,
        )
        form.layer_output(
            "REPAIRED",
            tr("Repaired training samples"),
            tr("The training samples that do not leak, as points."),
            compat.POINT_LAYER,
            by_default=False,
        )
        form.raster_output(
            "REPAIRED_RASTER", tr("Repaired training raster"), raster, by_default=False
        )

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Audit the split, and write each test sample's leaks and the repaired training set."""
        request = _read_request(arguments, progress.part(0, 0.1))
        repair = outputs.wanted("REPAIRED") or outputs.wanted("REPAIRED_RASTER")
        audited = run_audit(replace(request, repair=repair), progress.part(0.1, 0.8))
        samples = audited.samples
        audit = audited.audit
        if outputs.wanted("REPAIRED_RASTER"):
            image, grid, nodata = label_image(samples, audit.repaired, progress)
            outputs.raster("REPAIRED_RASTER", {"train": image}, grid, nodata)
        if outputs.wanted("OUTPUT"):
            outputs.layer("OUTPUT", audit_table(audited), progress.part(0.8, 0.9), styles.by_leak)
        if outputs.wanted("REPAIRED"):
            outputs.layer(
                "REPAIRED", label_table(samples.take(audit.repaired)), progress.part(0.9, 1)
            )
        sketch = audit_thumbnail(samples, audited.is_test, audit)
        outputs.report({"audit": audit, "map": sketch, "legend": samples.class_legend}, progress)


def _read_request(arguments: Arguments, progress: Progress) -> AuditRequest:
    """Return both sides in one CRS: the first raster's, or else the training layer's."""
    rasters = [arguments[name] for name in ("RASTER", "TRAIN_RASTER", "TEST_RASTER")]
    crs = next((raster.crs for raster in rasters if raster), None)
    sides = []
    for side in ("TRAIN", "TEST"):
        layer = arguments[side]
        raster = arguments[f"{side}_RASTER"]
        if bool(layer) == bool(raster):
            raise InputError("Give either {side} or {side}_RASTER.", side=side)
        if raster and arguments["GROUP_FIELD"]:
            raise InputError("GROUP_FIELD needs both sides as layers. Unset it.")
        field = arguments["FIELD"]
        group = arguments["GROUP_FIELD"]
        sides.append(raster or layer.read(field, crs, progress, group=group, needs_field=False))
        crs = sides[0].crs if crs is None else crs
    return AuditRequest(
        sides[0],
        sides[1],
        arguments["RASTER"],
        arguments["WINDOW"],
        arguments["RANGE"],
        Task(arguments["TASK"]),
        arguments["ZERO_IS_LABEL"],
    )
