"""What the report and the dock say first: how good the map will be, why, and what to do now."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from ..language import tr
from ..phrases import counted, listed, sentences
from .record import Record
from .view_model import Card, area_cards, metric_of, score_card, score_name, scored

MOST_STEPS = 3
#: Smaller differences between scores, as shares of their scale, go unexplained.
SLIGHT = 0.015
#: A smaller unmapped share would be shown as 0.0 %.
LEAST_UNMAPPED = 0.0005


@dataclass(frozen=True)
class Step:
    """`action` is what the dock's button does, if it has one. For "drop", the `bands` say which."""

    text: str
    action: str = ""
    bands: str = ""

    @property
    def button(self) -> str:
        return {
            "improve": tr("Improve"),
            "check": tr("Check"),
            "plan": tr("Plan sites"),
            "split": tr("Make blocks"),
            "target": tr("Choose it"),
            "drop": tr("Leave out"),
        }.get(self.action, "")

    @property
    def tool(self) -> str:
        """The algorithm that does it."""
        return {
            "improve": tr("Improve the map"),
            "check": tr("Map accuracy and areas"),
            "plan": tr("Sampling plan"),
            "split": tr("Block split"),
        }.get(self.action, "")


@dataclass(frozen=True)
class Headline:
    """The first of the `cards` answers the `question`, if there is one. `facts` change that answer.

    A record with neither verdict nor scores has only `details`.
    """

    question: str = ""
    cards: tuple[Card, ...] = ()
    basis: str = ""
    facts: tuple[str, ...] = ()
    why: str = ""
    code: str = ""
    title: str = ""
    meaning: str = ""
    sentence: str = ""
    steps: tuple[Step, ...] = ()
    further_steps: tuple[Step, ...] = ()
    #: Lists by their titles, for further down.
    details: tuple[tuple[str, list[str]], ...] = ()


def headline(record: Record) -> Headline:
    view = Headline()
    if record.get("diagnosis"):
        view = _diagnosis(record)
    elif record.get("improvement"):
        view = _improvement(record)
    elif record["algorithm"] == "applymodel":
        view = _applied(record)
    elif record.get("assessment") or record.get("numbers"):
        view = _accuracy(record)
    elif (record.get("evaluation") or {}).get("matched"):
        view = Headline(cards=_protocols(record), basis=_basis(record))
    notes = [note for note in record["notes"] if note["warning"]]
    facts, coverage = [str(note["text"]) for note in notes if note["alert"]], record.get("coverage")
    facts += [str(coverage["finding"])] if coverage and coverage["matters"] else []
    warnings = tr("Warnings"), [str(note["text"]) for note in notes if not note["alert"]]
    return replace(view, facts=(*view.facts, *facts), details=(*view.details, warnings))


def inputs_used(record: Record) -> str:
    """The layers of a run, by what they were used as."""
    inputs, parts = record["inputs"], []
    roles = {
        tr("Image"): ("RASTER", "EXTRA_RASTERS"),
        tr("Map"): ("MAP", "PREDICTION_RASTER", "PREDICTIONS", "FOLD_FOLDER"),
        tr("Labels"): ("LABELS", "LABEL_RASTER", "POINTS"),
        tr("Field"): ("FIELD",),
        tr("Training"): ("TRAIN", "TRAIN_RASTER"),
        tr("Test"): ("TEST", "TEST_RASTER"),
        tr("Left out"): ("DROP_BANDS",),
        tr("Area"): ("PREDICTION_AREA", "AREA"),
        tr("Target image"): ("TARGET_RASTER", "TARGET_EXTRA_RASTERS"),
        tr("Target labels"): ("TARGET_LABELS", "TARGET_LABEL_RASTER"),
        tr("New labels"): ("NEW_LABELS",),
        tr("Blocks"): ("BLOCKS",),
        tr("Model"): ("MODEL_RECORD", "MODEL_FILE", "JOBS"),
    }
    for role, names in roles.items():
        given = [inputs[name] for name in names if inputs.get(name)]
        if given:
            own = listed(each["name"] if isinstance(each, dict) else each for each in given)
            parts.append(tr("{subject}: ", subject=role) + own)
    return " \N{MIDDLE DOT} ".join(parts)


