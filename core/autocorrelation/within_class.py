"""The autocorrelation that a model can memorise: what is left once the label is known."""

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

MAX_SAMPLES = 12_000
MAX_CLASS_SAMPLES = 3_000
BINS = 24
LEAST_PAIRS = 30


def residual_semivariogram(samples: Samples, progress: Progress) -> Semivariogram:
    """The semivariogram whose range drives leakage.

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
    bands, labels = standardise(samples.spectra), samples.labels
    if samples.features.shape[1] == 0:
        name, residuals = tr("the labels"), labels.columns()
    elif labels.classes is None:
        name = tr("the regression residuals")
        residuals = _ridge_residuals(bands, labels.values)[:, None]
    else:
        name, residuals = tr("the within-class residuals"), bands / np.sqrt(max(bands.shape[1], 1))
        for index in members(labels.values):
            residuals[index] -= residuals[index[0]]  # Makes a uniform class exactly zero.
            residuals[index] -= residuals[index].mean(axis=0)
    curve = _sample_semivariogram(name, samples.sites, residuals, "spherical", progress)
    # As the log shows it: typed back in as BUFFER, it gives the same split.
    shown = curve.fit.range and float(figure(curve.fit.range).replace(",", ""))
    return replace(curve, fit=replace(curve.fit, range=shown))


def class_semivariograms(
    samples: Samples, values: Array, model: str | None, progress: Progress
) -> tuple[Semivariogram, ...]:
    """The semivariogram of one value per sample, inside each class."""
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
    """Bins widen with distance: labels lie in small patches that are far apart."""
    places = np.unique(sites.space, axis=0)
    if len(places) > 2:
        gaps = cKDTree(places).query(places, 2)[0][:, 1]
        shortest, longest = np.quantile(gaps, 0.05) * 1.05, sites.diagonal / 3
        if shortest < longest:
            edges = np.append(0, np.geomspace(shortest, longest, BINS))
            sums = point_lag_sums(sites, values, edges, progress)
            return semivariogram(name, _merge_sparse_bins(sums), model)
    none = np.empty(0)
    return Semivariogram(name, sites.ground.unit, none, none, none, Fit(Structure.TOO_FEW_PAIRS))


def _merge_sparse_bins(sums: LagSums) -> LagSums:
    starts, held = [0], 0
    for index, pairs in enumerate(sums.pairs.sum(axis=0)):
        held += pairs
        if held >= LEAST_PAIRS:
            starts.append(index + 1)
            held = 0
    starts = starts[:-1] or [0]
    tables = [sums.pairs, sums.distances, sums.squared_differences, sums.products]
    pairs, distances, squares, products = np.add.reduceat(tables, starts, axis=2)
    edges = sums.edges[[*starts, -1]]
    return LagSums(edges, pairs, distances, squares, products, sums.variance, sums.unit)


def _ridge_residuals(bands: Array, labels: Array) -> Array:
    """Leave-one-out residuals at the best penalty; fitted ones vanish when bands are many."""
    centred = labels - labels.mean()
    if bands.shape[1] == 0:
        return centred
    basis, singular, _ = np.linalg.svd(bands, full_matrices=False)
    candidates = []
    for penalty in len(labels) * np.logspace(-5, 2, 8):
        kept = singular**2 / (singular**2 + penalty)
        leverage = basis**2 @ kept + 1 / len(labels)
        candidates.append((centred - basis @ (kept * (basis.T @ centred))) / (1 - leverage))
    return min(candidates, key=lambda residuals: float(residuals @ residuals))
