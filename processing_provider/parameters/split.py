"""The parameters of the spatial split and of the area to be mapped, and the reading of them."""

from __future__ import annotations

from dataclasses import replace

from ...core.language import tr
from ...core.progress import Progress
from ...core.samples.areas.prediction_area import UncutArea, map_width
from ...core.samples.loading.label_layer import LabelLayer
from ...core.splits.config import Assignment, HoldOut, Method, SplitConfig
from ...core.splits.methods import method_names
from ...core.workflows.blocksplit import SplitRequest
from .. import compat
from ..arguments import Arguments
from .form import Form
from .jobs import manifest_of

#: An area that spans more longitudes is transformed only once it has been cut to the image.
WIDE_DEGREES = 3


def add_split(form: Form, method: Method = Method.GRID, *, area_form: Form | None = None) -> None:
    """Add the split's settings. The area to be mapped goes on `area_form`, or under "Advanced"."""
    form.choice(
        "METHOD",
        tr("Blocks"),
        tr(
            "Distance-matched folds estimate the score of this map; the others, with a buffer, "
            "that of a region without labels. Groups are those of the group field, else the "
            "label polygons, or a label raster's connected patches. Within each class, compact "
            "patches train and the rest of the same fields is tested."
        ),
        [names[0] for names in method_names().values()],
        int(method),
    )
    form.field(
        "GROUP_FIELD",
        tr("Group field"),
        tr("Samples of one group stay together: always as groups, else if they fit in a block."),
        "LABELS",
    )
    form.number(
        "BLOCK_SIZE",
        tr("Block size (m; unset: automatic)"),
        tr(
            "The side of a block, in metres on the ground; without a CRS, in map units or "
            "pixels. Unset, it is chosen from the autocorrelation range."
        ),
    )
    add_buffer(form, form.advanced)
    form.integer(
        "FOLDS",
        tr("Folds"),
        tr(
            "Each fold is tested once a repeat. For one training and one test set, leave this "
            "and choose the hold-out (ASSIGNMENT=3) with its TEST_SHARE."
        ),
        5,
        least=2,
    )
    form.integer(
        "REPEATS",
        tr("Repeats (unset: automatic)"),
        tr("Each repeat has another split. Unset, up to 5; scores stop once they are settled."),
    )
    form.advanced.integer(
        "TRAIN_PER_CLASS",
        tr("Training samples per class (unset: all)"),
        tr("The label budget of every model, as in papers. A small class gives a quarter."),
    )
    form.advanced.number(
        "TRAIN_SHARE",
        tr("Training share of each class (unset: all)"),
        tr("The label budget as a share, such as 0.1. The random split then tests all the rest."),
    )
    form.advanced.choice(
        "ASSIGNMENT",
        tr("Deal blocks to folds"),
        tr(
            "Balanced searches for folds that hold every class evenly. Systematic deals the "
            "blocks in reading order. A checkerboard has two folds. A hold-out tests one share."
        ),
        [
            tr("Balanced"),
            tr("Systematic"),
            tr("Checkerboard"),
            tr("One hold-out share"),
            tr("Leave one block or group out"),
        ],
    )
    form.advanced.number(
        "TEST_SHARE", tr("Hold-out share"), tr("The share of samples that a hold-out tests."), 0.2
    )
    form.advanced.added.choice(
        "HOLD_OUT",
        tr("Hold out"),
        tr("What is new where the model will be used. Dates need the time field."),
        [tr("Places"), tr("Dates"), tr("Places and dates")],
    )
    form.advanced.number(
        "TIME_BUFFER",
        tr("Buffer in time (days; unset: automatic)"),
        tr("Nothing within so many days of a test is trained on. Unset, the range in time."),
    )
    form.advanced.integer("SEED", tr("Seed"), tr("One seed gives one result."), 0, least=0)
    form.advanced.integer(
        "CLUSTERS",
        tr("Clusters or regions (unset: from the block size)"),
        tr("How many k-means clusters or connected regions to make."),
        least=2,
    )
    form.advanced.number(
        "SPECTRAL_WEIGHT",
        tr("Weight of the spectra in clustering"),
        tr("From 0, which clusters by place alone, to 1, by spectrum alone."),
        0.0,
    )
    add_prediction_area(area_form or form.advanced)
    add_blocks(form.advanced)


def add_buffer(form: Form, window_form: Form) -> None:
    """Add the buffer to `form`, and the side of the model's window to `window_form`."""
    form.number(
        "BUFFER",
        tr("Buffer (m; unset: automatic)"),
        tr(
            "Nothing within this distance of a test sample is trained on. In metres on the "
            "ground; without a CRS, in map units or pixels. Unset, it is the autocorrelation "
            "range, narrowed if too little would be left. 0 means no buffer."
        ),
    )
    window_form.integer(
        "WINDOW",
        tr("Model window (pixels, odd)"),
        tr(
            "The side of the patch that a model reads. Training pixels whose patch overlaps a "
            "test pixel's are left out, at any buffer. Built-in models get the patch's means."
        ),
        1,
    )


