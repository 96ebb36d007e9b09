"""Peak memory and time of each method on 200,000 samples: five buffered repeats, and polygons."""

from __future__ import annotations

import resource
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np

from geoholdout.core.api import from_pixels
from geoholdout.core.progress import Progress
from geoholdout.core.samples.labels.values import Labels
from geoholdout.core.samples.samples import Samples
from geoholdout.core.splits.config import Method, SplitConfig
from geoholdout.core.workflows.blocksplit import SplitRequest, split_samples

COUNT, SIDE = 200_000, 4000
LAYOUTS = ("patches", "scattered")


def make_samples(layout: str) -> Samples:
    """2,000 fields of 10 x 10 pixels; or single pixels, grouped by squares of 100."""
    generator = np.random.default_rng(0)
    if layout == "patches":
        slots = generator.choice((SIDE // 10) ** 2, COUNT // 100, replace=False)
        corners = np.column_stack(np.divmod(slots, SIDE // 10)) * 10
        pixels = (corners[:, None] + np.argwhere(np.ones((10, 10)))).reshape(-1, 2)
        group = np.repeat(slots, 100)
    else:
        pixels = np.column_stack(np.divmod(generator.choice(SIDE**2, COUNT, replace=False), SIDE))
        group = pixels // 100 @ (SIDE, 1)
    sites = from_pixels(pixels[:, 0], pixels[:, 1], (SIDE, SIDE))
    features = generator.normal(size=(COUNT, 10)).astype(np.float32)
    return Samples.located(sites, Labels(group % 7, tuple("abcdefg")), group, features)


def measure(method: Method, layout: str) -> None:
    samples = make_samples(layout)
    if method == Method.GROUPS:
        samples = replace(samples, group=samples.shape)
    else:
        samples = replace(samples, shape=np.arange(COUNT))
    start = time.perf_counter()
    request = SplitRequest(SplitConfig(method, buffer=10))
    polygons = len(split_samples(samples, request, Progress()).outlines)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(peak, time.perf_counter() - start, polygons)


def main() -> None:
    print("| Method | Layout | Blocks | Peak (MB) | Time against the grid |\n|---|---|---|---|---|")
    for layout in LAYOUTS:
        grid_seconds = 0.0
        for method in Method:
            printed = subprocess.check_output([sys.executable, __file__, method.name, layout])
            peak, seconds, polygons = map(float, printed.split())
            grid_seconds = grid_seconds or seconds
            name, ratio = method.name.lower().replace("_", " "), seconds / grid_seconds
            print(f"| {name} | {layout} | {polygons:,.0f} | {peak:.0f} | {ratio:.1f} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure(Method[sys.argv[1]], sys.argv[2])
    else:
        main()
