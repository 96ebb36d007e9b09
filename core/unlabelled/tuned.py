"""The constants of the score without labels that real scenes have set.

`make tune` chooses them and rewrites the end of this file. `make truth` and `make improve` also
report each source of data under the constants that would be chosen without it.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuned:
    """Losses are moved on the log-odds of a wrong class, or on the log of a number's loss."""

    #: How far the uncalibrated opinion is usually off: in accuracy, or as a share of an RMSE.
    #: Tests whose own standard error is larger have the smaller say.
    opinion_error: float
    #: The model's own doubt's share in that opinion. The rest is the second opinion's.
    own_share: float
    #: What a pixel's loss gains far from the labels, and in another image.
    remote: float
    elsewhere: float
    #: What it gains for the share of the tests whose true class was ruled out, as where their fold
    #: lacked it. Land with such classes has more of them that no label shows.
    ruled_out: float
    #: What it loses near the labels for the share by which the map's classes differ from theirs.
    #: Labels that favour rare classes are harder than the land around them.
    other_mix: float
    #: An area's interval adds these in quadrature: so many standard errors of the tests; so much
    #: of the step from the tests' loss to the area's; so much if all of the area is far from the
    #: labels, to its good end and to its bad one; and so much if all of it is unfamiliar.
    errors: float
    step: float
    far_good: float
    far_bad: float
    unfamiliar: float
    #: And these: so much always; so much in another image; and for classes, so much of the step
    #: from the uncalibrated opinion to the calibrated one.
    always: float = 0.0
    other_ground: float = 0.0
    dissent: float = 0.0
    #: Where the tests' errors come in whole patches, what a pixel's loss loses near the labels, and
    #: what it gains far from them.
    patchy_near: float = 0.0
    patchy_remote: float = 0.0
    #: What the log of a pixel's interval gains on the tests' quantile: anywhere, and far off.
    wider: float = 0.0
    wider_remote: float = 0.0


def tuned_for(of_classes: bool, has_doubt: bool) -> Tuned:
    """Return the constants for a map of classes or numbers, by a model with or without doubts."""
    task = "classes" if of_classes else "numbers"
    return TUNED[f"{task}, with doubts" if has_doubt else task]


TUNED = {
    "classes": Tuned(0.06, 0, 0, 0, 0, 0, 2.7, 0.9, 0.35, 1.55, 0.8),
    "numbers": Tuned(0.25, 0, 0, 0, 0, 0, 2.7, 0.9, 0.35, 1.55, 0.8),
    "classes, with doubts": Tuned(
        opinion_error=0.02,
        own_share=0.53,
        remote=0.1,
        elsewhere=0.04,
        ruled_out=2.4,
        other_mix=1.34,
        errors=1.68,
        step=0,
        far_good=1.11,
        far_bad=1.05,
        unfamiliar=0.84,
        always=0.22,
        other_ground=1.22,
        dissent=1.13,
        patchy_near=0.53,
        patchy_remote=2.36,
        wider=0.0,
        wider_remote=0.0,
    ),
    "numbers, with doubts": Tuned(
        opinion_error=0.16,
        own_share=0.94,
        remote=0.1,
        elsewhere=0.17,
        ruled_out=0,
        other_mix=0,
        errors=1.76,
        step=1.21,
        far_good=1.97,
        far_bad=1.57,
        unfamiliar=0.77,
        always=0.86,
        other_ground=0.39,
        dissent=0.0,
        patchy_near=0.0,
        patchy_remote=0.0,
        wider=0,
        wider_remote=0.3,
    ),
}
