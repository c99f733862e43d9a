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
    """Change handicaps only by whole multiples of `size`."""

    size: float

    _flag = ("S", "Change handicaps only by multiples of S.")

    def _on(self, knobs: Knobs) -> Iterator[GridConstraint]:
        size = to_positive(self.size, "The step")
        yield GridConstraint(np.full(knobs.size, size), f"steps of {size:g}")


@dataclass(frozen=True)
class WholeCosts(Limit):
    """Keep each cost, which is its `base` cost times its handicap, a whole number.

    `base` gives today's whole costs, by name or in order.
    """

    base: Mapping[str, int] | Sequence[int]

    _flag = ("C,C,...|FILE", "Today's whole costs. The new ones stay whole.")

    def _on(self, knobs: Knobs) -> Iterator[GridConstraint]:
        check_factors(knobs, "Use a step instead.")
        yield GridConstraint(1 / np.array(base_costs(self, knobs)), "whole costs")


@dataclass(frozen=True)
class MaxChanges(Limit):
    """Change no more than `count` handicaps."""

    count: int

    _flag = ("K", "Change at most K handicaps.")

    def _on(self, knobs: Knobs) -> Iterator[CountConstraint]:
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
