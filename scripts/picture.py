"""Draw the README's picture: the dock on Indian Pines. Run it with `make picture`."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

from demo import CREDIT, fetch_scene  # type: ignore[import-not-found]
from desk import Desk, launch  # type: ignore[import-not-found]
from PIL import Image
from qgis.PyQt.QtWidgets import QDockWidget, QToolBar
from qgis.utils import iface

LINEAR_MODEL, REPEATS = 4, 2


def inside(folder: str, target: str) -> None:
    desk = Desk()
    for panel in (*desk.window.findChildren(QDockWidget), *desk.window.findChildren(QToolBar)):
        if panel.parent() is desk.window:
            panel.hide()
    desk.window.statusBar().hide()
    desk.window.setGeometry(0, 0, 1100, 880)
    desk.open_dock(440)
    desk.load(Path(folder, "labels.tif"), "ground truth")
    image = desk.load(Path(folder, "image.tif"), "Indian Pines")
    desk.choose("MODEL", LINEAR_MODEL)
    desk["REPEATS"].setValue(REPEATS)
    desk.press("run")
    desk.choose("folds", 1)
    iface.messageBar().clearWidgets()
    desk.pause(200)
    desk.canvas.setExtent(image.extent())
    desk.canvas.refresh()
    desk.photograph(desk.window, target)
    desk.project.clear()  # Or QGIS asks about temporary layers, and never exits.


def main(target: Path) -> None:
    print(CREDIT, flush=True)
    with tempfile.TemporaryDirectory() as folder:
        fetch_scene(Path(folder))
        taken = Path(folder, "window.png")
        finished = launch("picture", [folder, str(taken)])
        if not taken.exists():
            sys.exit(finished.stderr)
        shrink(taken, target)
    print(target)


def shrink(source: Path, target: Path) -> None:
    """To a palette of 256 colours, with Pillow, which matplotlib brings."""
    Image.open(source).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE).save(
        target, optimize=True
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
