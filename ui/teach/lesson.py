"""A lesson: the new labels that teach one map, the point that comes next, and undoing.

Its points come in batches, one for each round in which the model learns.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from qgis.core import QgsGeometry, QgsPointXY

from ...core.errors import InputError
from ...core.fieldwork.check_points import CheckPoints
from ...core.fieldwork.label_choices import Choice
from ...core.samples.labels.task import Task
from ...core.samples.labels.values import missing_cells, name_key, spelling
from ...core.workflows.steps.quick_rounds import ROUND
from ..check.check_list import CheckList
from ..maps.map_folder import MapFolder
from .batch import OPEN, Answer, Batch, Point, Site
from .first_batch import UNNAMED, copy_check
from .lesson_folder import LessonFolder
from .polygons import Polygons


@dataclass(frozen=True)
class _Entry:
    """An answer that was given at a `point`, in place of a `former` one."""

    point: Point
    former: Answer


class Lesson:
    """The labels in a `folder`, which teach the map of a check. It must be closed.

    Points come from the newest batch, so the earlier ones stop wherever the user was. That
    depends on the count and on the time, and never on a label.
    """

    def __init__(self, check: CheckList, map_folder: MapFolder, folder: LessonFolder) -> None:
        self.bundle = check.bundle
        self.map_folder = map_folder
        self.folder = folder
        self.has_numbers = check.has_numbers
        self._crs = check.map.crs()
        self._label_type = float if check.has_numbers else str
        self._map_choices = [replace(choice, label=choice.name) for choice in check.choices[:-1]]
        self._map_classes = [choice.name for choice in self._map_choices]
        self.polygons = Polygons(folder.polygons, map_folder, self._crs, self._label_type)
        #: The classes that the map lacks, in the order in which they were met.
        self.new_classes: list[str] = []
        #: What can be undone: answers at points, and the ids of polygons.
        self._done: list[_Entry | int] = []
        self._batches: list[Batch] = []

        copy_check(check, folder)
        #: How many points had been labelled or skipped when the newest batch was drawn.
        self._drawn_after = folder.batches()[-1]
        try:
            for tried in folder.batches():
                self._batches.append(Batch(folder.batch(tried)))
            self._list_classes()
        except InputError:
            self.close()
            raise
        #: The point on the screen, and then those to come back to.
        self._queue = [point for point in self._points() if point.answer == UNNAMED]
        self._fill_queue()

    @property
    def point(self) -> Point | None:
        """The point to label now. None while the next ones are awaited."""
        return self._queue[0] if self._queue else None

    @property
    def classes(self) -> list[str]:
        """The map's classes, and then the new ones."""
        return [*self._map_classes, *self.new_classes]

    @property
    def choices(self) -> list[Choice]:
        """The same classes as they are shown. Each is written by its name."""
        return [*self._map_choices, *(Choice(name, name, name) for name in self.new_classes)]

    @property
    def tried(self) -> int:
        """How many points have been labelled or skipped."""
        return sum(point.answer != OPEN for point in self._points())

    @property
    def unnamed(self) -> int:
        """How many points of the check still await the name of their class."""
        return sum(point.answer == UNNAMED for point in self._points())

    @property
    def has_labels(self) -> bool:
        """Whether there is anything to learn from."""
        labels = (point.answer.label for point in self._points())
        return any(label is not None for label in labels) or bool(self.polygons.labels())

    @property
    def until_next_round(self) -> int:
        """How many points are to be tried before the next ones are drawn."""
        return max(self._drawn_after + ROUND - self.tried, 0) if self._queue else 0

    @property
    def can_undo(self) -> bool:
        """Whether there is an answer or a polygon to take back."""
        return bool(self._done) or self._last_tried() is not None

    def layers(self) -> list[Any]:
        """Return the layers that hold answers, in the order in which they teach."""
        layers = [batch.layer for batch in self._batches if set(batch.answers) != {OPEN}]
        return [*layers, self.polygons.layer()] if self.polygons.labels() else layers

    def points_to_come(self) -> list[Point]:
        """Return the points that are drawn already, and that the user may still be asked."""
        return [*self._queue, *self._open_points()]

    def class_called(self, text: str) -> str:
        """Return the class that the user means by a name: a known one, or else a new one."""
        name = spelling(text)
        if missing_cells([name], Task.CLASSES)[0] or name == UNNAMED.label:
            raise InputError("'{name}' would be read as no label. Choose another name.", name=name)
        return next(
            (existing for existing in self.classes if name_key(existing) == name_key(name)), name
        )

    def enter(self, label: object) -> None:
        """Save the label of the shown point, and go on. None skips the point."""
        point = self._queue[0]
        entry = _Entry(point, point.answer)
        point.batch.write(point.row, Answer(label, is_skipped=label is None))
        self._done.append(entry)
        self._queue.pop(0)
        self._fill_queue()
        self._list_classes()

    def add_polygon(self, outline: QgsGeometry, label: object) -> None:
        """Save a polygon, which is in the map's CRS."""
        self._done.append(self.polygons.add(outline, label))
        self._list_classes()

    def undo(self) -> None:
        """Take back the last polygon or answer. Its point is then asked again."""
        last = self._done[-1] if self._done else self._last_tried()
        if isinstance(last, _Entry):
            last.point.batch.write(last.point.row, last.former)
            self._queue.insert(0, last.point)
        elif last is not None:
            self.polygons.remove(last)
        del self._done[-1:]
        self._list_classes()

    def add_batch(self, points: CheckPoints, tried: int) -> None:
        """Save the points that were drawn once so many had been `tried`. They come next."""
        places = (QgsPointXY(x, y) for x, y in points.sites.xy.tolist())
        drawn = zip(places, map(str, points.stratum.tolist()), points.weights.tolist())
        sites = [
            Site(number, place, stratum, weight)
            for number, (place, stratum, weight) in enumerate(drawn, 1)
        ]
        drawn_after = max(tried, self._drawn_after + 1)  # Answers may have been taken back.
        path = self.folder.batch(drawn_after)
        Batch.create(path, sites, self._crs, self._label_type)
        self._batches.append(Batch(path))
        self._drawn_after = drawn_after
        self._fill_queue()

    def close(self) -> None:
        """Close the files of its points."""
        while self._batches:
            self._batches.pop().close()

    def _points(self) -> list[Point]:
        return [Point(batch, row) for batch in self._batches for row in range(len(batch.answers))]

    def _open_points(self) -> list[Point]:
        newest = self._batches[-1]
        return [Point(newest, row) for row, answer in enumerate(newest.answers) if answer == OPEN]

    def _fill_queue(self) -> None:
        self._queue = self._queue or self._open_points()[:1]

    def _last_tried(self) -> _Entry | None:
        """Return the last answer in the files, which may be from before a restart."""
        tried = [point for point in self._points() if point.answer not in (OPEN, UNNAMED)]
        return _Entry(tried[-1], OPEN) if tried else None

    def _list_classes(self) -> None:
        """Update `new_classes` from the labels.

        A new class keeps its place, and so its key, for as long as it has a label.
        """
        if self.has_numbers:
            return
        labels = [point.answer.label for point in self._points() if point.answer != UNNAMED]
        names = [spelling(label) for label in (*labels, *self.polygons.labels()) if label]
        map_keys = set(map(name_key, self._map_classes))
        used = {name_key(name): name for name in names if name_key(name) not in map_keys}
        kept = [name for name in self.new_classes if name in used.values()]
        self.new_classes = list(dict.fromkeys([*kept, *used.values()]))
