"""The real qgis_process, which `make test` puts on the PATH."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def command(algorithm, parameters, *options):
    values = [
        f"{name}={each}"
        for name, value in parameters.items()
        for each in (value if isinstance(value, list) else [value])
    ]
    return [
        "qgis_process",
        "run",
        algorithm if isinstance(algorithm, Path) else f"geoholdout:{algorithm}",
        *options,
        "--",
        *values,
    ]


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
