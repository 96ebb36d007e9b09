"""Maps from Python: against the truth, and against the algorithms on the same data."""

import pickle

import numpy as np
import pytest
from land import NAMES, Land
from osgeo import gdal
from running import run_algorithm
from scenes import centres, read_layer, read_raster, write_points, write_raster
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from geoholdout.core.api import applicability, improve, load_model, map_accuracy
from geoholdout.core.errors import InputError, InputWarning
from geoholdout.core.samples.rasters.raster import RasterSource

pytestmark = pytest.mark.filterwarnings("ignore::geoholdout.core.errors.InputWarning")
SIDE = 64
CODES = np.array([10, 20, 35, 70], np.uint8)


class Frame:
    """The little of pandas' data frame that is read, since QGIS may come without pandas."""

    ndim = 2

    def __init__(self, **columns):
        self.columns = [*columns]
        self._cells = [*columns.values()]
        self.shape = (len(self._cells[0]), len(columns))
        self.iloc = self

    def __getitem__(self, index):
        return type("Series", (), {"to_numpy": lambda _: self._cells[index[1]]})()


@pytest.fixture(scope="module")
def land(tmp_path_factory, qgis_app):
    land = Land(tmp_path_factory.mktemp("maps"), side=SIDE)
    land.cube = (land.cube + land.generator.normal(0, 120, land.cube.shape)).astype(np.int16)
    land.pixels = land.pixels[:300]
    land.image = np.moveaxis(land.cube, 0, 2)
    land.rows = land.image.reshape(-1, 6)
    return land


def bare(land, values):
    """Write a raster without georeferencing."""
    return write_raster(land.path("tif"), values, None, None)


def named(path):
    dataset = gdal.Open(path, gdal.GA_Update)
    for number, name in enumerate("uvwxyz", 1):
        dataset.GetRasterBand(number).SetDescription(name)
    return path


@pytest.fixture(scope="module")
def of_image(land):
    return improve(land.image, land.sparse(CODES[land.at(land.cover)]), n_splits=3, window=3)


