"""Turns the evidence of a diagnosis into a verdict, in words that claim no more than it shows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..language import tr
from ..phrases import sentences
from ..splits.config import HoldOut
from ..statistics.metrics import Metric
from ..statistics.resampling import Estimate
from .rules import Evidence, Rules

#: What to do, and the action that does it: improve, check, plan, split, target or drop.
Step = tuple[str, str]
#: A clause that says what is wrong, and the step that mends it.
Reason = tuple[str, Step]


@dataclass(frozen=True)
class Verdict:
    """Which fault lowers the score, how far that finding holds, and what to do next."""

    #: "leakage", "generalisation", "both", "none" or "inconclusive".
    code: str
    sentence: str
    #: Sentences on what the verdict does not show.
    limits: tuple[str, ...]
    next_steps: tuple[str, ...]
    #: The action of each next step, as in `Step`.
    actions: tuple[str, ...]
    rules: Rules
    #: False if a constant answer would do as well, so that the scores should not be quoted.
    quotable: bool


def judge(evidence: Evidence) -> Verdict:
    """Return the verdict on some evidence."""
    code, sentence, limits, steps = _weigh(evidence)
    if evidence.image_shift is not None and evidence.parts.shift is None:
        sentence = sentences(evidence.image_shift.finding, sentence)
    distinct_steps = dict.fromkeys(steps)
    texts, actions = zip(*distinct_steps)
    all_limits = (*_limits(evidence), *limits)
    return Verdict(
        code, sentence, all_limits, texts, actions, evidence.rules, not evidence.lacks_skill
    )


def shown(part: Estimate, metric: Metric) -> str:
    """Return a figure and its 95 % interval as text."""
    value, low, high = map(metric.text, (part.value, part.low, part.high))
    return tr("{value} (95 % interval {low} to {high})", value=value, low=low, high=high)


def _weigh(evidence: Evidence) -> tuple[str, str, list[str], list[Step]]:
    """Return the verdict's code, its sentence, further limits, and the next steps."""
    parts = evidence.parts
    rules = evidence.rules
    leaks = rules.is_clear(parts.net_leakage) or evidence.leaks_in_class
    failures = _failures(evidence)
    obstacles = _obstacles(evidence)
    limits = []
    if obstacles and evidence.shifts_unseen and not evidence.label_copies:
        reasons = tr("; ").join(why for why, _ in obstacles)
        limits.append(tr("These labels cannot settle leakage: {reasons}.", reasons=reasons))
        leaks = False
        obstacles = []
    leak_sentence = ""
    shift_is_undecided = evidence.blocks < rules.few_blocks and rules.is_open(parts.net_shift)
    if not (obstacles or failures) and (
        not leaks or shift_is_undecided or evidence.meets_requirement is None
    ):
        obstacles = _doubts(evidence)
        leak_sentence = _conclusion(evidence, leaks, "")[1] if leaks else ""
    if obstacles:
        reasons = tr("; ").join(why for why, _ in obstacles)
        sentence = tr("These labels cannot settle it: {reasons}.", reasons=reasons)
        steps = [step for _, step in obstacles]
        if not evidence.label_copies:
            steps += [_improve(), _check()]
        return "inconclusive", sentences(sentence, leak_sentence), [], steps

    limits += [tr("It is open whether {question}.", question=q) for q in _open_questions(evidence)]
    steps = _next_steps(evidence, leaks, failures)
    code, sentence = _conclusion(evidence, leaks, tr(" and ").join(why for why, _ in failures))
    if leaks and not evidence.clustered:
        sentence = sentences(
            sentence, tr("The leak matters only beyond this map, which the labels cover evenly.")
        )
    return code, sentence, limits, steps


def _next_steps(evidence: Evidence, leaks: bool, failures: list[Reason]) -> list[Step]:
    """Return what to do after a conclusive verdict, with the remedies of `failures` first."""
    parts = evidence.parts
    rules = evidence.rules
    steps = [remedy for _, remedy in failures]
    steps += [_improve(), _check()]
    if leaks and not evidence.lacks_skill:
        steps.append((tr("Tune your own model on spatial blocks, not on a random split."), "split"))
    if rules.is_clear(parts.unseen_classes):
        steps.append((tr("Label the classes that lie in few places at further sites."), "plan"))
    if rules.is_clear(parts.sample_size):
        steps.append((tr("Add samples: the score still depends on their number."), "plan"))
    if parts.shift is None and evidence.image_shift is None:
        steps.append(
            (tr("To test another region or date, give its image as the target."), "target")
        )
    return steps


