"""The plugin in the real qgis_process."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from scenes import centres, read_layer, write_points
from shell import ROOT, command, process, results_of

from geoholdout.core.reporting.first_screen import headline


def test_diagnose_needs_only_image_and_labels(scene, tmp_path):
    finished = process("diagnose", scene, TMPDIR=str(tmp_path))
    results = results_of(finished)
    assert "(geoholdout:" in "".join(json.loads(finished.stdout)["log"]["info"][-3:])
    assert results["SCORE_RANDOM"] > results["SCORE_SPATIAL"] + 0.15
    for name in ("REPORT", "RECORD", "SPLIT", "PREDICTIONS"):
        assert Path(results[name]).stat().st_size > 1000


@pytest.mark.parametrize(
    ("offset", "settings", "message"),
    [
        (0, {"FIELD": "klass"}, "has no field 'klass'. Choose one of the fields"),
        (1e5, {"FIELD": "c"}, "Check that the two belong together"),
        (0, {"FIELD": "c", "BLOCK_SIZE": 5000}, "1 block, too few for 5 folds. A BLOCK_SIZE of"),
    ],
)
@pytest.mark.sampled(1)
def test_faults_exit_with_status_1_and_a_remedy(scene, tmp_path, offset, settings, message):
    xy = centres(np.random.default_rng(0).integers(0, 60, (80, 2))) + offset
    labels = write_points(tmp_path / "l.gpkg", xy, c=["a", "b"] * 40)
    report = tmp_path / "report.html"
    inputs = {"RASTER": scene["RASTER"], "LABELS": labels, "REPORT": report, **settings}
    finished = process("diagnose", inputs)
    assert finished.returncode == 1
    assert message in finished.stderr
    assert "Traceback" not in finished.stderr
    assert "error of its own" not in finished.stderr
    assert not report.exists()


@pytest.mark.sampled(0)
def test_the_progress_bar_lends_no_digits_to_a_note(scene, tmp_path):
    settings = {**scene, "MODEL": 6, "REPEATS": 1, "RECORD": tmp_path / "r.json"}
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    printed = subprocess.check_output(command("diagnose", settings), env=environment, text=True)
    notes = json.loads(settings["RECORD"].read_text(encoding="utf-8"))["notes"]
    texts = {note["text"] for note in notes if not note["warning"]}
    assert any(text[0].isdigit() for text in texts)
    assert texts <= set(printed.splitlines())


def test_a_run_ends_with_its_finding_and_the_next_steps(scene, tmp_path):
    settings = {**scene, "MODEL": 6, "REPEATS": 1, "REPORT": "", "RECORD": tmp_path / "r.json"}
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    printed = subprocess.check_output(
        command("diagnose", settings), env=environment, stderr=subprocess.STDOUT, text=True
    )
    record = json.loads(settings["RECORD"].read_text(encoding="utf-8"))
    view = headline(record)
    results, ending = printed.partition("\nResults\n")[2].split(f"\n{view.question}\n")
    assert all(":\t" in line for line in results.strip("-\n").splitlines())
    assert "\t" not in ending
    words = " ".join(ending.split())
    for card in view.cards:
        assert f"{card.title}: {card.value} ({card.interval})" in words
    assert f"Finding: {view.title}" in words
    assert f"1. {view.steps[0].text}" in words
    assert "(geoholdout:improve)" in words
    assert view.question not in [note["text"] for note in record["notes"]]

    script = (
        "import json, sys\n"
        "from geoholdout.processing_provider.conclusion import conclusion_of\n"
        "assert conclusion_of(json.load(sys.stdin))\n"
        "assert 'matplotlib' not in sys.modules"
    )
    plugins = os.environ["QGIS_PLUGINPATH"]
    text = json.dumps(record)
    subprocess.run([sys.executable, "-c", script], cwd=plugins, input=text, text=True, check=True)


@pytest.mark.sampled(0)
def test_without_scikit_learn(scene, tmp_path):
    for name in ("sklearn", "joblib", "threadpoolctl"):
        (tmp_path / f"{name}.py").write_text(f"raise ImportError('No module named {name}')")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")]).rstrip(os.pathsep)
    bare = {"PYTHONPATH": path, "TMPDIR": str(tmp_path)}
    assert results_of(process("semivariogram", scene, **bare))["RANGE_WITHIN_CLASS"] > 0
    blocks = results_of(process("blocksplit", scene, **bare))["OUTPUT"]
    mask = results_of(process("buffermask", {"RASTER": scene["RASTER"], "BLOCKS": blocks}, **bare))
    assert Path(mask["OUTPUT"]).exists()
    sides = {"TRAIN_RASTER": scene["LABEL_RASTER"], "TEST_RASTER": scene["LABEL_RASTER"]}
    audit = results_of(process("auditsplit", {"RASTER": scene["RASTER"], **sides}, **bare))
    assert audit["SHARE_WITHIN_RANGE"] == 1
    finished = process("diagnose", scene, **bare)
    assert finished.returncode == 1
    assert "needs scikit-learn" in finished.stderr
    assert " install " in finished.stderr


def test_ctrl_c_stops_a_fit_that_would_not_end(scene, tmp_path):
    model = {"MODEL": 2, "MODEL_PARAMETERS": '{"kernel": "linear", "C": 1e12}'}
    endless = command("evaluate", {**scene, **model, "BLOCK_SIZE": 400, "BUFFER": 0})
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(endless, stdout=subprocess.PIPE, text=True, env=environment) as running:
        try:
            next(line for line in running.stdout if "Using" in line)
            time.sleep(2)
            running.send_signal(signal.SIGINT)
            assert running.wait(timeout=60) == 1
        finally:
            running.kill()
    assert not list(tmp_path.glob("geoholdout-*"))


@pytest.mark.parametrize("output", ["s.gpkg", "s.shp", "s.geojson", "r.html", "i.tif"])
@pytest.mark.sampled(2)
def test_a_full_disk_leaves_earlier_results(scene, tmp_path, output):
    """A limit on the size of files stands in for the disk."""
    name = {"s": "SAMPLES", "r": "REPORT", "i": "RASTER"}[output[0]]
    earlier, limit = tmp_path / output, 180_000 if output == "s.gpkg" else 20_000
    earlier.write_text("an earlier result")
    others = {"OUTPUT": "", "REPORT": "", "RECORD": "", "REPEATS": 1, **scene}
    arguments = command("blocksplit", {**others, name: earlier})
    if name == "RASTER":
        arguments = command("examplescene", {name: earlier, "LABELS": "", "TARGET_LABELS": ""})

    def restrict():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    finished = subprocess.run(arguments, capture_output=True, text=True, preexec_fn=restrict)
    assert finished.returncode == 1
    assert "Cannot write" in finished.stderr
    assert "Traceback" not in finished.stderr
    assert "error of its own" not in finished.stderr
    assert (list(tmp_path.iterdir()), earlier.read_text()) == ([earlier], "an earlier result")


def test_an_array_given_as_the_image_points_to_the_importer(tmp_path):
    np.save(tmp_path / "cube.npy", np.ones((4, 5, 6)))
    finished = process("semivariogram", {"RASTER": tmp_path / "cube.npy"})
    assert finished.returncode == 1
    assert "geoholdout:importarray" in finished.stderr


@pytest.mark.sampled(0)
def test_the_shipped_model_passes_the_range_on_and_ends_with_verdict_and_map(scene, tmp_path):
    outputs = {
        "autocorrelation:Correlogram": "moran.html",
        "semivariogram:Semivariogram": "range.html",
        "blocksplit:Blocks": "blocks.gpkg",
        "buffermask:Masks": "masks.tif",
        "buffercurve:Curve": "curve.html",
        "evaluate:Predictions": "predictions.gpkg",
        "evaluate:Evaluation": "evaluation.html",
        "evaluate:Record": "record.json",
        "errormap:Errors": "errors.gpkg",
        "diagnose:Verdict": "verdict.html",
        "improve:Map": "map.tif",
    }
    files = {name: tmp_path / file for name, file in outputs.items()}
    model = ROOT / "resources" / "seven_steps.model3"
    results_of(process(model, {**scene, "MODEL": 3, **files}, TMPDIR=str(tmp_path)))
    assert all(file.stat().st_size > 1000 for file in files.values())
    assert "eakage" in files["diagnose:Verdict"].read_text(encoding="utf-8")
    record = json.loads(files["evaluate:Record"].read_text(encoding="utf-8"))
    points, errors = (read_layer(tmp_path / name) for name in ("predictions.gpkg", "errors.gpkg"))
    assert record["split"]["protocol"]["repeats"] is None
    assert record["split"]["repeats"] > 1
    assert (
        100
        < record["results"]["BUFFER_USED"]
        == record["inputs"]["BUFFER"]
        < points["distance"].min()
    )
    assert np.array_equal(np.bincount(points["block"])[errors["block"]], errors["samples"])


def test_core_imports_neither_qgis_nor_qt_nor_scikit_learn():
    script = (
        "import importlib, pkgutil, sys, geoholdout.core as core\n"
        "for found in pkgutil.walk_packages(core.__path__, 'geoholdout.core.'):\n"
        "    found.name.endswith('evaluation.estimators') or importlib.import_module(found.name)\n"
        "print(*{name.split('.')[0] for name in sys.modules})"
    )
    plugins = os.environ["QGIS_PLUGINPATH"]
    loaded = set(
        subprocess.check_output([sys.executable, "-c", script], cwd=plugins, text=True).split()
    )
    assert "scipy" in loaded
    assert not loaded & {"qgis", "PyQt5", "PyQt6", "sklearn"}
