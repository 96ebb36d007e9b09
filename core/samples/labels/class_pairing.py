"""Matching the classes of a map, of predictions or of a target with those of the labels.

A map that says "town" where the labels say "settlement", or that counts from 0, is not wrong. Its
classes are translated where names or legends say how, and refused where they plainly need it.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...arrays import Array, crosstab
from ...errors import InputError
from ...language import tr
from ...phrases import listed, sentences
from .values import Labels, name_key, spelling

#: Class names by pixel value.
Legend = Mapping[int, str]
#: Fewer samples than this do not show what a class is.
LEAST_EVIDENCE = 3
#: Two names may mean one class if they coincide at this share of the rarer one's samples.
LEAST_OVERLAP = 0.3
#: Codes are off by one if they then agree by this much more than chance.
LEAST_SHIFTED_GAIN = 0.25
#: Codes are in another order if the best pairing gives more than this agreement.
LEAST_SHUFFLED_AGREEMENT = 0.7


@dataclass(frozen=True)
class ClassNames:
    """The class names that the user gives to codes, or to other names, as in CLASS_NAMES."""

    #: Each name, by the `name_key` of the code or name that it replaces.
    given: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str | bytes, origin: str) -> ClassNames:
        """Return the names in a JSON object such as {"1": "forest"}. `origin` is for messages."""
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
        self,
        classes: Sequence[str],
        legend: Legend,
        label_classes: Sequence[str],
        label_legend: Legend,
    ) -> tuple[str, ...]:
        """Return the `classes` of a map or a target as the labels would write them.

        It tries both sides' legends with the user's names, the user's names alone, and the classes
        as they are. The first of these that matches the most `label_classes` is returned.
        """
        label_keys = set(map(name_key, label_classes))
        label_code = {name_key(name): str(code) for code, name in label_legend.items()}
        legend_name = {str(code): name for code, name in legend.items()}

        def by_user(name: str) -> str:
            return self.given.get(name_key(name), name)

        def by_legends(name: str) -> str:
            from_legend = by_user(legend_name.get(name, name))
            name = self.given.get(name_key(name), from_legend)
            if name_key(name) in label_keys:
                return name
            return label_code.get(name_key(name), name)

        def match_count(names: Sequence[str]) -> int:
            return sum(name_key(name) in label_keys for name in names)

        options = (tuple(map(by_legends, classes)), tuple(map(by_user, classes)), tuple(classes))
        return max(options, key=match_count)

    def states(self, name: str) -> bool:
        """Return whether the user has given this name to some code or other name."""
        return name_key(name) in map(name_key, self.given.values())


def check_class_pairing(
    mapped: Labels,
    labels: Labels,
    source: str,
    names: ClassNames,
    *,
    target: bool = False,
    mapped_words: Sequence[str] = (),
    label_words: Sequence[str] = (),
) -> None:
    """Raise an `InputError` if classes plainly mean the same but are written differently.

    `mapped` are the classes that the layer named `source` gives the samples that have the `labels`.
    Each holds all the classes of its own side. For a `target`, the `labels` are only a guess, and a
    real shift confuses classes too, so more must fit.

    Where codes only stand for names, the message has each side's `words` for its classes instead.
    """
    mapped_keys = np.array([*map(name_key, mapped.classes or ())], object)
    label_keys = np.array([*map(name_key, labels.classes or ())], object)
    mapped_classes = mapped_words or mapped.classes or ()
    label_classes = label_words or labels.classes or ()
    # All matrices have a row for each mapped class, and a column for each class of the labels.
    same_name = np.equal.outer(mapped_keys, label_keys)
    if not same_name.any():
        raise InputError(
            "'{name}' has the classes {mapped}, and the labels have {labels}. Choose the label "
            "field that holds the same codes, or name the codes in CLASS_NAMES.",
            name=source,
            mapped=listed(mapped_classes, 6),
            labels=listed(label_classes, 6),
        )

    table = crosstab(mapped.values, labels.values, same_name.shape)
    mapped_codes = mapped.whole_codes()
    label_codes = labels.whole_codes()
    pairs = None
    if not names.given:
        pairs = _renumbered_pairs(table, same_name, mapped_codes, label_codes, target)
    if pairs is not None:
        fault = tr(
            "The classes in '{name}' seem to be numbered differently from the labels, as when one "
            "side counts from 0: {now:.0%} match, and {paired:.0%} would if they were paired anew.",
            name=source,
            now=table[same_name].sum() / table.sum(),
            paired=table[pairs].sum() / table.sum(),
        )
        raise InputError(sentences(fault, _remedy(pairs, mapped_classes, label_classes)))
    if target and mapped_codes:  # Another code is another class.
        return

    only_mapped = ~same_name.any(axis=1) & (np.array(mapped_classes) != "0")
    is_stated = np.array(
        [names.states(key) or names.states(word) for key, word in zip(label_keys, label_classes)]
    )
    only_labelled = ~same_name.any(axis=0) & ~is_stated
    pairs = np.outer(only_mapped, only_labelled) & _coincide(table)
    if pairs.any():
        rows, columns = np.argwhere(pairs).T.tolist()
        fault = tr(
            "'{name}' says {theirs} where the labels say {ours}, and neither has the other's name.",
            name=source,
            theirs=listed(f"'{mapped_classes[row]}'" for row in rows),
            ours=listed(f"'{label_classes[column]}'" for column in columns),
        )
        unchanged = {label_classes[column]: label_classes[column] for column in columns}
        otherwise = tr(
            "If they are different classes, set it to {names}.",
            names=json.dumps(unchanged, ensure_ascii=False),
        )
        raise InputError(sentences(fault, _remedy(pairs, mapped_classes, label_classes), otherwise))


def _coincide(table: Array) -> Array:
    """Return which cells of a confusion matrix hold enough samples to suggest one class."""
    is_largest = (table == table.max(axis=1, keepdims=True)) | (table == table.max(axis=0))
    rarer_size = np.minimum.outer(table.sum(axis=1), table.sum(axis=0))
    return is_largest & (table >= LEAST_EVIDENCE) & (table >= LEAST_OVERLAP * rarer_size)


def _renumbered_pairs(
    table: Array,
    same_name: Array,
    mapped_codes: list[int] | None,
    label_codes: list[int] | None,
    target: bool,
) -> Array | None:
    """Return a pairing that fits far better than that by name, as a mask of `table`, or None.

    A pairing's agreement is the mean over the mapped classes, so that each counts alike.
    """
    sizes = table.sum(axis=1)
    has_evidence = sizes >= LEAST_EVIDENCE
    class_count = has_evidence.sum()
    if class_count < 2:
        return None
    shares = table / np.maximum(sizes, 1)[:, None] * has_evidence[:, None] / class_count
    agreement_by_name = shares[same_name].sum()

    # One side may count from 0, and the other from 1.
    have_same_classes = same_name.sum() == max(same_name.shape)
    if mapped_codes and label_codes and not have_same_classes:
        for step in (1, -1):
            pairs = np.equal.outer(np.add(mapped_codes, step), label_codes)
            agreement = shares[pairs].sum()
            chance = 1 / class_count
            is_better = agreement > agreement_by_name
            is_far_better = agreement > max(2 * agreement_by_name, chance + LEAST_SHIFTED_GAIN)
            covers_both_sides = pairs.sum() == max(pairs.shape)
            covers_one_side = pairs.sum() == min(pairs.shape)
            if (covers_both_sides and is_better) or (covers_one_side and is_far_better):
                return pairs

    # The codes may be in any other order.
    pairs = np.zeros(table.shape, bool)
    pairs[linear_sum_assignment(shares, maximize=True)] = True
    least_agreement = max(2 * agreement_by_name, LEAST_SHUFFLED_AGREEMENT)
    is_shuffled = class_count > 2 and shares[pairs].sum() > least_agreement
    may_be_shift = target and same_name.any(axis=1).all()
    return pairs if is_shuffled and not may_be_shift else None


def _remedy(pairs: Array, mapped_classes: Sequence[str], label_classes: Sequence[str]) -> str:
    names = {mapped_classes[row]: label_classes[column] for row, column in np.argwhere(pairs)}
    return tr(
        "Write them as the labels do, or state the pairs: CLASS_NAMES={names}.",
        names=json.dumps(names, ensure_ascii=False),
    )
