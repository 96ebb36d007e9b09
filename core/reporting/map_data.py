"""What ties a record to the map: every sample's place, its role in each fold, and its predictions.

A record is too small to hold these. The map data copy them from the run, so that a preview shows
the samples that were used, whatever has become of the layers since.
"""

from __future__ import annotations

import io
import json
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array, members
from ..geo import shapes
from ..geo.crs import ground_for
from ..geo.distance_metric import Ground
from ..geo.grid import Grid
from ..progress import Progress
from ..samples.samples import Samples
from ..splits.outlines import block_outlines
from ..splits.plan import Plan
from ..splits.split import Fold

MOST_UNPACKED_BYTES = 2**31


@dataclass(frozen=True)
class MapData:
    """Every sample's place, folds and predictions. Repeats and blocks count from 0.

    docs/dock.md lists the keys of the `facts` and of the `arrays`.
    """

    facts: dict[str, Any]
    arrays: dict[str, Array]

    @property
    def crs(self) -> str:
        """The coordinate system of the samples and outlines."""
        return str(self.facts["crs"])

    @property
    def folds(self) -> list[tuple[int, int]]:
        """The repeat and number of each fold, in the order of a record's `fold_scores`."""
        return [(int(repeat), int(number)) for repeat, number in self.arrays["folds"]]

    @cached_property
    def ground(self) -> Ground:
        """What measures ground distances in that coordinate system."""
        if self.facts["scale"]:
            return Ground(self.facts["unit"], self.facts["scale"])
        grid = self._grid(Ground())
        span = self.arrays["xy"] if grid is None else grid.corners()
        return ground_for(self.crs, span, "", Progress())

    @property
    def grid(self) -> Grid | None:
        """The pixel grid that the samples lie on, or None if they have none."""
        return self._grid(self.ground)

    def chosen(self, name: str, *position: int) -> Array:
        """Return a mask of the samples in a stored set, such as `chosen("spatial_test", 2)`."""
        bits = self.arrays[name][position]
        return np.unpackbits(bits)[: len(self.arrays["xy"])].astype(bool)

    def outlines(self, repeat: int) -> list[shapes.Geometry]:
        """Return the outline of each block of a repeat."""
        ends = self.arrays[f"outline_ends_{repeat}"]
        wkb = self.arrays[f"outlines_{repeat}"]
        return [shapes.from_wkb(piece.tobytes(), Ground()) for piece in np.split(wkb, ends[:-1])]

    def packed(self) -> bytes:
        """Return the facts and arrays as the bytes of a compressed .npz file."""
        stream = io.BytesIO()
        facts = np.frombuffer(json.dumps(self.facts).encode(), np.uint8)
        named: dict[str, Any] = {"facts": facts, **self.arrays}
        np.savez_compressed(stream, **named)
        return stream.getvalue()

    @classmethod
    def unpacked(cls, data: bytes) -> MapData:
        """Return the map data in bytes from `packed`. Raise `ValueError` if they are too large."""
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise ValueError("The map data are too large.")
        with np.load(io.BytesIO(data), allow_pickle=False) as stored:
            arrays = dict(stored)
        return cls(json.loads(arrays.pop("facts").tobytes()), arrays)

    def _grid(self, ground: Ground) -> Grid | None:
        if self.facts["shape"] is None:
            return None
        height, width = self.facts["shape"]
        return Grid((height, width), tuple(self.facts["transform"]), self.crs, ground)


def make_map_data(
    samples: Samples,
    plan: Plan,
    shown: int,
    outlines_shown: list[shapes.Geometry],
    sections: Mapping[str, Any],
    progress: Progress,
) -> MapData:
    """Return a run's map data. Spectra are kept for the blocks of the repeat that is `shown`.

    `sections` are the parts of the run's record, with or without an evaluation and a curve.
    """
    predictions = sections["evaluation"].predictions if "evaluation" in sections else {}
    widths = [step.width for step in sections["curve"].steps] if sections.get("curve") else []
    sites = samples.sites
    count = len(samples)
    spatial = [plan.folds(repeat) for repeat in range(len(plan.splits))]
    arrays = {
        "xy": sites.xy,
        "labels": samples.labels.values,
        "folds": np.array([(r, fold.number) for r, folds in enumerate(spatial) for fold in folds]),
        "block": plan.splits[shown].block,
    }
    arms = {arm: predictions[arm].folds for arm in ("random", "matched") if arm in predictions}
    for arm, repeats in {**arms, "spatial": spatial}.items():
        all_folds = [fold for folds in repeats for fold in folds]
        arrays[f"{arm}_test"] = _bits((fold.test for fold in all_folds), count)
        arrays[f"{arm}_train"] = _bits((fold.train for fold in all_folds), count)
    arrays["curve_train"] = np.array(
        [_bits((fold.train for fold in plan.folds(0, width)), count) for width in widths]
    )
    if predictions and samples.labels.classes:
        codes = predictions["spatial"].values.round()
        arrays["predicted"] = np.nan_to_num(codes, nan=-1).astype(np.int16)  # -1: not tested.
    for repeat, split in enumerate(plan.splits):
        progress.update(repeat / len(plan.splits))
        outlines = outlines_shown if repeat == shown else block_outlines(samples, split)
        pieces = [bytes(outline.ExportToWkb()) for outline in outlines]
        arrays[f"outlines_{repeat}"] = np.frombuffer(b"".join(pieces), np.uint8)
        arrays[f"outline_ends_{repeat}"] = np.cumsum([len(piece) for piece in pieces])
        arrays[f"block_fold_{repeat}"] = split.block_fold
    if samples.bands:
        arrays.update(_spectra(samples, arrays["block"], spatial[shown], progress.part(1, 1)))
    facts = {
        "crs": sites.crs,
        "unit": sites.ground.unit,
        "scale": sites.ground.scale if sites.ground.flat else None,
        "shape": sites.grid and list(sites.grid.shape),
        "transform": sites.grid and list(sites.grid.transform),
        "buffer": float(plan.buffer.value),
        "window": plan.config.window,
        "widths": list(widths),
        "repeat": shown,
    }
    return MapData(facts, arrays)


def _bits(sets: Iterable[Array], count: int) -> Array:
    """Return a row for each set of sample indices: its mask, packed eight samples to a byte."""
    return np.array([np.packbits(np.bincount(index, minlength=count) > 0) for index in sets])


def _spectra(
    samples: Samples, block: Array, folds: Sequence[Fold], progress: Progress
) -> dict[str, Array]:
    """Return each class's mean and SD in each block, and in each fold's training samples."""
    class_code = samples.labels.values if samples.labels.classes else np.zeros(len(samples), int)
    owners = {
        "block": [(block[index[0]], index) for index in members(block)],
        "training": [(fold.number, fold.train) for fold in folds],
    }
    arrays = {}
    for name, groups in owners.items():
        keys = []
        moments = []
        for owner, index in groups:
            progress.update(0)
            for part in members(class_code[index]):
                values = samples.spectra[index[part]]
                keys.append((owner, class_code[index[part[0]]], len(part)))
                moments.append((values.mean(axis=0, dtype=float), values.std(axis=0, dtype=float)))
        arrays[f"{name}_keys"] = np.array(keys)
        arrays[f"{name}_spectra"] = np.array(moments, np.float32)
    return arrays
