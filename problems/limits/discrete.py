"""The limits that need a search or integer variables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.limits.base import Limit, check_factors
from evenhand.problems.limits.constraints import CountConstraint, GridConstraint
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.messages import counted, listing
from evenhand.problems.numeric import to_positive, whole_number
from evenhand.problems.options import Placeholder, option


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

    _flag = ("S", "Change handicaps only by multiples of this.")

    def _constraints_on(self, knobs: Knobs) -> Iterator[GridConstraint]:
        size = to_positive(self.size, "The step")
        yield GridConstraint(np.full(knobs.size, size), f"steps of {size:g}")


@dataclass(frozen=True)
class WholeCosts(Limit):
    """Keep costs whole numbers. This makes an integer problem.

    It takes handicaps with 1 for unchanged, such as ratios and Hazard's costs. For each strategy,
    the new cost is::

        base[name]·h[name] = k·multiple, for some whole number k

    Args:
        base: Today's whole costs, by name or in order. Every handicap needs one.
        multiple: New costs are multiples of this whole number. Today's costs need not be.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[1, 2], [1 / 2, 1]], ["A", "B"])  # A should cost √2 times as much.
        >>> limits = [eh.WholeCosts({"A": 10, "B": 10}), eh.Lock("B")]
        >>> eh.balance(game, "lanchester", limits=limits).costs
        {'A': 14, 'B': 10}
        >>> limits = [eh.WholeCosts({"A": 10, "B": 10}, multiple=5), eh.Lock("B")]
        >>> eh.balance(game, "lanchester", limits=limits).costs
        {'A': 15, 'B': 10}
    """

    base: Mapping[str, int] | Sequence[int]
    multiple: int = 1

    _flag = ("C,C,...|FILE", "Today's whole costs. The new ones stay whole.")

    def _constraints_on(self, knobs: Knobs) -> Iterator[GridConstraint]:
        check_factors(knobs, "So they can't multiply costs. For round numbers, use a step instead.")
        multiple = whole_number(self.multiple, "The costs' multiple", least=1)
        base = np.array(base_costs(self, knobs))
        text = "whole costs" if multiple == 1 else f"costs in multiples of {multiple}"
        yield GridConstraint(multiple / base, text, shifts=-base % multiple / base)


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

    _flag = ("K", "The most handicaps that may change.")

    def _constraints_on(self, knobs: Knobs) -> Iterator[CountConstraint]:
        count = whole_number(self.count, "The most changes")
        yield CountConstraint(count, f"at most {counted(count, 'change')}")


KINDS = (Step, WholeCosts, MaxChanges)


def has_costs(limits: Sequence[Limit]) -> bool:
    return any(isinstance(limit, WholeCosts) for limit in limits)


def check_steps_of_costs(limits: Sequence[Limit]) -> None:
    """Refuse a step of 1 or more beside whole costs: it was surely meant for the costs."""
    sizes = [to_positive(one.size, "The step") for one in limits if isinstance(one, Step)]
    if has_costs(limits) and (size := max(sizes, default=0)) >= 1:
        multiple = option("multiple", Placeholder(f"{size:g}"))
        raise InputError(
            f"A step applies to the factors on today's costs, so one of {size:g} would only "
            f"multiply them by 1, {1 + size:g}, {1 + 2 * size:g} and so on. For costs in "
            f"multiples of {size:g}, leave the step out and give {multiple} with the costs."
        )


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
