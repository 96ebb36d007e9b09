"""`teach` from Python, against a simulated truth."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from scenes import patches, random_field

from geoholdout.core.api import improve, load_model, map_accuracy
from geoholdout.core.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:The new labels bring classes")

SHAPE = (48, 48)
NAMES = np.array(["crop", "forest", "water", "bog"])
QUICK = {"n_splits": 3, "n_jobs": 1}


@pytest.fixture(scope="module")
def land():
    """200 labelled rows of three classes, and a target where one has moved and a fourth appears."""
    generator = np.random.default_rng(1)
    means = generator.normal(size=(4, 4)) * 2
    moved = means.copy()
    moved[0] += 0.7 * (means[1] - means[0])

    def image(centres, cover):
        fields = np.dstack([random_field(SHAPE, 4, generator) for _ in range(4)])
        return np.float32(
            10 + centres[cover] + 0.6 * (fields + generator.normal(size=fields.shape))
        )

    home_cover = patches(SHAPE, 3, 30, generator)
    cover = patches(SHAPE, 4, 30, generator)
    home = image(means, home_cover)
    target = image(moved, cover)
    every = np.argwhere(np.ones(SHAPE))
    pixels = generator.choice(every, 200, replace=False)
    return SimpleNamespace(
        home=home,
        target=target,
        pixels=tuple(pixels.T),
        rows=home[tuple(pixels.T)],
        codes=home_cover[tuple(pixels.T)],
        places=30.0 * pixels,
        target_rows=target.reshape(-1, 4),
        target_places=30.0 * every + 90_000,
        truth=cover.ravel(),
    )


def first_model(land, y, **options):
    return improve(land.rows, y, land.places, target_X=land.target_rows, **QUICK, **options)


@pytest.fixture(scope="module")
def rounds(land):
    """The `first` model of rows with places, its 40 `points`, and the model that they `taught`."""
    first = first_model(land, NAMES[land.codes], target_places=land.target_places)
    truth = NAMES[land.truth]
    points = first.check_points(40)
    taught = first.teach(points, truth[points])
    return SimpleNamespace(
        first=first, points=points, labels=truth[points], taught=taught, truth=truth
    )


def counts(model):
    return model.teaching.check_points, model.teaching.skipped, model.teaching.hand_picked


def test_rows_are_taught_and_scored(land, rounds):
    taught = rounds.taught
    before = np.mean(rounds.first.map.prediction == rounds.truth)
    after = np.mean(taught.map.prediction == rounds.truth)
    assert after > before + 0.15
    assert taught.score.low < after < taught.score.high
    assert taught.map.confidence.mean() == pytest.approx(taught.score.value, abs=1e-3)
    assert taught.results["SCORE_EXPECTED"] == taught.score.value
    assert taught.teaching.new_classes == ("bog",)
    assert rounds.first.teaching is None
    assert np.array_equal(taught.predict(land.target_rows), taught.map.prediction)
    assert np.array_equal(taught.predict(land.target_rows[:99]), taught.map.prediction[:99])
    assert taught.apply(land.target_rows).score == taught.score
    with pytest.warns(UserWarning, match="only where check points have measured it"):
        assert np.isnan(taught.apply(land.rows).score.value)


def test_only_fresh_points_measure_a_taught_map(rounds):
    mapped = rounds.taught.map.prediction
    fresh = rounds.taught.check_points(40)
    score = map_accuracy(mapped, rounds.truth[fresh], fresh).score
    assert not set(fresh) & set(rounds.points)
    assert score.low < np.mean(mapped == rounds.truth) < score.high
    with pytest.raises(InputError, match="trained on these points"):
        map_accuracy(mapped, rounds.labels, rounds.points)


@pytest.mark.parametrize("parts", [[(0, 40)], [(0, 20), (20, 40)], [(0, 20), (0, 40)]], ids=str)
@pytest.mark.parametrize("form", [lambda points: points, list], ids=["array", "list"])
def test_points_count_alike_in_parts_and_as_a_list(rounds, parts, form):
    labels = rounds.labels.astype(object)
    labels[5] = None
    model = rounds.first
    for start, end in parts:
        model = model.teach(form(rounds.points[start:end]), labels[start:end])
    assert counts(model) == (39, 1, 0)
    assert model.score.value == pytest.approx(rounds.taught.score.value, abs=0.05)


def test_hand_picked_rows_give_no_score(rounds, tmp_path):
    picked = np.flatnonzero(rounds.truth == "bog")[:20]
    model = rounds.first.teach(picked, rounds.truth[picked])
    assert counts(model) == (0, 0, 20)
    assert np.isnan(model.score.value)
    assert (model.map.prediction[picked] == "bog").all()
    model.save_statement(tmp_path / "statement.html")
    assert "has not been measured" in (tmp_path / "statement.html").read_text("utf-8")


def test_the_statement_and_the_report_come_from_python(rounds, tmp_path):
    rounds.taught.save_statement(tmp_path / "statement.html")
    rounds.taught.save_report(tmp_path / "report.html")
    statement = (tmp_path / "statement.html").read_text("utf-8")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert f"About {rounds.taught.score.value:.0%} of the map" in statement
    assert "This is a held-out estimate" in statement
    assert "What the new labels have taught" in report
    assert "image alone" not in report
    assert "toolbox" not in report


@pytest.mark.parametrize("kept_as", ["file", "pickle"])
def test_a_kept_model_goes_on_learning(land, rounds, tmp_path, kept_as):
    if kept_as == "file":
        rounds.taught.save(tmp_path / "model.npz")
        kept = load_model(tmp_path / "model.npz")
    else:
        kept = pickle.loads(pickle.dumps(rounds.taught))  # noqa: S301
    points = kept.check_points(10)
    labels = rounds.truth[points]
    direct = rounds.taught.teach(points, labels)
    resumed = kept.teach(points, labels, X=land.target_rows, places=land.target_places)
    assert counts(resumed) == (50, 0, 0)
    assert resumed.score.value == pytest.approx(direct.score.value)
    assert np.array_equal(resumed.predict(land.target_rows), direct.map.prediction)
    for given, remedy in (
        ({}, "to teach as X"),
        ({"X": land.target_rows}, "Give them as places"),
        ({"X": land.target_rows[::-1]}, "taught on another X"),
    ):
        with pytest.raises(InputError, match=remedy):
            kept.teach(points, labels, **given)


def test_messages_name_pythons_arguments(rounds):
    for labels, options, words in (
        (rounds.labels[:5], {}, "labels has the shape"),
        ([None] * 40, {}, "labels holds no label"),
        (np.arange(40) % 3 + 7, {}, "state in class_names"),
        (rounds.labels, {"required_score": 80}, "required_score is 80"),
    ):
        with pytest.raises(InputError, match=words):
            rounds.first.teach(rounds.points, labels, **options)


def test_booleans_may_be_taught_as_0_and_1(land):
    truth = land.truth == 0
    first = first_model(land, land.codes == 0, metric="auc")
    points = first.check_points(30)
    as_booleans = first.teach(points, truth[points])
    as_numbers = first.teach(points, truth[points].astype(int))
    assert as_numbers.map.prediction.dtype == bool
    assert np.array_equal(as_numbers.map.prediction, as_booleans.map.prediction)
    assert np.mean(as_numbers.map.prediction == truth) > 0.8
    with pytest.raises(InputError, match="Choose another metric"):
        as_numbers.teach([0], ["water"])


def test_codes_keep_their_type_in_a_data_frame_without_places(land):
    pandas = pytest.importorskip("pandas")
    columns = list("abcd")
    rows = pandas.DataFrame(land.rows, columns=columns)
    target = pandas.DataFrame(land.target_rows, columns=columns)[columns[::-1]]
    y = land.codes.astype(np.uint8)
    first = improve(rows, y, land.places, target_X=target, task="classes", **QUICK)
    points = first.check_points(40)
    by_code = first.teach(points, pandas.Series(land.truth).iloc[points])
    names = dict(zip(NAMES, "0123"))
    by_name = first.teach(points, NAMES[land.truth[points]], class_names=names)
    for model in (by_code, by_name):
        mapped = model.predict(target)
        assert mapped.dtype == np.uint8
        assert model.score.low < np.mean(mapped == land.truth) < model.score.high


def test_an_image_of_numbers_is_taught(land):
    truth = 3.0 * land.truth.reshape(SHAPE) + land.target[..., 0]
    known = np.full(SHAPE, np.nan)
    known[land.pixels] = 3.0 * land.codes + land.rows[:, 0]
    first = improve(land.home, known, target_X=land.target, window=3, metric="rmse", **QUICK)
    points = first.check_points(40)
    taught = first.teach(points, truth[points[:, 0], points[:, 1]], required_score=100)
    before, after = (np.sqrt(np.mean((m.map.prediction - truth) ** 2)) for m in (first, taught))
    assert after < 0.8 * before
    assert taught.score.low < after < taught.score.high
    assert taught.teaching.advice == "met"
    assert np.asarray(taught.predict(land.target)) == pytest.approx(taught.map.prediction, rel=1e-5)


def test_a_map_that_stays_perfect_is_not_called_worse(tmp_path):
    generator = np.random.default_rng(0)
    y = generator.integers(0, 2, (2, 200))
    X = 10 * y[..., None] + generator.normal(size=(2, 200, 3))
    places = generator.random((2, 200, 2)) * 1000
    model = improve(X[0], y[0], places[0], target_X=X[1], target_places=places[1])
    points = model.check_points(10)
    taught = model.teach(points, y[1][points])
    assert taught.score.value < taught.teaching.before.value == taught.score.high == 1
    taught.save_report(tmp_path / "report.html")
    assert "scores worse" not in (tmp_path / "report.html").read_text(encoding="utf-8")
