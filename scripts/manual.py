"""Run the manual's pages that need real scenes or much time, and draw their pictures.

Usage: manual.py DATA [PAGE ...]. Run it with `make manual`. What they write stays in build/manual.
"""

from __future__ import annotations

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
#: The files that each page starts from, within DATA.
PAGES = {
    "why": "indian_pines/derived/[cg][ut]*.tif",
    "land-cover": "nc_landsat/*",
    "judge": "nc_landsat/*",
    "deliver": "nc_landsat/*",
    "soil": "meuse/*.*",
    "papers": "indian_pines/derived/[cg][ut]*.tif",
    "improve": "",
    "model-file": "",
    "many-tiles": "",
    "unlabelled": "",
}
#: The pages whose Python needs Dask and rioxarray, which QGIS does not have.
ON_DASK = ("many-tiles",)
EXAMPLE = "qgis_process run geoholdout:examplescene -- RASTER=image.tif LABELS=labels.gpkg"


def run_page(name: str, folder: Path) -> str:
    """Run a page's examples as they are written, and give what they print."""
    printed, page = "", (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        python = [ROOT / "scripts/without-qgis", "python"] if name in ON_DASK else [sys.executable]
        program: list[str | Path] = ["bash", "-ec"] if language == "sh" else [*python, "-c"]
        environment = {**os.environ, "TMPDIR": str(folder)}
        done = subprocess.run(
            [*program, code], cwd=folder, env=environment, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"{name}.md:\n{code}{done.stderr}")
        printed += done.stdout
    return printed


def provide_pytorch() -> None:
    """In the cache folder, unless it is installed. It must not bring a numpy of its own."""
    folder = Path(os.environ["GEOHOLDOUT_CACHE"], f"torch-{sys.implementation.cache_tag}")
    if not (importlib.util.find_spec("torch") or folder.is_dir()):
        install = [sys.executable, "-m", "pip", "install", "-q", "--target", str(folder), "torch"]
        subprocess.run(install, check=True)
    os.environ["PYTHONPATH"] += os.pathsep + str(folder)


def main(data: Path, names: list[str]) -> None:
    from manual_pictures import PICTURES  # type: ignore[import-not-found]

    for name in names or PAGES:
        folder = ROOT / "build" / "manual" / name
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(ROOT / "examples", folder / "examples")
        if not PAGES[name]:
            subprocess.run(EXAMPLE.split(), cwd=folder, check=True, capture_output=True)
        for file in data.glob(PAGES[name]) if PAGES[name] else ():
            shutil.copyfile(file, folder / file.name)
        if name == "papers":
            provide_pytorch()
        (folder / "printed.txt").write_text(run_page(name, folder), encoding="utf-8")
        for picture, draw in PICTURES.get(name, {}).items():
            draw(folder).savefig(ROOT / "docs" / picture, metadata={"Software": None})
        print(name, "ran as written.", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
