"""auditsplit, against brute force."""

import numpy as np
import pytest
from scenes import centres, read_layer, read_raster, reference, write_points, write_raster
from scipy import ndimage
from scipy.spatial.distance import cdist

from geoholdout.core.geo.crs import transformer


@pytest.fixture(scope="module")
def sides(scene):
    """Training labels on the left and test labels on the right, with two columns in both."""
    labels, columns = read_raster(scene["LABEL_RASTER"]), np.arange(72)
    return labels * (columns < 40), labels * (columns >= 38)


def test_rasters_and_their_repair(run, sides, tmp_path):
    train, test = (np.argwhere(side) for side in sides)
    rasters = [write_raster(tmp_path / f"{n}.tif", side) for n, side in enumerate(sides)]
    settings = {"TEST_RASTER": rasters[1], "WINDOW": 7, "RANGE": 200}
    files = {"OUTPUT": tmp_path / "o.gpkg", "REPAIRED_RASTER": tmp_path / "r.tif"}
    results = run(
        "auditsplit", TRAIN_RASTER=rasters[0], **settings, **files, REPORT=tmp_path / "r.html"
    )
    steps, apart = cdist(test, train, "chebyshev"), cdist(test, train) * 30
    assert results["SHARED_PIXELS"] == np.count_nonzero(steps == 0) > 0
    assert results["SHARE_IN_WINDOW"] == pytest.approx(np.mean(steps.min(axis=1) <= 3))
    assert results["SHARE_OVERLAPPING"] == pytest.approx(np.mean(steps.min(axis=1) <= 6))
    assert results["SHARE_WITHIN_RANGE"] == pytest.approx(np.mean(apart.min(axis=1) <= 200))
    np.testing.assert_allclose(read_layer(files["OUTPUT"])["distance"], apart.min(axis=1))

    audit, shared = results.record["audit"], 0
    assert audit["curve"]["overlapping"][5] == pytest.approx(np.mean(steps.min(axis=1) <= 10))
    for code, row in enumerate(audit["classes"], 1):
        own = sides[1][sides[1] > 0] == code
        assert row["in_window"] == pytest.approx(np.mean(steps[own].min(axis=1) <= 3))
        patch = ndimage.label(np.maximum(*sides) == code, np.ones((3, 3)))[0]
        shared += len(set(patch[sides[0] == code]) & set(patch[sides[1] == code]))
    assert results["SHARED_PATCHES"] == shared

    kept = train[(steps.min(axis=0) > 6) & (apart.min(axis=0) > 200)]
    repaired = read_raster(files["REPAIRED_RASTER"])
    assert np.array_equal(np.argwhere(repaired), kept)
    assert np.array_equal(repaired, sides[0] * (repaired > 0))


def test_points_in_two_crss_with_groups_and_no_image(run, sides, tmp_path):
    train, test = (np.argwhere(side) for side in sides)
    degrees = transformer(reference(32633), reference(4326))(centres(test) + 1)
    inputs = {
        "TRAIN": write_points(tmp_path / "a.gpkg", centres(train), plot=train[:, 1] // 15),
        "TEST": write_points(tmp_path / "b.gpkg", degrees, 4326, plot=test[:, 1] // 15),
    }
    files = {"REPAIRED": tmp_path / "r.gpkg", "REPORT": tmp_path / "r.html"}
    results = run("auditsplit", **inputs, GROUP_FIELD="plot", **files)
    apart = cdist(centres(test) + 1, centres(train)).min(axis=1)
    assert results["MEDIAN_DISTANCE"] == pytest.approx(np.median(apart))
    assert results["SHARED_PATCHES"] == 1
    assert np.array_equal(read_layer(files["REPAIRED"])["xy"], centres(train[train[:, 1] < 30]))
    assert results.record["audit"]["overall"]["in_window"] is None
    assert results.record["audit"]["overall"]["within_range"] is None


def test_a_repair_that_leaves_nothing_is_said(run, scene):
    sides = {"TRAIN_RASTER": scene["LABEL_RASTER"], "TEST_RASTER": scene["LABEL_RASTER"]}
    results = run("auditsplit", RASTER=scene["RASTER"], **sides)
    assert results["RANGE_USED"] == pytest.approx(240, rel=0.25)
    assert results["TRAINING_KEPT"] == 0
    assert "cannot be repaired" in results.log
