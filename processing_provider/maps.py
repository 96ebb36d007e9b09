"""Writing the maps that a mapper draws."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack

from ..core.progress import Progress
from ..core.workflows.mapping import Mapper
from .outputs import Outputs
from .styles import Style

#: By output: the map's name in the core, and its style.
MapOutputs = Mapping[str, tuple[str, Style]]


def wanted_maps(maps: MapOutputs, outputs: Outputs) -> list[str]:
    return [key for name, (key, _) in maps.items() if outputs.wanted(name)]


def write_maps(mapper: Mapper, maps: MapOutputs, outputs: Outputs, progress: Progress) -> None:
    with ExitStack() as files:
        writers = {
            key: files.enter_context(outputs.raster_tiles(name, mapper.layouts[key], style))
            for name, (key, style) in maps.items()
            if outputs.wanted(name) and key in mapper.layouts
        }
        for window, drawn in mapper.tiles(progress.counting_down()) if mapper.layouts else ():
            for key, write in writers.items():
                write(window, [drawn[key]])
    progress.note(mapper.coverage.finding)
