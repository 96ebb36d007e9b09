"""The dock in the real QGIS desktop. One start runs every scenario, and each is a test here.

Those in the files `scenarios_long_*.py` run only with `--all-cases`.
"""

import ast
import json
import os
import runpy
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SCENARIOS = [
    f"{path.name}::{node.name}"
    for path in sorted(HERE.glob("scenarios_*.py"))
    for node in ast.parse(path.read_text(encoding="utf-8")).body
    if isinstance(node, ast.FunctionDef) and node.name.startswith("test_")
]


@pytest.fixture(scope="module")
def session(request, tmp_path_factory):
    """How QGIS ended, and the failures of each selected scenario that ran to its end."""
    specs = (getattr(item, "callspec", None) for item in request.session.items)
    chosen = [spec.params["scenario"] for spec in specs if spec and "scenario" in spec.params]
    log = tmp_path_factory.mktemp("desktop") / "outcomes.jsonl"
    log.touch()
    launch = runpy.run_path(str(HERE.parents[1] / "scripts" / "desk.py"))["launch"]
    folders = [HERE, HERE.parent, Path(pytest.__file__).parents[1]]
    names = [f"{HERE}{os.sep}{name}" for name in chosen or SCENARIOS[:1]]
    finished = launch("harness", [str(log), os.environ["PATH"], *names], folders)
    return finished, dict(map(json.loads, log.read_text().splitlines()))


def output(finished):
    """After a crash, the stacks of Python and of C++ come first."""
    errors = finished.stderr[max(finished.stderr.find("Fatal Python error"), 0) :]
    stack = [line for line in finished.stdout.splitlines() if line.startswith("#")]
    return "\n".join([errors[:3000], *stack[:20]])


def case_of(scenario):
    is_long = scenario.startswith("scenarios_long_")
    return pytest.param(scenario, marks=[pytest.mark.sampled(0)] if is_long else [])


@pytest.mark.parametrize("scenario", [case_of(scenario) for scenario in SCENARIOS])
def test_scenario(session, scenario):
    finished, outcomes = session
    failures = outcomes.get(scenario, [f"It never ended.\n{output(finished)}"])
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)


def test_qgis_closes_without_a_crash_or_a_traceback(session):
    finished = session[0]
    assert finished.returncode == 0, output(finished)
    assert "Traceback" not in finished.stderr, output(finished)
