"""All repeats of a split in one small file, and a text that lets others reuse and cite it."""

from __future__ import annotations

import hashlib
from pathlib import Path

import numpy as np

from .. import __version__
from ..geo.distance_metric import Ground
from ..language import tr
from ..phrases import counted, sentences
from ..samples.samples import Samples
from .export import sample_codes
from .methods import method_names
from .plan import Plan


def describe_split(samples: Samples, plan: Plan, drafts: Path) -> None:
    """Write split.npz, with each sample's role in each fold, and split.txt into `drafts`."""
    folds = [(index + 1, fold) for index in range(len(plan.splits)) for fold in plan.folds(index)]
    roles = np.zeros((len(folds), len(samples)), np.uint8)
    for role, (_, fold) in zip(roles, folds):
        role[fold.train] = 1
        role[fold.test] = 2
    pixels = np.asarray(samples.sites.pixels, "<i4")
    np.savez_compressed(
        drafts / "split.npz",
        row=pixels[:, 0],
        column=pixels[:, 1],
        label=sample_codes(samples.labels),
        role=roles,
        repeat=np.array([repeat for repeat, _ in folds]),
        fold=np.array([fold.number for _, fold in folds]),
    )
    fingerprint = hashlib.sha256(pixels.tobytes() + roles.tobytes()).hexdigest()[:16]
    legend = tr(
        "split.npz has each sample's row, column and label. Each line of its array 'role' is one "
        "fold, named by 'repeat' and 'fold': 1 trains, 2 is tested, and 0 is neither."
    )
    cited = tr("The split's fingerprint is {key}.", key=fingerprint)
    text = sentences(_summary(samples, plan), cited)
    (drafts / "split.txt").write_text(f"{text}\n\n{legend}\n", encoding="utf-8")


def _summary(samples: Samples, plan: Plan) -> str:
    """Return how the samples were split, and what keeps the tests apart in space and in time."""
    folds = [fold for repeat in range(len(plan.splits)) for fold in plan.folds(repeat)]
    how = tr(
        "{samples} were split with GeoHoldout {version} (seed {seed}) by {method}, in {repeats} "
        "of {folds}. On average {train:,.0f} samples train and {test:,.0f} are tested.",
        samples=counted(len(samples), "sample"),
        version=__version__,
        seed=plan.config.seed,
        method=_method(samples, plan),
        repeats=counted(len(plan.splits), "repeat"),
        folds=counted(len(plan.folds(0)), "fold"),
        train=np.mean([len(fold.train) for fold in folds]),
        test=np.mean([len(fold.test) for fold in folds]),
    )
    in_space = ""
    if plan.holds_places:
        in_space = tr(
            "No test sample lies within {buffer} of a training sample, and no window of {window} "
            "by {window} pixels around one overlaps that of the other.",
            buffer=samples.sites.ground.length(plan.buffer.value),
            window=plan.config.window,
        )
    in_time = ""
    if plan.time_buffer:
        in_time = tr(
            "Each fold holds out whole periods of dates, with a buffer of {days}.",
            days=Ground("days").length(plan.time_buffer.value),
        )
    return sentences(how, in_space, in_time)


def _method(samples: Samples, plan: Plan) -> str:
    """Return what the samples were split by, for use within a sentence."""
    if not plan.holds_places:
        return tr("their dates")
    method = tr("ready-made blocks") if plan.given else method_names()[plan.config.method][1]
    if not plan.block_size:
        return method
    size = samples.sites.ground.length(plan.block_size.value)
    return tr("{method} of {size}", method=method, size=size)
