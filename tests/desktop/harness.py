"""pytest inside QGIS: the scenarios' fixtures, and a log of outcomes that survives a crash."""

import faulthandler
import gc
import json
import os
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from desk import Desk
from qgis import processing
from qgis.core import QgsProcessingFeedback, QgsSettings
from qgis.gui import QgsRubberBand
from qgis.PyQt.QtCore import QMetaObject, QObject, Qt, QTimer
from qgis.PyQt.QtWidgets import QApplication, QLabel, QLineEdit
from scenes import UTM, centres, leaky_scene, write_points, write_raster

#: Names that rich text, formulas, spreadsheets and the usual font would each get wrong.
CLASSES = ("$x$ <b>b</b>", "=1+1", "水稻")
FAST = {"MODEL": 6, "REPEATS": 2}
#: Seconds after which a scenario is taken to hang, as on a dialog that nobody answers.
HUNG = 180


class Log:
    def __init__(self, path):
        self.path, self.failures = path, []

    def pytest_runtest_logstart(self):
        faulthandler.dump_traceback_later(HUNG, exit=True, file=sys.__stderr__)

    def pytest_runtest_logreport(self, report):
        self.failures += [] if report.passed else [report.longreprtext]
        if report.when == "teardown":
            with self.path.open("a") as stream:
                stream.write(json.dumps([report.nodeid.rpartition("/")[2], self.failures]) + "\n")
            self.failures = []


class Witness(QObject):
    def __init__(self):
        super().__init__()
        self.events = []

    def eventFilter(self, watched, event):
        self.events.append((type(watched).__name__, int(event.type())))
        return False


def events_from_garbage():
    """What Qt's objects are sent when a worker collects the garbage, as any worker may.

    QGIS passes each such event on to the main thread after it has gone, which sometimes crashes.
    """
    witness, worker = Witness(), threading.Thread(target=gc.collect)
    QApplication.instance().installEventFilter(witness)
    worker.start()
    worker.join()
    QApplication.instance().removeEventFilter(witness)
    return witness.events


def inside(log, search_path, *scenarios):
    gc.disable()  # All garbage is left for `events_from_garbage`.
    os.environ["PATH"] = search_path  # It has the qgis_process that works.
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    options = ["--noconftest", "--tb=short", "--no-summary", "-s", "-p", "no:faulthandler"]
    options += [f"--basetemp={Path(log).parent / 'files'}"]
    pytest.main([*options, *scenarios], plugins=[sys.modules[__name__], Log(Path(log))])


@pytest.fixture
def desk():
    """An empty project with the dock open. An exception in any slot fails the scenario."""
    raised, hook = [], sys.excepthook
    sys.excepthook = lambda kind, error, trace: raised.append(error)
    desk = Desk()
    desk.window.setGeometry(0, 0, 1400, 1050)
    desk.open_dock()
    desk.choose("MODEL", FAST["MODEL"])
    desk["REPEATS"].setValue(FAST["REPEATS"])
    yield desk
    desk["own_map"].setChecked(False)
    desk.project.clear()
    QgsSettings().remove("GeoHoldout/unfinished")
    desk.settle()
    sys.excepthook = hook
    if raised:
        raise raised[0]
    events = events_from_garbage()
    assert not events, f"Garbage that is unsafe on a worker thread: {events}"
    if not gc.get_freeze_count():
        gc.freeze()  # The libraries are loaded now, and later collections need not search them.


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """A leaky scene, in a folder whose name a shell would trip over."""
    folder = tmp_path_factory.mktemp("scene") / "it's $HOME & 数据"
    folder.mkdir()
    cube, labels = leaky_scene()
    pixels = np.argwhere(labels)
    names = np.array(CLASSES)[labels[tuple(pixels.T)] - 1]
    fields = {"id": range(len(names)), "note": ["x"] * len(names), "crop": names.tolist()}
    return {
        "image": write_raster(folder / "image.tif", cube, UTM),
        "raster": write_raster(folder / "gt.tif", labels),
        "points": write_points(folder / "survey.gpkg", centres(pixels), **fields),
        "cube": cube,
    }


@pytest.fixture(scope="session")
def diagnosis(files):
    """A saved project with one diagnosis, and that run's own outputs to check the dock against."""
    desk, folder = Desk(), Path(files["image"]).parent
    image, points = desk.load(files["image"]), desk.load(files["points"])
    desk.project.setCrs(image.crs())
    outputs = {"RECORD": "record.json", "PREDICTIONS": "predictions.gpkg", "SPLIT": "blocks.gpkg"}
    outputs = {name: str(folder / file) for name, file in outputs.items()}
    run(desk, "diagnose", RASTER=image, LABELS=points, FIELD="crop", **FAST, **outputs)
    assert desk.project.write(str(folder / "project.qgz"))
    desk.project.clear()
    record = json.loads(Path(outputs["RECORD"]).read_text(encoding="utf-8"))
    return {**outputs, "project": str(folder / "project.qgz"), "record": record}


@pytest.fixture
def diagnosed(diagnosis, desk):
    """The desk with that project open."""
    assert desk.project.read(diagnosis["project"])
    desk.settle()
    desk.canvas.zoomToFullExtent()
    return desk


def run(desk, name, **parameters):
    """As a script or the toolbox would."""
    results = processing.run(
        f"geoholdout:{name}", {"REPORT": None, **parameters}, feedback=QgsProcessingFeedback()
    )
    desk.settle()
    return results


def bands(desk):
    """What is drawn over the map. QGIS's own tools keep some empty bands there."""
    items = desk.canvas.scene().items()
    return [item for item in items if isinstance(item, QgsRubberBand) and item.numberOfVertices()]


def run_titles(desk):
    runs = desk["runs"]
    return [runs.itemText(index) for index in range(runs.count())] if runs.isEnabled() else []


def scores(desk):
    return [label.text() for label in desk.dock.findChildren(QLabel, "score")]


def press_for_file(desk, name, path):
    """Press something that asks for a file, and answer its dialog."""

    def answer():
        dialog = QApplication.activeModalWidget()
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        QMetaObject.invokeMethod(dialog, "accept")

    QTimer.singleShot(0, answer)
    desk.press(name)
