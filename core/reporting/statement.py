"""The figures and the page layout of a statement: the accuracy report of a map, for a client.

They come from a run's record, whether fresh points or held-out ones have measured the map.
"""

from __future__ import annotations

from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from ..language import tr
from ..phrases import figure, unit_name
from .first_screen import headline
from .first_screen.accuracy import unmapped_caveats
from .map_sketch import MapSketch
from .plots.lettering import breadth, shortened
from .record import Record

#: A page has room for so many classes.
MOST_CLASSES = 16
#: Up to so many classes, there is room for the error matrix in shares too.
MOST_FOR_SHARES = 8
#: In square metres.
HECTARE = 10_000
#: The letters in a line of the title, in a wide font.
TITLE_LETTERS = 46
#: The letters of a class's name that fit beside its areas and its accuracies.
FEW_LETTERS = 13
#: The letters of a class's name that fit beside its areas alone.
MANY_LETTERS = 50
#: The letters of all names that fit in the head of an error matrix.
HEAD_LETTERS = 60


@dataclass(frozen=True)
class Statement:
    """What a statement's template shows of a record, and of the `sketch` of its map if any."""

    record: Record
    sketch: MapSketch | None = None

    @property
    def title(self) -> str:
        """The user's title, or else ''."""
        return str(self.record["inputs"].get("TITLE") or "").strip()

    @property
    def accuracy(self) -> Record | None:
        """The figures by class, if the map is of classes and has been measured."""
        measured: Record = self.record.get("teaching") or self.record["assessment"] or {}
        return measured.get("accuracy")

    @property
    def hectares(self) -> float | None:
        """The mapped area in hectares, if that is known."""
        measured = self.record.get("assessment") or self.record.get("numbers")
        if measured:
            return measured["hectares"] and float(measured["hectares"])
        return self.sketch.area / HECTARE if self.sketch and self.sketch.unit == "m" else None

    @property
    def facts(self) -> list[str]:
        """The map's size, its pixels and its minimum mapping unit, as far as they are known."""
        facts = [tr("{area} hectares", area=self.area(1))] if self.hectares else []
        if self.sketch and self.sketch.unit != "px":
            sides = dict.fromkeys(figure(float(f"{side:.3g}")) for side in self.sketch.pixel[::-1])
            size = " \N{MULTIPLICATION SIGN} ".join(sides)
            facts.append(tr("pixels of {size} {unit}", size=size, unit=unit_name(self.sketch.unit)))
        if self.sketch and self.sketch.min_area and self.hectares:
            unit = figure(self.sketch.min_area / HECTARE)
            facts.append(tr("minimum mapping unit {area} ha", area=unit))
        return facts

    @property
    def warnings(self) -> list[str]:
        """Sentences on what limits the figures.

        A taught map's record does not know what is left unmapped, so the sketch tells that.
        """
        facts = [*headline(self.record).facts]
        if self.sketch and self.record.get("teaching"):
            facts += unmapped_caveats(self.sketch.unmapped, not self.sketch.legend, has_area=True)
        return facts

    @property
    def names(self) -> list[str]:
        """The classes, as the map's legend calls them."""
        if self.sketch:
            return [name for name, _ in self.sketch.legend]
        return self.accuracy["classes"] if self.accuracy else []

    @property
    def mapped(self) -> list[float]:
        """Each class's share of the map."""
        if self.sketch:
            return [*(self.sketch.areas / (self.sketch.area or 1))]
        return self.accuracy["mapped"] if self.accuracy else []

    @property
    def shown(self) -> list[int]:
        """The positions of the classes that there is room for, the largest first."""
        sizes = np.array(self.mapped, float)
        if self.accuracy:  # A class that the map misses matters as much.
            sizes = np.fmax(sizes, np.array(self.accuracy["area"]["value"], float))
        largest = np.argsort(-sizes, kind="stable")[:MOST_CLASSES].tolist()
        return sorted(largest, key=lambda at: -self.mapped[at])

    @property
    def has_long_names(self) -> bool:
        """Whether the classes' names leave no room for their accuracies on the first page."""
        return any(breadth(self.names[at]) > FEW_LETTERS for at in self.shown)

    def short_name(self, position: int) -> str:
        """Return a class's name for the first page."""
        return shortened(self.names[position], MANY_LETTERS)

    @property
    def picture_height(self) -> float:
        """In inches: the room that the title, the warnings and the classes leave on the page."""
        room = 7.2 - 0.22 * len(self.shown) - 0.45 * len(self.warnings)
        room -= 0.3 * (breadth(self.title) // TITLE_LETTERS)
        if self.sketch:  # A wide map needs less.
            height, width = np.multiply(self.sketch.values.shape, self.sketch.cell)
            room = min(room, 6 * height / width + 0.3)
        return float(max(room, 1 + 0.15 * len(self.shown), 2))

    @property
    def mean(self) -> Record | None:
        """For numbers: the map's own mean as `mapped`, and the estimate of the true one."""
        numbers = self.record.get("numbers")
        if numbers:
            return {**numbers["mean"], "mapped": numbers["mapped_mean"]}
        bias = (self.record.get("teaching") or {}).get("bias")
        if not (bias and self.sketch):
            return None
        mapped_mean = self.sketch.mean
        ends = {"low": mapped_mean - bias["high"], "high": mapped_mean - bias["low"]}
        return {"value": mapped_mean - bias["value"], **ends, "mapped": mapped_mean}

    def area(self, share: float) -> str:
        """Return a share of the map as text: in hectares, or else in per cent."""
        if not self.hectares:
            return f"{share:.1%}"
        places = max(3 - int(np.log10(self.hectares) // 1), 0)
        return f"{share * self.hectares:,.{places}f}"

    @property
    def has_room(self) -> bool:
        """Whether the second page has room for the error matrix in points and in shares."""
        return len(self.names) <= MOST_FOR_SHARES

    @property
    def has_named_columns(self) -> bool:
        """Whether the classes' names fit above the error matrix. Otherwise letters do."""
        return self.has_room and sum(map(breadth, self.names)) <= HEAD_LETTERS

    def matrix(self, key: str) -> list[tuple[str, str, list[float]]]:
        """Return the error matrix of "counts" or "shares": each row's letter, name and cells.

        The classes that there is no room for are summed in a last row and column.
        """
        cells = np.array((self.accuracy or {})[key], float)
        groups = np.eye(len(cells))[self.shown]
        names = [self.names[at] for at in self.shown]
        if len(groups) < len(cells):
            groups = np.vstack([groups, 1 - groups.sum(axis=0)])
            names.append(tr("all others"))
        return list(zip(ascii_uppercase, names, (groups @ cells @ groups.T).tolist()))
