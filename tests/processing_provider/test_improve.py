"""A better map from the same labels, held against complete truth."""

import json

import numpy as np
import pytest
from land import NAMES, Land, refused
from running import run_algorithm
from scenes import centres, random_field, read_layer, read_raster, write_points, write_raster
from scipy.linalg import eigh

from geoholdout.core.geo.grid import Window
from geoholdout.core.improvement import search
from geoholdout.core.improvement.context import ContextFeatures
from geoholdout.core.progress import Progress
from geoholdout.core.samples.areas.noise import noise_fraction_axes, read_noise
from geoholdout.core.samples.rasters.array_raster import ArraySource

QUICK = {"FOLDS": 3, "WINDOW": 7, "CHECK_POINTS": None}


def plots(land, count=36):
    corners = land.generator.integers(0, len(land.cover) - 3, (count, 1, 2))
    return np.unique((corners + np.argwhere(np.ones((3, 3)))).reshape(-1, 2), axis=0)


@pytest.fixture(scope="module")
def noisy(tmp_path_factory, qgis_app):
    """Classes in patches under heavy noise, which a pixel's surroundings average out."""
    land = Land(tmp_path_factory.mktemp("noisy"))
    land.cube = (land.cube + land.generator.normal(0, 170, land.cube.shape)).astype(np.int16)
    given = land.samples(pixels=plots(land))
    wanted = {**QUICK, "CHECK_POINTS": land.path("gpkg"), "REPORT": land.path("html")}
    return land, given, run_algorithm("improve", **given, **wanted, APPLICABILITY=land.path("tif"))


def accuracy(path, land):
    return np.mean(read_raster(path) == land.cover + 1)


def test_the_map_is_better_by_about_what_is_stated(run, noisy):
    land, given, improved = noisy
    plain = run("applicability", **given, REPEATS=1, FOLDS=3, EXPECTED_SCORE=None)
    gain = accuracy(improved["PREDICTION"], land) - accuracy(plain["PREDICTION"], land)
    assert gain > 0.1
    assert improved["GAIN_LOW"] < gain < improved["GAIN_HIGH"]
    assert improved["GAIN"] == pytest.approx(improved["SCORE_AFTER"] - improved["SCORE_BEFORE"])
    assert (improved["LOWER"], improved["WINDOW_USED"]) == (None, 7)
    assert improved.record["split"]["protocol"]["window"] == 7
    assert np.mean(read_raster(improved["APPLICABILITY"]) == 0) == pytest.approx(
        improved["SHARE_OUTSIDE"]
    )


def test_confidence_is_the_share_that_is_right(noisy):
    land, _, improved = noisy
    right = (read_raster(improved["PREDICTION"]) == land.cover + 1).ravel()
    confidence = read_raster(improved["CONFIDENCE"]).ravel()
    fifths = np.array_split(np.argsort(confidence), 5)
    assert right[fifths[0]].mean() < right[fifths[-1]].mean() - 0.2
    assert np.abs([confidence[each].mean() - right[each].mean() for each in fifths]).mean() < 0.07


def test_its_check_points_measure_it(run, noisy):
    land, _, improved = noisy
    drawn = read_layer(improved["CHECK_POINTS"])
    pixels = ((drawn["xy"] - (500000, 5800000)) / (30, -30)).astype(int)[:, ::-1]
    fields = {name: drawn[name] for name in ("site", "stratum", "weight")}
    points = land.points(pixels=pixels, **fields)
    found = run("mapaccuracy", MAP=improved["PREDICTION"], LABELS=points)
    overall = found.record["assessment"]["accuracy"]["overall"]
    assert overall["low"] < accuracy(improved["PREDICTION"], land) < overall["high"]
    assert found.record["points"]["design"] == "weights"


def test_its_record_stands_in_for_a_model(run, noisy):
    _, given, improved = noisy
    settings = {**given, "MODEL_RECORD": improved["RECORD"], "REPEATS": 1, "FOLDS": 2}
    mapped = run("applicability", **settings)
    assert np.array_equal(*(read_raster(each["PREDICTION"]) for each in (mapped, improved)))
    assert mapped.record["split"]["protocol"]["window"] == 7
    with refused("holds no model"):
        run("diagnose", **{**settings, "MODEL_RECORD": mapped["RECORD"]})
    with refused("given twice"):
        run("diagnose", **settings, MODEL=4)


