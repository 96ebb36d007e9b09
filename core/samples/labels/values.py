"""`Labels`, and reading them as classes or as numbers from the values that users write.

A cell is the value of one field in one row of a layer or table.
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ...arrays import Array, renumber
from ...errors import InputError
from ...language import tr
from ...phrases import listed
from ...progress import Progress
from ..nodata.marks import is_missing_value, is_missing_word
from .task import Task, guess_task, undecided

#: More different labels than this are likely to be numbers or identifiers, and are refused.
MAX_CLASSES = 500
#: Bins that stand in for classes when folds are balanced on numbers.
QUANTILE_BINS = 5

#: Full-width letters, digits and signs as their ASCII forms.
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
#: NUL becomes a space. Soft hyphens, direction marks and characters without width are dropped.
_INVISIBLE = {0: " ", **dict.fromkeys((0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF))}
#: A whole number as pandas or a spreadsheet writes it, and the apostrophe that guards a CSV cell.
_REWRITTEN = re.compile(r"^(-?\d+)(?:\.0+|,00?)$|^'(?=[=+@-])")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
#: A number with a sign such as < or $ before it, separators in it, or a unit after it.
_DECORATED = re.compile(r"[<>~$\u20ac\xa3 ]*([+-]?\d[\d.,' ]*?)( ?[%\u20ac]| [^\d ]{1,6})?")


@dataclass(frozen=True)
class Labels:
    """The label of each sample: a class, or for regression a number."""

    #: One for each sample: its index into `classes`, or else its number.
    values: Array
    #: The classes' names; None for regression.
    classes: tuple[str, ...] | None = None
    #: The classes' values in a map, where those do not follow from their names.
    codes: tuple[int, ...] | None = None

    def take(self, index: Array) -> Labels:
        """Return the labels at some indices or a mask. The list of classes stays whole."""
        return Labels(self.values[index], self.classes, self.codes)

    def compact(self) -> Labels:
        """Return the same labels, renumbered without the classes that have no sample."""
        if self.classes is None:
            return self
        present, values = np.unique(self.values, return_inverse=True)
        return Labels(values, tuple(self.classes[index] for index in present))

    def strata(self) -> Array:
        """Return each sample's stratum for balancing folds: its class, or its quantile bin.

        Classes are numbered as they first occur, so that no draw or tie depends on their names.
        """
        if self.classes is not None:
            return renumber(self.values)
        edges = np.quantile(self.values, np.arange(1, QUANTILE_BINS) / QUANTILE_BINS)
        bins = np.searchsorted(edges, self.values)
        return np.unique(bins, return_inverse=True)[1]

    def columns(self) -> Array:
        """Return a matrix with a row for each sample: its number, or its class one-hot encoded."""
        if self.classes is None:
            return self.values[:, None]
        return np.eye(len(self.classes))[self.values]

    def whole_codes(self) -> list[int] | None:
        """Return the classes' names as whole numbers; None unless all are written so."""
        names = self.classes or ()
        if names and all(re.fullmatch(r"0|-?[1-9][0-9]{0,8}", name) for name in names):
            return [int(name) for name in names]
        return None

    def tally(self, weights: Sequence[int] | None = None) -> str:
        """Return the classes' counts for a message, as ' (forest: 3, water: 1)'; '' for numbers."""
        if self.classes is None:
            return ""
        counts = np.bincount(self.values, weights).astype(np.int64)
        entries = (
            tr("{name}: {count:,}", name=name, count=count)
            for name, count in zip(self.classes, counts)
            if count
        )
        return tr(" ({classes})", classes=listed(entries))


def is_blank(value: object) -> bool:
    """Return whether a cell is empty: None, only spaces, NaN or infinite."""
    if isinstance(value, float):
        return not math.isfinite(value)
    return value is None or (isinstance(value, str) and not value.strip())


