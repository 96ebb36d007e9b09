"""Start the real QGIS desktop under Xvfb, and work its dock as a user would.

`launch` is called from outside QGIS, and `Desk` is used inside it.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from qgis import utils
from qgis.core import QgsApplication, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QEvent, QEventLoop, QPointF, Qt, QTimer
from qgis.PyQt.QtGui import QKeyEvent, QMouseEvent
from qgis.PyQt.QtWidgets import QAction, QApplication, QDockWidget, QWidget

#: A new profile that asks the network for nothing. The news feed's key moved in QGIS 3.30.
SETTINGS = r"""
[PythonPlugins]
geoholdout=true
processing=true
db_manager=false
MetaSearch=false
grassprovider=false
sagaprovider=false
otbprovider=false
[core]
NewsFeed\httpsfeedqgisorg\disabled=true
httpsfeedqgisorg\disabled=true
[app]
news-feed\items\httpsfeedqgisorg\disabled=true
plugin_installer\checkOnStart=false
[plugin-manager]
automatically-check-for-updates=false
[fonts]
downloadMissingFonts=false
[qgis]
checkVersion=false
askToSaveProjectChanges=false
[UI]
UITheme={theme}
[locale]
overrideFlag=true
userLocale={language}
"""

#: QGIS's own way out, so that a crash on closing shows in the exit status.
START = """
import sys
from qgis.core import QgsProject
from qgis.PyQt.QtCore import QTimer
from qgis.utils import iface

def geoholdout_script():
    sys.excepthook = sys.__excepthook__
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    try:
        import {module}
        {module}.inside(*{arguments!r})
    finally:
        sys.stdout.flush()
        QgsProject.instance().setDirty(False)
        QTimer.singleShot(0, iface.actionExit().trigger)

QTimer.singleShot(0, geoholdout_script)
"""


def launch(
    module: str,
    arguments: Sequence[str],
    folders: Sequence[Path] = (),
    theme: str = "default",
    patience: int = 900,
    language: str = "en_US",
    profiles: Path | None = None,
) -> subprocess.CompletedProcess[str]:
    """Call `module.inside(*arguments)` in QGIS. The module lies here, or in one of `folders`.

    Two starts with the same `profiles` folder share their settings.
    """
    with tempfile.TemporaryDirectory() as scratch:
        work = str(profiles or scratch)
        settings = Path(work, "profiles", "default", "QGIS")
        settings.mkdir(parents=True, exist_ok=True)
        for file in (settings / f"QGIS{major}.ini" for major in "34"):
            if not file.exists():
                file.write_text(SETTINGS.format(theme=theme, language=language))
        script = Path(work, "start.py")
        script.write_text(START.format(module=module, arguments=list(arguments)))
        paths = [*map(str, (Path(__file__).parent, *folders)), os.environ.get("PYTHONPATH", "")]
        environment = {
            **os.environ,
            "QT_QPA_PLATFORM": "xcb",
            "QGIS_CUSTOM_CONFIG_PATH": work,
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
            "PYTHONFAULTHANDLER": "1",
        }
        command = ["xvfb-run", "-a", "-s", "-screen 0 1600x1100x24", "timeout", str(patience)]
        command += ["qgis", "--nologo", "--noversioncheck", "--code", str(script)]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


class Desk:
    def __init__(self) -> None:
        self.window, self.canvas = utils.iface.mainWindow(), utils.iface.mapCanvas()
        self.project = QgsProject.instance()

    @property
    def dock(self) -> Any:
        return self.window.findChild(QDockWidget, "GeoHoldoutDock")

    def __getitem__(self, name: str) -> Any:
        return self.dock.findChild((QWidget, QAction), name)

    def open_dock(self, width: int = 400) -> None:
        self.window.findChild(QAction, "GeoHoldoutAction").trigger()
        self.window.resizeDocks([self.dock], [width], Qt.Orientation.Horizontal)
        self.settle()

    def load(self, source: Any, name: str = "") -> Any:
        kind = QgsRasterLayer if str(source).endswith(".tif") else QgsVectorLayer
        layer = self.project.addMapLayer(kind(str(source), name or Path(source).stem))
        self.settle()
        return layer

    def wait(self, condition: Callable[[], Any], patience: float = 600) -> None:
        limit = time.monotonic() + patience
        while not condition():
            if time.monotonic() > limit:
                raise TimeoutError("QGIS never reached the awaited state.")
            self.pause(10)

    def pause(self, milliseconds: int) -> None:
        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop.quit)
        loop.exec()

    def settle(self) -> None:
        """Wait until the background tasks have ended and the dock has heard of it."""
        self.pause(5)
        self.wait(lambda: not QgsApplication.taskManager().countActiveTasks())
        self.pause(5)

    def press(self, name: str) -> None:
        control = self[name]
        control.trigger() if isinstance(control, QAction) else control.click()
        self.settle()

    def choose(self, name: str, entry: int | str) -> None:
        """By position, by text, or by the name of a view."""
        combo = self[name]
        if isinstance(entry, str):
            entry = combo.findData(entry) if name == "views" else combo.findText(entry)
        if not 0 <= entry < combo.count():
            raise LookupError(f"{name} does not offer that.")
        combo.setCurrentIndex(entry)
        combo.activated.emit(entry)
        self.settle()

    def type_key(self, key: str, *, settle: bool = True) -> None:
        """Press a key at the widget that has the keyboard, and wait for what that starts."""
        code = Qt.Key.Key_Backspace if key == "\b" else ord(key.upper())
        event = QKeyEvent(QEvent.Type.KeyPress, code, Qt.KeyboardModifier.NoModifier, key)
        QApplication.sendEvent(self.window.focusWidget(), event)
        if settle:
            self.settle()

    def type_line(self, name: str, text: str) -> None:
        """Fill in a line, and press Enter in it."""
        self[name].setText(text)
        event = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Return, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(self[name], event)
        self.settle()

    def draw_polygon(self, corners: Sequence[tuple[float, float]]) -> None:
        """Click some corners in the canvas's CRS, and close them with a right click."""
        for x, y in corners:
            self.click_map(x, y)
        for kind in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease):
            self.send_mouse(self.canvas.viewport(), kind, QPointF(9, 9), Qt.MouseButton.RightButton)
        self.settle()

    def click_plot(self, key: Any) -> None:
        plot = self["plot"]
        self.click(plot, plot.place(next(row for row in plot.chart.table.rows if row.key == key)))

    def click_map(self, x: float, y: float) -> None:
        """At a place in the canvas's CRS."""
        at = self.canvas.getCoordinateTransform().transform(x, y)
        self.click(self.canvas.viewport(), QPointF(at.x(), at.y()))

    def click(self, widget: Any, at: QPointF) -> None:
        for kind in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease):
            self.send_mouse(widget, kind, at, Qt.MouseButton.LeftButton)
        self.settle()

    def send_mouse(self, widget: Any, kind: Any, at: QPointF, button: Any) -> None:
        event = QMouseEvent(kind, at, button, button, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(widget, event)

    def photograph(self, widget: Any, path: Any) -> None:
        self.pause(200)
        self.wait(lambda: not self.canvas.isDrawing())
        if not widget.grab().save(str(path)):
            sys.exit(f"Cannot write {path}.")
