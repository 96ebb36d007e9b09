"""The verdict, in words that claim no more than the numbers show."""

from __future__ import annotations

from dataclasses import dataclass

from ..language import tr
from ..phrases import sentences
from .parts import Parts
from .resampling import Estimate


@dataclass(frozen=True)
class Rules:
    """The verdict's thresholds. Any change to them or to their use takes a new `version`."""

    version: int = 2
    #: A part counts when it exceeds this, and its interval excludes zero.
    counts: float = 0.03
    #: A part of this size that does not count leaves the question open.
    open: float = 0.05
    #: A loss on the target of this size is the costly one to miss, so it is tested one-sidedly.
    large_loss: float = 0.10
    #: A lead over a constant answer that may be this large is not ruled out as skill.
    skill: float = 0.15
    least_blocks: int = 5
    #: With fewer blocks than this, an open loss on the target leaves the verdict undecided.
    few_blocks: int = 12
    most_unseen: float = 0.25


RULES = Rules()
#: A one-sided test's margin is at most this share of the two-sided one, for any number of blocks.
ONE_SIDED = 0.84


@dataclass(frozen=True)
class Evidence:
    """`skill` is the spatial score minus that of the best constant answer."""

    parts: Parts
    skill: Estimate
    blocks: float
    unseen_share: float
    #: The score that a requirement is held against: the target's, or else the spatial one.
    away: float = 1.0
    required: float | None = None
    narrowed: bool = False
    clustered: bool = True
    #: What whole sites lose beyond the spatial split, where the labels lie at far-apart sites.
    site_loss: Estimate | None = None
    #: The bands that give the answer away, in words.
    label_copies: str = ""


@dataclass(frozen=True)
class Verdict:
    code: str
    sentence: str
    limits: tuple[str, ...]
    next_steps: tuple[str, ...]
    rules: Rules = RULES


def counts(part: Estimate | None) -> bool:
    return part is not None and part.value > RULES.counts and part.low > 0


def _is_loss(shift: Estimate) -> bool:
    likely = shift.value >= RULES.large_loss and shift.value > ONE_SIDED * (shift.value - shift.low)
    return counts(shift) or likely


def is_site_loss(loss: Estimate | None) -> bool:
    return loss is not None and loss.value >= RULES.open and counts(loss)


def judge(evidence: Evidence) -> Verdict:
    parts, limits = evidence.parts, _limits(evidence)
    leaks, failures = counts(parts.net_leakage), _failures(evidence)
    obstacles = _obstacles(evidence) or ([] if leaks or failures else _doubts(evidence))
    clear = ""
    if (
        leaks
        and not (obstacles or failures)
        and evidence.blocks < RULES.few_blocks
        and _is_open(parts.net_shift)
    ):
        obstacles, clear = _doubts(evidence), _conclusion(parts, leaks, "")[1]
    if obstacles:
        reasons = tr("; ").join(why for why, _ in obstacles)
        sentence = tr("These labels cannot settle it: {reasons}.", reasons=reasons)
        sentence = sentences(sentence, clear)
        return Verdict(
            "inconclusive", sentence, limits, tuple(dict.fromkeys(r for _, r in obstacles))
        )

    limits += tuple(
        tr("It is open whether {question}.", question=question)
        for question in _open_questions(evidence)
    )
    steps = [remedy for _, remedy in failures]
    if leaks:
        steps.insert(
            0, tr("Tune and report with the spatial split, for any use away from the labels.")
        )
    if counts(parts.unseen_classes):
        steps.append(tr("Label the classes that lie in few places at further sites."))
    if counts(parts.sample_size):
        steps.append(tr("Add samples: the score still depends on their number."))
    if parts.shift is None:
        steps.append(
            tr("To test another region or date, label some of it and give it as the target.")
        )
    code, sentence = _conclusion(parts, leaks, tr(" and ").join(why for why, _ in failures))
    if leaks and not evidence.clustered:
        sentence = sentences(
            sentence, tr("The leak matters only beyond this map, which the labels cover evenly.")
        )
    return Verdict(code, sentence, limits, tuple(dict.fromkeys(steps)))


def _conclusion(parts: Parts, leaks: bool, failure: str) -> tuple[str, str]:
    """The verdict's code and sentence. `failure` is empty where the model generalises."""
    leakage = _shown(parts.net_leakage)
    if leaks and failure:
        return "both", tr(
            "Both faults: neighbour leakage inflates the random score by {leakage}, and with "
            "that leak closed, {failure}.",
            leakage=leakage,
            failure=failure,
        )
    if leaks:
        return "leakage", tr(
            "Neighbour leakage inflates the random score by {leakage}.", leakage=leakage
        )
    if failure:
        return "generalisation", tr("The model fails to generalise: {failure}.", failure=failure)
    sentence = tr("Leakage is too small or too uncertain to count: {leakage}.", leakage=leakage)
    if parts.net_shift is not None:
        sentence = sentences(sentence, tr("So is the loss on the target, like for like."))
    return "none", sentence


def _is_open(part: Estimate | None) -> bool:
    return part is not None and part.value >= RULES.open and not counts(part)


def _is_only_mix(part: Estimate | None, net: Estimate | None) -> bool:
    return counts(part) and net is not None and net.value < RULES.open and not counts(net)