def test_a_diagnosis_of_a_record_replays(run, noisy, tmp_path):
    land, given, improved = noisy
    record = improved.record
    record["improvement"]["recipe"]["members"] = [{"kind": "kernel", "window": 7, "weight": 1}]
    (tmp_path / "model.json").write_text(json.dumps(record))
    target = {"TARGET_RASTER": land.raster(land.cube[:, ::-1]), "REPEATS": 1}
    found = run("diagnose", **given, **target, MODEL_RECORD=tmp_path / "model.json")
    assert found["SCORE_SPATIAL"] > improved["SCORE_BEFORE"] + 0.05
    assert found["SCORE_EXPECTED"] > improved["SCORE_BEFORE"]
    assert run("replay", INPUT=found["RECORD"])["REPRODUCED"]


def test_no_choice_sees_the_fold_that_scores_it(run, land, monkeypatch):
    """Each inner choice lacks its own fold's tests, and all that lie within their windows."""
    seen, choose = [], search.choose
    monkeypatch.setattr(
        search, "choose", lambda f, *a: seen.append(~np.isnan(f[0, 0, :, 0])) or choose(f, *a)
    )
    outer, run_search = [], search.Search.run

    def spy(self, *arguments):
        outer.extend([self._selection.samples.sites.pixels, self._repeats[0]])
        return run_search(self, *arguments)

    monkeypatch.setattr(search.Search, "run", spy)
    random = land.generator.integers(1, 4, 500)
    found = run("improve", **land.samples(label=random), **QUICK, PREDICTION=None, CONFIDENCE=None)
    pixels, folds = outer
    for used, fold in zip(seen, folds):
        apart = np.abs(pixels[used][:, None] - pixels[fold.test]).max(axis=2)
        assert apart.min() >= found.record["split"]["protocol"]["window"] > 1
    assert found["GAIN_LOW"] <= 0  # The labels are random, so there is nothing to gain.


def test_a_second_date_is_normalised_and_other_ground_is_not(run, land):
    given = {**land.samples(pixels=plots(land)), **QUICK, "WINDOW": 1}
    later = land.cube * np.linspace(0.7, 1.4, 6)[:, None, None] + 150
    home = accuracy(run("improve", **given)["PREDICTION"], land)
    undone = run("improve", **given, TARGET_RASTER=land.raster(later))
    kept = run("improve", **given, TARGET_RASTER=land.raster(later), KEEP_RADIOMETRY=True)
    loss = home - accuracy(kept["PREDICTION"], land)
    assert loss > 0.2
    assert home - accuracy(undone["PREDICTION"], land) < 0.1 * loss
    assert undone["GAIN"] > loss / 2
    other = run(
        "improve", **given, TARGET_RASTER=land.raster(later[:, ::-1, ::-1]), PREDICTION=None
    )
    assert other.record["improvement"]["radiometry"] is None
    assert other.record["improvement"]["elsewhere"]


def test_intervals_hold_nine_tenths_of_the_numbers(run, land):
    truth = (
        land.cube[0] / 10 + np.sin(land.cube[1] / 80) * 9 + land.generator.normal(0, 3, (120, 120))
    )
    found = run("improve", **land.samples(label=land.at(truth)), **QUICK, METRIC=5)
    lower, made, upper = (read_raster(found[name]) for name in ("LOWER", "PREDICTION", "UPPER"))
    assert 0.85 < np.mean((lower <= truth) & (truth <= upper)) < 0.95
    assert np.sqrt(np.mean((made - truth) ** 2)) == pytest.approx(found["SCORE_AFTER"], rel=0.2)
    assert found["CONFIDENCE"] is None


def test_a_table_keeps_a_smooth_predictor_that_is_real(run, land):
    pixels = plots(land, 50)
    real, junk = (land.at(random_field((120, 120), 40, land.generator), pixels) for _ in range(2))
    fields = {"height": real, "junk": junk, "east": centres(pixels)[:, 0]}
    fields.update({name: land.generator.normal(size=len(pixels)) for name in "abc"})
    label = 3 * real / real.std() + fields["a"] + land.generator.normal(size=len(pixels))
    points = land.points(label, pixels, **fields)
    found = run("improve", LABELS=points, FIELD="label", FEATURE_FIELDS=[*fields], FOLDS=4)
    assert found["FEATURES_USED"] == "height;a;b;c"
    assert found["PREDICTION"] is None


