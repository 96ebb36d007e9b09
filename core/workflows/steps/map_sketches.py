"""Sketching a map for its statement: one that has just been drawn, or one in a file.

The statement is the accuracy report for a client. A sketch is a small picture of the map, with its
classes' areas or its mean.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...arrays import Array
from ...geo.grid import Window
from ...mapping.sieving import MIN_AREA_TAG
from ...progress import Progress
from ...reporting.class_colours import class_colours
from ...reporting.map_sketch import MapSketch, sketch_map
from ...samples.areas.prediction_area import cut_to_image
from ...samples.labels.task import Task
from ...samples.labels.values import name_key
from ...samples.maps.class_map import Cover, open_class_map, open_number_map, value_tiles
from ...statistics.map_accuracy import MapAccuracy
from ..mapaccuracy import CheckedMap
from .finishing import FinishedMap, Finishing
from .map_evidence import JudgedMap
from .reference_points import MapRequest, read_points


def sketch_of_finished_map(finished: FinishedMap, finishing: Finishing) -> MapSketch:
    """Return the sketch of the area that a finished map's score is for."""
    grid = finished.prediction.grid
    legend = finished.legend
    class_of = {code: position for position, code in enumerate(legend)}
    tiles = finished.held.tiles_of("prediction")
    outline = finishing.outline(grid)
    sketch = sketch_map(tiles, grid, outline, [*legend.values()], class_of)
    on_image = cut_to_image(finishing.area, grid)[1] if finishing.area and outline else 1
    unmapped = 1 - on_image * (1 - sketch.unmapped)
    return replace(sketch, unmapped=unmapped, min_area=finishing.min_area)


def sketch_of_checked_map(
    request: MapRequest, checked: CheckedMap, progress: Progress
) -> MapSketch:
    """Return the sketch of a map that points have measured, with their classes as its legend."""
    quiet = progress.quiet()
    if checked.assessment is None:
        locate = partial(read_points, request.labels, task=Task.NUMBERS, progress=quiet)
        judged = request.judged(open_number_map(request.map, locate, quiet), quiet)
        return sketch_map(_tiles(judged, progress), judged.grid, judged.area)

    judged = request.judged(open_class_map(request.map, quiet), quiet)
    classes = checked.assessment.accuracy.classes
    class_of = _class_of_codes(request, judged, checked.assessment.accuracy)
    styles = checked.assessment.styles
    names = styles.names_of(classes)
    legend = list(zip(names, class_colours(names, styles.colours_of(classes))))
    sketch = sketch_map(_tiles(judged, progress), judged.grid, judged.area, legend, class_of)
    tag = judged.raster.tags.get(MIN_AREA_TAG, "")
    return replace(sketch, min_area=float(tag) if re.fullmatch(r"\d+\.?\d*", tag) else None)


def _class_of_codes(
    request: MapRequest, judged: JudgedMap, accuracy: MapAccuracy
) -> dict[int, int]:
    """Return the position among the assessed classes of each code that was measured as one."""
    covers = [each for each in request.measured.values() if isinstance(each, Cover)]
    codes = covers[-1].codes.astype(np.int64).tolist()
    names = request.names.translate([*map(str, codes)], judged.raster.legend, accuracy.classes, {})
    position = {name_key(name): at for at, name in enumerate(accuracy.classes)}
    return {code: position[name_key(name)] for code, name in zip(codes, names)}


def _tiles(judged: JudgedMap, progress: Progress) -> Iterator[tuple[Window, Array]]:
    for window, values, _ in value_tiles(judged.raster, judged.grid, progress):
        yield window, values
