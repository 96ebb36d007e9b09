"""Where the errors lie: by block, by class, by position in a patch, and by distance to training."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Array, group_means
from ..autocorrelation.local import getis_ord, group_excess, local_moran
from ..autocorrelation.moran import (
    Autocorrelation,
    nearest_links,
    place_means,
    site_autocorrelation,
)
from ..geo.sites import Sites
from ..language import tr
from ..samples.edges import Position, positions
from ..samples.labels.values import Labels
from ..samples.maps.predicted import Predicted
from ..statistics.resampling import Estimate, Resampler

#: The false discovery rate of the tests for hot spots (Benjamini and Hochberg).
FALSE_DISCOVERIES = 0.05
#: Errors count as local when the surplus in the blocks that stand out is this share of them all.
SURPLUS = 0.05
#: The error by distance to training has up to this many bins.
DISTANCE_BINS = 8
#: There are fewer bins, down to two, where each would hold fewer samples than this.
SAMPLES_PER_BIN = 20


@dataclass(frozen=True)
class BlockErrors:
    """The errors of the blocks, and their tests for hot spots. Each array has a value per block."""

    samples: Array
    #: The mean error.
    error: Array
    #: The mean error that the block's mix of labels would give anywhere else.
    expected: Array
    #: How far `error` is from `expected`, in standard deviations.
    z: Array
    #: The p-value of `z`, adjusted for false discoveries. So are the other two `q`.
    q: Array
    #: Getis-Ord Gi* of `z`, over the block and its nearest ones.
    gi_z: Array
    gi_q: Array
    #: Local Moran's I of `z`.
    local_i: Array
    local_q: Array
    #: 1 or -1 for clearly more or fewer errors than expected, alone or with its neighbours. Else 0.
    spot: Array


@dataclass(frozen=True)
class Subset:
    """The mean error of some samples, and the one `expected` from their mix of labels."""

    #: A class, a range of values, a position in a patch, or a median distance to training.
    key: str | float
    samples: int
    error: Estimate
    expected: float


@dataclass(frozen=True)
class ErrorMap:
    """The mean `error` of some predictions, and where it lies.

    An error is 1 for a wrong class, and the absolute error for a number.
    """

    error: float
    #: "local" if hot spots hold a surplus of the errors, and else "uniform".
    pattern: str
    finding: str
    #: The hot spots' share of all samples.
    hot_sample_share: float
    #: The hot spots' share of all errors.
    hot_error_share: float
    blocks: BlockErrors
    by_class: tuple[Subset, ...]
    #: By where a sample lies in its labelled field: inside, at its rim, or beside another class.
    by_position: tuple[Subset, ...]
    by_distance: tuple[Subset, ...]
    #: How much less the samples nearest to training err than the furthest, label for label.
    near_gain: Estimate | None
    #: Whether test samples have neighbours in training. Only then can `near_gain` be leakage.
    has_neighbours: bool
    #: Moran's I of the errors. None if all places have the same error.
    moran: Autocorrelation | None

    @property
    def hot_spots(self) -> int:
        """The number of blocks with clearly more errors than expected."""
        return int((self.blocks.spot > 0).sum())


def map_errors(predicted: Predicted, block: Array, resampler: Resampler) -> ErrorMap:
    """Return where the errors of some predictions lie.

    `block` numbers the samples' blocks from 0, without gaps.
    """
    samples = predicted.samples
    loss = predicted.loss
    labels = samples.labels
    sites = samples.sites
    strata = labels.strata()
    stratum_means = np.bincount(strata, loss) / np.maximum(np.bincount(strata), 1)
    expected = stratum_means[strata]

    def subset(key: str | float, chosen: Array) -> Subset:
        draws = resampler.means(np.where(chosen, loss, np.nan)[None])
        error = resampler.estimate(float(loss[chosen].mean()), draws)
        if len(np.unique(block[chosen])) < 2:
            error = Estimate(error.value, np.nan, np.nan, np.nan)
        if labels.classes:
            error = resampler.as_share(error, chosen)
        error = replace(error, low=float(np.maximum(error.low, 0)))
        return Subset(key, int(chosen.sum()), error, float(expected[chosen].mean()))

    blocks = _block_errors(sites, loss, block, strata)
    hot = (blocks.spot > 0)[block]
    total_loss = loss.sum() or 1
    surplus = (loss - expected)[hot].sum() / total_loss
    hot_sample_share = float(hot.mean())
    hot_error_share = float(loss[hot].sum() / total_loss)
    pattern = "local" if surplus >= SURPLUS else "uniform"
    position = positions(samples)
    kinds = [kind for kind in Position if position is not None and (position == kind).any()]
    first_samples = np.unique(labels.values if labels.classes else strata, return_index=True)[1]
    ordered_strata = strata[first_samples]
    places, place_errors = place_means(sites, loss[:, None])
    rings = [] if predicted.distance is None else _rings(predicted.distance)
    return ErrorMap(
        float(loss.mean()),
        pattern,
        _finding(pattern, blocks, hot_sample_share, hot_error_share),
        hot_sample_share,
        hot_error_share,
        blocks,
        tuple(subset(_stratum_name(labels, strata == s), strata == s) for s in ordered_strata),
        tuple(subset(kind.name.lower(), np.asarray(position == kind)) for kind in kinds),
        tuple(subset(distance, ring) for distance, ring in rings),
        _near_gain(loss - expected, [ring for _, ring in rings], resampler),
        predicted.distance is not None and _has_neighbours(places, predicted.distance),
        site_autocorrelation(places, place_errors, queen=True) if np.ptp(place_errors) else None,
    )


def _block_errors(sites: Sites, loss: Array, block: Array, strata: Array) -> BlockErrors:
    """Return the blocks' errors and tests.

    The neighbourhood tests run on the blocks' z, which is free of label mix and size.
    """
    counts = np.bincount(block)
    expected, excess = group_excess(loss, block, strata, _quarters(sites.uv, block))
    error = np.bincount(block, loss) / counts
    expected = expected / counts
    links = nearest_links(group_means(sites.space, block))[1]
    gi_star = getis_ord(excess.z, links)
    local_i, moran_test = local_moran(excess.z, links)
    alone = excess.found(FALSE_DISCOVERIES)
    together = gi_star.found(FALSE_DISCOVERIES)
    # A block shares its neighbourhood's sign only if its own z lies on that side.
    with_neighbours = np.where(together == np.sign(excess.z), together, 0)
    spot = np.where(alone != 0, alone, with_neighbours)
    return BlockErrors(
        counts,
        error,
        expected,
        excess.z,
        excess.q,
        gi_star.z,
        gi_star.q,
        local_i,
        moran_test.q,
        spot,
    )


def _quarters(uv: Array, block: Array) -> Array:
    """Return each sample's quarter of its block, from 0 to 3.

    A block's samples are halved from west to east, and each half from south to north.
    """
    part = block
    for along in (uv.T[::-1], uv.T):
        order = np.lexsort((*along, part))
        sizes = np.bincount(part)
        rank = np.empty(len(part), int)
        starts = np.cumsum(sizes) - sizes
        rank[order] = np.arange(len(part)) - starts[part[order]]
        is_upper_half = 2 * rank >= sizes[part]
        part = 2 * part + is_upper_half
    return part % 4


def _rings(distance: Array) -> list[tuple[float, Array]]:
    """Return bins of about equal size, nearest first: each one's median distance and its mask.

    Equal distances share a bin, and distances of 0 have one to themselves.
    """
    rings = []
    unbinned = ~np.isnan(distance)
    bins = int(np.clip(unbinned.sum() // SAMPLES_PER_BIN, 2, DISTANCE_BINS))
    for remaining in range(bins, 0, -1):
        if unbinned.any():
            nearest = distance[unbinned].min()
            edge = (
                np.quantile(distance[unbinned], 1 / remaining) if nearest or remaining == 1 else 0
            )
            ring = unbinned & (distance <= edge * (1 + 1e-6))
            rings.append((float(np.median(distance[ring])), ring))
            unbinned = unbinned & ~ring
    return rings


def _has_neighbours(places: Sites, distance: Array) -> bool:
    """Return whether some tests are about as near to training as the nearest are to each other."""
    to_nearest_other = cKDTree(places.space).query(places.space, [2])[0]
    spacing = places.ground.arc(to_nearest_other)
    return bool(np.nanquantile(distance, 0.01) <= 1.5 * np.quantile(spacing, 0.1))


def _near_gain(excess: Array, rings: list[Array], resampler: Resampler) -> Estimate | None:
    """Return the mean `excess` error of the further half of the bins, less that of the nearest."""
    if len(rings) < 2:
        return None
    near = rings[0]
    far = np.any(rings[(len(rings) + 1) // 2 :], axis=0)
    far_draws = resampler.means(np.where(far, excess, np.nan)[None])
    near_draws = resampler.means(np.where(near, excess, np.nan)[None])
    gain = float(excess[far].mean() - excess[near].mean())
    return resampler.estimate(gain, far_draws - near_draws)


def _stratum_name(labels: Labels, chosen: Array) -> str:
    values = labels.values[chosen]
    if labels.classes:
        return labels.classes[values[0]]
    return f"{values.min():.4g} \N{HORIZONTAL ELLIPSIS} {values.max():.4g}"


def _finding(pattern: str, blocks: BlockErrors, sample_share: float, error_share: float) -> str:
    hot = int((blocks.spot > 0).sum())
    if pattern == "local":
        return tr(
            "The errors are local. Hot spots ({hot:,} of {blocks:,} blocks) hold {errors:.0%} of "
            "the error and {samples:.0%} of the samples, which their mix of labels does not "
            "explain. Check the labels there, and add labels from places like them.",
            hot=hot,
            blocks=len(blocks.spot),
            errors=error_share,
            samples=sample_share,
        )
    if hot:
        return tr(
            "Hot spots ({hot:,} of {blocks:,} blocks) hold more error than their labels explain, "
            "but too little of the whole to call the errors local. The rest points to the model or "
            "its features, as far as these samples can show.",
            hot=hot,
            blocks=len(blocks.spot),
        )
    if not blocks.error.any():
        return tr("There are no errors to map.")
    return tr(
        "No blocks hold clearly more of the error than their labels and sample counts explain. "
        "That points to the model or its features, as far as these samples can show."
    )
