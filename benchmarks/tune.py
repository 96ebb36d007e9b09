"""Set the constants in core/unlabelled/tuned.py from all real scenes and pairs.

Usage: tune.py DATA [FOLDER], as for truth.py and improvement.py, which say
what the same choice gives on sources that it leaves out.
"""

from __future__ import annotations

import sys
from pathlib import Path

import improvement
import numpy as np
import truth
from truth_runs import Run, run_all
from tuning import Tuner, left_out

from geoholdout.core.arrays import Array
from geoholdout.core.unlabelled import tuned


def main(data: str, keep: str = "") -> None:
    """Run the cases, and rewrite the table of constants."""
    plain = run_all(
        truth.run_plain, Path(data), truth.DRAWS, Path(keep) / "plain" if keep else None
    )
    improved = run_all(
        improvement.run_improve,
        Path(data),
        improvement.DRAWS,
        Path(keep) / "improved" if keep else None,
    )
    chosen = dict(tuned.TUNED)
    for task in ("classes", "numbers"):
        own = [run for run in plain if run.numbers == (task == "numbers")]
        # Records rest on the plain models' figures, so those move only for a gain on every count.
        if (faults(own, left_out(own)) <= faults(own, [chosen[task]] * len(own))).all():
            chosen[task] = Tuner(own).without(None)
        own = [run for run in improved if run.numbers == (task == "numbers")]
        chosen[f"{task}, with doubts"] = Tuner(own).without(None)

    lines = ["TUNED = {"]
    for name, constants in chosen.items():
        lines.append(f'    "{name}": TunedConstants(')
        lines += [f"        {key}={float(value)}," for key, value in vars(constants).items()]
        lines.append("    ),")
    path = Path(tuned.__file__)
    start = path.read_text(encoding="utf-8").partition("TUNED = {")[0]
    path.write_text(start + "\n".join([*lines, "}\n"]), encoding="utf-8")


def faults(runs: list[Run], constants: list[tuned.TunedConstants]) -> Array:
    """Return the stated scores' mean miss, the share of intervals that miss, and their width."""
    rows = []
    for run, own in zip(runs, constants):
        true = run.truth[run.key]
        score = run.stated(own)[run.key]
        unit = true if run.numbers else 1
        misses = true < score.low or true > score.high
        rows.append([abs(score.value - true) / unit, misses, (score.high - score.low) / unit])
    found = np.nanmean(rows, axis=0)
    print(runs[0].key, "miss {:.3f}, uncovered {:.1%}, width {:.2f}".format(*found))
    return found


if __name__ == "__main__":
    main(*sys.argv[1:])
