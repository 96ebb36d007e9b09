"""The model file: a model as plain arrays in a .npz, which docs/model-file.md explains.

The array `header` is JSON. It describes the model as nested objects, each of a kind in `KINDS`,
whose arrays lie beside it. Nothing is pickled, and nothing of scikit-learn is kept.
"""

from __future__ import annotations

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..arrays import Array
from ..diagnosis.applicability import Applicability, DissimilarityIndex, FeatureSpace
from ..errors import InputError
from ..evaluation.fitted import ClassDecoder, FittedForest, NumberDecoder
from ..evaluation.forests import Stretch
from ..evaluation.learner import Predicted
from ..evaluation.tree_walk import PackedTrees
from ..evaluation.voting import Forest, TreeGroup
from ..fieldwork.check_points import CheckPool
from ..geo.grid import Grid
from ..geo.sites import Sites
from ..improvement.candidates import Constant
from ..improvement.context import ContextFeatures
from ..improvement.kernel_ridge import KernelRidge
from ..improvement.network import Network
from ..improvement.recipe import FittedRecipe
from ..improvement.student import Student
from ..samples.labels.class_styles import ClassStyles
from ..samples.labels.values import Labels
from ..samples.samples import Band, Samples
from ..statistics.resampling import Estimate
from ..teaching.correction import Correction, Kernel
from ..teaching.feature_space import Points, TeachingSpace
from ..teaching.measured_errors import MeasuredErrors
from ..teaching.new_labels import NewLabels
from ..teaching.places import ImagePlaces, TablePlaces
from ..teaching.taught_model import Lesson, Reader, TaughtModel
from ..unlabelled.assessor import Assessor
from ..unlabelled.error_model import Tests
from ..unlabelled.radiometry import Radiometry
from ..unlabelled.witness import ClassOpinion, Context, LinearScores, NumberOpinion, Witness
from .images import Fingerprint, KnownTarget, LabelledImage, PixelSize
from .model import MapModel, Taught

FORMAT = "geoholdout-model"
VERSION = 1

#: The format: each kind of object, with its class and its keys. Classes may be renamed or moved.
#: A change to a released kind or key takes a new `VERSION`, and a migration.
KINDS: dict[str, tuple[type, str]] = {
    "model": (
        MapModel,
        "fitted samples assessor near_tests image second_date score pool class_values columns "
        "widest_window taught",
    ),
    "average": (FittedRecipe, "models widths weights context of_classes graded student"),
    "student": (Student, "network lowest highest is_rare lead"),
    "network": (Network, "centre scale hidden_weights hidden_floors weights biases"),
    "forest": (FittedForest, "prepare trees decode class_count"),
    "trees": (Forest, "groups"),
    "tree group": (TreeGroup, "walk answer answers"),
    "nodes": (PackedTrees, "nodes roots bits depth"),
    "stretch": (Stretch, "factors"),
    "class decoder": (ClassDecoder, "codes"),
    "number decoder": (NumberDecoder, "centre spread"),
    "kernel ridge": (KernelRidge, "centre spread landmarks weights mean limits"),
    "constant": (Constant, "answer"),
    "context features": (ContextFeatures, "columns centre axes window"),
    "samples": (Samples, "sites labels shape features bands titles styles"),
    "class styles": (ClassStyles, "names colours"),
    "labels": (Labels, "values classes codes"),
    "band": (Band, "number name wavelength predictor category"),
    "sites": (Sites, "xy crs grid pixels"),
    "grid": (Grid, "shape transform crs"),
    "assessor": (
        Assessor,
        "context witness applicability tests labels block place seed metric_key diagonal "
        "clustered reads_neighbours",
    ),
    "witness components": (Context, "centre axes"),
    "witness": (Witness, "forest linear"),
    "linear scores": (LinearScores, "weights intercepts classes"),
    "applicability": (
        Applicability,
        "threshold held_out held_out_outside dissimilarity score fitted importance measure "
        "references",
    ),
    "dissimilarity": (DissimilarityIndex, "space features"),
    "feature space": (FeatureSpace, "centre scale"),
    "tests": (Tests, "repeat is_block sample predicted opinion distance fold_count"),
    "predicted": (Predicted, "values doubt"),
    "class opinion": (ClassOpinion, "forest linear roughness dissimilarity"),
    "number opinion": (NumberOpinion, "mean variance dissimilarity"),
    "image": (LabelledImage, "name bands bad_bands pixel_size fingerprint probes near around"),
    "pixel size": (PixelSize, "side unit"),
    "fingerprint": (Fingerprint, "sites means"),
    "second date": (KnownTarget, "fingerprint radiometry"),
    "radiometry": (Radiometry, "order gain offset"),
    "estimate": (Estimate, "value low high standard_error"),
    "check pool": (CheckPool, "sites rank worth rows"),
    "taught model": (TaughtModel, "reader space lesson"),
    "reader": (Reader, "first context places"),
    "image places": (ImagePlaces, "grid aspect"),
    "table places": (TablePlaces, "keys places"),
    "teaching space": (TeachingSpace, "centre spread axes group factors place_factor"),
    "lesson": (Lesson, "correction limits usual_distance"),
    "correction": (
        Correction,
        "kernel group labelled coefficients trust mean noise amplitude factor",
    ),
    "kernel": (Kernel, "weights place_weight local_share"),
    "points": (Points, "features places first"),
    "teaching": (
        Taught,
        "new_labels pixels features errors area is_whole grid fingerprint pixel_size",
    ),
    "new labels": (NewLabels, "pixels labels shape weight skipped skipped_weight"),
    "measured errors": (MeasuredErrors, "of_classes factor quantile variance is_absolute"),
}
_KIND_OF = {cls: kind for kind, (cls, _) in KINDS.items()}
#: What numpy, zipfile and this module raise for a file that is cut short, altered or foreign.
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, EOFError, OSError),
    *(NotImplementedError, RuntimeError, zipfile.BadZipFile, zlib.error),
)


