"""What users hold, in a Python without osgeo. test_without_qgis.py runs these."""

import pickle

import geopandas
import kinds
import numpy as np
import pytest
import rasterio
import rioxarray
import xarray
from kinds import COVER, CRS, CUBE, LABELS, NAMES, NODATA, TILES, UTM
from scipy.spatial.distance import cdist
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from geoholdout.core import api
from geoholdout.core.errors import InputError, InputWarning

pytestmark = pytest.mark.filterwarnings("ignore")
ROWS, COLUMNS = np.nonzero((LABELS > 0) & (CUBE[0] != NODATA))
XY = np.column_stack(UTM * (COLUMNS + 0.5, ROWS + 0.5))
QUICK = {"n_repeats": 1, "n_splits": 3}


@pytest.fixture(scope="module")
def held(tmp_path_factory):
    return kinds.write_files(tmp_path_factory.mktemp("files"))


@pytest.fixture(scope="module")
def model(held):
    return api.improve(*held["polygons"][:2], field="crop", window=5, n_splits=3)


def test_every_kind_gives_the_labelled_pixels_at_their_places(held):
    for kind, (X, y, options, _) in held.items():
        if kind == "warped labels":
            continue
        found = api.read_samples(X, y, **options)
        bands = [0, 2, 3, 4, 5] if kind == "envi" else slice(None)
        assert np.array_equal(found.X, CUBE[bands][:, ROWS, COLUMNS].T), kind
        written = NAMES if options.get("field") == "crop" else np.arange(3)
        assert found.y.tolist() == written[LABELS[ROWS, COLUMNS]].tolist(), kind
        assert found.places.ground.unit == ("px" if kind == "masked array" else "m"), kind
        if kind not in ("masked array", "degrees"):
            assert np.allclose(found.places.xy, XY, rtol=0, atol=1e-6), kind


def test_a_buffer_is_metres_and_holds_across_the_edges_of_tiles(held):
    X, y, places, _ = api.read_samples(*held["tiles"][:2])
    in_degrees = geopandas.GeoSeries.from_xy(*XY.T, crs=CRS).to_crs(4326)
    for where in (places, in_degrees):
        for train, test in api.GridKFold(where, buffer=200, n_splits=3).split(X, y):
            assert 199.9 < cdist(XY[train], XY[test]).min() < 230


def test_tiles_far_apart_are_rows_at_their_true_places(tmp_path):
    far = UTM * UTM.translation(0, 90_000)
    places = [(UTM, CRS), (far, "EPSG:32634")]
    images = [
        kinds.write(tmp_path / f"{n}.tif", CUBE, *own, NODATA) for n, own in enumerate(places)
    ]
    shapes = kinds.polygons()
    others = shapes.set_geometry(shapes.translate(0, far.f - UTM.f)).set_crs(
        32634, allow_override=True
    )
    both = geopandas.pd.concat([shapes.to_crs(4326), others.to_crs(4326)])
    expected = geopandas.GeoSeries.from_xy(*XY.T, crs=CRS).to_crs(4326).get_coordinates()
    for y, options in (([LABELS, LABELS], {}), (both, {"field": "crop"})):
        found = api.read_samples(images, y, **options)
        north = found.places.xy[:, 1] > 40
        assert len(found.y) == 2 * len(ROWS)
        assert np.allclose(found.places.xy[north], expected, rtol=0, atol=1e-8)
        assert np.array_equal(found.X[north], CUBE[:, ROWS, COLUMNS].T)
    with pytest.warns(InputWarning, match="used as rows"):
        assert (
            api.diagnose(GaussianNB(), images, [LABELS] * 2, **QUICK).results["SCORE_SPATIAL"] > 0
        )


def test_bare_tiles_keep_their_pixels_and_their_zeros_stay_unlabelled():
    cube = np.ma.masked_equal(CUBE, NODATA)
    parts = [np.s_[..., :20, :], np.s_[..., 20:, :31], np.s_[..., 20:, 31:]]
    with pytest.warns(InputWarning, match="no georeferencing"):
        found = api.read_samples([cube[part] for part in parts], [LABELS[part] for part in parts])
    expected = np.column_stack([CUBE[:, ROWS, COLUMNS].T, LABELS[ROWS, COLUMNS]])
    assert sorted(np.column_stack(found[:2]).tolist()) == sorted(expected.tolist())


def test_patches_of_a_file_are_those_of_its_array(held):
    flat = FunctionTransformer(lambda patches: patches.reshape(len(patches), -1))
    options = {"patches": True, "window": 3, "buffer": 0, **QUICK}
    first, second = (
        api.diagnose(make_pipeline(flat, GaussianNB()), *held[kind][:2], **options).results
        for kind in ("tiles", "masked array")
    )
    assert first["SCORE_RANDOM"] == pytest.approx(second["SCORE_RANDOM"])