def _diagnosis(record: Record) -> Headline:
    verdict, cards = record["diagnosis"]["verdict"], _scores(record)
    steps, actions = [], verdict["actions"] or [""] * len(verdict["next_steps"])
    for note in (note for note in record["notes"] if note["drop"] and "RASTER" in record["inputs"]):
        bands = _band_names(record, note["drop"])
        text = tr("Leave out {bands}, and diagnose again.", bands=listed(bands, 4))
        steps.append(Step(text, "drop", ", ".join(bands)))
    for text, action in zip(verdict["next_steps"], actions):
        if action != "drop" or not steps:
            steps.append(Step(str(text), "" if action == "drop" else action))
    title, meaning = _verdicts()[verdict["code"]]
    return Headline(
        tr("How good will my map be?"),
        cards,
        _basis(record),
        why=tr("Why is that less than I measured?")
        if _falls(record)
        else tr("Can I trust a random split?"),
        code=verdict["code"],
        title=title,
        meaning=sentences(*_reasons(record)) or meaning,
        sentence=str(verdict["sentence"]),
        steps=tuple(steps[:MOST_STEPS]),
        further_steps=tuple(steps[MOST_STEPS:]),
        details=((tr("Limits"), [*map(str, verdict["limits"])]),),
    )


def _values(record: Record) -> dict[str, float]:
    """The scores that exist, turned so that higher is better, as shares of their scale."""
    diagnosis, metric, unlabelled = (
        record["diagnosis"],
        metric_of(record),
        record["unlabelled"] or {},
    )
    target = diagnosis["target"] or unlabelled.get("target") or {}
    every = {name: (diagnosis[name] or {}).get("value") for name in ("beside", "map", "new_region")}
    every.update(tested=(unlabelled.get("map") or {}).get("tested"))
    every.update(target=target.get("score", {}).get("value"))
    return {
        name: metric.sign * value / metric.scale
        for name, value in every.items()
        if value is not None
    }


def _falls(record: Record) -> bool:
    values = _values(record)
    return values["beside"] - values.get("target", values.get("map", values["beside"] - 1)) > SLIGHT


def _reasons(record: Record) -> list[str]:
    """From the random score to the map's in steps, and whatever stands in a surprising order."""
    values, metric = _values(record), metric_of(record)
    shown = {
        name: scored(metric, metric.sign * value * metric.scale) for name, value in values.items()
    }

    def above(first: str, second: str, by: float = SLIGHT) -> bool:
        known = first in values and second in values and shown[first] != shown[second]
        return known and values[first] - values[second] > by

    if "map" not in values or record["diagnosis"]["verdict"]["quotable"] is False:
        return [""]
    lines = [tr("A random split gives {beside}, by testing beside the training pixels.")]
    if above("beside", "tested"):
        lines.append(
            tr("Tested at the map's own distance from the labels, the model scores {tested}.")
        )
    if above("tested", "map"):
        lines.append(
            tr("The map's own pixels look harder than the labelled ones, which leaves {map}.")
        )
    elif above("map", "tested") or above("map", "beside", 0):
        lines.append(
            tr("The map's own pixels look easier than the labelled ones, which gives {map}.")
        )
    if above("new_region", "map", 0):
        lines.append(
            tr(
                "The score for new places is better, since it counts only pixels like those that "
                "you labelled."
            )
        )
    if above("new_region", "beside", 0):
        lines.append(tr("It can beat the random score by chance, where neighbours are of no help."))
    if above("map", "target"):
        lines.append(tr("The target is further off, or less alike, and comes to {target}."))
    elif above("target", "map"):
        lines.append(tr("The target's pixels are easier than the map's, and come to {target}."))
    return [line.format(**shown) for line in lines] if len(lines) > 1 else [""]


