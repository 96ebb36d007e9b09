"""How long the dock takes, and freezes, on scale.py's scenes. Usage: dock.py FOLDER SCENE ..."""

from __future__ import annotations

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[1] / "scripts"))

import numpy as np
from desk import Desk, launch  # type: ignore[import-not-found]
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QPushButton
from scale import scene  # type: ignore[import-not-found]
from scale_scenes import CORNER, PATCH, PIXEL, SCENES, patches  # type: ignore[import-not-found]

#: The points that are labelled before Teach and after it, and the seconds that each takes.
CHECKED = 20
TAUGHT = 41
PACE = 3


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


def teach(desk: Desk, truth: Any) -> None:
    """Label a point every three seconds, in Check and then in Teach, and time any wait for one."""
    waited = 0.0
    rounds = []
    for point in range(CHECKED + TAUGHT):
        if point == CHECKED:
            desk["teach"].click()
        start = time.perf_counter()
        if point >= CHECKED and not desk["teach_skip"].isEnabled():
            desk.wait(lambda: desk["teach_skip"].isEnabled() or desk["teach_notice"].text())
            waited += time.perf_counter() - start
        for _ in range(PACE * 10):
            desk.pause(100)
            rounds.append("learning" in desk["teach_status"].text().lower())
        desk.type_key(key_of(desk, truth(desk.canvas.center())), settle=False)
    desk.settle()
    if not desk["teach_score"].text():
        raise RuntimeError(f"There is no score. {desk['teach_notice'].text()}")
    lengths = [len(list(run)) / 10 for is_learning, run in groupby(rounds) if is_learning]
    print(
        f"Waited for a point: {waited:.1f} s. Rounds: {lengths} s. Load: {os.getloadavg()[0]:.1f}"
    )
    print(desk["teach_score"].text(), desk["teach_before"].text())


def key_of(desk: Desk, code: int) -> str:
    """Return the key of a class. A point of one that the map lacks is skipped."""
    texts = [each.text() for each in desk.dock.findChildren(QPushButton) if each.isVisible()]
    return next((text[0] for text in texts if text[1:] == f"  Class {code}"), "S")


def true_class(side: int, place: Any) -> int:
    """Return the class at a place of a scene that is so many pixels wide."""
    row = (CORNER[1] - place.y()) // PIXEL
    column = (place.x() - CORNER[0]) // PIXEL
    return 1 + int(patches(np.random.default_rng(0), side)[int(row) // PATCH, int(column) // PATCH])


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
        truth = partial(true_class, SCENES[Path(folder).name][0])
        watch(desk, "Check and teach", partial(teach, desk, truth))
        watch(desk, "Show the map", partial(desk.press, "teach_look"))
        watch(desk, "Make the taught map", partial(desk.press, "teach_finish"))
        desk["steps"].setCurrentIndex(2)
        watch(desk, "Label 20 points", partial(label, desk, 20))
        watch(desk, "Deliver", partial(desk.press, "to_deliver"))
        if not any(Path(maps).rglob("accuracy_statement.html")):
            raise RuntimeError(f"There is no statement. {desk['notice'].text()}")
        desk.project.clear()


if __name__ == "__main__":
    for name in sys.argv[2:]:
        finished = launch("dock", [str(scene(Path(sys.argv[1]), name))], [Path(__file__).parent])
        print(finished.stdout, flush=True)
        if finished.returncode or "Traceback" in finished.stderr:
            sys.exit(finished.stderr)
