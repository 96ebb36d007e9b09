"""The sums over pairs, against brute force."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import GRIDS, true_distances

from geoholdout.core.autocorrelation import point_lags, raster_lags
from geoholdout.core.autocorrelation.lags import bin_of, equal_edges
from geoholdout.core.autocorrelation.moran import nearest_links
from geoholdout.core.autocorrelation.semivariogram import Lags, semivariogram, site_lag_sums
from geoholdout.core.geo.distance_metric import CurvedGround
from geoholdout.core.geo.grid import Grid
from geoholdout.core.geo.sites import Sites
from geoholdout.core.progress import Progress


def brute_force(xy, values, ground, edges):
    """Pairs, distances, squared differences and products, by direction and bin."""
    first, second = np.triu_indices(len(xy), 1)
    distance = true_distances(xy, xy, ground)[first, second]
    east, north = (xy[first] - xy[second]).T
    sector = np.round(np.degrees(np.arctan2(east, north)) % 180 / 45) % 4
    z = values - values.mean(axis=0)
    terms = [
        np.ones(len(first)),
        distance,
        ((z[first] - z[second]) ** 2).sum(axis=1),
        (z[first] * z[second]).sum(axis=1),
    ]
    sums = np.zeros((4, 4, len(edges) - 1))
    for lag, (low, high) in enumerate(zip(edges, edges[1:])):
        in_bin = (distance > low + 1e-7) & (distance <= high + 1e-7)
        for direction in range(4):
            sums[:, direction, lag] = [t[in_bin & (sector == direction)].sum() for t in terms]
    return sums


def table(sums):
    return np.array([sums.pairs, sums.distances, sums.squared_differences, sums.products])


def masked_values(shape, seed):
    generator = np.random.default_rng(seed)
    values = 5000 + generator.normal(size=shape).cumsum(axis=1)
    values[generator.random(shape) < 0.3] = np.nan
    values[:4, :7] = np.nan
    return values


@pytest.mark.parametrize("tile", [2048, 9])
@pytest.mark.parametrize("reach", [6, 60])
@pytest.mark.parametrize("name", ["pixels", "oblong", "rotated", "south-up feet"])
def test_fft_equals_brute_force_on_masked_non_square_grids(name, reach, tile, monkeypatch):
    monkeypatch.setattr(raster_lags, "TILE", tile)
    grid, values = GRIDS[name]((17, 29)), masked_values((17, 29), reach)
    edges = equal_edges(reach * grid.pixel_size[1], 6)
    pixels = np.argwhere(~np.isnan(values))
    expected = brute_force(
        grid.centres(pixels), values[tuple(pixels.T)][:, None], grid.ground, edges
    )
    found = raster_lags.raster_lag_sums(values, grid, edges, Progress())
    assert np.array_equal(found.pairs, expected[0])
    np.testing.assert_allclose(table(found), expected, rtol=1e-9, atol=1e-6)
    assert found.variance == pytest.approx(np.nanvar(values))


def test_fft_in_degrees_measures_ground_metres():
    grid, values = GRIDS["degrees at 60N"]((17, 29)), masked_values((17, 29), 0)
    edges, pixels = equal_edges(410, 5), np.argwhere(~np.isnan(values))
    expected = brute_force(
        grid.centres(pixels), values[tuple(pixels.T)][:, None], grid.ground, edges
    )
    found = table(raster_lags.raster_lag_sums(values, grid, edges, Progress()))
    np.testing.assert_allclose(found.sum(axis=1), expected.sum(axis=1), rtol=1e-3)


def test_fft_over_a_continent_agrees_with_true_distances():
    grid = Grid((60, 70), (-10, 0.7, 0, 71, 0, -0.6), "", CurvedGround(meridian=15))
    values = masked_values(grid.shape, 1)
    pixels, edges = np.argwhere(~np.isnan(values)), equal_edges(1.6e6, 8)
    sites, at_sites = Sites.on_grid(grid, pixels), values[tuple(pixels.T)][:, None]
    exact = table(point_lags.point_lag_sums(sites, at_sites, edges, Progress())).sum(axis=1)
    found = table(raster_lags.raster_lag_sums(values, grid, edges, Progress())).sum(axis=1)
    np.testing.assert_allclose(found[0], exact[0], rtol=0.02)
    np.testing.assert_allclose(found[2] / found[0], exact[2] / exact[0], rtol=0.02)


def test_long_lags_thin_the_raster_and_say_so(monkeypatch):
    monkeypatch.setattr(raster_lags, "MAX_REACH", 5)
    grid, values, progress = GRIDS["oblong"]((17, 29)), masked_values((17, 29), 2), Progress()
    edges = equal_edges(200, 4)
    pixels = np.argwhere(~np.isnan(values[::2, ::2])) * 2
    expected = brute_force(
        grid.centres(pixels), values[tuple(pixels.T)][:, None], grid.ground, edges
    )
    found = raster_lags.raster_lag_sums(values, grid, edges, progress)
    np.testing.assert_allclose(table(found), expected, rtol=1e-9, atol=1e-6)
    assert "1 in 2 rows" in progress.notes[0].text


@pytest.mark.parametrize("columns", [1, 3])
def test_point_sums_equal_brute_force(columns):
    generator = np.random.default_rng(columns)
    xy, values = generator.random((700, 2)) * (900, 300), generator.normal(size=(700, columns))
    xy[:5] = xy[5]
    sites, edges = Sites(xy), equal_edges(250, 7)
    found = point_lags.point_lag_sums(sites, values, edges, Progress(), directions=True)
    np.testing.assert_allclose(
        table(found), brute_force(xy, values, sites.ground, edges), atol=1e-8
    )


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize("name", ["pixels", "oblong", "rotated", "south-up feet"])
def test_dense_pixels_take_the_fft_and_equal_brute_force(name, moved, monkeypatch):
    grid = GRIDS[name]((40, 50))
    pixels = np.add(np.argwhere(~np.isnan(masked_values((17, 29), 0))), (5, 9))
    generator = np.random.default_rng(1)
    values = 5000 + generator.normal(size=(len(pixels), 3)).cumsum(axis=0)
    sites = Sites.on_grid(grid, pixels)
    if moved:  # Off their pixels' centres, they are no lattice.
        sites = replace(sites, xy=grid.to_map(pixels + generator.random(pixels.shape)))
    monkeypatch.setattr(point_lags, "pixel_lag_sums" if moved else "_sums_by_chunks", None)
    edges = equal_edges(12 * grid.pixel_size[1], 6)
    found = table(point_lags.point_lag_sums(sites, values, edges, Progress()))
    expected = brute_force(sites.xy, values, grid.ground, edges).sum(axis=1)
    np.testing.assert_allclose(found[:, 0], expected, rtol=1e-9, atol=1e-6)
    assert not found[:, 1:].any()


def test_thinning_keeps_neighbours_together():
    sites = Sites.on_grid(Grid((200, 200)), np.argwhere(np.ones((200, 200))))
    kept = sites.xy[point_lags.thin_in_clusters(sites, 1000)]
    assert len(np.unique(kept, axis=0)) == 1000
    assert ((true_distances(kept, kept, sites.ground) == 1).sum(axis=1) > 0).mean() > 0.99
    assert np.ptp(kept, axis=0).min() > 150


@pytest.mark.parametrize("lags", [3, 1000])
@pytest.mark.parametrize("extra", [[], [0.0, 2000], [np.nan]])
def test_a_bin_includes_its_upper_edge_however_many_there_are(lags, extra):
    distances, width = np.array([*range(400, 1001), *extra], float), 1000 / lags
    expected = np.fmin(np.ceil(distances / width - 1e-9) - 1, lags)
    np.testing.assert_array_equal(bin_of(distances, equal_edges(1000, lags)), expected)


def test_rows_that_share_a_place_all_count_however_many_they_are():
    generator = np.random.default_rng(0)
    stations, station = generator.random((40, 2)) * 500, generator.integers(0, 40, 600)
    xy, values = stations[station], generator.normal(size=(600, 1))
    found = site_lag_sums(Sites(xy), values, Lags(250, 7, 50), Progress(), directions=True)
    expected = brute_force(xy, values, Sites(xy).ground, found.edges)
    np.testing.assert_allclose(table(found), expected, atol=1e-7)


def test_counts_beyond_32_bits_stay_whole():
    """numpy's plain `int` has 32 bits on Windows."""
    sites = Sites(np.repeat([[0.0, 0], [1, 0], [2, 0], [3, 0]], 50_000, axis=0))
    values = np.random.default_rng(0).normal(size=(len(sites), 1))
    sums = site_lag_sums(sites, values, Lags(3, 3), Progress())
    assert semivariogram("z", sums).pairs.tolist() == [n * 50_000**2 for n in (3, 2, 1)]
    line = np.arange(60_000.0)[:, None]
    links = nearest_links(np.hstack([line, 0 * line]))[1]
    assert (links.min(), links.max(), np.ptp(links, axis=1).max()) == (0, 59_999, 8)