def _improve() -> Step:
    return tr("Improve the map: try each pixel's surroundings, and other models."), "improve"


def _check() -> Step:
    return tr("Label the check points, to measure the map instead of estimating it."), "check"


def _conclusion(evidence: Evidence, leaks: bool, failure: str) -> tuple[str, str]:
    """Return the verdict's code and sentence. `failure` is empty where the model generalises."""
    parts = evidence.parts
    leak = evidence.class_leak
    leakage = shown(parts.net_leakage, evidence.metric)
    what = tr("flatters the random score by {leakage}", leakage=leakage)
    if leak and not evidence.rules.is_clear(parts.net_leakage):
        what = tr(
            "hardly shows in the overall score, but flatters the F1 of the rare class '{name}' by "
            "{leakage}",
            name=leak.name,
            leakage=shown(leak.drop, evidence.metric),
        )
    if leaks and failure:
        text = tr("Both faults: neighbour leakage {what}, and with that leak closed, {failure}.")
        return "both", text.format(what=what, failure=failure)
    if leaks:
        return "leakage", tr("Neighbour leakage {what}.", what=what)
    if failure:
        return "generalisation", tr("The model fails to generalise: {failure}.", failure=failure)
    sentence = tr("Leakage is too small or too uncertain to count: {leakage}.", leakage=leakage)
    if parts.net_shift is not None:
        sentence = sentences(sentence, tr("So is the loss on the target, like for like."))
    return "none", sentence


def _obstacles(evidence: Evidence) -> list[Reason]:
    """Return the reasons why no verdict can be trusted, if there are any."""
    obstacles = []
    rules = evidence.rules
    if evidence.label_copies:
        why = tr("a copy of the label gives the answer away: {names}", names=evidence.label_copies)
        step = tr("Leave that copy out, and run again."), "drop"
        obstacles.append((why, step))
    if evidence.blocks < rules.least_blocks:
        why = tr("they amount to only {blocks:.1f} independent blocks", blocks=evidence.blocks)
        step = tr("Label more separate sites, or use smaller blocks if you set their size."), "plan"
        obstacles.append((why, step))
    if evidence.unseen_share > rules.most_unseen:
        why = tr("{unseen_share:.0%} of the test samples lack their class in training")
        step = (
            tr("Label every class in at least three places that lie a block or more apart."),
            "plan",
        )
        obstacles.append((why.format(unseen_share=evidence.unseen_share), step))
    return obstacles


def _failures(evidence: Evidence) -> list[Reason]:
    """Return the ways in which the model fails to generalise, if there are any."""
    failures = []
    shift = evidence.parts.net_shift
    rules = evidence.rules
    metric = evidence.metric
    relabel = (
        tr("Add training labels from the target, and check that both are calibrated alike."),
        "plan",
    )
    if shift is not None and rules.is_loss(shift):
        why = tr("like for like, it probably scores worse on the target, by {shift}")
        if rules.is_clear(shift):
            why = tr("like for like, it scores {shift} worse on the target")
        failures.append((why.format(shift=shown(shift, metric)), relabel))
    elif evidence.shifts_unseen:
        failures.append((tr("the target image has shifted"), relabel))
    if evidence.site_loss is not None and rules.is_site_loss(evidence.site_loss):
        why = tr(
            "like for like, it scores {loss} worse at a labelled site that it was not trained on"
        )
        step = (
            tr("Label more sites, and check that the image is calibrated alike at all of them."),
            "plan",
        )
        failures.append((why.format(loss=shown(evidence.site_loss, metric)), step))
    if evidence.lacks_skill:
        why = tr("the spatial score is not clearly better than a constant answer")
        failures.append((why, _improve()))
    if evidence.meets_requirement is False:
        why = tr("its score, {score}, misses the required {required:g}")
        failures.append((why.format(**_requirement(evidence)), _improve()))
    return failures


