"""The evidence that a verdict rests on, and the thresholds that it is held against.

A "part" is one cause of the drop in score, such as leakage, with its 95 % interval. The thresholds
are explained in docs/verdict.md, and `make calibrate` measures how often they are right.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ..splits.config import HoldOut
from ..statistics.metrics import Metric, all_metrics
from ..statistics.resampling import Estimate
from .parts import ClassLeak, DropParts

#: A one-sided test's margin is at most this share of the two-sided one, for any number of blocks.
ONE_SIDED = 0.84


@dataclass(frozen=True)
class Rules:
    """The verdict's thresholds. Any change to them or to their use takes a new `version`."""

    version: int = 3
    #: A part counts when it exceeds this, and its interval excludes zero.
    counts: float = 0.03
    #: A part of this size that does not count leaves the question open.
    open: float = 0.05
    #: A loss on the target of this size is the costly one to miss, so it is tested one-sidedly.
    #: It also counts where only the target's image shows it.
    large_loss: float = 0.10
    #: A lead over a constant answer that may be this large is not ruled out as skill.
    skill: float = 0.15
    #: With fewer effective blocks than this, the verdict is inconclusive.
    least_blocks: int = 5
    #: With fewer blocks than this, an open loss on the target leaves the verdict undecided.
    few_blocks: int = 12
    #: The verdict is inconclusive if a larger share of test samples lack their class in training.
    most_unseen: float = 0.25
    #: What a rare class must lose of its F1 to count as leakage on its own.
    class_leak: float = 0.2

    def scaled(self, scale: float) -> Rules:
        """Return the rules in a metric's unit. For RMSE or MAE, `scale` is a constant's error."""
        sizes = ("counts", "open", "large_loss", "skill")
        return replace(self, **{name: getattr(self, name) * scale for name in sizes})

    def is_clear(self, part: Estimate | None) -> bool:
        """Return whether a part counts: it is large enough, and its interval excludes zero."""
        return part is not None and part.value > self.counts and part.low > 0

    def is_open(self, part: Estimate | None) -> bool:
        """Return whether a part looks large, but is too uncertain to count."""
        return part is not None and part.value >= self.open and not self.is_clear(part)

    def is_loss(self, shift: Estimate) -> bool:
        """Return whether a loss on the target is clear, or large and passes a one-sided test."""
        likely = shift.value > ONE_SIDED * (shift.value - shift.low)
        return self.is_clear(shift) or (likely and shift.value >= self.large_loss)

    def is_site_loss(self, loss: Estimate | None) -> bool:
        """Return whether the loss at held-out sites is clear, and at least of the size `open`."""
        return loss is not None and loss.value >= self.open and self.is_clear(loss)

    def is_only_mix(self, part: Estimate | None, net: Estimate | None) -> bool:
        """Return whether a part is clear, but its `net` figure at an equal label mix is small."""
        small = net is not None and net.value < self.open and not self.is_clear(net)
        return small and self.is_clear(part)


RULES = Rules()


@dataclass(frozen=True)
class ImageShift:
    """What a target image shows of shift without any labels, with the `finding` in words."""

    #: The estimated loss of score on the target. NaN where no score can be given.
    loss: Estimate
    #: Whether the image counts as shifted.
    found: bool
    finding: str


@dataclass(frozen=True)
class Evidence:
    """All the figures that a verdict rests on."""

    parts: DropParts
    #: How far the spatial score beats that of the best constant answer.
    skill: Estimate
    #: The effective number of blocks.
    blocks: float
    #: The share of spatial test samples whose class is absent from training.
    unseen_share: float
    #: The score that a requirement is held against.
    held: Estimate | None = None
    required: float | None = None
    #: Whether the buffer is narrower than the data call for.
    narrowed: bool = False
    #: Whether the labels are clustered, rather than spread evenly over the map.
    clustered: bool = True
    #: What whole sites lose beyond the spatial split, where the labels lie at far-apart sites.
    site_loss: Estimate | None = None
    #: The bands that give the answer away, in words.
    label_copies: str = ""
    metric: Metric = field(default_factory=lambda: all_metrics()["overall_accuracy"])
    #: Overall accuracy is blind to rare classes, so these two are measured beside it.
    kappa: Estimate | None = None
    class_leak: ClassLeak | None = None
    image_shift: ImageShift | None = None
    #: Whether the spatial tests lie in the very fields that train.
    known_fields: bool = False
    hold_out: HoldOut = HoldOut.PLACES

    @property
    def rules(self) -> Rules:
        """The thresholds, in the unit of the metric."""
        return RULES.scaled(self.metric.scale)

    @property
    def away(self) -> float | None:
        """The value of `held`, the score away from the training samples, if there is one."""
        return self.held.value if self.held else None

    @property
    def leaks_in_class(self) -> bool:
        """Whether a rare class clearly loses enough of its F1 to count as leakage."""
        drop = self.class_leak.drop if self.class_leak else None
        return drop is not None and drop.value >= RULES.class_leak and drop.low > 0

    @property
    def has_kappa(self) -> bool:
        """Whether kappa is high enough to show skill, however dominant one class is."""
        return self.kappa is not None and self.kappa.value >= RULES.skill

    @property
    def lacks_skill(self) -> bool:
        """Whether the model is no better than a constant answer.

        A lead that is merely uncertain is no evidence of failure; it must be small, too.
        """
        skill = self.skill
        rules = self.rules
        small = skill.value <= rules.counts or skill.high < rules.skill
        return skill.low <= 0 and small and not self.has_kappa

    @property
    def shifts_unseen(self) -> bool:
        """Whether the target image shows a loss that no labels of it speak against."""
        measured = self.parts.net_shift
        if self.image_shift is None or not self.image_shift.found:
            return False
        return measured is None or self.rules.is_open(measured)

    @property
    def meets_requirement(self) -> bool | None:
        """Whether the `held` score meets the required one. True if either is absent.

        None while the interval holds the required score, or if it is NaN.
        """
        if self.required is None or self.held is None:
            return True
        score = self.held.times(self.metric.sign)
        required = self.required * self.metric.sign
        if score.high < required:
            return False
        return True if score.low >= required else None
