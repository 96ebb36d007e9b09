"""Maps that have been drawn, kept in temporary files for the steps that need all of a map."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO

import numpy as np

from ..arrays import Array
from ..geo.grid import Window
from ..geo.writing import RasterLayout
from ..progress import Progress
from .coverage import Coverage
from .mapper import Mapper


@dataclass(frozen=True)
class HeldMaps:
    """Drawn maps in temporary files, which can be read again by tile or whole, and changed."""

    layouts: dict[str, RasterLayout]
    coverage: Coverage
    windows: list[Window]
    #: By map, the values of one window after the other.
    files: dict[str, IO[bytes]]

    def tiles(self, progress: Progress) -> Iterator[tuple[Window, dict[str, Array]]]:
        """Yield each window, with the values of every map in it."""
        for done, tiles in enumerate(zip(*map(self.tiles_of, self.files))):
            progress.update(done / len(self.windows))
            yield self.windows[done], {name: tile[1] for name, tile in zip(self.files, tiles)}

    def tiles_of(self, name: str) -> Iterator[tuple[Window, Array]]:
        """Yield each window, with the values of one map in it."""
        file = self.files[name]
        dtype = np.dtype(self.layouts[name].dtype)
        file.seek(0)
        for window in self.windows:
            data = file.read(dtype.itemsize * window.shape[0] * window.shape[1])
            yield window, np.frombuffer(data, dtype).reshape(window.shape)

    def whole(self, name: str) -> Array:
        """Return one map as an array."""
        layout = self.layouts[name]
        values = np.empty(layout.grid.shape, layout.dtype)
        for window, tile in self.tiles_of(name):
            values[window.slices] = tile
        return values

    def change(self, name: str, changed: Callable[[Window, Array], Array]) -> None:
        """Replace each tile of one map by what a function makes of it."""
        file = self.files[name]
        for window, tile in self.tiles_of(name):
            file.seek(file.tell() - tile.nbytes)
            file.write(changed(window, tile).astype(tile.dtype).tobytes())


@contextmanager
def held_maps(mapper: Mapper, progress: Progress) -> Iterator[HeldMaps]:
    """Draw a mapper's maps, and keep them until the block ends."""
    with ExitStack() as stack:
        files: dict[str, IO[bytes]] = {
            name: stack.enter_context(tempfile.TemporaryFile()) for name in mapper.layouts
        }
        windows = []
        for window, maps in mapper.tiles(progress):
            windows.append(window)
            for name, file in files.items():
                file.write(np.asarray(maps[name], mapper.layouts[name].dtype).tobytes())
        yield HeldMaps(mapper.layouts, mapper.coverage, windows, files)
