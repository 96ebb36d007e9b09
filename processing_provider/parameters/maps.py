"""The parameters for a model's output maps, and the writing of those maps.

To finish a map is to clip it, merge its small patches, and trace its polygons, as far as asked.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial

from ...core.language import tr
from ...core.mapping.held_maps import HeldMaps
from ...core.mapping.mapper import Mapper
from ...core.progress import Progress
from ...core.samples.loading.label_layer import LabelLayer
from ...core.workflows.steps.final_map import FinalMap
from ...core.workflows.steps.finishing import FinishedMap, Finishing, finished_map
from .. import compat, styles
from ..arguments import Arguments
from ..outputs import Outputs
from ..tables import patch_table
from .check_points import check_count, write_check_points
from .form import Form

#: By output: the map's name in the core, and its style.
MapOutputs = Mapping[str, tuple[str, styles.Style]]

#: The map outputs of Improve the map and of Apply a saved model.
MAPS: MapOutputs = {
    "PREDICTION": ("prediction", styles.prediction),
    "CONFIDENCE": ("confidence", styles.expected_score),
    "LOWER": ("lower", styles.prediction),
    "UPPER": ("upper", styles.prediction),
    "APPLICABILITY": ("inside", styles.applicability),
}


def add_second_date(form: Form) -> None:
    """Add the two answers to whether a second date's shift is real."""
    form.advanced.switch(
        "KEEP_RADIOMETRY",
        tr("Never normalise the image to map"),
        tr("Set it where what you map has itself changed everywhere, as soil moisture does."),
    )
    form.advanced.switch(
        "NORMALISE",
        tr("Normalise a second date even if its change may be real"),
        tr("Set it where what you map is as it was, and the sensor or the season differs."),
    )


def add_maps(form: Form, *, uncertainty_by_default: bool) -> None:
    """Add the outputs in `MAPS`."""
    form.raster_output(
        "PREDICTION", tr("Predicted map"), tr("Numbers, or classes with names and colours.")
    )
    chance = tr("For classes: the chance that each pixel is right. Empty where nothing is known.")
    ends = tr("For numbers: an end of the interval that holds 90 % of the true values.")
    for name, title, help in (
        ("CONFIDENCE", tr("Confidence"), chance),
        ("LOWER", tr("Lower end"), ends),
        ("UPPER", tr("Upper end"), ends),
    ):
        form.raster_output(name, title, help, by_default=uncertainty_by_default)
    form.raster_output(
        "APPLICABILITY",
        tr("Area of applicability"),
        tr("1 inside, 0 outside, 255 for no data."),
        by_default=False,
    )


def add_finishing(form: Form) -> None:
    """Add the minimum mapping unit, the clipping and the polygons."""
    form.number(
        "MIN_AREA",
        tr("Minimum mapping unit (square metres)"),
        tr(
            "For classes: each smaller patch joins its largest neighbour. A hectare is 10000. The "
            "score is then that of the finished map."
        ),
    )
    form.advanced.switch(
        "CLIP",
        tr("Map only the area"),
        tr("Pixels outside the area to be mapped are not predicted, and stay NoData."),
    )
    form.layer_output(
        "POLYGONS",
        tr("Polygons"),
        tr("For classes: each patch of the map, with its class, name and hectares."),
        compat.POLYGON_LAYER,
        by_default=False,
    )


def read_finishing(arguments: Arguments, area: LabelLayer | None, outputs: Outputs) -> Finishing:
    """Return how the map of an `area`, or else of the whole image, is to be finished."""
    return Finishing(
        area,
        clip=arguments["CLIP"],
        min_area=arguments["MIN_AREA"],
        polygons=outputs.wanted("POLYGONS"),
    )


def wanted_maps(maps: MapOutputs, outputs: Outputs) -> list[str]:
    """Return the core's names of the maps that were asked for."""
    return [key for name, (key, _) in maps.items() if outputs.wanted(name)]


def write_maps(
    mapper: Mapper | HeldMaps | None, maps: MapOutputs, outputs: Outputs, progress: Progress
) -> None:
    """Draw the maps into their files, tile by tile."""
    if mapper is None:
        progress.note("There is no map, since no image is given. Give it as TARGET_RASTER.")
        return
    with ExitStack() as files:
        writers = {
            key: files.enter_context(outputs.raster_tiles(name, mapper.layouts[key], style))
            for name, (key, style) in maps.items()
            if outputs.wanted(name) and key in mapper.layouts
        }
        tiles = mapper.tiles(progress.counting_down()) if mapper.layouts else ()
        for window, drawn in tiles:
            for key, write in writers.items():
                write(window, [drawn[key]])
    progress.note(mapper.coverage.finding)


@contextmanager
def finishing_map(
    final: FinalMap,
    mapper: Mapper | None,
    finishing: Finishing,
    maps: MapOutputs,
    outputs: Outputs,
    progress: Progress,
) -> Iterator[FinishedMap]:
    """Finish a map, and write its `maps` and POLYGONS. The `mapper` draws the `needed_maps`."""
    # The shares of the progress bar at which the writing of the rasters starts and ends.
    middle = 0.7 if finishing.needs_whole_map else 0
    end = 0.8 if finishing.polygons else 1
    with finished_map(final, mapper, finishing, progress.part(0, middle)) as finished:
        write_maps(finished.maps, maps, outputs, progress.part(middle, end))
        if finishing.polygons:
            _write_polygons(finished, outputs, progress.part(end, 1))
        yield finished


def needed_maps(maps: MapOutputs, finishing: Finishing, outputs: Outputs) -> list[str]:
    """Return the core's names of the maps that were asked for, or that the finishing needs."""
    names = wanted_maps(maps, outputs)
    if finishing.needs_whole_map:
        names.append("prediction")
    return names


@contextmanager
def writing_final_map(
    final: FinalMap,
    finishing: Finishing,
    arguments: Arguments,
    outputs: Outputs,
    progress: Progress,
) -> Iterator[FinishedMap]:
    """Finish a map, and write the `MAPS` that apply, its polygons and its check points."""
    mapper = final.mapper(needed_maps(MAPS, finishing, outputs), arguments["THREADS"])
    with finishing_map(final, mapper, finishing, MAPS, outputs, progress) as finished:
        # A map that was not written is still among the results, as None.
        outputs.results.update({name: outputs.results.get(name) for name in MAPS})
        points = finished.final.check_points(check_count(arguments), arguments["SEED"])
        write_check_points(points, final.model.samples.labels, outputs, progress.part(1, 1))
        yield finished


def _write_polygons(finished: FinishedMap, outputs: Outputs, progress: Progress) -> None:
    legend = finished.legend
    names = {code: name for code, (name, _) in legend.items()}
    entries = [(code, colour, name) for code, (name, colour) in legend.items()]
    style = partial(styles.by_class, entries)
    with finished.patches(progress.part(0, 0.5)) as patches:
        table = patch_table(patches, names, finished.prediction.grid)
        outputs.layer("POLYGONS", table, progress.part(0.5, 1), style)
