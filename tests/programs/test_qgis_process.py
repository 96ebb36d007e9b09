"""The plugin in the real qgis_process, which `make test` puts on the PATH."""

import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scenes import centres, write_points

ROOT = Path(__file__).resolve().parents[2]


def command(algorithm, parameters, *options):
    values = [f"{name}={value}" for name, value in parameters.items()]
    return ["qgis_process", "run", f"geoholdout:{algorithm}", *options, "--", *values]


def process(algorithm, parameters, **environment):
    return subprocess.run(
        command(algorithm, parameters, "--json"),
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )


def results_of(finished):
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)["results"]


def test_diagnose_needs_only_image_and_labels(scene, tmp_path):
    results = results_of(process("diagnose", scene, TMPDIR=str(tmp_path)))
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
def test_faults_exit_with_status_1_and_a_remedy(scene, tmp_path, offset, settings, message):
    xy = centres(np.random.default_rng(0).integers(0, 60, (80, 2))) + offset
    labels = write_points(tmp_path / "l.gpkg", xy, c=["a", "b"] * 40)
    report = tmp_path / "report.html"
    inputs = {"RASTER": scene["RASTER"], "LABELS": labels, "REPORT": report, **settings}
    finished = process("diagnose", inputs)
    assert finished.returncode == 1
    assert message in finished.stderr
    assert "Traceback" not in finished.stderr
    assert not report.exists()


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


def test_the_zip_and_an_installed_copy_hold_a_working_plugin(scene, tmp_path):
    profile = {"QGIS_CUSTOM_CONFIG_PATH": str(tmp_path / "settings"), "QGIS_PLUGINPATH": ""}
    environment = {**os.environ, **profile}
    for arguments in (["install", "default"], ["zip", tmp_path]):
        script = [sys.executable, ROOT / "scripts/package.py", *arguments]
        subprocess.run(script, env=environment, check=True)
    plugins = tmp_path / "settings/profiles/default/python/plugins"
    installed = {p.relative_to(plugins).as_posix() for p in plugins.rglob("*") if p.is_file()}
    with zipfile.ZipFile(next(tmp_path.glob("*.zip"))) as archive:
        assert set(archive.namelist()) == installed
    assert not any("/tests/" in name for name in installed)
    subprocess.run(["qgis_process", "plugins", "enable", "geoholdout"], env=environment, check=True)
    finished = process("autocorrelation", scene, **profile, TMPDIR=str(tmp_path))
    assert Path(results_of(finished)["REPORT"]).exists()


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
