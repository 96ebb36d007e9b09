"""How long the dock takes, and freezes, on scale.py's scenes. Usage: dock.py FOLDER SCENE ..."""

from __future__ import annotations

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "scripts"))

from desk import Desk, launch  # type: ignore[import-not-found]
from qgis.PyQt.QtCore import QTimer
from scale import scene  # type: ignore[import-not-found]


def watch(desk: Desk, name: str, act: Callable[[], object]) -> None:
    """A timer that should fire every 5 ms shows how long the window did not answer."""
    beats, timer = [time.perf_counter()], QTimer()
    timer.timeout.connect(lambda: beats.append(time.perf_counter()))
    timer.start(5)
    act()
    desk.pause(150)
    timer.stop()
    gap, at = max((later - beat, beat - beats[0]) for beat, later in zip(beats, beats[1:]))
    print(f"| {name} | {beats[-1] - beats[0]:.1f} | {gap:.2f} | {at:.1f} |")


def label(desk: Desk, count: int) -> None:
    for point in range(count):
        desk.type_key("123"[point % 3])


def inside(folder: str) -> None:
    desk = Desk()
    desk.window.setGeometry(0, 0, 1400, 1050)
    desk.open_dock()
    for name in ("labels", "image"):
        desk.load(Path(folder, f"{name}.tif"))
    desk.pause(1000)
    print(f"| {Path(folder).name} | Seconds | Longest freeze | At |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as maps:
        desk["folder"].setFilePath(maps)
        watch(desk, "Diagnose", partial(desk.press, "run"))
        for index in range(desk["views"].count()):
            watch(desk, desk["views"].itemText(index), partial(desk.choose, "views", index))
        watch(desk, "A fold on the map", partial(desk.choose, "folds", 1))
        desk.choose("views", "semivariogram")
        watch(desk, "The image's semivariogram", partial(desk.choose, "variogram_layer", "image"))
        watch(desk, "Improve", partial(desk.press, "improve"))
        watch(desk, "Open the check", partial(desk.press, "do_check"))
        watch(desk, "Label 20 points", partial(label, desk, 20))
        watch(desk, "Deliver", partial(desk.press, "to_deliver"))
        if not any(Path(maps).rglob("*statement.html")):
            raise RuntimeError(f"There is no statement. {desk['notice'].text()}")
        desk.project.clear()


if __name__ == "__main__":
    for name in sys.argv[2:]:
        finished = launch("dock", [str(scene(Path(sys.argv[1]), name))], [Path(__file__).parent])
        print(finished.stdout, flush=True)
        if finished.returncode or "Traceback" in finished.stderr:
            sys.exit(finished.stderr)
