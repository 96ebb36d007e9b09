"""The atlas of a run that has just ended."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.evaluation.predictions import Repeats
from ..core.language import tr
from ..core.progress import Progress
from ..core.reporting.atlas import Atlas, make_atlas
from ..core.reporting.record import plain
from ..core.samples.loading import load_samples
from ..core.samples.target import load_target
from ..core.splits.account import account_for
from ..core.splits.plan import Plan
from ..core.studies.splitting import Splitting, split_samples
from .arguments import Arguments
from .parameters.protocol import read_split_request
from .parameters.samples import read_sample_source
from .parameters.target import read_target


def atlas_of(arguments: Arguments, sections: Mapping[str, Any], progress: Progress) -> Atlas | None:
    """A record's sections lack the samples, so the split is laid again and checked against them."""
    if "split" not in sections or "METHOD" not in arguments:
        return None
    quiet = progress.quiet()
    splitting = _split_again(arguments, sections, quiet)
    predictions = sections["evaluation"].predictions if "evaluation" in sections else {}
    counts = account_for(splitting.samples, splitting.plan, quiet, splitting.repeat).folds
    if plain(counts) != plain(sections["split"].folds) or (
        predictions and not _same_folds(splitting.plan, predictions["spatial"].folds)
    ):
        progress.warn(tr("An input changed during the run, so the dock cannot map its folds."))
        return None
    widths = [step.width for step in sections["curve"].steps] if "curve" in sections else []
    return make_atlas(splitting, predictions, widths, quiet)


def _split_again(
    arguments: Arguments, sections: Mapping[str, Any], progress: Progress
) -> Splitting:
    account = sections["split"]
    source = read_sample_source(arguments, progress, needs_image=False)
    window = account.protocol.window if {"evaluation", "curve"} & set(sections) else 1
    samples = load_samples(source, progress, window)
    target = read_target(arguments, progress) if "diagnosis" in sections else None
    if target is not None:
        samples = load_target(samples, source, target, window, progress)[0]
    size = account.block_size and account.block_size.value
    protocol = replace(account.protocol, block_size=size, buffer=account.buffer.value)
    request = replace(read_split_request(arguments, source.crs, progress), protocol=protocol)
    return split_samples(samples, request, progress).showing(arguments.get("REPEAT", 1) - 1)


def _same_folds(plan: Plan, used: Repeats) -> bool:
    laid = [fold for repeat in range(len(plan.splits)) for fold in plan.folds(repeat)]
    tested = [fold for folds in used for fold in folds]
    return len(laid) == len(tested) and all(
        np.array_equal(one.test, other.test) and np.array_equal(one.train, other.train)
        for one, other in zip(laid, tested)
    )
