"""What users' scripts and models rely on."""

import configparser
from pathlib import Path

from qgis.core import QgsApplication

import geoholdout.core

ROOT = Path(geoholdout.__file__).parent


def algorithms():
    return QgsApplication.processingRegistry().providerById("geoholdout").algorithms()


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
