"""What users' scripts and models rely on."""

import configparser
from pathlib import Path

import pytest
from qgis.core import QgsApplication
from qgis.gui import QgsProcessingToolboxProxyModel

import geoholdout.core
from geoholdout.core.language import use_language

ROOT = Path(geoholdout.__file__).parent
MAIN_JOBS = ["diagnose", "improve", "applicability", "mapaccuracy"]


def algorithms():
    return QgsApplication.processingRegistry().providerById("geoholdout").algorithms()


def toolbox_groups():
    """Return the names of the algorithms in each group, as QGIS's toolbox lists them."""
    model = QgsProcessingToolboxProxyModel(None, QgsApplication.processingRegistry())

    def children(*parent):
        return [model.index(row, 0, *parent) for row in range(model.rowCount(*parent))]

    def name(index):
        return model.toolboxModel().algorithmForIndex(model.mapToSource(index)).name()

    (provider,) = (index for index in children() if index.data() == "GeoHoldout")
    return [[name(index) for index in children(group)] for group in children(provider)]


@pytest.mark.parametrize("language", ["en", "zh_CN"])
def test_the_toolbox_opens_on_the_main_jobs_in_their_order(qgis_app, language):
    use_language(language)
    try:
        groups = toolbox_groups()
    finally:
        use_language("en")
    assert groups[:4] == [[name] for name in MAIN_JOBS]
    assert sum(map(len, groups)) == len(algorithms())


@pytest.mark.parametrize("name", MAIN_JOBS)
def test_a_main_job_shows_at_most_ten_inputs_with_the_area_among_them(qgis_app, name):
    algorithm = QgsApplication.processingRegistry().algorithmById(f"geoholdout:{name}")
    shown = {
        parameter.name()
        for parameter in algorithm.parameterDefinitions()
        if not (parameter.isDestination() or parameter.flags() & parameter.Flag.FlagAdvanced)
    }
    assert len(shown) <= 10
    assert ("AREA" if name == "mapaccuracy" else "PREDICTION_AREA") in shown
    assert not shown & {"BLOCK_SIZE", "BUFFER", "METHOD"}


def test_the_log_gives_the_scores_before_the_next_step(run, scene):
    results = run("evaluate", **scene, MODEL=6, REPEATS=1, SPLIT=None, PREDICTIONS=None)
    *_, spatial, gap, basis = results.log.partition("What do I do now?")[0].splitlines()
    assert spatial == f"  Spatial: {results['SCORE_SPATIAL']:.2f}"
    assert gap == f"  Gap: {results['GAP']:.2f}"
    assert basis.startswith("Overall accuracy of minimum distance")
    assert basis not in [note["text"] for note in results.record["notes"]]


def test_everything_has_help(qgis_app):
    for algorithm in algorithms():
        assert algorithm.shortHelpString()
        assert [p.name() for p in algorithm.parameterDefinitions() if not p.help()] == []


def test_only_input_layers_are_mandatory(qgis_app):
    for algorithm in algorithms():
        for parameter in algorithm.parameterDefinitions():
            optional = parameter.flags() & parameter.Flag.FlagOptional
            if not optional and parameter.defaultValue() is None:
                assert parameter.type() in ("raster", "source", "file")


def test_metadata_has_the_codes_version():
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt")
    assert metadata["general"]["version"] == geoholdout.core.__version__
    assert (ROOT / metadata["general"]["icon"]).is_file()