def write_model(model: MapModel, path: Path) -> None:
    """Write a model to a file of exactly this name."""
    arrays: dict[str, Any] = {}
    header = {"format": FORMAT, "version": VERSION, "written_by": __version__}
    header["model"] = _encode(model, "model", arrays)
    text = json.dumps(header, ensure_ascii=False, allow_nan=False)
    with path.open("wb") as file:
        np.savez_compressed(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def read_model(path: Path) -> MapModel:
    """Return the model in a file, or refuse a file that holds none."""
    if not path.is_file():
        raise InputError("'{file}' does not exist. Check the path.", file=path)
    try:
        with np.load(path, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError(header["format"])
            version = int(header["version"])
            model = _decode(header["model"], arrays) if version <= VERSION else None
            if model is not None:
                _try_out(model)
    except _DAMAGE as error:
        raise InputError(
            "'{file}' is damaged, or is no model file. Give an intact copy of the MODEL_FILE that "
            "Improve the map wrote.",
            file=path.name,
        ) from error
    if model is None:
        raise InputError(
            "'{file}' is a model of version {version}, and this release reads up to version "
            "{latest}. Update GeoHoldout.",
            file=path.name,
            version=version,
            latest=VERSION,
        )
    return model


def _encode(value: Any, path: str, arrays: dict[str, Array]) -> Any:
    """Return a value as JSON data. Its arrays go into `arrays`, under their `path`."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not np.isfinite(value):
        return {"number": str(value)}
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, np.ndarray):
        arrays[path] = value
        return {"array": path}
    if isinstance(value, (tuple, list)):
        return [_encode(item, f"{path}.{at}", arrays) for at, item in enumerate(value)]
    if isinstance(value, Mapping):
        return {"texts": dict(value)}
    kind = _KIND_OF[type(value)]
    keys = KINDS[kind][1].split()
    return {"kind": kind, **{k: _encode(getattr(value, k), f"{path}.{k}", arrays) for k in keys}}


def _decode(data: Any, arrays: Mapping[str, Array]) -> Any:
    """Return the value that `_encode` turned into this JSON data and these arrays."""
    if isinstance(data, list):
        return tuple(_decode(item, arrays) for item in data)
    if not isinstance(data, dict):
        return data
    if "kind" in data:
        cls, keys = KINDS[data["kind"]]
        decoded = cls(**{key: _decode(data[key], arrays) for key in keys.split()})
        if isinstance(decoded, PackedTrees) and not decoded.has_only_ways_down():
            raise ValueError("A tree has a loop.")
        return decoded
    if "array" in data:
        return arrays[data["array"]]
    return float(data["number"]) if "number" in data else data["texts"]


def _try_out(model: MapModel) -> None:
    """Predict one row, so that parts which do not fit together are found now."""
    fitted = model.fitted
    if not isinstance(fitted, (FittedRecipe, TaughtModel)):
        raise TypeError("It holds no fitted model.")
    context_features = fitted.reader.context if isinstance(fitted, TaughtModel) else fitted.context
    context = context_features.count(fitted.window) if context_features else 0
    fitted.predict(np.hstack([model.samples.features[:1], np.zeros((1, context), np.float32)]))
