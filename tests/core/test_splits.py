"""Seeded properties of splits and buffers, on every kind of grid."""

from dataclasses import replace
from itertools import combinations, product
from types import SimpleNamespace

import numpy as np
import pytest
from scenes import GRIDS, scattered_samples, true_distances

from geoholdout.core.arrays import renumber
from geoholdout.core.autocorrelation.fit import Structure
from geoholdout.core.errors import InputError
from geoholdout.core.evaluation.random_baselines import matched_folds, random_folds
from geoholdout.core.geo.gdal_modules import ogr
from geoholdout.core.geo.shapes import inner_point
from geoholdout.core.geo.sites import Sites
from geoholdout.core.progress import Progress
from geoholdout.core.samples.labels.values import Labels
from geoholdout.core.samples.samples import Samples
from geoholdout.core.splits.buffers import left_out_folds
from geoholdout.core.splits.config import Assignment, Method, SplitConfig
from geoholdout.core.splits.fold_assignment import balance
from geoholdout.core.splits.given import Blocks, split_by_blocks
from geoholdout.core.splits.plan import Scene, plan_splits
from geoholdout.core.workflows.blocksplit import SplitRequest, SplitResult, split_samples

SHAPE = (70, 90)
draws_polygons = pytest.mark.skipif(ogr is None, reason="needs GDAL")


def plan_for(samples, reach=None, progress=None, **settings):
    request, progress = SplitRequest(SplitConfig(**settings)), progress or Progress()
    if reach is None:
        return split_samples(samples, request, progress)
    known = SimpleNamespace(reach=reach, name="z", fit=SimpleNamespace(structure=Structure.RANGE))
    scene = Scene(lambda: known, None)
    return SplitResult(samples, plan_splits(samples, request.config, scene, progress), scene)


