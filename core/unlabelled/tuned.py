"""The constants of the score without labels, as tuned on real scenes.

The "tests" are out-of-fold predictions at the labels. The "opinion" on a prediction comes from a
second, light model, and from the model's own doubt (its estimate of its loss) if it has one.

`make tune` chooses the constants and rewrites the end of this file. `make truth` and `make improve`
also report each source of data under the constants that would be chosen without it.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class TunedConstants:
    """The constants that move each pixel's expected loss, and that set the intervals' widths.

    Losses are moved on the log-odds of a wrong class, or on the log of a number's loss. The terms
    of an area's interval are on the same scale, and add in quadrature.
    """

    #: How far the uncalibrated opinion is usually off: in accuracy, or as a share of an RMSE.
    #: Tests whose own standard error is larger have the smaller weight.
    opinion_error: float
    #: The model's own doubt's share in that opinion. The rest is the second opinion's.
    own_share: float
    #: What a pixel's loss gains far from the labels.
    remote: float
    #: What it gains in another image.
    elsewhere: float
    #: What it gains for the share of the tests whose true class was ruled out, as where their fold
    #: lacked it. Land with such classes has more of them that no label shows.
    ruled_out: float
    #: What it loses near the labels for the share by which the map's classes differ from theirs.
    #: Labels that favour rare classes are harder than the land around them.
    other_mix: float
    #: An area's interval takes so many standard errors of the tests.
    errors: float
    #: It takes so much of the step from the tests' loss to the area's.
    step: float
    #: Its good end takes so much if all of the area is far from the labels.
    far_good: float
    #: Its bad end takes so much then.
    far_bad: float
    #: It takes so much if all of the area is unfamiliar.
    unfamiliar: float
    #: It takes so much in any case.
    always: float = 0.0
    #: It takes so much in another image.
    other_ground: float = 0.0
    #: For classes, it takes so much of the step from the uncalibrated opinion to the regression.
    dissent: float = 0.0
    #: Where the tests' errors come in whole patches, what a pixel's loss loses near the labels.
    patchy_near: float = 0.0
    #: What it then gains far from them.
    patchy_remote: float = 0.0
    #: What the log of a pixel's interval gains on the tests' quantile, anywhere.
    wider: float = 0.0
    #: What it gains beyond that far from the labels.
    wider_remote: float = 0.0


def tuned_for(of_classes: bool, has_doubt: bool) -> TunedConstants:
    """Return the constants for a map of classes or numbers, by a model with or without doubts."""
    task = "classes" if of_classes else "numbers"
    return TUNED[f"{task}, with doubts" if has_doubt else task]


TUNED = {
    "classes": TunedConstants(
        opinion_error=0.06,
        own_share=0,
        remote=0,
        elsewhere=0,
        ruled_out=0,
        other_mix=0,
        errors=2.7,
        step=0.9,
        far_good=0.35,
        far_bad=1.55,
        unfamiliar=0.8,
    ),
    "numbers": TunedConstants(
        opinion_error=0.25,
        own_share=0,
        remote=0,
        elsewhere=0,
        ruled_out=0,
        other_mix=0,
        errors=2.7,
        step=0.9,
        far_good=0.35,
        far_bad=1.55,
        unfamiliar=0.8,
    ),
    "classes, with doubts": TunedConstants(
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
    "numbers, with doubts": TunedConstants(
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
