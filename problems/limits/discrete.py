"""The limits that need a search or integer variables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.limits.base import Limit, check_factors
from evenhand.problems.limits.constraints import (
    CountConstraint,
    GridConstraint,
)
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.messages import listing
from evenhand.problems.numeric import to_positive, whole_number


@dataclass(frozen=True)
class Step(Limit):
    """Change handicaps only in whole steps. This makes an integer problem.

    For each handicap, with some whole number `k`::

        h = u + k·size

    That holds for ratios too: with `Step(0.05)` they are 0.95, 1, 1.05 and so on.

    Args:
        size: The step, above 0.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[0, 1.3], [-1.3, 0]], ["A", "B"])  # A leads by 1.3.
        >>> result = eh.balance(game, limits=[eh.Step(0.5), eh.Lock("B")])
        >>> result.status, result.row_handicaps.round(3).tolist()
        ('closest', [1.5, 0.0])
    """

    size: float

    _flag = ("S", "Change handicaps only by multiples of S.")

    def _constraints_on(self, knobs: Knobs) -> Iterator[GridConstraint]:
        size = to_positive(self.size, "The step")
        yield GridConstraint(np.full(knobs.size, size), f"steps of {size:g}")


@dataclass(frozen=True)
class WholeCosts(Limit):
    """Keep costs whole numbers. This makes an integer problem.

    It takes handicaps with 1 for unchanged, such as ratios and Hazard's costs. For each strategy,
    the new cost is::

        base[name]·h[name], a whole number

    Args:
        base: Today's whole costs, by name or in order. Every handicap needs one.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[1, 2], [1 / 2, 1]], ["A", "B"])  # A should cost √2 times as much.
        >>> limits = [eh.WholeCosts({"A": 10, "B": 10}), eh.Lock("B")]
        >>> eh.balance(game, "lanchester", limits=limits).costs
        {'A': 14, 'B': 10}
    """

    base: Mapping[str, int] | Sequence[int]

    _flag = ("C,C,...|FILE", "Today's whole costs. The new ones stay whole.")

    def _constraints_on(self, knobs: Knobs) -> Iterator[GridConstraint]:
        check_factors(knobs, "Use a step instead.")
        yield GridConstraint(1 / np.array(base_costs(self, knobs)), "whole costs")


@dataclass(frozen=True)
class MaxChanges(Limit):
    """Change only a few handicaps. This makes an integer problem.

    ::

        the number of handicaps with h ≠ u is at most count

    Args:
        count: The most handicaps that may change.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[0, 4, 5], [-4, 0, 1], [-5, -1, 0]], ["A", "B", "C"])
        >>> result = eh.balance(game, limits=[eh.MaxChanges(1)])
        >>> result.status, result.row_handicaps.round(3).tolist()  # With no limit: 3, -1, -2.
        ('closest', [4.5, 0.0, 0.0])
    """

    count: int

    _flag = ("K", "Change at most K handicaps.")

    def _constraints_on(self, knobs: Knobs) -> Iterator[CountConstraint]:
        count = whole_number(self.count, "The most changes")
        yield CountConstraint(count, f"at most {count} change{'s' * (count != 1)}")


KINDS = (Step, WholeCosts, MaxChanges)


def base_costs(limit: WholeCosts, knobs: Knobs) -> list[int]:
    base: Any = limit.base
    if hasattr(base, "items"):
        costs = {knob: cost for name, cost in base.items() for knob in knobs.find(name)}
    else:
        costs = dict(enumerate(base if np.iterable(base) and not isinstance(base, str) else ()))
    if len(costs) != knobs.size:
        missing = listing(label for knob, label in enumerate(knobs.labels) if knob not in costs)
        fault = f"leave out {missing}" if missing else "are too many"
        raise InputError(
            f"The base costs {fault}. Give one for each of the {knobs.size} handicaps."
        )
    return [
        whole_number(costs[knob], f"The base cost of {label}", least=1)
        for knob, label in enumerate(knobs.labels)
    ]
