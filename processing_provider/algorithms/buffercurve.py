"""geoholdout:buffercurve, which finds how wide a buffer between training and test must be."""

from __future__ import annotations

from ...core.language import tr
from ...core.progress import Progress
from ...core.workflows.buffercurve import run_buffer_curve
from .. import compat
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.form import Form
from ..parameters.model import add_model
from ..parameters.samples import add_samples
from ..parameters.split import add_split
from ..tables import curve_table
from .evaluate import read_request


class BufferCurveAlgorithm(Algorithm):
    """Scores a model as the buffer widens, against a control with as many training samples."""

    GROUP = "validation"
    TAGS = "buffer,plateau,leakage,dead zone,spatial cross-validation"

    def about(self) -> tuple[str, str]:
        """Return the title, and help on reading the two curves."""
        return tr("Buffer curve"), tr(
            "Widens the buffer step by step on fixed test samples. A control keeps as many "
            "training samples of each class, but at random, so the gap between the two curves is "
            "what the neighbours were worth. Where that gap levels off is the width to use.\n"
            "The curve uses one split, so REPEATS is not used; BUFFER only sets what the report's "
            "map shows."
        )

    def define(self, form: Form) -> None:
        """Add the samples, the buffer's widths, the split and the model, and the curve's table."""
        add_samples(form)
        form.number(
            "MAX_BUFFER",
            tr("Widest buffer (m; unset: automatic)"),
            tr("In the units of BUFFER. Unset, twice the range, as far as the folds can bear it."),
        )
        form.integer("STEPS", tr("Steps"), tr("Equal steps from 0 to the widest."), 6, least=2)
        add_split(form)
        add_model(form)
        form.layer_output(
            "OUTPUT",
            tr("Buffer curve"),
            tr("A row per width: score, control and their difference, with 95 % intervals."),
            compat.TABLE,
        )
        form.report_outputs()

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Fit the model at each width, and write the curve and the report."""
        request = read_request(arguments, progress.part(0, 0.02))
        widest = arguments["MAX_BUFFER"]
        steps = arguments["STEPS"]
        result = run_buffer_curve(request, widest, steps, progress.part(0.02, 0.98))
        if outputs.wanted("OUTPUT"):
            outputs.layer("OUTPUT", curve_table(result.curve), progress.part(0.98, 1))
        outputs.report(result.parts(), progress, result.splitting)
