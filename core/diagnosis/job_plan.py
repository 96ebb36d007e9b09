"""A diagnosis in few trainings, the most telling first, for a model that is costly to train."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from ..errors import InputError
from ..evaluation.fit_plan import CrossValidation
from ..splits.split import Fold

#: A fold of a cross-validation: its name, its repeat, and its place in that.
Member = tuple[str, int, int]
#: These are compared fold by fold, and the verdict rests on them.
PAIRED = ("spatial", "same_mix", "scattered")
DECISIVE = (*PAIRED, "target", "sites", "sites control")


@dataclass(frozen=True)
class JobPlan:
    """Each of the `steps` has folds that are of use only together. The first is a must."""

    validations: Mapping[str, CrossValidation]
    steps: list[list[Member]]

    @classmethod
    def of(cls, validations: Mapping[str, CrossValidation], most: int) -> JobPlan:
        """As many steps as take at most `most` trainings."""
        plan, wanted = cls(validations, []), [*_steps(validations)]
        needed = len(cls(validations, wanted[: len(validations["spatial"].folds[0])]).trainings())
        if needed > most:
            raise InputError(
                "A verdict on these folds takes {needed} trainings. Raise MAX_JOBS to that, or "
                "lower FOLDS.",
                needed=needed,
            )
        for step in filter(None, wanted):
            longer = cls(validations, [*plan.steps, step])
            plan = longer if len(longer.trainings()) <= most else plan
        return plan

    def fold(self, member: Member) -> Fold:
        return self.validations[member[0]].folds[member[1]][member[2]]

    def trainings(self) -> list[list[Member]]:
        """In the order to train them, each with all the folds that have its training set."""
        by_set: dict[bytes, list[Member]] = {}
        for member in (member for step in self.steps for member in step):
            by_set.setdefault(self.fold(member).training_key, []).append(member)
        return list(by_set.values())

    def as_far_as(self, is_done: Callable[[Fold], bool]) -> JobPlan:
        done = [step for step in self.steps if all(is_done(self.fold(each)) for each in step)]
        return replace(self, steps=done)

    def planned(self) -> dict[str, CrossValidation]:
        """With only the folds of the steps. Paired repeats end at the first that is missing."""
        kept, planned = {member for step in self.steps for member in step}, {}
        for name, validation in self.validations.items():
            planned[name] = [
                [fold for at, fold in enumerate(folds) if (name, repeat, at) in kept]
                for repeat, folds in enumerate(validation.folds)
            ]
        repeats = [*planned["spatial"], []].index([])
        return {
            name: replace(self.validations[name], folds=own)
            for name, folds in planned.items()
            if any(own := folds[:repeats] if name in PAIRED else [*filter(None, folds)])
        }


def _steps(validations: Mapping[str, CrossValidation]) -> Iterator[list[Member]]:
    def members(names: tuple[str, ...], repeat: int, only: int | None = None) -> list[Member]:
        folds = {n: validations[n].folds[repeat : repeat + 1] for n in names if n in validations}
        every = [(n, repeat, at) for n, own in folds.items() for f in own for at in range(len(f))]
        return [member for member in every if only in (None, member[2])]

    folds, randoms = len(validations["spatial"].folds[0]), ("random", "matched")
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
