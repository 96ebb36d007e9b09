"""Chooses which folds of a diagnosis to train, and in which order, for a costly model.

The most telling folds come first. diagnosis.py explains the names of the cross-validations.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from ..errors import InputError
from ..evaluation.fit_plan import CrossValidation
from ..splits.split import Fold

#: Identifies a fold: the name of its cross-validation, its repeat, and its index in that repeat.
FoldKey = tuple[str, int, int]
#: These are compared fold by fold, and the verdict rests on them.
PAIRED = ("spatial", "same_mix", "scattered")
#: All the cross-validations that can change the verdict.
DECISIVE = (*PAIRED, "target", "sites", "sites control")


@dataclass(frozen=True)
class JobPlan:
    """The folds to train, out of all those of some cross-validations."""

    validations: Mapping[str, CrossValidation]
    #: In order of training. The folds of one step are of use only together. The first is a must.
    steps: list[list[FoldKey]]

    @classmethod
    def of(cls, validations: Mapping[str, CrossValidation], most: int) -> JobPlan:
        """Return the plan of as many steps as take at most `most` trainings.

        Refuses if that is too few for one repeat of the spatial folds and their controls.
        """
        plan = cls(validations, [])
        wanted = [*_steps(validations)]
        spatial_folds = len(validations["spatial"].folds[0])
        needed = len(cls(validations, wanted[:spatial_folds]).trainings())
        if needed > most:
            raise InputError(
                "A verdict on these folds takes {needed} trainings. Raise MAX_JOBS to that, or "
                "lower FOLDS.",
                needed=needed,
            )
        for step in filter(None, wanted):
            longer = cls(validations, [*plan.steps, step])
            if len(longer.trainings()) <= most:
                plan = longer
        return plan

    def fold(self, member: FoldKey) -> Fold:
        """Return the fold that a `member` identifies."""
        name, repeat, index = member
        return self.validations[name].folds[repeat][index]

    def trainings(self) -> list[list[FoldKey]]:
        """Return the trainings in order, each as the list of folds that share its training set."""
        by_set: dict[bytes, list[FoldKey]] = {}
        for step in self.steps:
            for member in step:
                by_set.setdefault(self.fold(member).training_key, []).append(member)
        return list(by_set.values())

    def as_far_as(self, is_done: Callable[[Fold], bool]) -> JobPlan:
        """Return the plan of only those steps whose folds are all done."""
        done = [step for step in self.steps if all(is_done(self.fold(each)) for each in step)]
        return replace(self, steps=done)

    def planned(self) -> dict[str, CrossValidation]:
        """Return the cross-validations with only the folds of the steps, leaving out empty ones.

        The `PAIRED` ones end at the first repeat that has no spatial fold.
        """
        kept = {member for step in self.steps for member in step}
        kept_repeats = {}
        for name, validation in self.validations.items():
            kept_repeats[name] = [
                [fold for index, fold in enumerate(folds) if (name, repeat, index) in kept]
                for repeat, folds in enumerate(validation.folds)
            ]
        first_empty = [*kept_repeats["spatial"], []].index([])
        planned = {}
        for name, repeats in kept_repeats.items():
            usable = repeats[:first_empty] if name in PAIRED else [*filter(None, repeats)]
            if any(usable):
                planned[name] = replace(self.validations[name], folds=usable)
        return planned


def _steps(validations: Mapping[str, CrossValidation]) -> Iterator[list[FoldKey]]:
    """Yield all steps, the most telling first. Some may be empty."""

    def members(names: tuple[str, ...], repeat: int, only: int | None = None) -> list[FoldKey]:
        """Return one repeat's folds of the named cross-validations, or `only` those of an index."""
        chosen: list[FoldKey] = []
        for name in names:
            if name in validations and repeat < len(validations[name].folds):
                indices = range(len(validations[name].folds[repeat]))
                chosen += [(name, repeat, index) for index in indices if only in (None, index)]
        return chosen

    folds = len(validations["spatial"].folds[0])
    randoms = ("random", "matched")
    yield members((*PAIRED, *randoms), 0, 0) + members(("target",), 0)
    yield from (members(PAIRED, 0, at) for at in range(1, folds))
    yield members(("whole", "map"), 0, 0)  # Blocks alone would understate the map's score.
    yield members(("sites", "sites control"), 0)
    yield from (members(("random",), 0, at) for at in range(1, folds))
    for at in range(1, max(folds, len(members(("map",), 0)))):
        yield from (members((name,), 0, at) for name in ("map", "matched"))
    for repeat in range(1, len(validations["spatial"].folds)):
        yield members(randoms, repeat)
        yield members(PAIRED, repeat)
