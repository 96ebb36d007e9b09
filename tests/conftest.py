"""Registers the checkout as the package `geoholdout`, and starts a real QGIS."""

import gc
import importlib.util
import random
import sys
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SLOWEST_FIRST = ("desktop", "programs", "processing_provider", "ordinary_inputs", "core")

spec = importlib.util.spec_from_file_location(
    "geoholdout", ROOT / "__init__.py", submodule_search_locations=[str(ROOT)]
)
sys.modules["geoholdout"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["geoholdout"])


def pytest_addoption(parser):
    parser.addoption("--all-cases", action="store_true", help="Run what `sampled` leaves out too.")


def pytest_collection_modifyitems(config, items):
    """Put the slow folders first, so that no core waits for the other's last long file."""
    if not config.getoption("--all-cases"):
        keep_sampled_cases(config, items)
    rank = {folder: place for place, folder in enumerate(SLOWEST_FIRST)}
    items.sort(key=lambda item: rank.get(item.path.parent.name, len(rank)))


def keep_sampled_cases(config, items):
    """Of a test marked `sampled(n)`, keep a seeded choice of n cases."""
    cases = defaultdict(list)
    for item in items:
        if marker := item.get_closest_marker("sampled"):
            cases[item.function, marker.args[0]].append(item)
    left_out = []
    for (_, count), own in cases.items():
        random.Random(0).shuffle(own)  # noqa: S311
        left_out += own[count:]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture(scope="session")
def qgis_app():
    application = pytest.importorskip("qgis.core").QgsApplication([], False)
    application.initQgis()
    plugin = sys.modules["geoholdout"].classFactory(None)
    plugin.initProcessing()
    yield application
    gc.collect()  # Layers that outlive QGIS would crash the interpreter.
    plugin.unload()
    application.exitQgis()


@pytest.fixture
def run(qgis_app):
    from running import run_algorithm

    return run_algorithm


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """The real scenes, which are not part of the project.

    As links, since QGIS writes statistics beside a raster, and into a virtual one.
    """
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real scenes are not in ../shared/data")
    links = tmp_path_factory.mktemp("data")
    for file in filter(Path.is_file, folder.rglob("*")):
        link = links / file.relative_to(folder)
        link.parent.mkdir(parents=True, exist_ok=True)
        if file.suffix == ".vrt":
            link.write_bytes(file.read_bytes())
        elif not file.name.endswith(".aux.xml"):
            link.symlink_to(file)
    return links


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    """RASTER and LABEL_RASTER of a small scene that leaks, with 30 m pixels in UTM."""
    from scenes import leaky_scene, write_raster

    folder = tmp_path_factory.mktemp("scene")
    cube, labels = leaky_scene()
    return {
        "RASTER": write_raster(folder / "image.tif", cube),
        "LABEL_RASTER": write_raster(folder / "labels.tif", labels),
    }


@pytest.fixture
def land(tmp_path):
    from land import Land

    return Land(tmp_path)