def _band_names(record: Record, numbers: list[int]) -> list[str]:
    """As bands are left out: by a name that can mean nothing else, or by number."""
    names = {band["number"]: str(band["name"]) for band in record["samples"]["bands"]}
    plain = {n: name for n, name in names.items() if re.fullmatch(r"[^\d,;][^,;]*", name)}
    return [plain[n] if [*names.values()].count(plain.get(n, "")) == 1 else str(n) for n in numbers]


def _improvement(record: Record) -> Headline:
    """Lead with the score of the map that was written. The gain is known only at the labels."""
    found = record["improvement"]
    metric = metric_of(record)
    gain = found["gain"]
    is_clear = (gain["low"] or 0) > 0
    titles = {
        "gain": (tr("Gain at the labels"), tr("Over the plain model, on the same samples.")),
        "after": (tr("Improved, at the labels"), tr("From folds that the choice never saw.")),
        "before": (tr("Plain model"), tr("Extra trees on single pixels, on the same folds.")),
    }
    of_map = area_cards(record)
    cards = [score_card(metric, name, found[key], how) for key, (name, how) in titles.items()]

    title = tr("A better map")
    meaning = tr("On labels that were held out, it is clearly better.")
    if found["keeps_plain"]:
        title = tr("The plain model stays")
        meaning = ""
    elif found["elsewhere"]:
        title = tr("Better at the labels") if is_clear else tr("No clear gain")
        meaning = tr("Whether the target gains too is not known. Only check points can tell.")
    elif not is_clear:
        title = tr("Probably a better map") if (gain["value"] or 0) > 0 else tr("No clear gain")
        meaning = tr("These labels are too few to be sure of the gain.")
    basis = tr(
        "{measure}, with 95 % intervals. Those at the labels are of {count:,} samples of the "
        "labelled area.",
        measure=score_name(record),
        count=record["samples"]["count"],
    )
    shift = (record["unlabelled"] or {}).get("shift")
    says_more = shift and (shift["found"] or shift["loss"]["value"] is None)
    check = tr("Label the check points, to measure the map instead of estimating it.")
    return Headline(
        tr("How good is this map?") if of_map else tr("How much better is the map?"),
        (*of_map, *cards),
        basis,
        (str(shift["finding"]),) if shift and says_more else (),
        why=tr("What has changed?"),
        code="none" if is_clear and not found["elsewhere"] else "inconclusive",
        title=title,
        meaning=meaning,
        sentence=str(found["finding"]),
        steps=(Step(check, "check"),),
    )


def _applied(record: Record) -> Headline:
    basis = tr("{measure}, with its 95 % interval.", measure=score_name(record))
    return Headline(tr("How good is this map?"), tuple(area_cards(record)), basis)


def _accuracy(record: Record) -> Headline:
    points, metric = record["points"], metric_of(record)
    advice = tr("Quote it for this map: it was measured there.")
    if record["numbers"]:
        titles = {"rmse": tr("RMSE"), "bias": tr("Bias"), "r2": "R²"}
        cards = tuple(
            score_card(
                replace(metric, scale=1) if key == "r2" else metric,
                title,
                record["numbers"][key],
                advice,
            )
            for key, title in titles.items()
        )
    else:
        overall = record["assessment"]["accuracy"]["overall"]
        cards = (score_card(metric, tr("Overall accuracy"), overall, advice),)
    basis = tr("Points planned: {planned:,}, labelled: {labelled:,}, skipped: {skipped:,}.")
    basis = basis.format(**points) if points else ""
    return Headline(tr("How good is my map?"), cards, basis, accuracy_caveats(record))


def accuracy_caveats(record: Record) -> tuple[str, ...]:
    """Return what a map's accuracy leaves out: a part of the area, and some of the points."""
    caveats = []
    unmapped = record["unmapped"] or 0
    if unmapped >= LEAST_UNMAPPED:
        share = f"{unmapped:.0%}" if 0.01 <= unmapped <= 0.99 else f"{unmapped:.1%}"
        of_area = tr("{share} of the area has no class, and is not in these figures.")
        of_extent = tr("{share} of the map's extent has no class, and is not in these figures.")
        if record["numbers"]:
            of_area = tr("{share} of the area has no value, and is not in these figures.")
            of_extent = tr("{share} of the map's extent has no value, and is not in these figures.")
        has_area = "AREA" in record.get("inputs", {})
        caveats.append((of_area if has_area else of_extent).format(share=share))
    points = record["points"]
    if points and points["skipped"]:
        caveats.append(
            tr(
                "Labelling skipped {points}. Those are often the hard ones, so rely on the "
                "interval, which allows for that.",
                points=counted(points["skipped"], "point"),
            )
        )
    return tuple(caveats)


