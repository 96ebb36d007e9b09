"""Whether points lie on a model's training places more often than a fresh sample would.

A fresh sample meets training pixels in proportion to their area, and rightly so: they are part of
the map. Only points that were themselves trained on meet them more often.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import brentq
from scipy.special import rel_entr
from scipy.stats import poisson

from ..arrays import Array, renumber
from ..errors import InputError
from ..geo.sites import Sites
from .training_places import TrainingPlaces

#: The log-likelihood ratio that a fresh sample exceeds about once in 10,000 times.
LEAST_EVIDENCE = 8.0
#: A surplus of training places among the pixels to draw from is mended if it is as rare as this.
SURPLUS_CHANCE = 0.05
#: The neighbours of a pixel that `TrainingPlaces.hold_nearby` looks at.
NEIGHBOURS = 8


def are_trained_on(hits: Array, weight: Array, chances: Array, independent: float = 1) -> bool:
    """Return whether weighted points meet the training places more often than by chance.

    `hits` is what `TrainingPlaces.hold` gives, and `chances` has each filter's share of the area.
    Of points in clusters, only a share is `independent`.
    """
    shares = weight / weight.sum()
    evidence = [_evidence(row, shares, chance) for row, chance in zip(hits, chances)]
    return max(evidence) * independent > LEAST_EVIDENCE


def trained_on_error(hits: Array) -> InputError:
    """Return the refusal of points that `are_trained_on`."""
    return InputError(
        "The map was trained on these points: about {hits:,} of the {count:,} lie on its training "
        "labels, which is more than chance explains. They would make it look better than it is. "
        "Label fresh points: the check points that were drawn with this map, or a new sampling "
        "plan of it. Keep those out of the training labels.",
        hits=int(hits.any(axis=0).sum()),
        count=hits.shape[1],
    )


def check_fresh(points: Sites, weight: Array, training: Sites) -> None:
    """Refuse points of an image that are among the `training` sites.

    There is no map to measure the chance on, but a fresh point is no likelier to lie on a training
    pixel than its neighbours are.
    """
    if points.grid is None:
        raise ValueError("The points lie on no image.")
    places = TrainingPlaces.of(training, points.grid)
    hits = places.hold(points.xy, points.crs)
    nearby = places.hold_nearby(points.xy, points.crs) @ (weight / weight.sum())
    error = np.sqrt(nearby * (1 - nearby) / (NEIGHBOURS * len(weight)))
    false_rates = [pixel_filter.false_rate for pixel_filter in places.filters]
    chances = np.maximum(nearby + error, false_rates)
    if are_trained_on(hits, weight, chances):
        raise trained_on_error(hits)


def fresh_pixels(pixels: Sites, training: Sites) -> Array:
    """Return a mask of those of an image's sampled `pixels` that check points may be drawn from.

    Each run samples the same pixels, so earlier check points that have joined the `training` sites
    are all among them. Only as many of those are kept as chance would have brought.
    """
    kept = np.ones(len(pixels), bool)
    if pixels.grid is None:
        return kept
    places = TrainingPlaces.of(training, pixels.grid)
    on_lone_label = np.flatnonzero(places.hold(pixels.xy, pixels.crs)[0])
    by_chance = places.hold_nearby(pixels.xy, pixels.crs)[0].sum()
    if poisson.sf(len(on_lone_label) - 1, by_chance) < SURPLUS_CHANCE:
        surplus = np.random.default_rng(0).permutation(on_lone_label)[round(by_chance) :]
        kept[surplus] = False
    return kept


def _evidence(hits: Array, weight: Array, chance: float) -> float:
    """Return the log-likelihood ratio of the hits against the likeliest rates that give `chance`.

    Points of like weight form a stratum, with a rate of its own. One stratum may hold all training
    places, as where a rare class is mapped only around its labels.
    """
    weight_step = np.round(2 * np.log2(weight / weight.max()))  # Each step is a factor of √2.
    stratum = renumber(weight_step.astype(np.int64))
    sizes = np.bincount(stratum)
    shares = np.bincount(stratum, weight)
    rates = np.bincount(stratum, weight * hits) / shares
    chance = max(chance, 1e-9)
    if shares @ rates <= chance + 1e-9:
        return 0.0

    def fitted(log_multiplier: float) -> Array:
        """Return the rates of greatest likelihood, at a Lagrange multiplier of the constraint."""
        pull = np.exp(log_multiplier) * shares / sizes
        root = np.sqrt(np.maximum((1 + pull) ** 2 - 4 * pull * rates, 0))
        return np.minimum(2 * rates / (1 + pull + root), 1)

    log_multiplier = brentq(lambda guess: shares @ fitted(guess) - chance, -50, 80)
    best = fitted(log_multiplier)
    divergence = rel_entr(rates, best) + rel_entr(1 - rates, np.maximum(1 - best, 1e-12))
    return float(sizes @ divergence)
