"""The verdict, in words that claim no more than the numbers show."""

from __future__ import annotations

from dataclasses import dataclass

from .parts import Parts
from .resampling import Estimate

#: A part counts when it exceeds this, and its interval excludes zero.
COUNTS = 0.03
#: A part of this size that does not count leaves the question open.
OPEN = 0.05
#: A lead over a constant answer that may be this large is not ruled out as skill.
SKILL = 0.15
LEAST_BLOCKS = 5
MOST_UNSEEN = 0.25


@dataclass(frozen=True)
class Evidence:
    """`skill` is the spatial score minus that of the best constant answer."""

    parts: Parts
    skill: Estimate
    blocks: float
    unseen_share: float
    #: The score that a requirement is held against: the target's, or else the spatial one.
    away: float
    required: float | None = None
    narrowed: bool = False
    clustered: bool = True


@dataclass(frozen=True)
class Verdict:
    code: str
    sentence: str
    limits: tuple[str, ...]
    next_steps: tuple[str, ...]


def counts(part: Estimate | None) -> bool:
    return part is not None and part.value > COUNTS and part.low > 0


def judge(evidence: Evidence) -> Verdict:
    parts, limits = evidence.parts, _limits(evidence)
    leaks, failures = counts(parts.net_leakage), _failures(evidence)
    obstacles = _obstacles(evidence) or ([] if leaks or failures else _doubts(evidence))
    if obstacles:
        sentence = f"These labels cannot settle it: {'; '.join(why for why, _ in obstacles)}."
        return Verdict(
            "inconclusive", sentence, limits, tuple(dict.fromkeys(r for _, r in obstacles))
        )

    limits += tuple(f"It is open whether {why}." for why in _open_questions(evidence))
    steps = [remedy for _, remedy in failures]
    leak = f"neighbour leakage inflates the random score by {_shown(parts.net_leakage)}"
    failure = " and ".join(why for why, _ in failures)
    if leaks:
        steps.insert(0, "Tune and report with the spatial split, for any use away from the labels.")
    if counts(parts.unseen_classes):
        steps.append("Label the classes that lie in few places at further sites.")
    if counts(parts.sample_size):
        steps.append("Add samples: the score still depends on their number.")
    if parts.shift is None:
        steps.append("To test another region or date, label some of it and give it as the target.")
    if leaks and failures:
        code, sentence = "both", f"Both faults: {leak}, and with that leak closed, {failure}."
    elif leaks:
        code, sentence = "leakage", f"{leak.capitalize()}."
    elif failures:
        code, sentence = "generalisation", f"The model fails to generalise: {failure}."
    else:
        code = "none"
        sentence = f"Leakage is too small or too uncertain to count: {_shown(parts.net_leakage)}."
        if parts.net_shift is not None:
            sentence += " So is the loss on the target, like for like."
    if leaks and not evidence.clustered:
        sentence += " The leak matters only beyond this map, which the labels cover evenly."
    return Verdict(code, sentence, limits, tuple(dict.fromkeys(steps)))


def _is_only_mix(part: Estimate | None, net: Estimate | None) -> bool:
    return counts(part) and net is not None and net.value < OPEN and not counts(net)


def _without_skill(skill: Estimate) -> bool:
    """A lead that is merely uncertain is no evidence of failure; it must be small, too."""
    return skill.low <= 0 and (skill.value <= COUNTS or skill.high < SKILL)


def _shown(part: Estimate) -> str:
    value, low, high = (round(figure, 2) + 0.0 for figure in (part.value, part.low, part.high))
    return f"{value:.2f} (95 % interval {low:.2f} to {high:.2f})"


def _obstacles(evidence: Evidence) -> list[tuple[str, str]]:
    """Why no verdict can be trusted, each with its remedy."""
    found = []
    if evidence.blocks < LEAST_BLOCKS:
        found.append(
            (
                f"they amount to only {evidence.blocks:.1f} independent blocks",
                "Label more separate sites, or use a smaller BLOCK_SIZE if it was set.",
            )
        )
    if evidence.unseen_share > MOST_UNSEEN:
        found.append(
            (
                f"{evidence.unseen_share:.0%} of the test samples lack their class in training",
                "Label every class in at least three places that lie a block or more apart.",
            )
        )
    return found


def _failures(evidence: Evidence) -> list[tuple[str, str]]:
    found, shift, skill = [], evidence.parts.net_shift, evidence.skill
    if shift is not None and counts(shift):
        found.append(
            (
                f"like for like, it scores {_shown(shift)} lower on the target",
                "Add training labels from the target, and check that both are calibrated alike.",
            )
        )
    if _without_skill(skill):
        found.append(
            (
                "the spatial score is not clearly better than a constant answer",
                "Try other features or another model; a different split will not help.",
            )
        )
    if evidence.required is not None and evidence.away < evidence.required:
        where = "spatial score" if evidence.parts.shift is None else "score on the target"
        found.append(
            (
                f"the {where}, {evidence.away:.3f}, misses the required {evidence.required:g}",
                "Add labels in new places, or try other features or another model.",
            )
        )
    return found


def _open_questions(evidence: Evidence) -> list[str]:
    """Effects that look large, but that the blocks are too few or too varied to confirm."""
    parts, found = evidence.parts, []
    leakage, shift = parts.net_leakage, parts.net_shift
    if leakage.value >= OPEN and not counts(leakage):
        found.append(f"leakage is real, at {_shown(leakage)}")
    if shift is not None and shift.value >= OPEN and not counts(shift):
        found.append(f"the loss on the target is real, at {_shown(shift)}")
    if evidence.skill.low <= 0 and not _without_skill(evidence.skill):
        found.append(f"the model beats a constant answer, by {_shown(evidence.skill)}")
    return found


def _doubts(evidence: Evidence) -> list[tuple[str, str]]:
    remedy = "Label more separate sites: four times as many blocks halve the intervals."
    return [(f"it is open whether {why}", remedy) for why in _open_questions(evidence)]


def _limits(evidence: Evidence) -> tuple[str, ...]:
    limits = []
    if not evidence.clustered:
        limits.append(
            "The labels are not clustered, so the random score is the right one for this map, if "
            "they were placed without bias. The spatial score speaks only of places beyond it."
        )
    if evidence.parts.shift is None:
        limits.append("Without target labels, shift beyond the labelled area was not tested.")
    elif evidence.parts.net_shift is None:
        limits.append("The target has no samples like the tested ones, so shift was not judged.")
    if evidence.narrowed:
        limits.append(
            "The buffer is narrower than the data call for, so there may be more leakage."
        )
    parts = evidence.parts
    if _is_only_mix(parts.leakage, parts.net_leakage):
        limits.append(
            "The spatial score is lower, but its folds train on few samples like those that they "
            "test. At the same mix of labels, neighbours make no clear difference."
        )
    if _is_only_mix(parts.shift, parts.net_shift):
        limits.append(
            "The target's score is lower, but it has another mix of labels. Like for like, the "
            "loss is not clear."
        )
    return tuple(limits)