def test_the_time_left_is_told_for_the_search_and_then_for_the_map(run, land, monkeypatch):
    clock = iter(range(0, 10**7, 30))
    monkeypatch.setattr("geoholdout.core.progress.monotonic", lambda: next(clock))
    monkeypatch.setattr("geoholdout.core.samples.rasters.file_blocks.TILE_PIXELS", 32**2)
    log = run("improve", **land.samples(), **QUICK).log
    ends = [line.partition(" left.")[2] for line in log.splitlines() if line.startswith("About")]
    assert list(dict.fromkeys(ends)) == [" Then the map is drawn.", ""]


def test_a_hold_out_is_refused(run, land):
    with refused("3 to 10 folds"):
        run("improve", **land.samples(), METHOD=0, ASSIGNMENT=3)


@pytest.mark.sampled(0)
def test_junk_beside_nc_landsat_is_named_and_dropped(run, data, tmp_path):
    from osgeo import gdal

    image = data / "nc_landsat/landsat_multiband.tif"
    transform, generator = gdal.Open(str(image)).GetGeoTransform(), np.random.default_rng(3)
    rows, columns = np.indices((443, 489), float)
    layers = {"north": rows, "east": columns}
    layers.update(
        {
            name: random_field(rows.shape, reach, generator)
            for name, reach in (("junk1", 60), ("junk2", 120))
        }
    )
    extra = [write_raster(tmp_path / f"{n}.tif", v, transform, 3358) for n, v in layers.items()]
    labels = {"LABELS": data / "nc_landsat/landsat96_polygons.shp", "FIELD": "label"}
    skipped = dict.fromkeys(("PREDICTION", "CONFIDENCE", "CHECK_POINTS"))
    found = run("improve", RASTER=image, EXTRA_RASTERS=extra, **labels, **skipped)
    assert found.record["improvement"]["recipe"]["dropped"] == [*layers]
    assert "north, east, junk1, junk2" in found.log
    assert len(found["FEATURES_USED"].split(";")) == 5


