"""evaluate and diagnose."""

import re
from pathlib import Path

import numpy as np
import pytest
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
)
from qgis.PyQt.QtCore import QEventLoop
from running import create
from scenes import centres, read_layer, read_raster, write_points
from scipy.spatial.distance import cdist

QUICK = {"MODEL": 3, "REPEATS": 2}


def labelled_points(scene, path, names):
    labels = read_raster(scene["LABEL_RASTER"])
    pixels = np.argwhere(labels)
    values = [names[code - 1] for code in labels[labels > 0]]
    layer = write_points(path, centres(pixels), kind_of=values)
    return {"RASTER": scene["RASTER"], "LABELS": layer, "FIELD": "kind_of"}


def test_diagnose_shows_planted_leakage_and_its_range(run, scene, tmp_path):
    results = run("diagnose", **scene, **QUICK, REPORT=tmp_path / "r.html")
    assert results["SCORE_MATCHED"] > results["SCORE_SPATIAL"] + 0.15
    assert results["GAP"] == pytest.approx(results["SCORE_MATCHED"] - results["SCORE_SPATIAL"])
    assert results["RANGE"] == pytest.approx(8 * 30, rel=0.25)
    assert results["MORAN_I"] > 0.7
    page = Path(results["REPORT"]).read_text(encoding="utf-8")
    assert f"{results['SCORE_SPATIAL']:.3f}" in page
    assert page.count('src="data:image/png') == len(re.findall(r"\b(?:src|href)=", page)) >= 7
    assert not re.search(r"\b(nan|None|inf)\b", re.sub(r'src="[^"]*"', "", page))


def test_predictions_agree_with_the_scores_and_the_buffer(run, scene, tmp_path):
    results = run("evaluate", **scene, **QUICK, BUFFER=100, PREDICTIONS=tmp_path / "p.gpkg")
    table = read_layer(results["PREDICTIONS"])
    assert len(table["label"]) == results["SAMPLE_COUNT"]
    assert table["hit_rate"].mean() == pytest.approx(results["SCORE_SPATIAL"])
    assert np.array_equal(table["correct"], table["label"] == table["predicted"])
    first = table["correct"].mean()
    second = 2 * results["SCORE_SPATIAL"] - first
    assert results["SCORE_SPATIAL_SD"] == pytest.approx(np.std([first, second], ddof=1))
    for fold in range(1, 6):
        apart = cdist(table["xy"][table["fold"] == fold], table["xy"][table["fold"] != fold])
        expected = apart[:, apart.min(axis=0) > 100].min(axis=1)
        np.testing.assert_allclose(table["distance"][table["fold"] == fold], expected)


def test_blocks_from_blocksplit_give_the_same_scores(run, scene, tmp_path):
    blocks = run("blocksplit", **scene, REPEATS=1, OUTPUT=tmp_path / "b.gpkg")["OUTPUT"]
    made = run("evaluate", **scene, MODEL=3, REPEATS=1)
    given = run("evaluate", **scene, MODEL=3, BLOCKS=blocks)
    for name in ("SCORE_RANDOM", "SCORE_MATCHED", "SCORE_SPATIAL", "BUFFER_USED"):
        assert given[name] == made[name]
    assert not given["BLOCK_SIZE_USED"]
    assert given.record["evaluation"]["spatial"]["score"]["sd"] is None


def test_a_window_inflates_the_random_score_only(run, scene):
    settings = {**scene, **QUICK, "BUFFER": 0, "BLOCK_SIZE": 450}
    pixel, patch = run("evaluate", **settings), run("evaluate", **settings, WINDOW=5)
    assert patch["SCORE_RANDOM"] > pixel["SCORE_RANDOM"]
    assert patch["GAP"] > pixel["GAP"]


def test_numbers(run, scene, tmp_path):
    cube = read_raster(scene["RASTER"])
    pixels = np.argwhere(read_raster(scene["LABEL_RASTER"]))
    values = 3.0 * cube[0][tuple(pixels.T)] + np.random.default_rng(0).normal(size=len(pixels))
    layer = write_points(tmp_path / "l.gpkg", centres(pixels), value=values)
    files = {"PREDICTIONS": tmp_path / "p.gpkg", "REPORT": tmp_path / "r.html"}
    results = run("diagnose", RASTER=scene["RASTER"], LABELS=layer, FIELD="value", MODEL=4, **files)
    figures = results.record["evaluation"]["spatial"]["figures"]
    assert results["SCORE_SPATIAL"] == pytest.approx(1 - 1 / values.var(), abs=0.02)
    assert figures["rmse"]["mean"] == pytest.approx(1, abs=0.06)
    assert results["BUFFER_USED"] == 0
    table = read_layer(files["PREDICTIONS"])
    np.testing.assert_allclose(table["error"], table["predicted"] - table["label"], atol=1e-9)
    assert 1 - np.mean(table["rmse"] ** 2) / values.var() == pytest.approx(results["SCORE_SPATIAL"])