def _requirement(evidence: Evidence) -> dict[str, object]:
    """Return the placeholders of a sentence on the required score."""
    held = evidence.held
    is_finite = held is not None and np.isfinite([held.value, held.low, held.high]).all()
    score = (
        shown(held, evidence.metric) if held and is_finite else tr("which cannot be pinned down")
    )
    return {"score": score, "required": evidence.required}


def _open_questions(evidence: Evidence) -> list[str]:
    """Return clauses on effects that look large, but that the blocks cannot confirm."""
    rules = evidence.rules
    metric = evidence.metric
    questions = []
    leakage = evidence.parts.net_leakage
    shift = evidence.parts.net_shift
    skill = evidence.skill
    if rules.is_open(leakage) and not evidence.leaks_in_class:
        questions.append(tr("leakage is real, at {leakage}", leakage=shown(leakage, metric)))
    if shift is not None and rules.is_open(shift) and not rules.is_loss(shift):
        size = shown(shift, metric)
        questions.append(tr("the loss on the target is real, at {shift}", shift=size))
    if skill.low <= 0 and not (evidence.lacks_skill or evidence.has_kappa):
        lead = shown(skill, metric)
        questions.append(tr("the model beats a constant answer, by {lead}", lead=lead))
    if evidence.meets_requirement is None:
        text = tr("its score, {score}, meets the required {required:g}")
        questions.append(text.format(**_requirement(evidence)))
    return questions


def _doubts(evidence: Evidence) -> list[Reason]:
    """Return the open questions as reasons for an inconclusive verdict."""
    remedy = tr("Label more separate sites: four times as many blocks halve the intervals."), "plan"
    return [
        (tr("it is open whether {question}", question=question), remedy)
        for question in _open_questions(evidence)
    ]


def _limits(evidence: Evidence) -> list[str]:
    """Return sentences on what the split, the labels and the target leave untested."""
    parts = evidence.parts
    rules = evidence.rules
    limits = []
    if evidence.hold_out == HoldOut.DATES:
        limits.append(tr("This split tests new dates at the labelled places, not new places."))
    if evidence.known_fields:
        limits.append(tr("This split tests new pixels of known fields, not new regions."))
    if evidence.known_fields and parts.compactness is None:
        limits.append(
            tr(
                "The fields have no room for a control, so the leakage includes what compact "
                "training loses."
            )
        )
    if evidence.kappa and evidence.has_kappa and evidence.skill.low <= 0:
        limits.append(
            tr(
                "Overall accuracy is not clearly above that of always answering the commonest "
                "class. Kappa, {kappa}, shows that the model has skill. Quote the scores by "
                "class too.",
                kappa=shown(evidence.kappa, evidence.metric),
            )
        )
    if not evidence.clustered:
        limits.append(
            tr(
                "The labels are not clustered, so the spatial score speaks only of places beyond "
                "this map. Quote the score over this map. Where that is the random score, it holds "
                "if the labels were placed without bias."
            )
        )
    if parts.shift is None and evidence.image_shift is None:
        limits.append(tr("With no target, shift beyond the labelled area was not tested."))
    elif parts.shift is None:
        limits.append(tr("An image cannot show that familiar spectra now stand for other labels."))
    elif parts.net_shift is None:
        limits.append(
            tr("The target has no samples like the tested ones, so shift was not judged.")
        )
    if evidence.narrowed:
        limits.append(
            tr(
                "The buffer is narrower than the data call for, so the leakage found is a lower "
                "bound. If the bands are embeddings, set EMBEDDINGS, and as WINDOW what each pixel "
                'has seen: see "Ready-made embeddings" in the manual.'
            )
        )
    if rules.is_only_mix(parts.leakage, parts.net_leakage) and not evidence.leaks_in_class:
        limits.append(
            tr(
                "The spatial score is worse, but its folds train on few samples like those that "
                "they test. At the same mix of labels, neighbours make no clear difference."
            )
        )
    if rules.is_only_mix(parts.shift, parts.net_shift):
        limits.append(
            tr(
                "The target's score is worse, but it has another mix of labels. Like for like, the "
                "loss is not clear."
            )
        )
    return limits
