"""geoholdout:blocksplit, which makes the folds of a spatial cross-validation."""

from __future__ import annotations

from ...core.errors import InputError
from ...core.language import tr
from ...core.progress import Progress
from ...core.samples.checks import check_data
from ...core.samples.loading.load_samples import load_samples
from ...core.splits.description import describe_split
from ...core.splits.export import export_folds
from ...core.workflows.blocksplit import split_image, split_samples
from .. import compat, styles
from ..algorithm import Algorithm
from ..arguments import Arguments
from ..outputs import Outputs
from ..parameters.form import Form
from ..parameters.samples import add_samples, has_labels, read_sample_source
from ..parameters.split import add_split, read_split_request
from ..tables import block_table, sample_table


class BlockSplitAlgorithm(Algorithm):
    """Cuts the labelled area, or a whole image, into blocks and assigns them to folds."""

    GROUP = "splits"
    TAGS = "spatial cross-validation,blocks,folds,train,test,hold-out"

    def about(self) -> tuple[str, str]:
        """Return the title, and help on how blocks are assigned to folds."""
        return tr("Block split"), tr(
            "Cuts the labelled area into blocks, and deals them to folds that hold every class as "
            "evenly as they can. A label polygon stays in one block unless it is larger than a "
            "block. With an image alone, the folds are balanced by area.\n"
            "The same settings give the same blocks here as in the evaluation. The report accounts "
            "for the split's quality, and the export serves models that are trained elsewhere."
        )

    def define(self, form: Form) -> None:
        """Add the samples and the split, and the blocks, samples and folds as outputs."""
        add_samples(form)
        add_split(form)
        form.advanced.integer(
            "REPEAT", tr("Repeat to write"), tr("Which of the repeats' splits is written."), 1
        )
        form.layer_output(
            "OUTPUT", tr("Blocks"), tr("Polygons: block, fold and samples."), compat.POLYGON_LAYER
        )
        form.layer_output(
            "SAMPLES",
            tr("Samples"),
            tr("Points: label, block and fold."),
            compat.POINT_LAYER,
            by_default=False,
        )
        form.folder_output(
            "EXPORT",
            tr("Folds as label rasters"),
            tr(
                "Training and test labels per fold, after the buffer, as GeoTIFF and .npz. "
                "split.npz has all repeats, and split.txt describes them."
            ),
        )
        form.report_outputs()
        form.figures(
            SAMPLE_COUNT=tr("Samples"),
            BLOCK_COUNT=tr("Blocks"),
            BLOCK_SIZE_USED=tr("Block size used"),
            BUFFER_USED=tr("Buffer that suits these blocks"),
        )
        form.words(UNIT=tr("Distance unit"))

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Split the samples, or without labels the image, and write one repeat of the split."""
        labelled = has_labels(arguments) or arguments["RASTER"] is None
        if labelled:
            source = read_sample_source(arguments, progress.part(0, 0.05), needs_image=False)
            request = read_split_request(arguments, source.crs, progress.part(0.05, 0.05))
            samples = load_samples(source, progress.part(0.05, 0.3))
            check_data(samples, progress)
            splitting = split_samples(samples, request, progress.part(0.3, 0.7))
        elif outputs.wanted("SAMPLES") or outputs.wanted("EXPORT"):
            raise InputError("SAMPLES and EXPORT need labels. Give some, or skip these outputs.")
        else:
            request = read_split_request(arguments, arguments["RASTER"].crs, progress.part(0, 0))
            splitting = split_image(arguments["RASTER"], request, progress.part(0, 0.7))
        splitting = splitting.showing(arguments["REPEAT"] - 1)
        plan = splitting.plan
        sections = splitting.sections(progress) if labelled else {}
        if outputs.wanted("EXPORT"):
            splitting.check_fits_rasters()
            folds = plan.folds(splitting.repeat)
            folder, drafts = outputs.folder("EXPORT")
            export_folds(
                splitting.samples,
                folds,
                folder,
                drafts,
                outputs.input_files,
                progress.part(0.7, 0.8),
            )
            describe_split(splitting.samples, plan, drafts)
        outputs.figures(
            SAMPLE_COUNT=len(splitting.samples) if labelled else 0,
            BLOCK_COUNT=len(plan.splits[splitting.repeat].block_fold),
            BLOCK_SIZE_USED=plan.block_size and plan.block_size.value,
            BUFFER_USED=plan.buffer.value,
            UNIT=splitting.samples.sites.ground.unit,
        )
        if outputs.wanted("OUTPUT"):
            blocks = block_table(splitting, labelled=labelled)
            outputs.layer("OUTPUT", blocks, progress.part(0.8, 0.9), styles.by_fold)
        if outputs.wanted("SAMPLES"):
            outputs.layer("SAMPLES", sample_table(splitting), progress.part(0.9, 1), styles.by_fold)
        outputs.report(sections, progress, splitting if labelled else None)
