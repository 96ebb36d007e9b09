"""Time a Python peer on a saved grid. Usage: peers.py gstools|esda GRID.npy."""

from __future__ import annotations

import sys
import time

import numpy as np


def main(peer: str, path: str) -> None:
    """Prints the seconds, and a figure to show that the peer computed the same thing."""
    values = np.load(path)
    if peer == "gstools":
        import gstools

        start = time.perf_counter()
        places, edges = np.argwhere(np.ones(values.shape)).T, np.arange(0, 67, 3) + 1e-6
        figure = gstools.vario_estimate(places, values.ravel(), edges)[1][0]
    else:
        import esda
        from libpysal.weights import lat2W

        start = time.perf_counter()
        weights = lat2W(*values.shape, rook=False)
        figure = esda.Moran(values.ravel(), weights, "B", permutations=0).I
        esda.Geary(values.ravel(), weights, "B", permutations=0)
    print(time.perf_counter() - start, figure)


if __name__ == "__main__":
    main(*sys.argv[1:])