def add_blocks(form: Form, *, optional: bool = True) -> None:
    """Add a layer of ready-made blocks, and its fold field."""
    form.vector(
        "BLOCKS",
        tr("Ready-made blocks") if optional else tr("Blocks"),
        tr("Polygons, or the samples as points, with a fold field. Those with no fold only train.")
        if optional
        else tr("Polygons with a fold field. Those with no fold are only trained on."),
        compat.ANY_LAYER if optional else compat.POLYGON_LAYER,
        optional=optional,
    )
    form.field(
        "FOLD_FIELD",
        tr("Fold field"),
        tr("The blocks' field that holds the fold."),
        "BLOCKS",
        "fold",
    )


def read_split_config(arguments: Arguments) -> SplitConfig:
    """Return the split's settings. None stands for one that is chosen automatically."""
    return SplitConfig(
        method=Method(arguments["METHOD"]),
        block_size=arguments["BLOCK_SIZE"],
        buffer=arguments["BUFFER"],
        window=arguments["WINDOW"],
        embeddings=bool(arguments.get("EMBEDDINGS")),
        folds=arguments["FOLDS"],
        repeats=arguments["REPEATS"],
        seed=arguments["SEED"],
        assignment=Assignment(arguments["ASSIGNMENT"]),
        test_share=arguments["TEST_SHARE"],
        clusters=arguments["CLUSTERS"],
        spectral_weight=arguments["SPECTRAL_WEIGHT"],
        train_per_class=arguments["TRAIN_PER_CLASS"],
        train_share=arguments["TRAIN_SHARE"],
        hold_out=HoldOut(arguments["HOLD_OUT"]),
        time_buffer=arguments["TIME_BUFFER"],
    )


def read_blocks(arguments: Arguments, crs: str, progress: Progress) -> LabelLayer:
    """Return the ready-made blocks in `crs`, with their folds as labels."""
    return arguments["BLOCKS"].read(arguments["FOLD_FIELD"] or "fold", crs, progress)


def read_split_request(arguments: Arguments, crs: str, progress: Progress) -> SplitRequest:
    """Return the split's settings and layers. `crs` is that of the samples."""
    blocks = read_blocks(arguments, crs, progress) if arguments["BLOCKS"] else None
    request = SplitRequest(read_split_config(arguments), arguments["RASTER"], blocks)
    if arguments.get("JOBS") and manifest_of(arguments).get("migrated_from") == 2:
        return _as_in_stored_jobs(request, arguments, crs, progress)
    area = read_prediction_area(arguments, crs, progress)
    return replace(request, area=area, target=arguments.get("TARGET_RASTER"))


def _as_in_stored_jobs(
    request: SplitRequest, arguments: Arguments, crs: str, progress: Progress
) -> SplitRequest:
    """Ask for the folds and pixels that a folder of format version 2 has been trained on."""
    if arguments["TARGET_RASTER"] and request.config.method == Method.DISTANCE_MATCHED:
        progress.alert(
            "The folds of these jobs are not matched to the target, so the spatial score does not "
            "speak of it. For folds that are, write the jobs again."
        )
    if not arguments["PREDICTION_AREA"]:
        return request
    area = arguments["PREDICTION_AREA"].read(None, crs, progress, needs_field=False)
    return replace(request, area=UncutArea(**vars(area)))


def add_prediction_area(form: Form) -> None:
    """Add the polygons that a map's score is for."""
    form.vector(
        "PREDICTION_AREA",
        tr("Area to be mapped"),
        tr(
            "Polygons, if the map's score is wanted for them instead of the whole image. Their "
            "part on the image counts."
        ),
        compat.POLYGON_LAYER,
    )


def read_prediction_area(arguments: Arguments, crs: str, progress: Progress) -> LabelLayer | None:
    """Return the area to be mapped, if one is given.

    It is in `crs`, unless it is so wide that this would distort or lose it.
    """
    area = arguments["PREDICTION_AREA"]
    if not area:
        return None
    if crs and area.features.sourceCrs().isGeographic():
        in_degrees = area.read(None, None, progress, needs_field=False)
        if map_width(in_degrees) > WIDE_DEGREES:
            return in_degrees
    return area.read(None, crs, progress, needs_field=False)


def clusters(arguments: Arguments) -> bool:
    """Return whether the blocks are made by clustering, which needs scikit-learn."""
    return arguments.get("METHOD") in (Method.K_MEANS, Method.REGIONS)
