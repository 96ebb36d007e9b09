"""A preview of the map that is being taught, painted over the present view of the canvas."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateTransform, QgsCsException, QgsPointXY, QgsProject
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, QPointF, QTimer, pyqtSignal
from qgis.PyQt.QtGui import QImage, QPixmap, QPolygonF, QTransform
from qgis.PyQt.QtWidgets import QGraphicsPixmapItem

from ...core.arrays import Array
from ...core.errors import InputError
from ...core.language import tr
from ...core.progress import Progress
from ...core.workflows.steps.map_preview import Preview, preview_of
from ...core.workflows.steps.quick_rounds import QuickTeacher
from ..controls.canvas_transforms import from_canvas, to_canvas
from .learner import Learner
from .lesson import Lesson
from .rounds import Rounds

#: Milliseconds for which the canvas must rest before the map is drawn anew.
REST = 250
#: The map lets the image show through, so that the two can be compared.
OPACITY = 0.7
#: The z value: above the canvas's layers, and below what is drawn on them.
LEVEL = -5


class MapPreview(QObject):
    """The preview, which follows the canvas while it `is_on`.

    It adds no layer, so no project can be saved with it.
    """

    #: Another `preview` is shown, or there is a `failure`.
    changed = pyqtSignal()

    def __init__(self, canvas: Any, learner: Learner, parent: QObject) -> None:
        super().__init__(parent)
        self._canvas = canvas
        self._learner = learner
        self._subject: tuple[Lesson, Rounds] | None = None
        self._item: Any = None
        #: The scale at which the user was labelling.
        self._scale = 0.0
        self.preview: Preview | None = None
        self.failure = ""
        self._rested = QTimer(self)
        self._rested.setSingleShot(True)
        self._rested.timeout.connect(self.redraw)
        canvas.extentsChanged.connect(self._follow)

    @property
    def is_on(self) -> bool:
        """Whether the map is shown, or about to be."""
        return self._subject is not None

    def show(self, lesson: Lesson, rounds: Rounds) -> None:
        """Show the latest map of some rounds, but not at the points that are still to label."""
        self._subject = (lesson, rounds)
        self._scale = self._canvas.scale()
        self.redraw()

    def hide(self) -> None:
        """Take the map off the canvas, which goes back to its former scale."""
        if self._subject is None:
            return
        self._subject = None
        self._canvas.zoomScale(self._scale)
        self._rested.stop()
        self._replace(None, "")

    def redraw(self) -> None:
        """Draw the present view in the background."""
        if self._subject is None:
            return
        subject = self._subject
        lesson, rounds = subject
        latest = rounds.latest
        try:
            view, hidden = self._places(lesson)

            def draw(teacher: QuickTeacher, progress: Progress) -> Preview:
                return preview_of(
                    latest.map if latest else teacher.first_map, view, hidden, progress
                )

            done = partial(self._take, subject)
            failed = partial(self._take, subject, None)
            self._learner.ask(lesson.map_folder, "glimpse", draw, done, failed)
        except InputError as error:
            self._take(subject, None, str(error))

    def _places(self, lesson: Lesson) -> tuple[Array, Array]:
        """Return the corners of the view, and the places to hide, in the map's CRS."""
        crs = lesson.bundle.map.crs()
        hidden = []
        try:
            view = from_canvas(self._canvas, crs).transformBoundingBox(self._canvas.extent())
            for point in lesson.points_to_come():
                to_map = QgsCoordinateTransform(point.batch.layer.crs(), crs, QgsProject.instance())
                place = to_map.transform(point.place)
                hidden.append((place.x(), place.y()))
        except QgsCsException as error:
            raise InputError("The map lies outside this view. Move to it.") from error
        x_limits = (view.xMinimum(), view.xMaximum())
        y_limits = (view.yMinimum(), view.yMaximum())
        corners = [(x, y) for x in x_limits for y in y_limits]
        return np.array(corners), np.array(hidden).reshape(-1, 2)

    def _take(self, subject: object, preview: Preview | None, failure: str = "") -> None:
        if subject is self._subject:
            self._replace(preview, failure)
            self.changed.emit()

    def _replace(self, preview: Preview | None, failure: str) -> None:
        if self._item is not None:
            self._canvas.scene().removeItem(self._item)
            sip.delete(self._item)
        self._item = None
        self.preview = preview
        self.failure = failure
        if preview is None:
            return
        height, width = preview.colours.shape[:2]
        picture = QImage(preview.colours.tobytes(), width, height, QImage.Format.Format_RGBA8888)
        self._item = QGraphicsPixmapItem(QPixmap.fromImage(picture.copy()))
        self._item.setOpacity(OPACITY)
        self._item.setZValue(LEVEL)
        self._canvas.scene().addItem(self._item)
        self._place()

    def _follow(self) -> None:
        if self.is_on:
            self._place()
            self._rested.start(REST)

    def _place(self) -> None:
        """Stretch the picture between its corners, wherever the canvas now shows them."""
        if self._subject is None or self.preview is None:
            return
        reproject = to_canvas(self._canvas, self._subject[0].bundle.map.crs())
        to_screen = self._canvas.getCoordinateTransform()
        try:
            places = [reproject.transform(QgsPointXY(*xy)) for xy in self.preview.corners.tolist()]
        except QgsCsException:
            self._replace(None, tr("The project's CRS cannot show this place."))
            return
        on_screen = QPolygonF([to_screen.transform(place).toQPointF() for place in places])
        height, width = self.preview.colours.shape[:2]
        picture_corners = [
            QPointF(0, 0),
            QPointF(width, 0),
            QPointF(width, height),
            QPointF(0, height),
        ]
        stretch = QTransform()
        self._item.setVisible(QTransform.quadToQuad(QPolygonF(picture_corners), on_screen, stretch))
        self._item.setTransform(stretch)