def test_maps_come_back_as_the_image_was_given(held, model, tmp_path):
    made = model.predict(held["paths"][0])
    assert (made.transform, made.crs) == (UTM, CRS)
    assert np.array_equal(made.mask, CUBE[0] == NODATA)
    assert (made == NAMES[COVER]).mean() > 0.6
    assert made[:5].transform is None

    pickle.loads(pickle.dumps(made)).save(tmp_path / "map.tif")  # noqa: S301
    with rasterio.open(tmp_path / "map.tif") as file:
        assert (file.transform, file.crs) == (UTM, CRS)
        codes = file.read(1)
        assert file.colormap(1)[1] != file.colormap(1)[2]
    assert np.array_equal(NAMES[codes], made.filled(""))

    array = model.predict(held["masked xarray"][0].isel(y=slice(None, None, -1)))
    assert (array.rio.crs, array.rio.nodata) == (CRS, 0)
    assert np.array_equal(array.sortby("y", ascending=False), codes)

    tiles = model.predict(held["tiles"][0])
    for tile, (top, left, bottom, right) in zip(tiles, TILES):
        assert tile.transform == UTM * UTM.translation(left, top)
        assert np.array_equal(tile.filled(""), NAMES[codes[top:bottom, left:right]])
    assert model.map.confidence.transform == UTM


def test_check_points_go_out_and_come_back_as_a_geodataframe(model, tmp_path):
    pairs = model.check_points(40)
    truth = NAMES[COVER[pairs[:, 0], pairs[:, 1]]]
    pairs.to_geodataframe().assign(label=truth).to_crs(4326).to_file(tmp_path / "checked.gpkg")
    model.map.prediction.save(tmp_path / "map.tif")
    expected = api.map_accuracy(model.map, truth, pairs)
    assert expected.record["assessment"]["hectares"] == pytest.approx(
        (CUBE[0] != NODATA).sum() * 0.09
    )
    for made in (tmp_path / "map.tif", rioxarray.open_rasterio(tmp_path / "map.tif")):
        found = api.map_accuracy(made, tmp_path / "checked.gpkg")
        assert vars(found.score) == pytest.approx(vars(expected.score))
    taught = model.teach(geopandas.read_file(tmp_path / "checked.gpkg"))
    assert vars(taught.score) == pytest.approx(vars(model.teach(pairs, truth).score))
    pickle.loads(pickle.dumps(taught)).save_statement(tmp_path / "s.html", "A <farm>")  # noqa: S301
    statement = (tmp_path / "s.html").read_text(encoding="utf-8")
    assert "A &lt;farm&gt;" in statement
    assert f"{(CUBE[0] != NODATA).sum() * 0.09:.0f}" in statement  # The hectares that are mapped.


def test_a_geodataframe_of_features_brings_its_places():
    rows = geopandas.GeoDataFrame(
        CUBE[:, ROWS, COLUMNS].T,
        columns=[*"abcdef"],
        geometry=geopandas.points_from_xy(*XY.T, crs=CRS),
    )
    y = LABELS[ROWS, COLUMNS]
    found = api.diagnose(GaussianNB(), rows, y, target_X=rows.to_crs(4326)[:99], **QUICK).results
    plain = rows.drop(columns="geometry")
    expected = api.diagnose(
        GaussianNB(), plain, y, XY, target_X=plain[:99], target_places=XY[:99], **QUICK
    )
    assert found["SCORE_SPATIAL"] == pytest.approx(expected.results["SCORE_SPATIAL"])
    assert found["UNIT"] == "m"


def test_a_cube_says_that_its_bands_may_be_first():
    with pytest.warns(InputWarning, match="first or last"):
        api.read_samples(np.random.default_rng(0).random((8, 8, 8)), np.eye(8, dtype=int) + 1)


def test_refusals_name_their_cause(held, tmp_path):
    image, labels = held["paths"][:2]
    dates = xarray.concat([held["xarray"][0]] * 2, "time")
    (tmp_path / "cut.tif").write_bytes(image.read_bytes()[:20_000])
    tiles = held["tiles"][0]
    for X, y, options, message in [
        (image, kinds.polygons(), {}, "Set field to one of: 'crop', 'farm'"),
        (image, kinds.polygons(), {"field": "corp"}, "no column 'corp'"),
        (CUBE, kinds.polygons(), {"field": "crop"}, "no georeferencing"),
        (image, kinds.polygons().set_crs(32610, allow_override=True), {"field": "crop"}, "CRS"),
        (image, labels, {"field": "crop"}, "Leave it out"),
        (tmp_path / "absent.tif", labels, {}, "absent.tif"),
        (tmp_path / "cut.tif", labels, {}, "cut.tif"),
        (tmp_path / "cube.mat", labels, {}, "loadmat"),
        (dates, labels, {}, "Select one date"),
        (tiles, [LABELS, LABELS], {}, "3 tiles, but y has labels for 2"),
        ([tiles[0], labels], labels, {}, "same bands"),
        ([tiles[0], CUBE], labels, {}, "no georeferencing, unlike"),
    ]:
        with pytest.raises(InputError, match=message):
            api.diagnose(GaussianNB(), X, y, **options)
