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
from ..core.samples.census import take_census
from ..core.samples.loading import load_samples
from ..core.splits.account import account_for
from ..core.splits.plan import Plan
from ..core.studies.splitting import Splitting, split_samples
from ..core.studies.validation import Request, load_request
from .arguments import Arguments
from .parameters.model import read_trial
from .parameters.protocol import read_split_request
from .parameters.samples import read_sample_source


def atlas_of(arguments: Arguments, sections: Mapping[str, Any], progress: Progress) -> Atlas | None:
    """A record's sections lack the samples, so the split is laid again and checked against them."""
    if "split" not in sections or "METHOD" not in arguments:
        return None
    quiet = progress.quiet()
    splitting = _split_again(arguments, sections, quiet)
    predictions = sections["evaluation"].predictions if "evaluation" in sections else {}
    counts = account_for(splitting.samples, splitting.plan, quiet, splitting.repeat).folds
    laid, used = (
        (take_census(splitting.samples), counts),
        (sections["samples"], sections["split"].folds),
    )
    if plain(laid) != plain(used) or (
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
    request = read_split_request(arguments, source.crs, progress)
    if "MODEL" in arguments:
        samples = load_request(Request(source, request, read_trial(arguments)), progress)
    else:
        samples = load_samples(source, progress)
    if samples.bands:  # A target may have lacked some.
        samples = samples.with_bands([band.number for band in sections["samples"].bands])
    size = account.block_size and account.block_size.value
    protocol = replace(account.protocol, block_size=size, buffer=account.buffer.value)
    request = replace(request, protocol=protocol)
    return split_samples(samples, request, progress).showing(arguments.get("REPEAT", 1) - 1)


def _same_folds(plan: Plan, used: Repeats) -> bool:
    laid = [fold for repeat in range(len(plan.splits)) for fold in plan.folds(repeat)]
    tested = [fold for folds in used for fold in folds]
    return len(laid) == len(tested) and all(
        np.array_equal(one.test, other.test) and np.array_equal(one.train, other.train)
        for one, other in zip(laid, tested)
    )