def test_feature_fields_give_the_images_result(run, scene, tmp_path):
    labels = read_raster(scene["LABEL_RASTER"])
    spectra = read_raster(scene["RASTER"])[:, labels > 0].astype(float)
    bands = {f"b {number}": values for number, values in enumerate(spectra)}
    layer = write_points(
        tmp_path / "l.gpkg", centres(np.argwhere(labels)), c=labels[labels > 0], **bands
    )
    blocks = run("blocksplit", **scene, OUTPUT=tmp_path / "b.gpkg")["OUTPUT"]
    settings = {"BLOCKS": blocks, "MODEL": 3, "LEAVE_ONE_OUT": 40, "REPORT": tmp_path / "r.html"}
    image = run("diagnose", **scene, **settings)
    fields = run("diagnose", LABELS=layer, FIELD="c", FEATURE_FIELDS=";".join(bands), **settings)
    for name in ("SCORE_RANDOM", "SCORE_SPATIAL", "SCORE_LEAVE_ONE_OUT", "RANGE"):
        assert fields[name] == image[name] > 0


def test_labels_stay_text(run, scene, tmp_path):
    inputs = labelled_points(scene, tmp_path / "l.gpkg", ["<script>", "=SUM(1)", "$\\x$ 森林"])
    files = {"PREDICTIONS": tmp_path / "p.csv", "REPORT": tmp_path / "r.html"}
    run("diagnose", **inputs, **QUICK, **files)
    page = files["REPORT"].read_text(encoding="utf-8")
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert "$\\x$ 森林" in page
    assert set(read_layer(files["PREDICTIONS"])["label"]) == {"<script>", "'=SUM(1)", "$\\x$ 森林"}


def test_class_codes_do_not_change_the_autocorrelation(run, scene, tmp_path):
    first, second = (
        run("autocorrelation", **labelled_points(scene, tmp_path / f"{codes[0]}.gpkg", codes))
        for codes in ([1, 2, 3], [70, -4, 9])
    )
    for name in ("MORAN_I", "GEARY_C", "Z_SCORE", "RANGE"):
        assert first[name] == pytest.approx(second[name])
        assert first[name] == pytest.approx(
            run("autocorrelation", LABEL_RASTER=scene["LABEL_RASTER"])[name]
        )


def test_a_background_task_gives_the_main_threads_result(run, scene):
    context, feedback, loop = QgsProcessingContext(), QgsProcessingFeedback(), QEventLoop()
    algorithm, outcome = create("diagnose"), {}
    task = QgsProcessingAlgRunnerTask(algorithm, {**scene, **QUICK}, context, feedback)
    task.executed.connect(lambda ok, results: (outcome.update(results), loop.quit()))
    QgsApplication.taskManager().addTask(task)
    loop.exec()
    assert outcome["SCORE_SPATIAL"] == run("diagnose", **scene, **QUICK)["SCORE_SPATIAL"]
    assert Path(outcome["REPORT"]).stat().st_size > 50_000


def test_cancelling_during_the_fits_raises_and_writes_nothing(run, scene, tmp_path):
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda percent: percent > 20 and feedback.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("evaluate", feedback=feedback, **scene, PREDICTIONS=tmp_path / "p.gpkg")
    assert feedback.progress() < 40
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("given", "rivals"),
    [
        ({}, []),
        *(({"COMPARE_MODELS": v}, []) for v in (None, "", [])),
        ({"COMPARE_MODELS": 0}, [0]),
    ],
)
def test_no_further_model_is_fitted_unless_asked_for(run, scene, given, rivals):
    record = run("evaluate", **scene, MODEL=6, REPEATS=1, FOLDS=2, **given).record
    assert record["inputs"]["COMPARE_MODELS"] == rivals
    assert len(record["models"]) == 2 * len(rivals)
