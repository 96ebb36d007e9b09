"""Semivariograms within classes: of what is left in the bands once the label is known.

Patches of one class make any image autocorrelated. Only this remainder can a model memorise.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Array, members, standardise
from ..geo.sites import Sites
from ..language import tr
from ..phrases import counted, figure
from ..progress import Progress
from ..samples.samples import Samples
from .fit import Fit, Structure
from .lags import LagSums
from .point_lags import point_lag_sums, thin_in_clusters
from .semivariogram import Semivariogram, semivariogram

#: More samples, in all or of one class, are thinned in random clusters.
MAX_SAMPLES = 12_000
MAX_CLASS_SAMPLES = 3_000
BINS = 24
#: A bin with fewer pairs is merged with its neighbour.
LEAST_PAIRS = 30


def residual_semivariogram(samples: Samples, progress: Progress) -> Semivariogram:
    """Return the semivariogram of the samples' residuals, whose range drives leakage.

    For classes: standardised bands minus their class means, averaged over the bands. For numbers:
    the residuals of a ridge regression of the label on the bands. The model is always spherical:
    the best of three flips between near-equal fits whose ranges differ twofold. Samples without
    features have only their labels to go by.
    """
    kept = thin_in_clusters(samples.sites, MAX_SAMPLES)
    if len(kept) < len(samples):
        progress.note(
            "The range comes from {samples}, in random clusters.",
            samples=counted(len(kept), "sample"),
        )
        samples = samples.take(kept)
    bands = standardise(samples.spectra)
    labels = samples.labels
    if samples.features.shape[1] == 0:
        name = tr("the labels")
        residuals = labels.columns()
    elif labels.classes is None:
        name = tr("the regression residuals")
        residuals = _ridge_residuals(bands, labels.values)[:, None]
    else:
        name = tr("the within-class residuals")
        residuals = bands / np.sqrt(max(bands.shape[1], 1))
        for index in members(labels.values):
            residuals[index] -= residuals[index[0]]  # Makes a uniform class exactly zero.
            residuals[index] -= residuals[index].mean(axis=0)
    curve = _sample_semivariogram(name, samples.sites, residuals, "spherical", progress)
    # Rounded as the log shows it: typed back in as BUFFER, it gives the same split.
    rounded_range = curve.fit.range
    if rounded_range:
        rounded_range = float(figure(rounded_range).replace(",", ""))
    return replace(curve, fit=replace(curve.fit, range=rounded_range))


def class_semivariograms(
    samples: Samples, values: Array, model: str | None, progress: Progress
) -> tuple[Semivariogram, ...]:
    """Return a semivariogram for each class, of one value per sample. NaN is left out."""
    names = samples.labels.classes or ()
    curves = []
    for code, name in enumerate(names):
        index = np.flatnonzero((samples.labels.values == code) & ~np.isnan(values))
        index = index[thin_in_clusters(samples.sites.take(index), MAX_CLASS_SAMPLES)]
        step = progress.part(code / len(names), (code + 1) / len(names))
        sites = samples.sites.take(index)
        curves.append(_sample_semivariogram(name, sites, values[index, None], model, step))
    return tuple(curves)


def _sample_semivariogram(
    name: str, sites: Sites, values: Array, model: str | None, progress: Progress
) -> Semivariogram:
    """Return a semivariogram whose bins widen with distance, as labels lie in far-apart patches."""
    places = np.unique(sites.space, axis=0)
    if len(places) > 2:
        to_nearest = cKDTree(places).query(places, 2)[0][:, 1]
        # The first bin ends just beyond the closest 5 % of nearest neighbours.
        shortest = np.quantile(to_nearest, 0.05) * 1.05
        longest = sites.diagonal / 3
        if shortest < longest:
            edges = np.append(0, np.geomspace(shortest, longest, BINS))
            sums = point_lag_sums(sites, values, edges, progress)
            return semivariogram(name, _merge_sparse_bins(sums), model)
    empty = np.empty(0)
    return Semivariogram(name, sites.ground.unit, empty, empty, empty, Fit(Structure.TOO_FEW_PAIRS))


def _merge_sparse_bins(sums: LagSums) -> LagSums:
    """Return the sums with consecutive bins merged until each has `LEAST_PAIRS`."""
    starts = [0]
    pairs_so_far = 0
    for index, pairs in enumerate(sums.pairs.sum(axis=0)):
        pairs_so_far += pairs
        if pairs_so_far >= LEAST_PAIRS:
            starts.append(index + 1)
            pairs_so_far = 0
    starts = starts[:-1] or [0]  # What is left over joins the last full bin.
    tables = [sums.pairs, sums.distances, sums.squared_differences, sums.products]
    pairs, distances, squares, products = np.add.reduceat(tables, starts, axis=2)
    edges = sums.edges[[*starts, -1]]
    return LagSums(edges, pairs, distances, squares, products, sums.variance, sums.unit)


def _ridge_residuals(bands: Array, labels: Array) -> Array:
    """Return a ridge regression's leave-one-out residuals, at the penalty that minimises them.

    Its fitted residuals would vanish when bands are many.
    """
    centred = labels - labels.mean()
    if bands.shape[1] == 0:
        return centred
    basis, singular, _ = np.linalg.svd(bands, full_matrices=False)
    candidates = []
    for penalty in len(labels) * np.logspace(-5, 2, 8):
        shrinkage = singular**2 / (singular**2 + penalty)
        leverage = basis**2 @ shrinkage + 1 / len(labels)
        fitted = basis @ (shrinkage * (basis.T @ centred))
        candidates.append((centred - fitted) / (1 - leverage))
    return min(candidates, key=lambda residuals: float(residuals @ residuals))
