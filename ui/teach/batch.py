"""A batch: the check points of one round of teaching, in a file of their own."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsGeometry
from qgis.PyQt import sip

from ...core.fieldwork.reference_sample import SKIPPED
from ...core.samples.labels.values import is_blank
from ...processing_provider import compat
from ..check.label_storage import write_label
from .label_files import create, open_layer


@dataclass(frozen=True)
class Answer:
    """What the user has said of a point. Without a label or a skip, the point is still open."""

    label: object = None
    is_skipped: bool = False

    @classmethod
    def of(cls, feature: Any) -> Answer:
        """Read the answer in a feature of a plan."""
        label = feature["label"]
        if compat.is_null(label) or is_blank(label):
            return cls(None, feature[SKIPPED] == 1)
        return cls(label)


#: The answer of a point that has been neither labelled nor skipped.
OPEN = Answer()


@dataclass(frozen=True)
class Site:
    """A point of a plan, as it was drawn."""

    number: int
    place: Any
    #: The stratum that it was drawn from, and its sampling weight.
    stratum: str
    weight: float
    answer: Answer = OPEN

    def cells(self) -> list[object]:
        """Return its row in a batch's file."""
        skipped = int(self.answer.is_skipped)
        return [self.number, self.answer.label, self.stratum, self.weight, skipped]


class Batch:
    """The points in a file, in the order to label them, with their `answers`."""

    def __init__(self, path: Path) -> None:
        self.layer = open_layer(path, path.stem)
        self._features = sorted(self.layer.getFeatures(), key=lambda feature: feature["site"])
        self.answers = [Answer.of(feature) for feature in self._features]

    @staticmethod
    def create(path: Path, sites: Iterable[Site], crs: Any, label_type: type) -> None:
        """Write the file of a batch."""
        fields = {"site": int, "label": label_type, "stratum": str, "weight": float, SKIPPED: int}
        rows = ((QgsGeometry.fromPointXY(site.place), site.cells()) for site in sites)
        create(path, "Point", crs, fields, rows)

    def site(self, row: int) -> int:
        """Return a point's number in its plan."""
        return int(self._features[row]["site"])

    def place(self, row: int) -> Any:
        """Return where a point lies, in the layer's CRS."""
        return self._features[row].geometry().asPoint()

    def write(self, row: int, answer: Answer) -> None:
        """Save an answer in the file."""
        write_label(self.layer, self._features[row], answer.label, answer.is_skipped)
        self.answers[row] = answer

    def close(self) -> None:
        """Close the file. The garbage collector might do so on a worker, which crashes QGIS."""
        sip.delete(self.layer)


@dataclass(frozen=True)
class Point:
    """One point of a batch."""

    batch: Batch
    row: int

    @property
    def answer(self) -> Answer:
        """What the user has said of it."""
        return self.batch.answers[self.row]

    @property
    def place(self) -> Any:
        """Where it lies, in the CRS of its batch."""
        return self.batch.place(self.row)