@pytest.mark.parametrize("count", [3, 900])
def test_context_features_equal_brute_force(count):
    """Few pixels are read as patches, and many as one window. Gaps and edges count for nothing."""
    generator = np.random.default_rng(0)
    cube = generator.normal(size=(30, 40, 2))
    cube[generator.random((30, 40)) < 0.1] = np.nan
    image, quiet = ArraySource("", "", values=cube).open(), Progress()
    pixels = generator.permutation(np.argwhere(~np.isnan(cube[..., 0])))[:count]
    context = ContextFeatures(np.arange(2), np.zeros(2), np.eye(2), 7)

    def square(values, pixel, side):
        window = Window(*pixel, *(pixel + 1)).grown(side // 2, side // 2, cube.shape)
        return values[window.slices].reshape(-1, 2)

    fine = np.full(cube.shape, np.nan)
    for pixel in np.argwhere(~np.isnan(cube[..., 0])):
        fine[tuple(pixel)] = np.log(np.nanvar(square(cube, pixel, 3), axis=0) + 1e-3)
    for pixel, row in zip(pixels[:40], context.read(image, image.describe(), pixels, quiet)):
        expected = [cube[tuple(pixel)]]
        for side in (3, 7):
            values = square(cube, pixel, side)
            expected += [np.nanmean(values, axis=0), np.log(np.nanvar(values, axis=0) + 1e-3)]
        expected += [np.nanmean(square(fine, pixel, 5), axis=0)]
        assert row == pytest.approx(np.concatenate(expected), abs=1e-5)


def test_mnf_finds_the_signal_that_noise_hides_from_pca(run, land):
    noise = land.generator.normal(size=(6, 120, 120))
    noise[:5] = noise[0] * 4 + noise[:5] / 4
    cube = (noise + (land.cover == 1) * np.array([1, -1, 0, 0, 0, 0])[:, None, None]).astype("f4")
    given = {**land.samples(cube, land.at(land.cover == 1) + 1), "MODEL": 4, "PCA": 1, "REPEATS": 1}
    assert run("evaluate", **given)["SCORE_SPATIAL"] < 0.85
    assert run("evaluate", **given, REDUCTION=1)["SCORE_SPATIAL"] > 0.98
    image = ArraySource("", "", values=cube.transpose(1, 2, 0)).open()
    values, measured = read_noise(image, range(1, 7), 1, Progress())
    first = eigh(np.cov(values.T), np.cov(noise.reshape(6, -1)))[1][:, -1]
    ours = noise_fraction_axes(values, measured, 1)[:, 0]
    assert abs(np.corrcoef(values @ first, values @ ours)[0, 1]) > 0.99
    with refused("MNF needs"):
        run("evaluate", **{**given, "PCA": None}, REDUCTION=1)


def test_presences_among_background_points(run, land):
    """Few presences, some of them on a background point's own pixel."""
    suitable = np.argsort(land.cube[0] + land.generator.normal(0, 60, (120, 120)), None)[-2000:]
    present = np.column_stack(np.divmod(land.generator.choice(suitable, 50), 120))
    pixels = np.vstack([present, present[:5], land.random_pixels(600)])
    given = land.samples(label=(np.arange(len(pixels)) < 50) * 1, pixels=pixels)
    found = run("improve", **given, **QUICK, METRIC=4, PREDICTION=None, CONFIDENCE=None)
    assert 0.75 < found["SCORE_BEFORE"] < found["SCORE_AFTER"] + 0.03
    assert run("diagnose", **given, METRIC=4, MODEL=4, REPEATS=2)["VERDICT"] == "none"


def test_a_map_of_numbers_is_judged_by_its_sample(run, land):
    truth = land.cube[0] / 10
    made = (truth + 2 + land.generator.normal(0, 3, truth.shape)).astype(np.float32)
    points = write_points(land.path("gpkg"), centres(land.pixels), label=land.at(truth))
    wanted = {
        "OUTPUT": land.path("gpkg"),
        "STATEMENT": land.path("html"),
        "REPORT": land.path("html"),
    }
    found = run("mapaccuracy", MAP=land.raster(made), LABELS=points, **wanted)
    errors = land.at(made - truth)
    assert (found["RMSE"], found["BIAS"]) == pytest.approx(
        (np.sqrt(np.mean(errors**2)), errors.mean())
    )
    assert found["RMSE_LOW"] < np.sqrt(np.mean((made - truth) ** 2)) < found["RMSE_HIGH"]
    mean = found.record["numbers"]["mean"]
    assert mean["low"] < truth.mean() < mean["high"] < made.mean()
    assert mean["high"] - mean["low"] == pytest.approx(
        2 * 1.965 * errors.std(ddof=1) / 500**0.5, rel=0.01
    )
    assert found["OVERALL_ACCURACY"] is None
    assert f"typically off by {found['RMSE']:.2f}" in wanted["STATEMENT"].read_text(
        encoding="utf-8"
    )
    west = land.random_pixels(200, np.indices(truth.shape)[1] < 50)
    with refused("no probability sample"):
        run("mapaccuracy", MAP=land.raster(made), LABELS=land.points(land.at(truth, west), west))


def test_the_statement_counts_the_points(run, land):
    label = [
        None if at in (3, 58) or at > 59 else n
        for at, n in enumerate(NAMES[land.at(land.cover)][:80].tolist())
    ]
    fields = {"site": range(1, 81), "stratum": [1] * 80, "weight": [1 / 80] * 80}
    label[59], fields["skipped"] = None, [int(at == 59) for at in range(80)]
    points = land.points(label, land.pixels[:80], **fields)
    names = json.dumps(dict(enumerate(NAMES.tolist(), 1)))
    page = land.path("html")
    run(
        "mapaccuracy",
        MAP=land.raster(land.made + 1),
        LABELS=points,
        CLASS_NAMES=names,
        STATEMENT=page,
    )
    assert "Points planned: 80, labelled: 57, skipped: 3." in page.read_text(encoding="utf-8")