@pytest.fixture(
    scope="module",
    params=list(product([m for m in Method if m != Method.WITHIN_CLASS], GRIDS, range(3))),
    ids=lambda p: f"{p[0].name} {p[1]} {p[2]}",
)
def splitting(request):
    method, name, seed = request.param
    grid, generator = GRIDS[name](SHAPE), np.random.default_rng(seed)
    samples = scattered_samples(grid, seed, 500, classes=(3, 0, 6)[seed])
    pixel = max(grid.pixel_size)
    size = generator.uniform(9, 16) * pixel
    if method == Method.DISTANCE_MATCHED and seed:
        samples = samples.take((samples.sites.pixels % 18 < 9).all(axis=1))
    if method == Method.GROUPS or seed == 2:
        group = renumber(samples.sites.pixels // 6 @ (100, 1))
        samples = replace(samples, shape=group, group=group)
    return plan_for(
        samples,
        method=method,
        spectral_weight=0.4 * (seed == 1 and method in (Method.K_MEANS, Method.REGIONS)),
        block_size=None if method >= Method.GROUPS else size,
        buffer=(3 if grid.ground.flat else 3.05, 2.6, 0)[seed] * pixel,
        window=(1, 3, 1)[seed],
        folds=(5, 4, 3)[seed],
        repeats=3,
        seed=seed,
    )


def test_every_sample_is_tested_once_a_repeat(splitting):
    plan, samples = splitting.plan, splitting.samples
    assert len(plan.splits) == 3
    for repeat in range(3):
        random = random_folds(plan, repeat, samples.labels.strata())
        for folds in (plan.folds(repeat), matched_folds(plan, repeat), random):
            assert len(folds) == plan.config.folds
            assert sorted(np.concatenate([fold.test for fold in folds])) == [*range(len(samples))]
            assert not any(np.intersect1d(fold.test, fold.train).size for fold in folds)


def test_training_is_exactly_what_lies_beyond_buffer_and_window(splitting):
    plan, sites = splitting.plan, splitting.samples.sites
    apart = true_distances(sites.xy, sites.xy, sites.ground)
    steps = np.abs(sites.pixels[:, None] - sites.pixels[None]).max(axis=2)
    for fold in (fold for repeat in range(3) for fold in plan.folds(repeat)):
        gap, clear = (
            apart[fold.test].min(axis=0),
            steps[fold.test].min(axis=0) >= plan.config.window,
        )
        trains = np.isin(np.arange(len(sites)), fold.train)
        assert (gap[trains] > plan.buffer.value).all()
        assert np.array_equal(trains, clear & (gap > plan.buffer.value * (1 + 1e-9)))


def test_the_matched_arm_has_the_spatial_arms_sizes(splitting):
    for repeat in range(3):
        pairs = zip(splitting.plan.folds(repeat), matched_folds(splitting.plan, repeat))
        for spatial, matched in pairs:
            assert len(set(matched.train)) == len(spatial.train)
            assert len(matched.test) == len(spatial.test)
            assert not np.array_equal(matched.test, spatial.test)


def test_repeats_really_differ(splitting):
    for first, second in combinations(splitting.plan.splits, 2):
        together = [split.fold[:, None] == split.fold for split in (first, second)]
        assert (together[0] & together[1]).sum() / together[0].sum() < 0.85


def test_samples_at_one_place_share_a_fold(splitting):
    place = splitting.samples.sites.place
    for split in splitting.plan.splits:
        assert len(set(zip(place, split.fold))) == len(set(place)) < len(place)


@pytest.mark.parametrize("repeat", [0, 1])
@draws_polygons
@pytest.mark.sampled(40)
def test_outlines_hold_exactly_their_samples_and_do_not_overlap(splitting, repeat):
    split, outlines = splitting.plan.splits[repeat], splitting.showing(repeat).outlines
    blocks = Blocks("blocks", outlines, split.block_fold)
    assert np.array_equal(
        split_by_blocks(splitting.samples, blocks, Progress())[1].block, split.block
    )
    assert all(outline.IsValid() for outline in outlines)
    union = outlines[0]
    for outline in outlines[1:]:
        union = union.Union(outline)
    assert union.GetArea() == pytest.approx(sum(outline.GetArea() for outline in outlines))


@pytest.mark.parametrize("name", GRIDS)
@draws_polygons
def test_within_each_class_tests_lie_beyond_buffer_and_window(name):
    grid = GRIDS[name](SHAPE)
    samples, buffer = scattered_samples(grid, 0, 500), 2.6 * max(grid.pixel_size)
    found = plan_for(samples, method=Method.WITHIN_CLASS, buffer=buffer, window=3, repeats=3)
    sites, seen = samples.sites, set()
    for repeat in range(3):
        (fold,) = found.plan.folds(repeat)
        gap = true_distances(sites.xy, sites.xy[fold.train], sites.ground).min(axis=1)
        steps = np.abs(sites.pixels[:, None] - sites.pixels[fold.train]).max(axis=2).min(axis=1)
        assert np.array_equal(fold.test, np.flatnonzero((gap > buffer) & (steps >= 3)))
        seen.add(fold.training_key)
    assert len(seen) == 3
    test_samples_at_one_place_share_a_fold(found)
    test_outlines_hold_exactly_their_samples_and_do_not_overlap(found, 0)


def test_groups_that_fit_in_a_block_stay_whole(splitting):
    samples = splitting.samples
    for split in splitting.plan.splits:
        assert len(set(zip(samples.shape, split.fold))) == samples.shape.max() + 1


@pytest.mark.parametrize("weight", [0, 0.9])
@pytest.mark.parametrize("name", GRIDS)
@draws_polygons
def test_regions_are_connected_where_k_means_has_exclaves(name, weight):
    samples = scattered_samples(GRIDS[name](SHAPE), 3, 600)
    settings = {"clusters": 12, "spectral_weight": weight, "buffer": 0, "repeats": 3}

    def pieces(method):
        found = plan_for(samples, method=method, **settings)
        return [shape.GetGeometryCount() for n in range(3) for shape in found.showing(n).outlines]

    assert pieces(Method.REGIONS) == [1] * 36
    assert weight == 0 or min(pieces(Method.K_MEANS)) > 1


@draws_polygons
def test_hexagons_are_regular_and_as_wide_as_the_block_size():
    samples = scattered_samples(GRIDS["utm"](SHAPE), 0)
    outlines = plan_for(samples, method=Method.HEXAGONS, block_size=400, buffer=0).outlines
    whole = max(outlines, key=lambda outline: outline.GetArea())
    assert (whole.GetArea(), whole.Boundary().Length()) == pytest.approx(
        (400**2 * 3**0.5 / 2, 6 * 400 / 3**0.5)
    )


def test_distance_matched_folds_match_the_map_and_are_random_for_even_samples():
    grid, generator = GRIDS["pixels"]((300, 300)), np.random.default_rng(0)
    clustered = generator.integers(5, 295, (25, 1, 2)) + generator.integers(-4, 5, (25, 20, 2))
    for pixels in (clustered.reshape(-1, 2), generator.integers(0, 300, (500, 2))):
        samples = Samples.located(Sites.on_grid(grid, pixels), Labels(generator.random(500)))
        found = plan_for(samples, method=Method.DISTANCE_MATCHED)
        distances = found.sections(Progress())["distances"]
        every_pixel = grid.centres(np.argwhere(np.ones((100, 100))) * 3)
        truth = true_distances(every_pixel, samples.sites.xy, grid.ground).min(axis=1)
        assert distances.map[50] == pytest.approx(np.median(truth), rel=0.08)
        assert distances.spatial[50] == pytest.approx(np.median(truth), rel=0.25)
        assert distances.clustering.clustered == (distances.random[50] < 3)
        assert found.plan.buffer.value == 0


def test_buffered_leave_one_out():
    sites = scattered_samples(GRIDS["degrees at 60N"](SHAPE), 0).sites
    folds = left_out_folds(sites, 30, 400, SplitConfig(seed=4))
    assert len({int(fold.test[0]) for fold in folds}) == 30
    for fold in folds:
        apart = true_distances(sites.xy[fold.test], sites.xy, sites.ground)[0]
        assert np.array_equal(fold.train, np.flatnonzero(apart > 400))


@draws_polygons
def test_blocks_in_degrees_are_square_on_the_ground():
    samples = scattered_samples(GRIDS["degrees at 60N"](SHAPE), 0)
    outlines = plan_for(samples, block_size=500, buffer=0).outlines
    whole = max(outlines, key=lambda outline: outline.GetArea())
    (west, east, south, north), (x, y) = whole.GetEnvelope(), inner_point(whole)
    ends = np.array([[west, y], [x, south]]), np.array([[east, y], [x, north]])
    assert np.diag(true_distances(*ends, samples.sites.ground)) == pytest.approx([500, 500], abs=1)


@pytest.mark.parametrize("seed", range(6))
def test_dealing_reaches_the_fewest_empty_cells(seed):
    generator = np.random.default_rng(seed)
    counts = generator.integers(1, 60, (8, 5)) * (generator.random((8, 5)) < 0.4)
    counts[:, 0] += 1

    def empty(least_folds):
        return sum(
            (counts[np.equal(least_folds, pile)].sum(axis=0) == 0).sum() for pile in range(3)
        )

    assert empty(balance(counts, np.full(3, 1 / 3), generator)) == min(
        map(empty, product(range(3), repeat=8))
    )


def test_balanced_folds_hold_each_class_evenly():
    samples = scattered_samples(GRIDS["pixels"](SHAPE), 0, count=2000)
    fold = plan_for(samples, block_size=9, buffer=0).plan.splits[0].fold
    for code in range(3):
        shares = np.bincount(fold[samples.labels.values == code])[1:]
        assert shares / shares.sum() == pytest.approx([0.2] * 5, abs=0.015)


def test_systematic_checkerboard_and_hold_out():
    samples = scattered_samples(GRIDS["pixels"](SHAPE), 0, count=2000)
    row, column = (samples.sites.pixels // 10).T

    def plan(assignment):
        return plan_for(
            samples, block_size=10, buffer=0, assignment=assignment, test_share=0.3
        ).plan

    assert np.array_equal(plan(Assignment.SYSTEMATIC).splits[0].fold, (row * 9 + column) % 5 + 1)
    assert np.array_equal(plan(Assignment.CHECKERBOARD).splits[0].fold, (row + column) % 2 + 1)
    held = plan(Assignment.HOLD_OUT)
    (spatial,), (random,) = held.folds(0), random_folds(held, 0, samples.labels.values)
    assert len(spatial.test) == pytest.approx(600, abs=30)
    assert (len(random.test), len(random.train)) == (len(spatial.test), len(spatial.train))


def test_an_automatic_buffer_is_the_range_until_the_scene_cannot_carry_it():
    samples = scattered_samples(GRIDS["pixels"](SHAPE), 1, count=1500)
    short = plan_for(samples, reach=2.5).plan
    assert (short.block_size.value, short.buffer.value, short.narrowed) == (10, 2.5, False)

    progress = Progress()
    long = plan_for(samples, reach=40, progress=progress).plan

    def kept(buffer):
        return np.mean([fold.beyond(buffer).mean() for folds in long.clearances for fold in folds])

    assert kept(long.buffer.value) >= 0.4 > kept(long.buffer.value + 1)
    assert any(note.warning and "lower bound" in note.text for note in progress.notes)


def test_refusals_name_values_that_work():
    samples = scattered_samples(GRIDS["utm"](SHAPE), 0)
    with pytest.raises(InputError, match=r"lie in 4 blocks, too few for 5 folds") as caught:
        plan_for(samples, block_size=1500, buffer=0)
    size = float(str(caught.value).split("BLOCK_SIZE of ")[1].split()[0])
    with pytest.raises(InputError, match="nothing to train on") as caught:
        plan_for(samples, block_size=size, buffer=5000)
    widest = float(str(caught.value).split("blocks is ")[1].split(";")[0])
    assert plan_for(samples, block_size=size, buffer=widest).plan.buffer.value == widest
    with pytest.raises(InputError, match="nothing to train on"):
        plan_for(samples, block_size=size, buffer=widest * 1.02)
    with pytest.raises(InputError, match="the limit is 1,000,000"):
        plan_for(samples, block_size=0.01)


def test_a_split_that_cannot_vary_is_not_repeated():
    corners = np.tile([(0, 0), (0, 89), (69, 0), (69, 89)], (3, 1))
    sites = Sites.on_grid(GRIDS["pixels"](SHAPE), corners)
    samples, progress = Samples.located(sites, Labels(np.arange(12.0))), Progress()
    plan = plan_for(samples, None, progress, block_size=60, buffer=0, folds=4).plan
    assert len(plan.splits) == 1
    assert any("only 1 distinct split" in note.text for note in progress.notes)
