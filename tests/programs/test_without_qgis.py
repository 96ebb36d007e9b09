"""The Python interface without QGIS and osgeo, but with rasterio, xarray and geopandas."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from osgeo import gdal
from shell import ROOT, process, results_of

CASES = ROOT / "tests/without_qgis"


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.glob("cases_*.py")))
def test_cases(name, request):
    options = ["--all-cases"] if request.config.getoption("--all-cases") else []
    pytest_there = ["python", "-m", "pytest", "-o", f"pythonpath={CASES}", *options, CASES / name]
    done = subprocess.run(
        [ROOT / "scripts/without-qgis", *pytest_there], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.sampled(0)
def test_the_wheel_gives_each_kind_of_input_the_result_of_qgis_process(tmp_path):
    of_qgis = ("PYTHONPATH", "PROJ_DATA", "PROJ_LIB", "GDAL_DATA", "GDAL_DRIVER_PATH")
    clean = {name: value for name, value in os.environ.items() if name not in of_qgis}
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build")
    )
    python = tmp_path / "fresh/bin/python"

    def run(*command):
        return subprocess.check_output(command, env=clean, cwd=tmp_path)

    run(sys.executable, "-m", "venv", tmp_path / "fresh")
    run(python, "-m", "pip", "wheel", "-q", "--no-deps", source)
    run(
        python,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-compile",
        f"{next(tmp_path.glob('*.whl'))}[files]",
    )
    made = json.loads(run(python, CASES / "kinds.py", tmp_path))

    expected = {}
    for kind, found in made.items():
        key = json.dumps(found["parameters"])
        if key not in expected:
            expected[key] = diagnosed(found["parameters"], tmp_path / f"{len(expected)}.json")
        ours = found["record"]
        theirs = expected[key]
        assert ours["results"] == pytest.approx(theirs["results"]), kind
        assert ours["samples"] == theirs["samples"], kind
        assert ours["split"]["folds"] == theirs["split"]["folds"], kind
        for name in ("row", "column", "fold", "role"):
            assert ours["map"][name] == theirs["map"][name], kind
        for protocol in ("random", "spatial"):
            scores = [each["evaluation"][protocol]["fold_scores"] for each in (ours, theirs)]
            assert np.ravel(scores[0]) == pytest.approx(np.ravel(scores[1])), kind


def diagnosed(parameters, record):
    """Tiles go to QGIS as a virtual raster."""
    for name, tiles in parameters.items():
        if isinstance(tiles, list):
            parameters[name] = str(record.with_name(f"{name}.vrt"))
            gdal.BuildVRT(parameters[name], tiles).FlushCache()
    settings = {"MODEL": 3, "REPEATS": 1, "FOLDS": 3, "RECORD": record}
    results_of(process("diagnose", {**parameters, **settings}, TMPDIR=str(record.parent)))
    return json.loads(record.read_text(encoding="utf-8"))
