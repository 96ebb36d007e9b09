"""Label values as users write them, read as classes or as numbers."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..language import tr
from ..phrases import listed
from ..progress import Progress

MAX_CLASSES = 500
#: Bins that stand in for classes when folds are balanced on numbers.
QUANTILE_BINS = 5

_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


class Task(IntEnum):
    AUTOMATIC = 0
    CLASSES = 1
    NUMBERS = 2


@dataclass(frozen=True)
class Labels:
    """Numbers, or indices into `classes`."""

    values: Array
    classes: tuple[str, ...] | None = None

    def take(self, index: Array) -> Labels:
        return Labels(self.values[index], self.classes)

    def compact(self) -> Labels:
        """The same labels, without the classes that have no sample."""
        if self.classes is None:
            return self
        present, values = np.unique(self.values, return_inverse=True)
        return Labels(values, tuple(self.classes[index] for index in present))

    def strata(self) -> Array:
        """What folds are balanced on: the class, or the quantile bin of the number."""
        if self.classes is not None:
            return self.values
        edges = np.quantile(self.values, np.arange(1, QUANTILE_BINS) / QUANTILE_BINS)
        return np.unique(np.searchsorted(edges, self.values), return_inverse=True)[1]

    def columns(self) -> Array:
        """One column of numbers, or a 0/1 column per class, which no class code can affect."""
        if self.classes is None:
            return self.values[:, None]
        return np.eye(len(self.classes))[self.values]

    def whole_codes(self) -> list[int] | None:
        """The classes as whole numbers, if that is how they are written."""
        names = self.classes or ()
        if names and all(re.fullmatch(r"0|-?[1-9][0-9]{0,8}", name) for name in names):
            return [int(name) for name in names]
        return None

    def tally(self) -> str:
        """' (forest 3, water 1)' for classes, to follow a count in a message."""
        if self.classes is None:
            return ""
        present, counts = np.unique(self.values, return_counts=True)
        each = (
            tr("{name}: {count:,}", name=self.classes[c], count=n) for c, n in zip(present, counts)
        )
        return tr(" ({classes})", classes=listed(each))


def is_blank(value: object) -> bool:
    """Whether a cell holds no label."""
    if isinstance(value, float):
        return not math.isfinite(value)
    return value is None or (isinstance(value, str) and not value.strip())


def spelling(value: object) -> str:
    """A label as text: 3.0 is '3', and spaces are tidied."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return " ".join(unicodedata.normalize("NFC", str(value)).replace("\0", " ").split())


def name_key(name: str) -> str:
    """Equal for names that differ only in case, or in the width of their letters."""
    return name.translate(_NARROW).casefold()


def read_cells(cells: Sequence[object], task: Task, origin: str, progress: Progress) -> Labels:
    """Interpret the non-blank cells of a field. `origin` names it in messages."""
    texts = [spelling(cell) for cell in cells]
    distinct = set(texts)
    words = sorted(text for text in distinct if not _NUMBER.fullmatch(text))
    if task != Task.CLASSES and not words:
        numbers = np.array(texts, dtype=float)
        if task == Task.NUMBERS or are_measurements(numbers):
            return _as_numbers(numbers, task, origin, progress)
    elif task == Task.NUMBERS or (task == Task.AUTOMATIC and _are_spoilt_numbers(texts)):
        raise InputError(
            tr(
                "{origin} holds text that is not a number, such as '{example}'. Use decimal points "
                "and leave missing values empty. Classes need TASK set to classes, and have no "
                "semivariogram.",
                origin=origin,
                example=words[0],
            )
        )
    names, code_of = _join_spellings(cells, texts, progress)
    return _as_classes(np.array([code_of[text] for text in texts]), names, task, origin, progress)


def read_numbers(numbers: Array, task: Task, origin: str, progress: Progress) -> Labels:
    """Interpret an array of values, such as the pixels of a label raster."""
    if task == Task.NUMBERS or (task == Task.AUTOMATIC and are_measurements(numbers)):
        return _as_numbers(numbers, task, origin, progress)
    distinct, codes = np.unique(numbers, return_inverse=True)
    names = [spelling(value) for value in distinct.tolist()]
    return _as_classes(codes, names, task, origin, progress)


