import numpy as np
import pytest
from scipy.spatial import Voronoi

from geoholdout.core.api.places import as_sites
from geoholdout.core.geo.mosaic import voronoi_diagram

GRID = np.argwhere(np.random.default_rng(0).random((30, 30)) < 0.7)
PLACES = {
    "scattered": np.random.default_rng(1).uniform(0, 9000, (400, 2)),
    "pixels": GRID * 0.3,
    "a line": np.arange(40.0)[:, None] * (1, 2),
}


@pytest.mark.parametrize("name", PLACES)
def test_the_edges_are_those_of_scipys_voronoi_diagram(name):
    sites = as_sites(PLACES[name] + (400_000, 5_800_000))
    mosaic = voronoi_diagram(sites)
    places, pairs = sites.uv[mosaic.first], np.sort(mosaic.neighbours)
    inner = pairs[:, 0] >= 0
    for end in (0, 1):
        distances = np.linalg.norm(mosaic.edges[inner, end, None] - places, axis=2)
        own = np.take_along_axis(distances, pairs[inner], axis=1)
        assert np.abs(own - distances.min(axis=1, keepdims=True)).max() < 1e-6

    centred = places - places.mean(axis=0)
    guards = 2 * np.ptp(centred) * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    theirs = Voronoi(np.vstack([centred, guards]))
    ends = theirs.vertices[np.array(theirs.ridge_vertices)]
    real = np.ptp(ends, axis=1).max(axis=1) > 1e-6
    wanted = np.sort(theirs.ridge_points[real & (theirs.ridge_points.max(axis=1) < len(places))])
    assert len(wanted) >= len(places) - 1
    assert {*map(tuple, wanted)} <= {*map(tuple, pairs)}
