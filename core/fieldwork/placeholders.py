"""Values such as 0 and -1 that stand in a field of labels for "not labelled".

Editors write 0 into empty cells, and scripts write -1. Either may also be a true label. So a value
is emptied where the evidence leaves no doubt, and else the user is asked.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.stats import hypergeom

from ..arrays import Array
from ..errors import InputError
from ..phrases import counted
from ..progress import Progress
from ..samples.labels.class_pairing import ClassNames
from ..samples.labels.task import Task
from ..samples.labels.values import Labels, group_keys, missing_cells, name_key
from ..samples.loading.label_layer import LabelLayer
from .reference_sample import SKIPPED, numbers_in
from .spread import FALSE_ALARM

#: The values that may stand for "not labelled", as `name_key` spells them.
PLACEHOLDERS = frozenset(
    {"0", "-1", "-9", "-99", "99", "255", "999", "9999"}
    | {"unknown", "unsure", "unlabelled", "unlabeled", "skip", "skipped"}
)
#: Fewer zeros than this among measurements raise no question.
LEAST_ZEROS = 3

Fields = Mapping[str, Sequence[object]]


def without_unreached(layer: LabelLayer, fields: Fields, progress: Progress) -> LabelLayer:
    """Return the layer without the placeholders that end a plan, or that are marked as skipped.

    Their cells are emptied. `fields` are the plan's own. Its order is random, so no true label
    gathers at its end.
    """
    if "site" not in fields or "stratum" not in fields:
        return layer
    keys = np.array(group_keys(layer.cells), object)
    is_placeholder = np.array([key in PLACEHOLDERS for key in keys], bool)
    is_skipped = numbers_in(fields.get(SKIPPED, [0] * len(keys))) == 1
    emptied = is_placeholder & is_skipped
    site = numbers_in(fields["site"])
    filled = np.flatnonzero(~missing_cells(layer.cells, Task.CLASSES) & ~np.isnan(site))
    last_first = filled[np.argsort(-site[filled])]
    if len(filled) and is_placeholder[last_first[0]]:
        is_same = keys[last_first] == keys[last_first[0]]
        run = last_first[np.logical_and.accumulate(is_same)]
        # The chance that so many of this value come last in a random order.
        chance = hypergeom.pmf(len(run), len(filled), is_same.sum(), len(run))
        strata = set(group_keys([fields["stratum"][row] for row in run]))
        # Another tool's plan may be sorted by stratum, so that one class truly comes last.
        is_sorted = len(strata) == 1 and len(set(group_keys(fields["stratum"]))) > 1
        if chance < FALSE_ALARM and not is_sorted:
            emptied[run] = True
    return _emptied(layer, emptied, progress)


def minus_one_is_no_label(names: Collection[str], known: Collection[str] = ()) -> bool:
    """Return whether -1 is among the distinct labels `names`, and stands for none.

    It does where all other labels lie above 0, unless it is among the `known` classes.
    """
    keys = set(map(name_key, names))
    others = keys - {"-1"}
    if "-1" not in keys or "-1" in map(name_key, known) or len(others) < 2:
        return False
    return not any(numbers_in([key])[0] <= 0 for key in others)


def without_minus_one(layer: LabelLayer, known: Collection[str], progress: Progress) -> LabelLayer:
    """Return the layer with its labels of -1 emptied, if `minus_one_is_no_label`."""
    distinct = list(set(layer.cells))
    keys = group_keys(distinct)
    if "-1" not in keys:
        return layer
    names = np.array(keys, object)[~missing_cells(distinct, Task.CLASSES)]
    if not minus_one_is_no_label(names.tolist(), known):
        return layer
    return _emptied(layer, np.array(group_keys(layer.cells), object) == "-1", progress)


def check_classes(
    labels: Labels, known: Collection[str], names: ClassNames, zero_is_label: bool, layer: str
) -> None:
    """Raise an `InputError` for a placeholder that is no `known` class, and that nobody named."""
    known_keys = set(map(name_key, known)) | ({"0"} if zero_is_label else set())
    for code, name in enumerate(labels.classes or ()):
        key = name_key(name)
        count = int((labels.values == code).sum())
        if count and key in PLACEHOLDERS and key not in known_keys and not names.states(name):
            raise InputError(
                "'{layer}' has the label {value} at {points}, but the map has no such class. Where "
                "it stands for 'not labelled', empty those cells. For a class that the map lacks, "
                "set CLASS_NAMES={names}.",
                layer=layer,
                value=name,
                points=counted(count, "point"),
                names=json.dumps({**names.given, name: name}, ensure_ascii=False),
            )


def check_zeros(values: Array, mapped: Array | None, layer: str) -> None:
    """Raise an `InputError` for zeros that stand apart from the other measurements, unexpectedly.

    `mapped` has the map's value at each point, if there is a map. Zeros are expected where it is
    low.
    """
    is_zero = values == 0
    others = values[~is_zero]
    if is_zero.sum() < LEAST_ZEROS or not len(others):
        return
    is_whole = (others % 1 == 0).all()
    small = max(np.median(np.abs(others)) / 4, 1 if is_whole else 0)
    # They stand apart if they outnumber the other small values.
    stands_apart = is_zero.sum() > (np.abs(others) <= small).sum()
    is_expected = False
    if mapped is not None:
        low_on_map = np.quantile(np.abs(mapped[~is_zero]), 0.25)
        is_expected = bool(np.median(np.abs(mapped[is_zero])) <= low_on_map)
    if stands_apart and not is_expected:
        raise InputError(
            "'{layer}' has the label 0 at {points}, where nothing suggests a low value. Where it "
            "stands for 'not labelled', empty those cells. For measured zeros, set ZERO_IS_LABEL.",
            layer=layer,
            points=counted(int(is_zero.sum()), "point"),
        )


def _emptied(layer: LabelLayer, emptied: Array, progress: Progress) -> LabelLayer:
    """Return the layer with the cells of a mask `emptied`, and tell the user."""
    if not emptied.any():
        return layer
    progress.alert(
        "In '{layer}', the value {value} at {points} is read as 'not labelled'.",
        layer=layer.name,
        value=group_keys([layer.cells[int(emptied.argmax())]])[0],
        points=counted(int(emptied.sum()), "point"),
    )
    cells = [None if empty else cell for cell, empty in zip(layer.cells, emptied)]
    return replace(layer, cells=cells)
