"""Which class of a map, of predictions or of a target is which class of the labels."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..arrays import Array, crosstab
from ..errors import InputError
from ..language import tr
from ..phrases import listed, sentences
from .labels import Labels, name_key, spelling

#: Class names by pixel value.
Legend = Mapping[int, str]
#: Fewer samples than this do not show what a class is.
LEAST_EVIDENCE = 3


@dataclass(frozen=True)
class ClassNames:
    """What the user says that codes or names stand for. The keys are `name_key`s."""

    given: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str | bytes, origin: str) -> ClassNames:
        try:
            pairs = json.loads(text or "{}").items()
        except (ValueError, AttributeError) as error:
            raise InputError(
                "{origin} is not a JSON object of class names by code, such as {example}.",
                origin=origin,
                example='{"1": "forest", "2": "water"}',
            ) from error
        return cls({name_key(spelling(code)): spelling(name) for code, name in pairs})

    def translate(
        self, theirs: Sequence[str], legend: Legend, ours: Sequence[str], our_legend: Legend
    ) -> tuple[str, ...]:
        """`theirs` as the labels would write them. Rasters' legends meet by name, if they can."""
        known = set(map(name_key, ours))
        our_code = {name_key(name): str(code) for code, name in our_legend.items()}
        named = {str(code): name for code, name in legend.items()}

        def stated(name: str) -> str:
            return self.given.get(name_key(name), name)

        def coded(name: str) -> str:
            return name if name_key(name) in known else our_code.get(name_key(name), name)

        by_name = [self.given.get(name_key(each), stated(named.get(each, each))) for each in theirs]
        options = (tuple(map(coded, by_name)), tuple(map(stated, theirs)), tuple(theirs))
        return max(options, key=lambda names: sum(name_key(name) in known for name in names))

    def states(self, name: str) -> bool:
        return name_key(name) in map(name_key, self.given.values())


def check_pairing(
    theirs: Labels, ours: Labels, source: str, names: ClassNames, *, target: bool = False
) -> None:
    """Refuse classes that plainly mean the same but are written differently.

    `theirs` and `ours` are of the same samples, each with all the classes of its own side. For a
    `target`, `ours` is only a guess, and a real shift confuses classes too, so more must fit.
    """
    first, second = theirs.classes or (), ours.classes or ()
    same = np.equal.outer(*(np.array([*map(name_key, side)], object) for side in (first, second)))
    if not same.any():
        raise InputError(
            "'{name}' has the classes {mapped}, and the labels have {labels}. Choose the label "
            "field that holds the same codes, or name the codes in CLASS_NAMES.",
            name=source,
            mapped=listed(first, 6),
            labels=listed(second, 6),
        )
    table = crosstab(theirs.values, ours.values, same.shape)
    codes = theirs.whole_codes(), ours.whole_codes()
    pairs = None if names.given else _renumbered(table, same, *codes, target)
    if pairs is not None:
        fault = tr(
            "The classes in '{name}' seem to be numbered differently from the labels, as when one "
            "side counts from 0: {now:.0%} match, and {paired:.0%} would if they were paired anew.",
            name=source,
            now=table[same].sum() / table.sum(),
            paired=table[pairs].sum() / table.sum(),
        )
        raise InputError(sentences(fault, _remedy(pairs, first, second)))
    if target and codes[0]:  # Another code is another class.
        return
    strange = ~same.any(axis=1) & (np.array(first) != "0")
    unmet = ~same.any(axis=0) & ~np.array([names.states(name) for name in second])
    likeliest = (table == table.max(axis=1, keepdims=True)) | (table == table.max(axis=0))
    pairs = np.outer(strange, unmet) & likeliest & (table >= LEAST_EVIDENCE)
    pairs &= table >= 0.3 * np.minimum.outer(table.sum(axis=1), table.sum(axis=0))
    if pairs.any():
        rows, columns = np.nonzero(pairs)
        fault = tr(
            "'{name}' says {theirs} where the labels say {ours}, and neither has the other's name.",
            name=source,
            theirs=listed(f"'{first[row]}'" for row in rows),
            ours=listed(f"'{second[column]}'" for column in columns),
        )
        apart = json.dumps({second[c]: second[c] for c in columns}, ensure_ascii=False)
        otherwise = tr("If they are different classes, set it to {names}.", names=apart)
        raise InputError(sentences(fault, _remedy(pairs, first, second), otherwise))


def _renumbered(
    table: Array, same: Array, first: list[int] | None, second: list[int] | None, target: bool
) -> Array | None:
    """A pairing of the classes that fits far better than that by name. Each class counts alike."""
    sizes = table.sum(axis=1)
    shown = sizes >= LEAST_EVIDENCE
    if shown.sum() < 2:
        return None
    shares = table / np.maximum(sizes, 1)[:, None] * shown[:, None] / shown.sum()
    now, alike = shares[same].sum(), same.sum() == max(same.shape)
    for step in (1, -1) if first and second and not alike else ():
        pairs = np.equal.outer(np.add(first or [], step), second or [])
        clear = shares[pairs].sum() > max(2 * now, 1 / shown.sum() + 0.25)
        exact = pairs.sum() == max(pairs.shape) and shares[pairs].sum() > now
        if exact or (clear and pairs.sum() == min(pairs.shape)):
            return pairs
    pairs = np.zeros(table.shape, bool)
    pairs[linear_sum_assignment(shares, maximize=True)] = True
    shuffled = shown.sum() > 2 and shares[pairs].sum() > max(2 * now, 0.7)
    return pairs if shuffled and not (target and same.any(axis=1).all()) else None


def _remedy(pairs: Array, first: Sequence[str], second: Sequence[str]) -> str:
    names = {first[row]: second[column] for row, column in np.argwhere(pairs)}
    return tr(
        "Write them as the labels do, or state the pairs: CLASS_NAMES={names}.",
        names=json.dumps(names, ensure_ascii=False),
    )
