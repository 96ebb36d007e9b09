"""The first screen names a cause only where the record shows it, and tables name the classes."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

from geoholdout.core.reporting.familiarity import familiarity
from geoholdout.core.reporting.first_screen import headline
from geoholdout.core.reporting.migration import migrate
from geoholdout.core.reporting.report import render_report

STORED = Path(__file__).parents[1] / "stored" / "version2" / "record.json.gz"


@pytest.fixture
def record():
    """A map that scores 0.80, against 0.60 in its tests. Half of it is labelled."""
    record = migrate(json.loads(gzip.decompress(STORED.read_bytes())))
    diagnosis = record["diagnosis"]
    diagnosis["verdict"]["quotable"] = True
    for name, score in {"beside": 0.9, "map": 0.8, "new_region": 0.5}.items():
        diagnosis[name]["value"] = score
    record["unlabelled"]["map"]["tested"] = 0.6
    record["distances"]["map"] = [0.0] * 51 + [30.0] * 50
    return record


def test_a_map_of_training_data_is_told_so(record):
    assert "0.80, since about 50% of it is its own training data" in headline(record).meaning


def test_a_few_training_pixels_are_not_the_cause(record):
    record["distances"]["map"] = [0.0] * 6 + [30.0] * 95
    assert headline(record).meaning.endswith("from the map's own pixels, the score is 0.80.")


def test_labels_that_do_not_train_are_not_the_cause(record):
    record["split"]["protocol"]["train_per_class"] = 30
    assert headline(record).meaning.endswith("from the map's own pixels, the score is 0.80.")


def test_a_weighted_score_is_not_put_down_to_pixels(record):
    record["unlabelled"]["map"]["basis"] = "sample"
    meaning = headline(record).meaning
    assert "weighted by the area" in meaning
    assert "own pixels" not in meaning


@pytest.mark.parametrize(
    ("training", "said", "unsaid"),
    [
        (0, "about as familiar", "training data"),
        (50, "Of the rest, 8% lies outside, against 7%", "about as familiar"),
        (95, "about 95% of it is training data", "Of the rest"),
    ],
)
def test_training_pixels_do_not_make_a_scene_familiar(training, said, unsaid):
    dissimilarity = (np.arange(101) - training).clip(0)
    finding = familiarity("image", 0.04, 0.07, dissimilarity)
    assert said in finding
    assert unsaid not in finding


def test_every_table_names_the_classes(record):
    record["samples"]["classes"] = ["oak", "pine", "bog"]
    page = render_report(record, lambda *_, **__: "")
    assert "within class pine" in page
    assert "<tr><th>pine</th>" in page
    assert "<tr><th>2</th>" not in page