@pytest.fixture(scope="module")
def of_rows(land):
    """Its first column tells only the place."""
    X = np.column_stack([land.pixels[:, 0] + 0.5, land.at(land.image)])
    target = np.column_stack([np.arange(SIDE**2) // SIDE + 0.5, land.rows])
    target[7, 3] = np.nan
    y = NAMES[land.at(land.cover)].astype(object)
    places = land.pixels[:, ::-1] + 0.5
    return improve(X, y, places, target_X=target, task="classes", n_splits=3), target


@pytest.mark.parametrize("task", ["classes", "numbers"])
def test_the_algorithms_and_python_draw_one_map_from_one_model(run, land, task):
    """The numbers are mapped on a second date, which must be normalised as it was then."""
    given = land.samples(label=None if task == "classes" else land.at(land.cover) * 7.3)
    cube = land.cube
    image = named(given["RASTER"])
    if task == "numbers":
        cube = (cube * np.linspace(0.8, 1.3, 6)[:, None, None] + 150).astype(np.float32)
        image = named(land.raster(cube))
        given.update(TARGET_RASTER=image, NORMALISE=True, TASK=2)
    files = {"MODEL_FILE": land.path("npz"), "CHECK_POINTS": land.path("gpkg")}
    improved = run("improve", **given, FOLDS=3, WINDOW=3, **files)
    applied = run("applymodel", MODEL_FILE=improved["MODEL_FILE"], RASTER=image)
    drawn = read_raster(improved["PREDICTION"])
    assert np.array_equal(read_raster(applied["PREDICTION"]), drawn)

    model = load_model(improved["MODEL_FILE"])
    expected = NAMES[drawn - 1] if task == "classes" else drawn
    assert np.array_equal(model.predict(np.moveaxis(cube, 0, 2)), expected)
    found = model.apply(cube)  # Bands first.
    assert np.array_equal(found.prediction, expected)
    if task == "numbers":
        assert improved.record["improvement"]["recipe"]["normalises"]
        assert model.score.low == pytest.approx(improved["SCORE_EXPECTED_LOW"])
        assert (found.lower < found.upper).all()
        return
    assert model.window == 3
    assert found.score.value == pytest.approx(improved["SCORE_MAP"])
    assert found.confidence.data == pytest.approx(read_raster(improved["CONFIDENCE"]), abs=1e-4)
    points = model.check_points()
    assert points.weights == pytest.approx(read_layer(improved["CHECK_POINTS"])["weight"])


def test_improve_of_arrays_gives_the_algorithms_figures(run, land, of_image):
    labels = bare(land, land.sparse(CODES[land.at(land.cover)]))
    given = {"RASTER": bare(land, land.cube), "LABEL_RASTER": labels, "FOLDS": 3, "WINDOW": 3}
    theirs = run("improve", **given, CHECK_POINTS=None)
    for name, value in of_image.results.items():
        assert value == (theirs[name] if isinstance(value, str) else pytest.approx(theirs[name]))
    assert of_image.score.value == pytest.approx(theirs["SCORE_MAP"])
    assert of_image.gain.low == pytest.approx(theirs["GAIN_LOW"])
    assert np.array_equal(of_image.map.prediction, read_raster(theirs["PREDICTION"]))
    assert of_image.map.confidence.data == pytest.approx(read_raster(theirs["CONFIDENCE"]))
    truth = np.mean(of_image.map.prediction == CODES[land.cover])
    assert of_image.score.low < truth < of_image.score.high


def test_pixels_without_data_pass_for_no_class(land, of_image):
    image = np.ma.masked_array(land.image.copy())
    image[:9, :9, 2] = np.ma.masked
    predicted = of_image.predict(image)
    assert predicted.dtype == CODES.dtype
    assert np.array_equal(predicted.mask, image.mask.any(axis=2))
    assert not np.isin(predicted.data[:9, :9], CODES).any()


def test_what_a_model_cannot_map_is_refused(land, of_image, of_rows, tmp_path):
    model, target = of_rows
    of_image.save(tmp_path / "whole")
    (tmp_path / "cut").write_bytes((tmp_path / "whole").read_bytes()[:-2000])
    for call, message in [
        (lambda: of_image.predict(land.rows), "reads 3 by 3 pixels.*improve with window=1"),
        (lambda: of_image.predict(land.image[..., :5]), "model reads band 1.*trained on.$"),
        (lambda: of_image.predict(land.image / 1e4), "scaled differently"),
        (lambda: model.predict(target[:, :5]), "5 columns, but the model was trained on 7"),
        (lambda: model.predict(target / 1e4), "scaled differently"),
        (lambda: model.predict(target[0]), r"Give rows as \(samples, columns\)"),
        (lambda: load_model(tmp_path / "cut"), "'cut' is damaged.*copy of the saved model"),
        (lambda: load_model(tmp_path / "none"), "does not exist"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_a_model_of_rows_maps_rows_and_images_also_when_loaded(land, of_rows, tmp_path):
    model, target = of_rows
    assert "band 1" not in model.results["FEATURES_USED"]
    predicted = model.predict(target)
    assert np.flatnonzero(predicted.mask).tolist() == [7]
    assert predicted.data[7] == ""
    truth = np.mean(predicted == NAMES[land.cover.ravel()])
    assert truth > 0.5
    assert model.score.low < truth < model.score.high
    assert model.map.confidence.mean() == pytest.approx(model.score.value, abs=0.02)

    model.save(tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    image = loaded.predict(target.reshape(SIDE, SIDE, 7))
    copied = pickle.loads(pickle.dumps(model))  # noqa: S301
    for other in (loaded.predict(target), image.ravel(), copied.map.prediction):
        assert other.tolist() == predicted.tolist()
    assert loaded.apply(target).score == loaded.score == model.score
    assert np.array_equal(loaded.check_points(10), model.check_points(10))
    assert 7 not in model.check_points(SIDE**2)


@pytest.mark.parametrize("classes", [np.array([False, True]), np.array([0, 17], np.int16)])
def test_frames_pair_by_name_and_labels_come_back_as_given(land, classes, tmp_path):
    generator = np.random.default_rng(0)
    soil = generator.choice(["clay", "sand"], 150)
    height = generator.normal(size=150)
    y = classes[(height + 3 * (soil == "clay") > 1.5).astype(int)]
    places = generator.uniform(0, 1000, (150, 2))
    improve(Frame(height=height, soil=soil), y, places, n_splits=3).save(tmp_path / "model.npz")
    model = load_model(tmp_path / "model.npz")
    predicted = model.predict(Frame(soil=soil, other=places[:, 0], height=height))
    assert predicted.dtype == classes.dtype
    assert np.mean(predicted == y) > 0.95
    assert model.score.low < model.score.value <= model.score.high
    with pytest.raises(InputError, match="lacks the columns soil"):
        model.predict(Frame(height=height, other=soil))
    with pytest.raises(InputError, match="target_X"):
        model.check_points(10)


def test_qgis_maps_with_a_model_from_python_and_names_its_classes(run, land):
    y = land.sparse(NAMES[land.at(land.cover)], None, object)
    model = improve(land.image, y, n_splits=3, window=1)
    path = land.path("npz")
    model.save(path)
    applied = run("applymodel", MODEL_FILE=path, RASTER=named(land.raster(land.cube)))
    legend = RasterSource(applied["PREDICTION"], "map").open().legend
    names = np.vectorize(legend.get)(read_raster(applied["PREDICTION"]))
    assert np.array_equal(names, model.map.prediction)
    assert np.array_equal(model.predict(land.rows), model.map.prediction.ravel())


def test_a_categorical_band_is_read_from_an_array(run, land):
    cube = np.concatenate([land.cube[:2], [(land.made + 1).astype(np.int16)]])
    given = {**land.samples(cube), "CATEGORICAL": "3", "FOLDS": 3, "WINDOW": 1}
    improved = run("improve", **given, MODEL_FILE=land.path("npz"), CHECK_POINTS=None)
    model = load_model(improved["MODEL_FILE"])
    expected = NAMES[read_raster(improved["PREDICTION"]) - 1]
    assert np.array_equal(model.predict(cube), expected)
    assert np.array_equal(model.predict(cube.reshape(3, -1).T), expected.ravel())


def test_applicability_maps_with_the_callers_estimator(run, land):
    y = land.sparse(NAMES[land.at(land.cover)], "", "U6")
    X = land.at(land.image).astype(np.float32)
    estimator = LinearDiscriminantAnalysis()
    found = applicability(estimator, land.image, y, n_repeats=1)
    own = LinearDiscriminantAnalysis().fit(X, land.at(y)).predict(land.rows.astype(np.float32))
    assert np.mean(found.prediction.ravel() == own) > 0.999
    assert found.score.low < np.mean(own == NAMES[land.cover.ravel()]) < found.score.high

    given = {"RASTER": bare(land, land.cube), "MODEL": 4, "REPEATS": 1}
    labels = bare(land, land.sparse(land.at(land.cover) + 1))
    theirs = run("applicability", **given, LABEL_RASTER=labels)
    assert np.array_equal(found.inside, read_raster(theirs["OUTPUT"]) == 1)
    for name in ("SHARE_OUTSIDE", "THRESHOLD", "RANGE", "SAMPLE_COUNT"):
        assert found.results[name] == pytest.approx(theirs[name])


def test_applicability_of_patches_and_of_more_rows_than_are_sampled(land):
    numbers = land.sparse(land.at(land.cover) * 1.5, np.nan, float)
    centre = make_pipeline(FunctionTransformer(lambda patches: patches[:, 1, 1]), Ridge())
    other = land.image[::-1, :40]
    found = applicability(centre, land.image, numbers, target_X=other, patches=True, window=3)
    X = land.at(land.image).astype(float)
    fitted = Ridge().fit(X, land.at(numbers))
    own = fitted.predict(other.reshape(-1, 6))
    assert found.prediction.ravel().data == pytest.approx(own, abs=1e-3)

    target = np.vstack([land.rows, land.rows]).astype(float)
    target[:100, 0] += 5000
    found = applicability(Ridge(), X, land.at(numbers), land.pixels, target_X=target, n_repeats=1)
    assert found.prediction.data == pytest.approx(fitted.predict(target))
    assert not found.inside[:100].any()
    assert found.results["SHARE_OUTSIDE"] == pytest.approx(1 - found.inside.mean())
    assert found.score.value == found.results["SCORE_EXPECTED"]


@pytest.mark.parametrize("task", ["classes", "numbers"])
def test_map_accuracy_gives_the_algorithms_figures(land, task):
    truth = land.cover + 1 if task == "classes" else land.cover + 0.25
    made = land.made + 1 if task == "classes" else land.made + 0.5
    points = land.points(land.at(truth))
    theirs = run_algorithm("mapaccuracy", MAP=land.raster(made), LABELS=points)
    sparse = land.sparse(land.at(truth), 0 if task == "classes" else np.nan, truth.dtype)
    rows = land.pixels @ (SIDE, 1)
    for found in (
        map_accuracy(made, land.at(truth), land.pixels),
        map_accuracy(made, sparse),
        map_accuracy(made.ravel(), land.at(truth), rows),
        map_accuracy(made.ravel(), np.ma.masked_equal(sparse.ravel(), 0)),
    ):
        assert found.results == {name: pytest.approx(theirs[name]) for name in found.results}
        assert found.score.value == pytest.approx(theirs["OVERALL_ACCURACY"] or theirs["RMSE"])


def test_check_points_bring_their_weights(land, of_image, of_rows, tmp_path):
    points = of_image.check_points(60)
    truth = land.at(CODES[land.cover], points)
    made = of_image.map.prediction
    fields = {"site": range(1, 61), "stratum": points.strata, "weight": points.weights}
    layer = write_points(land.path("gpkg"), centres(np.array(points)), label=truth, **fields)
    theirs = run_algorithm("mapaccuracy", MAP=land.raster(made.data), LABELS=layer)
    found = map_accuracy(made, truth, points)
    stated = map_accuracy(
        made, truth, points.tolist(), weights=points.weights, strata=points.strata
    )
    assert found.record["points"]["design"] == "weights"
    assert found.score.value == pytest.approx(theirs["OVERALL_ACCURACY"])
    assert stated.score.value == pytest.approx(found.score.value)
    early = map_accuracy(of_image.map, truth[:40], points[:40]).record["points"]
    assert (early["design"], early["skipped"], early["used"]) == ("weights", 0, 40)
    from_a_file = map_accuracy(of_image.predict(land.image), truth[:40], points[:40].tolist())
    assert from_a_file.score == map_accuracy(made, truth[:40], points[:40]).score
    found.save_statement(tmp_path / "statement.html")
    assert "records where it was trained" in (tmp_path / "statement.html").read_text("utf-8")

    model, target = of_rows
    rows = model.check_points(200)
    names = NAMES[land.cover.ravel()]
    with pytest.warns(InputWarning, match="skipped 1 point"):
        found = map_accuracy(model.predict(target), [None, *names[rows[1:]]], rows)
    assert found.score.low < np.mean(model.map.prediction == names) < found.score.high
    assert sorted(found.classes.classes) == [*NAMES]


def test_map_accuracy_refuses_what_is_no_fresh_probability_sample(land, of_image, of_rows):
    model, target = of_rows
    truth = CODES[land.cover]
    corner = np.argwhere(np.ones((15, 15)))
    trained = land.pixels @ (SIDE, 1)
    names = NAMES[land.at(land.cover)]
    for call, message in [
        (lambda: map_accuracy(of_image.predict(land.image), land.at(truth), land.pixels), "train"),
        (lambda: map_accuracy(model.predict(target), names, trained), "train"),
        (lambda: map_accuracy(truth * 1.5, land.at(truth, corner) + 0.1, corner), "no probability"),
        (lambda: map_accuracy(truth, land.at(truth), land.pixels, strata=names), "need weights"),
        (lambda: map_accuracy(truth, land.at(truth), land.pixels - 1), "inside the map's shape"),
        (lambda: map_accuracy(truth, land.at(truth)), "labels has the shape"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
