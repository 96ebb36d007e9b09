"""What the default diagnosis loses to its shortcuts, against full forests in five repeats.

Usage: shortcuts.py DATA. The forests' sizes were chosen on Indian Pines, EnMAP Potsdam, LoveDA and
NC Landsat's complete map.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

FULL = ["REPEATS=5", 'MODEL_PARAMETERS={"n_estimators": 100}']
FIGURES = ("SCORE_RANDOM", "SCORE_MAP", "SCORE_SPATIAL", "SCORE_TARGET", "NET_LEAKAGE", "NET_SHIFT")


def complete(name: str) -> str:
    return (
        f"RASTER=complete/{name}/image.tif LABEL_RASTER=complete/{name}/truth.tif MAX_SAMPLES=10000"
    )


SCENES = {
    "Indian Pines": "RASTER=indian_pines/derived/cube.tif LABEL_RASTER=indian_pines/derived/gt.tif",
    "EnMAP Potsdam": "RASTER=enmap_potsdam/derived/enmap_potsdam_mosaic.tif "
    "LABEL_RASTER=enmap_potsdam/enmap_landcover_unstyled.tif",
    "Salinas-A": "RASTER=salinas_a/derived/cube.tif LABEL_RASTER=salinas_a/derived/gt.tif",
    "NC Landsat, polygons": "RASTER=nc_landsat/landsat_multiband.tif "
    "LABELS=nc_landsat/landsat96_polygons.shp FIELD=label",
    "Meuse zinc": "RASTER=meuse/derived/predictors.vrt LABELS=meuse/meuse.shp FIELD=zinc",
    "Vaihingen": complete("isprs_vaihingen"),
    "Dubai, with a target": complete("dubai_a")
    + " TARGET_RASTER=complete/dubai_a/target_image.tif "
    "TARGET_LABEL_RASTER=complete/dubai_a/target_truth.tif",
}


def diagnose(data: str, settings: list[str]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        record, environment = Path(folder, "record.json"), {**os.environ, "TMPDIR": folder}
        command = [
            "qgis_process",
            "run",
            "geoholdout:diagnose",
            "--",
            *settings,
            f"RECORD={record}",
        ]
        subprocess.run(command, cwd=data, env=environment, check=True, capture_output=True)
        return json.loads(record.read_bytes())


def main(data: str) -> None:
    titles = ["Scene", "Verdict", "Random", "Map", "Spatial", "Target", "Leakage", "Shift"]
    print(f"| {' | '.join(titles)} | Two standard errors |\n{'|---' * (len(titles) + 1)}|")
    for name, settings in SCENES.items():
        ours, full = (diagnose(data, settings.split() + more)["results"] for more in ([], FULL))
        verdict = (
            "the same"
            if ours["VERDICT"] == full["VERDICT"]
            else f"{ours['VERDICT']} for {full['VERDICT']}"
        )
        gaps = ["" if full[key] is None else f"{ours[key] - full[key]:+.3f}" for key in FIGURES]
        errors = 2 * (full["SCORE_SPATIAL_SD"] or 0) / 5**0.5
        print(f"| {name} | {verdict} | {' | '.join(gaps)} | {errors:.3f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
