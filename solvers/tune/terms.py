"""The terms in which findings are stated."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["better", "worse", "unclear", "unchanged"]
Cause = Literal["no stat", "no effect", "range", "limits", "steps", "others", "search", "history"]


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


@dataclass(frozen=True)
class Challenger:
    """How a strategy outside the field does against it.

    Attributes:
        win_rate_before, win_rate: At today's stats, and in fresh games at the patch.
        low, high: A 95% interval for the second.
        beats_field: Whether that is shown to be above ½ by more than the tolerance.
        held_by: If so, the ranges and limits that forbid a change that would weaken it.
    """

    name: str
    win_rate_before: float
    win_rate: float
    low: float
    high: float
    beats_field: bool
    held_by: tuple[str, ...]


@dataclass(frozen=True)
class PartialPatch:
    """How even the game is with only the first `count` changes, in their order of importance.

    Attributes:
        adds: The changes that it has beyond the one before, each as "NAME:STAT".
        worst_edge, root_mean_square: Of the field's win rates less ½.
        best_challenger: The highest win rate of a challenger, if there is one.
    """

    count: int
    adds: tuple[str, ...]
    worst_edge: float
    root_mean_square: float
    best_challenger: float | None


@dataclass(frozen=True)
class Matchup:
    winner: str
    loser: str
    win_rate: float


@dataclass(frozen=True)
class FirstSeat:
    """The share of the games that `a` wins, with its 95% interval."""

    win_rate: float
    low: float
    high: float


@dataclass(frozen=True)
class StatEffect:
    """What a rise in a stat does for a usual strategy, by all its changes in a history.

    Attributes:
        changes: How often it changed between two patches with games.
        per: The rise, such as "+10%", or "+1" for a stat that is not always positive.
        points, shown, low, high: As for `Worth`.
    """

    stat: str
    changes: int
    per: str
    points: float
    shown: bool
    low: float
    high: float