def _without_skill(skill: Estimate) -> bool:
    """A lead that is merely uncertain is no evidence of failure; it must be small, too."""
    return skill.low <= 0 and (skill.value <= RULES.counts or skill.high < RULES.skill)


def _shown(part: Estimate) -> str:
    value, low, high = (round(figure, 2) + 0.0 for figure in (part.value, part.low, part.high))
    return tr(
        "{value:.2f} (95 % interval {low:.2f} to {high:.2f})", value=value, low=low, high=high
    )


def _obstacles(evidence: Evidence) -> list[tuple[str, str]]:
    """Why no verdict can be trusted, each with its remedy."""
    obstacles = []
    if evidence.label_copies:
        obstacles.append(
            (
                tr(
                    "a copy of the label gives the answer away: {names}",
                    names=evidence.label_copies,
                ),
                tr("Leave that copy out with DROP_BANDS, or from FEATURE_FIELDS, and run again."),
            )
        )
    if evidence.blocks < RULES.least_blocks:
        obstacles.append(
            (
                tr("they amount to only {blocks:.1f} independent blocks", blocks=evidence.blocks),
                tr("Label more separate sites, or use a smaller BLOCK_SIZE if it was set."),
            )
        )
    if evidence.unseen_share > RULES.most_unseen:
        obstacles.append(
            (
                tr(
                    "{unseen_share:.0%} of the test samples lack their class in training",
                    unseen_share=evidence.unseen_share,
                ),
                tr("Label every class in at least three places that lie a block or more apart."),
            )
        )
    return obstacles


def _failures(evidence: Evidence) -> list[tuple[str, str]]:
    failures, shift, skill = [], evidence.parts.net_shift, evidence.skill
    if shift is not None and _is_loss(shift):
        if counts(shift):
            why = tr("like for like, it scores {shift} lower on the target", shift=_shown(shift))
        else:
            why = tr(
                "like for like, it probably scores lower on the target, by {shift}",
                shift=_shown(shift),
            )
        failures.append(
            (
                why,
                tr(
                    "Add training labels from the target, and check that both are calibrated alike."
                ),
            )
        )
    if evidence.site_loss is not None and is_site_loss(evidence.site_loss):
        failures.append(
            (
                tr(
                    "like for like, it scores {loss} lower at a labelled site that it was not "
                    "trained on",
                    loss=_shown(evidence.site_loss),
                ),
                tr(
                    "Label more sites, and check that the image is calibrated alike at all of them."
                ),
            )
        )
    if _without_skill(skill):
        failures.append(
            (
                tr("the spatial score is not clearly better than a constant answer"),
                tr("Try other features or another model; a different split will not help."),
            )
        )
    if evidence.required is not None and evidence.away < evidence.required:
        score, required = evidence.away, evidence.required
        if evidence.parts.shift is None:
            why = tr(
                "the spatial score, {score:.3f}, misses the required {required:g}",
                score=score,
                required=required,
            )
        else:
            why = tr(
                "the score on the target, {score:.3f}, misses the required {required:g}",
                score=score,
                required=required,
            )
        failures.append(
            (why, tr("Add labels in new places, or try other features or another model."))
        )
    return failures


def _open_questions(evidence: Evidence) -> list[str]:
    """Effects that look large, but that the blocks are too few or too varied to confirm."""
    parts, questions = evidence.parts, []
    leakage, shift = parts.net_leakage, parts.net_shift
    if _is_open(leakage):
        questions.append(tr("leakage is real, at {leakage}", leakage=_shown(leakage)))
    if shift is not None and _is_open(shift) and not _is_loss(shift):
        questions.append(tr("the loss on the target is real, at {shift}", shift=_shown(shift)))
    if evidence.skill.low <= 0 and not _without_skill(evidence.skill):
        questions.append(
            tr("the model beats a constant answer, by {lead}", lead=_shown(evidence.skill))
        )
    return questions


def _doubts(evidence: Evidence) -> list[tuple[str, str]]:
    remedy = tr("Label more separate sites: four times as many blocks halve the intervals.")
    return [
        (tr("it is open whether {question}", question=question), remedy)
        for question in _open_questions(evidence)
    ]


def _limits(evidence: Evidence) -> tuple[str, ...]:
    limits = []
    if not evidence.clustered:
        limits.append(
            tr(
                "The labels are not clustered, so the random score is the right one for this map, "
                "if they were placed without bias. The spatial score speaks only of places beyond "
                "it."
            )
        )
    if evidence.parts.shift is None:
        limits.append(tr("Without target labels, shift beyond the labelled area was not tested."))
    elif evidence.parts.net_shift is None:
        limits.append(
            tr("The target has no samples like the tested ones, so shift was not judged.")
        )
    if evidence.narrowed:
        limits.append(
            tr("The buffer is narrower than the data call for, so there may be more leakage.")
        )
    parts = evidence.parts
    if _is_only_mix(parts.leakage, parts.net_leakage):
        limits.append(
            tr(
                "The spatial score is lower, but its folds train on few samples like those that "
                "they test. At the same mix of labels, neighbours make no clear difference."
            )
        )
    if _is_only_mix(parts.shift, parts.net_shift):
        limits.append(
            tr(
                "The target's score is lower, but it has another mix of labels. Like for like, the "
                "loss is not clear."
            )
        )
    return tuple(limits)
