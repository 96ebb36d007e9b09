"""Train a small patch network on each job of a folder that `geoholdout:trainingjobs` wrote.

Usage: python patch_network.py IMAGE JOBS [NUMBER ...]

IMAGE is a .npy of (rows, columns, bands), or any raster if GDAL is installed. Without numbers, it
trains every job that has no predictions yet. It needs numpy and PyTorch, but not GeoHoldout.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

COMPONENTS, STEPS, BATCH = 24, 400, 64
#: Stop early on the job's validation part. Otherwise train on the whole budget, as papers do.
STOP_EARLY = False


def read_image(path: str) -> Any:
    if path.endswith(".npy"):
        return np.load(path)
    from osgeo import gdal

    return np.atleast_3d(gdal.Open(path).ReadAsArray().T).transpose(1, 0, 2)


def patches_of(image: Any, train: Any, window: int) -> Any:
    """(rows, columns, components, window, window). The training pixels give the components."""
    known = image[train > 0].astype(float)
    centre, spread = known.mean(axis=0), known.std(axis=0) + 1e-9
    axes = np.linalg.svd((known - centre) / spread, full_matrices=False)[2][:COMPONENTS]
    scores = np.nan_to_num((image - centre) / spread) @ axes.T
    scores = (scores / scores[train > 0].std(axis=0)).astype(np.float32)
    padded = np.pad(scores, [(window // 2, window // 2)] * 2 + [(0, 0)], "reflect")
    return np.lib.stride_tricks.sliding_window_view(padded, (window, window), axis=(0, 1))


def network(bands: int, classes: int) -> nn.Module:
    layers: list[nn.Module] = []
    for before, after in ((bands, 32), (32, 64)):
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, classes))


def predict(model: nn.Module, patches: Any, pixels: Any) -> Any:
    """The position of each pixel's class among the job's `class_codes`."""
    model.eval()
    parts = np.array_split(np.argwhere(pixels), pixels.sum() // 1000 + 1)
    with torch.no_grad():
        return torch.cat(
            [model(torch.from_numpy(patches[tuple(part.T)])).argmax(1) for part in parts]
        ).numpy()


def train_job(image: Any, path: Path, window: int) -> None:
    job = dict(np.load(path))
    torch.manual_seed(int(job["seed"]))
    stops = STOP_EARLY and job["validation"].any()
    train, validation, codes = (
        job["train_apart" if stops else "train"],
        job["validation"],
        job["class_codes"],
    )
    patches = patches_of(image, train, window)
    x = torch.from_numpy(patches[train > 0])
    y = torch.from_numpy((train[train > 0][:, None] == codes).argmax(axis=1))
    model = network(x.shape[1], len(codes))
    optimiser, best, kept = torch.optim.AdamW(model.parameters(), 3e-3), -1.0, None
    for step in range(1, STEPS + 1):
        chosen = torch.randint(len(y), (BATCH,))
        optimiser.zero_grad()
        turned = torch.rot90(x[chosen], step % 4, (2, 3))
        nn.functional.cross_entropy(model.train()(turned), y[chosen]).backward()
        optimiser.step()
        if stops and step % 25 == 0:
            score = np.mean(
                codes[predict(model, patches, validation > 0)] == validation[validation > 0]
            )
            if score > best:
                best, kept = (
                    score,
                    {name: part.clone() for name, part in model.state_dict().items()},
                )
    if kept:
        model.load_state_dict(kept)
    wanted, predicted = (job["test"] > 0) | job.get("unlabelled", False), np.zeros_like(train)
    predicted[wanted] = codes[predict(model, patches, wanted)]
    np.save(path.with_name(f"{path.stem}_predicted.npy"), predicted)


def main(image: str, folder: str, *numbers: str) -> None:
    jobs, pixels = Path(folder), read_image(image)
    window = json.loads((jobs / "manifest.json").read_bytes())["split"]["protocol"]["window"]
    every = [
        path
        for path in sorted(jobs.glob("job_*.npz"))
        if not [*jobs.glob(f"{path.stem}_predicted.*")]
    ]
    for path in [jobs / f"job_{int(number):02}.npz" for number in numbers] or every:
        train_job(pixels, path, window)
        print(f"{path.name} is done.")


if __name__ == "__main__":
    main(*sys.argv[1:])
