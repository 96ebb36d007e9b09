"""Bad input gets a message with the cause and the remedy."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from scenes import box, centres, write_layer, write_points, write_raster


@pytest.fixture(scope="module")
def files(scene, tmp_path_factory):
    folder = tmp_path_factory.mktemp("refusals")
    xy = centres(np.random.default_rng(0).integers(0, 60, (80, 2)))
    kinds = ["a", "b"] * 40
    sparse = np.zeros((60, 72))
    sparse[:10] = np.random.default_rng(0).random((10, 72))
    return {
        "image": scene["RASTER"],
        "raster": scene["LABEL_RASTER"],
        "points": write_points(
            folder / "points.gpkg", xy, c=kinds, one=["a"] * 80, ph=["6.5", "<4"] * 40
        ),
        "five": write_points(folder / "five.gpkg", xy[:5], c=kinds[:5]),
        "far": write_points(folder / "far.gpkg", xy + 1e5, c=kinds),
        "small": write_raster(folder / "small.tif", np.ones((9, 9), np.uint8), None),
        "sparse": write_raster(folder / "sparse.tif", sparse),
        "stacked": write_layer(
            folder / "stacked.gpkg", [box(0, 0, 60, 72), box(0, 0, 40, 72)], fold=[1, 2]
        ),
        "elsewhere": write_layer(
            folder / "else.gpkg", [box(99, 0, 109, 9), box(99, 9, 109, 19)], fold=[1, 2]
        ),
    }


POINTS = {"RASTER": "image", "LABELS": "points", "FIELD": "c"}
CASES = [
    ("evaluate", {**POINTS, "FIELD": "klass"}, "no field 'klass'. Choose one of .*'c', 'one'"),
    ("evaluate", {**POINTS, "FIELD": None}, "FIELD is not set"),
    ("evaluate", {**POINTS, "FIELD": "one"}, "have the class 'a'.*at least two classes"),
    ("evaluate", {**POINTS, "LABELS": "five"}, "give 5 usable samples.*Add labels"),
    ("evaluate", {**POINTS, "LABELS": "far"}, "Nothing in 'far' lies on the image. It spans x 60"),
    ("evaluate", {**POINTS, "LABEL_RASTER": "raster"}, "given twice"),
    ("evaluate", {"RASTER": "image"}, "no labels. Give LABELS"),
    ("evaluate", {**POINTS, "RASTER": None}, "Give RASTER"),
    ("evaluate", {**POINTS, "LABELS": "/no/such.gpkg"}, "cannot be opened"),
    ("evaluate", {"RASTER": "raster", "LABEL_RASTER": "image"}, "has 8 bands.*swapped"),
    (
        "evaluate",
        {"RASTER": "image", "LABEL_RASTER": "small"},
        "9 x 9 pixels and the image 72 x 60",
    ),
    ("evaluate", {"RASTER": "image", "LABEL_RASTER": "sparse"}, "83% of them are 0"),
    ("evaluate", {**POINTS, "TASK": 2}, "not a number, such as 'a'"),
    ("evaluate", {**POINTS, "WINDOW": 4}, "odd number"),
    ("evaluate", {**POINTS, "FOLDS": 1}, "FOLDS cannot be 1"),
    ("evaluate", {**POINTS, "PCA": 9}, "9 components, but there are 8"),
    ("evaluate", {**POINTS, "MODEL_PARAMETERS": '{"max_depth": -3}'}, "Check MODEL_PARAMETERS"),
    ("evaluate", {**POINTS, "BLOCKS": "stacked"}, "overlap in"),
    ("evaluate", {**POINTS, "BLOCKS": "elsewhere"}, "fewer than two folds"),
    ("blocksplit", {**POINTS, "OUTPUT": "points"}, "OUTPUT would overwrite the input LABELS"),
    ("blocksplit", {"RASTER": "image", "BLOCK_SIZE": 0.001}, "the limit is 1,000,000"),
    ("blocksplit", {**POINTS, "REPEAT": 6}, "the last repeat is 5"),
    ("blocksplit", {**POINTS, "METHOD": 4}, "Give GROUP_FIELD"),
    (
        "blocksplit",
        {**POINTS, "METHOD": 4, "GROUP_FIELD": "c"},
        r"1 group \(2 before.*too few for 5",
    ),
    ("blocksplit", {**POINTS, "METHOD": 1, "ASSIGNMENT": 2}, "needs square blocks"),
    ("blocksplit", {**POINTS, "METHOD": 2, "CLUSTERS": 3}, "set CLUSTERS from 5 to"),
    ("blocksplit", {**POINTS, "CLUSTERS": 9}, "apply only to k-means"),
    ("blocksplit", {"RASTER": "image", "METHOD": 5}, "need labels"),
    ("evaluate", {**POINTS, "FEATURE_FIELDS": "one"}, "features are given twice"),
    ("evaluate", {**POINTS, "RASTER": None, "FEATURE_FIELDS": "c"}, "'c' is the label"),
    ("evaluate", {**POINTS, "RASTER": None, "FEATURE_FIELDS": "ph"}, "holds '<4', which is not a"),
    ("auditsplit", {"TRAIN": "points"}, "either TEST or TEST_RASTER"),
    ("auditsplit", {"TRAIN": "points", "TEST": "stacked"}, "need the image's pixels"),
    ("diagnose", {**POINTS, "REQUIRED_SCORE": 85}, "give 0.85"),
    ("diagnose", {**POINTS, "TARGET_RASTER": "sparse"}, "8 bands, but the target"),
    ("evaluate", {**POINTS, "REPEATS": 101}, "limits are 100 repeats"),
    ("evaluate", {**POINTS, "DROP_BANDS": "3-1"}, "DROP_BANDS must be band numbers"),
    ("evaluate", {**POINTS, "DROP_BANDS": "2, 9"}, "has no band 9"),
    ("evaluate", {**POINTS, "DROP_BANDS": "1-8"}, "flagged bad or left out"),
    ("evaluate", {**POINTS, "MODEL_PARAMETERS": "{trees: 5}"}, "is not JSON"),
    ("evaluate", {**POINTS, "MODEL_PARAMETERS": "[5]"}, "not a JSON object"),
    ("evaluate", {**POINTS, "MODEL_PARAMETERS": '{"trees": 5}'}, "cannot set trees"),
    ("evaluate", {**POINTS, "MODEL_PARAMETERS": '{"n_estimators": "9"}'}, "n_estimators"),
    ("evaluate", {**POINTS, "MODEL_PARAMETERS": '{"max_depth": NaN}'}, "max_depth"),
    ("errormap", {"PREDICTIONS": "points"}, "no field 'label'"),
    ("scorepredictions", {"LABELS": "points", "FIELD": "c"}, "Give one of PREDICTION_RASTER"),
    ("samplingplan", {}, "Give DISSIMILARITY for training sites"),
    ("samplingplan", {"MAP": "raster", "MARGIN": 5}, "For 5 % and 80 %"),
    ("samplingplan", {"MAP": "raster", "COUNT": 4}, "this map takes 6 to"),
    ("mapaccuracy", {"MAP": "image", "LABELS": "points", "FIELD": "c"}, "one band of predicted"),
    (
        "diagnose",
        {**POINTS, "TARGET_RASTER": "sparse", "TARGET_LABELS": "points"},
        "8 bands, but the target 'sparse' has 1",
    ),
    ("buffercurve", {**POINTS, "MAX_BUFFER": 9000}, "The widest BUFFER that works"),
    ("examplescene", {"RANGE": 16}, "RANGE is in metres"),
    ("replay", {"INPUT": "points"}, "cannot be read as JSON"),
    ("buffermask", {"RASTER": "image", "BLOCKS": "elsewhere"}, "No block of 'else' lies on"),
    ("semivariogram", {"RASTER": "image", "BAND": 9}, "from 1 to 8"),
    ("semivariogram", {"RASTER": "image", "MAX_LAG": 0.01}, "MAX_LAG is in m"),
    ("semivariogram", {"POINTS": "points", "FIELD": "c", "TASK": 2}, "not a number"),
    ("semivariogram", {}, "nothing to measure"),
    ("autocorrelation", {"POINTS": "points", "FIELD": "one"}, "no variance"),
]


@pytest.mark.parametrize(("algorithm", "parameters", "message"), CASES, ids=[c[2] for c in CASES])
def test_refusal(run, files, algorithm, parameters, message):
    with pytest.raises(QgsProcessingException, match=message) as caught:
        run(algorithm, **{name: files.get(value, value) for name, value in parameters.items()})
    assert "error of its own" not in str(caught.value)