def spelling(value: object) -> str:
    """Return a cell as tidy text: 3.0 is '3', without stray spaces or invisible characters."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = unicodedata.normalize("NFC", str(value)).translate(_INVISIBLE)
    return _REWRITTEN.sub(r"\1", " ".join(text.split()))


def name_key(name: str) -> str:
    """Return the key by which names are compared.

    It is equal for names that differ only in case, letter width, leading zeros or a closing full
    stop.
    """
    key = re.sub(r"(?<=\w)\.$", "", name.translate(_NARROW).casefold())
    if key.isdecimal():
        return key.lstrip("0") or "0"
    return {"false": "0", "true": "1"}.get(key, key)  # QGIS may read a column of 0 and 1 so.


def missing_cells(cells: Sequence[object], task: Task, classes: Collection[str] = ()) -> Array:
    """Return a mask of the cells without a label: blanks, words such as NA, marks such as -9999.

    For predictions, `classes` are those of the labels. A word that is one of them is a class.
    """
    text_of = {cell: spelling(cell) for cell in set(cells) if not is_blank(cell)}
    texts = set(text_of.values())
    numeric = sorted(text for text in texts if _NUMBER.fullmatch(text))
    missing = {text for text in texts if is_missing_word(text)}
    words = texts - missing - set(numeric)
    if words and all(re.fullmatch("[A-Z]{2}", word) for word in words):
        missing.discard("NA")  # North America, or Namibia.
    none_words = {word for word in words if name_key(word) in ("none", "missing")}
    if classes or (numeric and words == none_words):  # Among names, "none" may be one.
        missing |= none_words
    numbers = np.array(numeric, float)
    are_measurements = task == Task.NUMBERS or (
        task == Task.AUTOMATIC and (len(numbers) > 100 or (numbers % 1 > 0).any())
    )
    missing.update(compress(numeric, is_missing_value(numbers, typed=bool(are_measurements))))
    class_keys = set(map(name_key, classes))
    missing = {text for text in missing if name_key(text) not in class_keys}
    return np.array([cell not in text_of or text_of[cell] in missing for cell in cells], bool)


def missing_values_text(missing: Iterable[object]) -> str:
    """Return a sentence that lists those of the `missing` cells that are not blank, or else ''."""
    marks = sorted({spelling(cell) for cell in missing if not is_blank(cell)})
    return tr("These stand for no value: {marks}.", marks=listed(marks)) if marks else ""


def has_fractions(cells: Sequence[object]) -> bool:
    """Return whether any cell holds a number that is not whole, with a decimal point or comma."""
    texts = (spelling(cell).replace(",", ".") for cell in set(cells) if not is_blank(cell))
    return any(_NUMBER.fullmatch(text) and float(text) % 1 > 0 for text in texts)


def read_cells(cells: Sequence[object], task: Task, origin: str, progress: Progress) -> Labels:
    """Return a field's cells as classes or as numbers. The missing ones must have been left out.

    An automatic `task` is settled here, or the user is asked. `origin` names the field in messages.
    """
    texts = [spelling(cell) for cell in cells]
    automatic = task == Task.AUTOMATIC
    words = sorted(text for text in set(texts) if not _NUMBER.fullmatch(text))
    if words and (task == Task.NUMBERS or (automatic and _are_formatted_numbers(texts))):
        raise InputError(
            "{origin} holds text that is not a number, such as '{example}'. Write plain numbers "
            "with decimal points, and leave missing values empty. Classes need TASK set to "
            "classes.",
            origin=origin,
            example=words[0],
        )
    if automatic and not words:
        values, counts = np.unique(np.array(texts, float), return_counts=True)
        has_decimals = any("." in str(cell) for cell in set(cells))
        task = guess_task(values, counts, has_decimals)
        if task == Task.AUTOMATIC:
            raise undecided(values, origin)
    if task == Task.NUMBERS:
        labels = Labels(np.array(texts, float))
    else:
        names, code_of = _join_spellings(cells, texts, progress)
        labels = _as_classes(np.array([code_of[text] for text in texts]), names, origin)
    if automatic:
        note_task(labels, origin, progress)
    return labels


def labels_from_array(numbers: Array, task: Task, origin: str) -> Labels:
    """Return an array of values as labels: numbers if the `task` says so, and else classes."""
    if task == Task.NUMBERS:
        return Labels(numbers.astype(float))
    distinct, codes = np.unique(numbers, return_inverse=True)
    return _as_classes(codes, [spelling(value) for value in distinct.tolist()], origin)


def read_measurements(cells: Sequence[object], field: str, layer: str) -> Array:
    """Return a predictor field's cells as floats, with NaN where missing. Other text is refused."""
    values = np.full(len(cells), np.nan)
    for index, cell in enumerate(cells):
        if isinstance(cell, (int, float)):
            values[index] = cell
        elif _NUMBER.fullmatch(str(cell).strip()):
            values[index] = float(str(cell))
        elif not (is_blank(cell) or is_missing_word(str(cell).strip())):
            raise InputError(
                "The feature field '{field}' of '{layer}' holds '{cell}', which is not a number. "
                "Use decimal points and leave missing values empty, or leave the field out. If it "
                "names kinds, list it in CATEGORICAL.",
                field=field,
                layer=layer,
                cell=cell,
            )
    return np.where(is_missing_value(values), np.nan, values)