def _verdicts() -> dict[str, tuple[str, str]]:
    return {
        "none": (
            tr("No clear fault"),
            tr("Testing away from the training samples shows no clear sign of an inflated score."),
        ),
        "leakage": (
            tr("Neighbour leakage"),
            tr("A random split flatters this model: it tests on neighbours of what it trained on."),
        ),
        "generalisation": (
            tr("Failure to generalise"),
            tr("The model does poorly away from its labels, and another split will not mend that."),
        ),
        "both": (
            tr("Leakage and failure to generalise"),
            tr("A random split flatters this model, and it does poorly away from its labels."),
        ),
        "inconclusive": (
            tr("Inconclusive"),
            tr("The labels do not allow a verdict. What would settle it is listed below."),
        ),
    }


def _scores(record: Record) -> tuple[Card, ...]:
    """A target comes first, and its measured score replaces the expected one."""
    diagnosis, metric = record["diagnosis"], metric_of(record)
    *target, on_map = area_cards(record)
    if diagnosis["target"]:
        advice = tr("Quote it for the target: it was measured there.")
        target = [score_card(metric, tr("On the target"), diagnosis["target"]["score"], advice)]
    near = tr("Quote it only for places as near to labels as the labels are to each other.")
    like = tr("Quote it for a region without labels that is like the labelled one.")
    last = score_card(metric, tr("In a new region"), diagnosis["new_region"], like)
    dated = {
        "dates": (tr("On a new date"), tr("Quote it for other dates at the labelled places.")),
        "both": (tr("At a new place and date"), like),
    }
    if new := dated.get(record["split"]["protocol"]["hold_out"]):
        last = score_card(metric, new[0], diagnosis["new_region"], new[1])
    if diagnosis["evidence"]["known_fields"]:
        advice = tr("Quote it for new pixels of the labelled fields, not for new regions.")
        last = score_card(metric, tr("In known fields"), diagnosis["spatial"], advice)
    cards = (
        *target,
        on_map,
        score_card(metric, tr("Beside the labels"), diagnosis["beside"], near),
        last,
    )
    if diagnosis["verdict"]["quotable"] is False:
        advice = tr("Do not quote it: a constant answer scores {score}.")
        advice = advice.format(score=scored(metric, diagnosis["no_skill"]))
        return tuple(replace(card, advice=advice) for card in cards)
    return cards


def _protocols(record: Record) -> tuple[Card, ...]:
    arms = {
        "random": (tr("Random"), tr("Test samples lie among the training samples.")),
        "matched": (
            tr("Random, same size"),
            tr("The same, with as few training samples as the spatial split leaves."),
        ),
        "spatial": (tr("Spatial"), tr("Test samples lie apart from the training samples.")),
        "sites": (
            tr("Whole sites"),
            tr(
                "The labels lie at sites that are far apart, and each is tested by a model of the "
                "others."
            ),
        ),
    }
    metric = metric_of(record)
    cards = (
        Card(title, scored(metric, record["evaluation"][arm]["score"]["mean"]), "", advice)
        for arm, (title, advice) in arms.items()
        if record["evaluation"][arm]
    )
    gap = tr("Same-size random against spatial: the loss that sample size does not explain.")
    return (*cards, Card(tr("Gap"), scored(metric, record["evaluation"]["gap"]), "", gap))


def _basis(record: Record) -> str:
    text = tr("{measure} of {model} on {count:,} samples.")
    if record.get("diagnosis"):
        text = tr("{measure} of {model} on {count:,} samples, with 95 % intervals.")
    model, count = record["evaluation"]["model"]["name"], record["samples"]["count"]
    return text.format(measure=score_name(record), model=model, count=count)
