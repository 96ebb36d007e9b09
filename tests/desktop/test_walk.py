"""A seeded random walk through the dock in the real QGIS, which crashes twice on the way.

walk.py has its moves and its three invariants. For other or longer walks:

    WALK_SEEDS="1 2 3" WALK_STEPS=150 make test TESTS=tests/desktop/test_walk.py
"""

import json
import os
import runpy
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SEEDS = os.environ.get("WALK_SEEDS", "0").split()
STEPS = int(os.environ.get("WALK_STEPS", "60"))
LEGS = 3


@pytest.mark.parametrize("seed", SEEDS)
def test_maps_statements_and_labels_stay_together(seed, tmp_path):
    launch = runpy.run_path(str(HERE.parents[1] / "scripts" / "desk.py"))["launch"]
    labels_in_a_copy = runpy.run_path(str(HERE / "small_land.py"))["labels_in_a_copy"]
    folder = tmp_path.resolve() / "work"
    folder.mkdir()
    modules = [HERE, HERE.parent, Path(pytest.__file__).parents[1]]
    for leg in range(LEGS):
        given = [str(folder), f"{seed}/{leg}", str(STEPS // LEGS)]
        finished = launch("walk", given, modules, patience=10 * STEPS, profiles=tmp_path / "qgis")
        assert finished.returncode == 0, finished.stderr
        diary = json.loads((folder / "diary.json").read_text())
        if "Traceback" in finished.stderr:
            pytest.fail(f"After {', '.join(diary['moves'])}:\n{finished.stderr}", pytrace=False)
        for file, entered in diary["labels"].items():
            assert labels_in_a_copy(file) == entered

    # A walk that came by none of the hazards would prove nothing.
    assert len({tuple(inputs) for inputs in diary["maps"].values()}) >= 2
    assert diary["delivered"]
    assert any(diary["lessons"].values())
    if "WALK_SEEDS" not in os.environ:
        assert any(own != other for own, other in diary["delivered"])