def are_words(cells: Sequence[object]) -> bool:
    """Return whether a field holds words, and no cell that starts like a number, such as '<5'."""
    texts = {str(cell).strip() for cell in cells if not is_blank(cell)}
    texts = {text.replace("\N{MINUS SIGN}", "-") for text in texts if not is_missing_word(text)}
    return bool(texts) and not any(re.match(r"[-+<>~.,=\s]*\d", text) for text in texts)


def group_keys(cells: Sequence[object]) -> list[str]:
    """Return a key for each cell, equal where two name the same group or fold; '' for a blank."""
    return ["" if is_blank(cell) else name_key(spelling(cell)) for cell in cells]


def _are_formatted_numbers(texts: list[str]) -> bool:
    """Return whether texts are measurements with commas, units or signs, or words among them."""
    matches = (_DECORATED.fullmatch(text.replace("\N{MINUS SIGN}", "-")) for text in texts)
    # Drop the thousands separators, and make a decimal comma a point.
    plain = [
        re.sub(r"[.,' ](?=.*[.,])|[' ]", "", match[1]).replace(",", ".")
        for match in matches
        if match
    ]
    numbers = np.array([text for text in plain if _NUMBER.fullmatch(text)], dtype=float)
    values, counts = np.unique(numbers, return_counts=True)
    are_mostly_numbers = len(values) > max(4, 0.7 * len(set(texts)))
    if not are_mostly_numbers:
        return False
    percent = any(text.endswith("%") for text in texts)
    return percent or (len(values) > 10 and guess_task(values, counts, False) != Task.CLASSES)


def _join_spellings(
    cells: Sequence[object], texts: list[str], progress: Progress
) -> tuple[list[str], dict[str, int]]:
    """Return the sorted class names, each in its commonest spelling, and every text's class."""
    uses = Counter(texts)
    variants: dict[str, set[str]] = {}
    for cell, text in set(zip(cells, texts)):
        variants.setdefault(name_key(text), set()).add(cell if isinstance(cell, str) else text)
    names = []
    code_of = {}
    for code, key in enumerate(sorted(variants, key=reading_order)):
        written = sorted(variants[key])
        tidy = sorted({spelling(variant) for variant in written})
        names.append(max(tidy, key=uses.__getitem__))
        code_of.update(dict.fromkeys(tidy, code))
        if len(written) > 1:
            progress.note(
                "Joined the spellings {names} as '{name}'.",
                names=listed(map(repr, written)),
                name=names[-1],
            )
    return names, code_of


def reading_order(text: str) -> tuple[float, list[tuple[int, str]]]:
    """Return a sort key: numbers by value, then text, with 'crop 2' before 'crop 10'."""
    pieces = [(len(piece) if piece.isdigit() else 0, piece) for piece in re.split(r"(\d+)", text)]
    value = float(text) if _NUMBER.fullmatch(text) else math.inf
    return value, pieces


def note_task(labels: Labels, origin: str, progress: Progress) -> None:
    """Log whether labels that are written as numbers were read as classes or as measurements."""
    if labels.classes is None:
        progress.note(
            "{origin} is read as numbers ({count:,} distinct values). If they are class codes, "
            "set TASK to classes.",
            origin=origin,
            count=len(np.unique(labels.values)),
        )
    elif all(_NUMBER.fullmatch(name) for name in labels.classes):
        progress.note(
            "{origin} is read as {count} classes. If its values are measurements or counts, set "
            "TASK to numbers.",
            origin=origin,
            count=len(labels.classes),
        )


def _as_classes(codes: Array, names: list[str], origin: str) -> Labels:
    if len(names) > MAX_CLASSES:
        raise InputError(
            "{origin} would give {count:,} classes; the limit is {limit}. Choose the field that "
            "holds the class, or set TASK to numbers.",
            origin=origin,
            count=len(names),
            limit=MAX_CLASSES,
        )
    return Labels(codes, tuple(names))
