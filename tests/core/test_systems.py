"""What differs between systems. `make elsewhere` runs these on Windows too."""

import os
import re

import numpy as np
import pytest

from geoholdout.core.dependencies import install_advice, lowest_versions, missing_libraries_message
from geoholdout.core.errors import InputError
from geoholdout.core.staging import Staging, check_replaceable


def test_an_open_file_is_refused_exactly_where_it_cannot_be_replaced(tmp_path):
    path = tmp_path / "map.tif"
    path.write_text("old")
    with path.open():
        if os.name == "nt":
            with pytest.raises(InputError, match=r"map\.tif is open.*Remove its layer"):
                check_replaceable(path)
        else:
            check_replaceable(path)
    check_replaceable(path)
    assert path.read_text() == "old"


def test_drafts_lie_in_a_folder_with_the_usual_rights(tmp_path):
    (tmp_path / "usual").mkdir()
    draft = Staging().draft(tmp_path / "map.tif")
    assert draft.parent.stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_an_old_library_is_named_with_the_version_that_is_needed(monkeypatch):
    assert missing_libraries_message(lowest_versions()) == ""
    monkeypatch.setattr(np, "__version__", "1.20.1")
    assert "numpy 1.21 or later (1.20.1 is installed)" in missing_libraries_message(
        ["numpy", "scipy"]
    )


@pytest.mark.parametrize(
    ("system", "prefix", "words"),
    [
        ("Windows", "OSGeo4W/apps/Python312", "OSGeo4W Setup.*python3-scikit-learn"),
        ("Darwin", "QGIS.app/Contents/MacOS", "QGIS.app.*python3.* -m pip install.*numpy<"),
        ("Linux", "usr", "apt install python3-sklearn"),
    ],
)
def test_the_advice_suits_the_system(tmp_path, system, prefix, words):
    (tmp_path / prefix / "bin").mkdir(parents=True)
    (tmp_path / prefix / "bin/python3").touch()
    assert re.search(words, install_advice({"scikit-learn": "1.0"}, system, tmp_path / prefix))