def read_measurements(cells: Sequence[object], field: str, layer: str) -> Array:
    """A field of features as numbers, with NaN for empty cells."""
    values = np.full(len(cells), np.nan, np.float32)
    for index, cell in enumerate(cells):
        if isinstance(cell, str) and cell.strip() and not _NUMBER.fullmatch(cell.strip()):
            raise InputError(
                tr(
                    "The feature field '{field}' of '{layer}' holds '{cell}', which is not a "
                    "number. Use decimal points and leave missing values empty, or leave the field "
                    "out.",
                    field=field,
                    layer=layer,
                    cell=cell,
                )
            )
        if not is_blank(cell):
            values[index] = cell if isinstance(cell, (int, float)) else float(str(cell))
    return values


def group_keys(cells: Sequence[object]) -> list[str]:
    """Text that is equal where two cells name the same group or fold."""
    return ["" if is_blank(cell) else name_key(spelling(cell)) for cell in cells]


def are_measurements(numbers: Array) -> bool:
    """Tell measurements from class codes, which are whole, few, and used again and again."""
    distinct, counts = np.unique(numbers, return_counts=True)
    if (distinct != np.round(distinct)).any() or len(distinct) > 100:
        return True
    if len(distinct) <= 20:
        return len(distinct) > 10 and bool(np.mean(counts == 1) > 0.75)
    gapless = len(distinct) > 0.8 * (distinct[-1] - distinct[0] + 1)  # As per-cent cover is.
    swing = counts - counts.mean()
    tails_off = counts[-1] <= 2 and swing[1:] @ swing[:-1] > swing @ swing / 2  # As counts do.
    return bool(counts.mean() < 3 or tails_off or (gapless and len(distinct) > 50))


def _are_spoilt_numbers(texts: list[str]) -> bool:
    """Whether text is measurements with decimal commas, or with words for missing values."""
    mended = [text.replace(",", ".") for text in texts]
    numbers = np.array([text for text in mended if _NUMBER.fullmatch(text)], dtype=float)
    many = len(np.unique(numbers)) > max(10, 0.7 * len(set(texts)))
    return many and are_measurements(numbers)


def _join_spellings(
    cells: Sequence[object], texts: list[str], progress: Progress
) -> tuple[list[str], dict[str, int]]:
    """Class names in reading order, each by its commonest spelling, and every text's code."""
    uses = Counter(texts)
    variants: dict[str, set[str]] = {}
    for cell, text in set(zip(cells, texts)):
        variants.setdefault(name_key(text), set()).add(cell if isinstance(cell, str) else text)
    names, code_of = [], {}
    for code, key in enumerate(sorted(variants, key=reading_order)):
        written = sorted(variants[key])
        tidy = sorted({spelling(variant) for variant in written})
        names.append(max(tidy, key=uses.__getitem__))
        code_of.update(dict.fromkeys(tidy, code))
        if len(written) > 1:
            progress.note(
                tr(
                    "Joined the spellings {names} as '{name}'.",
                    names=listed(map(repr, written)),
                    name=names[-1],
                )
            )
    return names, code_of


def reading_order(text: str) -> tuple[float, list[tuple[int, str]]]:
    """A sort key: numbers by value, then text, with 'crop 2' before 'crop 10'."""
    pieces = [(len(piece) if piece.isdigit() else 0, piece) for piece in re.split(r"(\d+)", text)]
    return float(text) if _NUMBER.fullmatch(text) else math.inf, pieces


def _as_numbers(numbers: Array, task: Task, origin: str, progress: Progress) -> Labels:
    if task == Task.AUTOMATIC:
        progress.note(
            tr(
                "{origin} is read as numbers ({count:,} distinct values). If they are class codes, "
                "set TASK to classes.",
                origin=origin,
                count=len(np.unique(numbers)),
            )
        )
    return Labels(numbers.astype(float))


def _as_classes(
    codes: Array, names: list[str], task: Task, origin: str, progress: Progress
) -> Labels:
    if len(names) > MAX_CLASSES:
        raise InputError(
            tr(
                "{origin} would give {count:,} classes; the limit is {limit}. Choose the field "
                "that holds the class, or set TASK to numbers.",
                origin=origin,
                count=len(names),
                limit=MAX_CLASSES,
            )
        )
    if task == Task.AUTOMATIC and all(_NUMBER.fullmatch(name) for name in names):
        progress.note(
            tr(
                "{origin} is read as {count} classes. If its values are measurements or counts, "
                "set TASK to numbers.",
                origin=origin,
                count=len(names),
            )
        )
    return Labels(codes, tuple(names))
