"""Folds that hold out whole study sites: groups of samples that lie far apart.

Spatial blocks may only divide each site, and then no fold tests a site that the model has not seen.
"""

from __future__ import annotations

import numpy as np

from ..geo.far_sites import far_sites
from ..geo.sites import Sites
from .buffers import clearances
from .config import Method
from .plan import LEAST_SAMPLES, Plan
from .split import Fold, Split

#: More study sites than this are each about a block.
MOST_SITES = 12
#: A site with more than this share of the samples leaves too few others to train on.
LARGEST_SHARE = 0.9
#: The plan keeps its sites whole if less than this share of its tests have training at their site.
_DIVIDED_SHARE = 0.5


def site_folds(sites: Sites, plan: Plan) -> list[Fold]:
    """Return folds of whole study sites, with the plan's buffer, from the samples' locations.

    There are none if the labels are one site, if the plan keeps its sites whole already, holds out
    dates or matches distances, or if a fold would have too little to train on.
    """
    site = far_sites(sites, MOST_SITES, LARGEST_SHARE)
    if site is None or plan.holds_dates or plan.config.method == Method.DISTANCE_MATCHED:
        return []
    site_is_trained = [np.isin(site[fold.test], site[fold.train]) for fold in plan.folds(0)]
    if np.concatenate(site_is_trained).mean() < _DIVIDED_SHARE:
        return []
    # From the largest site down, each goes to the fold that has the fewest samples.
    sizes = np.bincount(site)
    fold_sizes = np.zeros(min(len(sizes), plan.config.folds))
    fold_of = np.empty(len(sizes), int)
    for number in np.argsort(-sizes, kind="stable"):
        smallest = fold_sizes.argmin()
        fold_of[number] = smallest + 1
        fold_sizes[smallest] += sizes[number]
    unbuffered = clearances(sites, Split(site, fold_of), plan.config.window)
    folds = [clearance.fold(plan.buffer.value) for clearance in unbuffered]
    if min(len(fold.train) for fold in folds) < LEAST_SAMPLES:
        return []
    return plan.limited(folds)
