"""`pip install .` gives a core that needs neither QGIS nor GDAL."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_installed_core_runs_the_manuals_examples(tmp_path):
    source, target = tmp_path / "any name", tmp_path / "site"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "dist", "__pycache__")
    )
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--target",
        target,
        source,
    ]
    subprocess.run(install, check=True)

    def files(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.*") if path.suffix != ".pyc"}

    assert files(target / "geoholdout/core") == files(source / "core")
    for name in ("qgis", "osgeo", "PyQt5", "matplotlib", "jinja2"):
        (target / f"{name}.py").write_text("raise ImportError")
    manual = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    script = "\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL))
    printed = subprocess.check_output(
        [sys.executable, "-c", script],
        env={**os.environ, "PYTHONPATH": str(target)},
        cwd=tmp_path,
        text=True,
    )
    random, spatial = map(float, printed.split()[-2:])
    assert random > spatial + 0.1
