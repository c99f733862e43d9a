"""The terms in which findings are stated."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["better", "worse", "unclear", "unchanged"]
Cause = Literal["no stat", "no effect", "range", "limits", "steps", "others", "search"]


@dataclass(frozen=True)
class Worth:
    """What a rise in one stat does at the patch, by the surrogate.

    Attributes:
        name, stat: Which stat.
        per: The rise: a round amount that is small for this stat, and at least a step.
        points: The change in win rate, in points. It is the mean of the strategies that hold the
            stat, or for a shared stat that of the `strategy` that it moves most.
        strategy: None unless the stat is shared.
        shown: Whether the effect is statistically significant.
        low, high: A 95% posterior interval for the points.
    """

    name: str
    stat: str
    per: float
    points: float
    strategy: str | None
    shown: bool
    low: float
    high: float
