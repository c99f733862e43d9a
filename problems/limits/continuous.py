"""The limits that leave a convex set of handicaps.

A name may begin with "row:" or "col:". Without that, and without a `side`, a name that both sides
have means each of them.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.limits.base import Limit, check_factors, checked_range
from evenhand.problems.limits.constraints import (
    BudgetConstraint,
    Constraint,
    LinearConstraint,
)
from evenhand.problems.limits.expressions import Factor
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.messages import span
from evenhand.problems.numeric import to_number


@dataclass(frozen=True)
class Bounds(Limit):
    """Keep handicaps from `low` to `high`: all of them, those of one side, or those named."""

    low: float | None = None
    high: float | None = None
    names: Sequence[str] | str | None = None
    side: str | None = None

    _flag = ("LO HI", "Bounds on every handicap. inf leaves an end open.")

    def _on(self, knobs: Knobs) -> Iterator[LinearConstraint]:
        low, high = checked_range(self.low, self.high, "Bounds")
        for knob in knobs.chosen(self.names, self.side):
            yield from _between(knobs.amount(knob), low, high, knobs.labels[knob])


@dataclass(frozen=True)
class Lock(Limit):
    """Leave a strategy unchanged, or hold its handicap `at` a value."""

    name: str
    at: float | None = None
    side: str | None = None

    _flag = ("NAME[=AT]", "Leave a handicap unchanged, or hold it at a value.")

    def _on(self, knobs: Knobs) -> Iterator[LinearConstraint]:
        for knob in knobs.chosen(self.name, self.side):
            at = knobs.units.unchanged if knobs.todays is None else knobs.todays[knob]
            if self.at is not None:
                at = to_number(self.at, f"The value at which {self.name} is locked")
            text = f"{knobs.labels[knob]} locked at {at:g}"
            yield replace(knobs.amount(knob) == at, text=text)


@dataclass(frozen=True, init=False)
class _Chain(Limit):
    names: tuple[str, ...]
    side: str | None

    def __init__(self, *names: str, side: str | None = None) -> None:
        if len(names) == 1 and isinstance(names[0], list | tuple):
            names = tuple(names[0])
        if len(names) < 2:
            raise InputError(f"{type(self).__name__} needs two or more names.")
        vars(self).update(names=names, side=side)

    def _links(self, knobs: Knobs) -> Iterator[tuple[int, int]]:
        for first, second in pairwise(self.names):
            yield from knobs.pairs(first, second, self.side)


class Tie(_Chain):
    """Give the named strategies one handicap."""

    _flag = ("A B", "Give two strategies one handicap.")

    def _on(self, knobs: Knobs) -> Iterator[LinearConstraint]:
        for a, b in self._links(knobs):
            text = f"{knobs.labels[a]} tied to {knobs.labels[b]}"
            yield replace(knobs.amount(a) == knobs.amount(b), text=text)


class Order(_Chain):
    """Keep the named strategies' handicaps in this order, lowest first."""

    _flag = ("A B", "Keep A's handicap at most B's.")

    def _on(self, knobs: Knobs) -> Iterator[LinearConstraint]:
        for a, b in self._links(knobs):
            text = f"{knobs.labels[a]} at most {knobs.labels[b]}"
            yield replace(knobs.amount(a) <= knobs.amount(b), text=text)


@dataclass(frozen=True)
class _Comparison(Limit):
    first: str
    second: str
    low: float | None = None
    high: float | None = None
    side: str | None = None


class Difference(_Comparison):
    """Keep the first handicap less the second from `low` to `high`."""

    _flag = ("A B LO HI", "Bounds on A's handicap less B's.")

    def _on(self, knobs: Knobs) -> Iterator[LinearConstraint]:
        low, high = checked_range(self.low, self.high, "Difference")
        if knobs.units.ratio:
            raise InputError(f"{knobs.units.name} handicaps are ratios. Limit their ratio instead.")
        for a, b in knobs.pairs(self.first, self.second, self.side):
            difference = knobs.amount(a) - knobs.amount(b)
            yield from _between(difference, low, high, f"{knobs.labels[a]} minus {knobs.labels[b]}")


class Ratio(_Comparison):
    """Keep the first handicap over the second from `low` to `high`."""

    _flag = ("A B LO HI", "Bounds on A's handicap over B's.")

    def _on(self, knobs: Knobs) -> Iterator[LinearConstraint]:
        low, high = checked_range(self.low, self.high, "Ratio")
        if knobs.todays is None:
            check_factors(knobs, "Limit their difference instead.")
        for a, b in knobs.pairs(self.first, self.second, self.side):
            text = f"{knobs.labels[a]} over {knobs.labels[b]}"
            yield from _between(knobs.amount(a), low, high, text, of=knobs.amount(b))


@dataclass(frozen=True)
class BuffsOnly(Limit):
    """Make no strategy weaker: of all, of one side, or of those named."""

    names: Sequence[str] | str | None = None
    side: str | None = None

    _flag = ("", "Make no strategy weaker.")

    def _on(self, knobs: Knobs) -> Iterator[LinearConstraint]:
        for knob in knobs.chosen(self.names, self.side):
            yield LinearConstraint(
                {knob: 1}, -math.inf, knobs.origin, f"no nerf for {knobs.labels[knob]}"
            )


@dataclass(frozen=True)
class NerfsOnly(Limit):
    """Make no strategy stronger: of all, of one side, or of those named."""

    names: Sequence[str] | str | None = None
    side: str | None = None

    _flag = ("", "Make no strategy stronger.")

    def _on(self, knobs: Knobs) -> Iterator[LinearConstraint]:
        for knob in knobs.chosen(self.names, self.side):
            yield LinearConstraint(
                {knob: 1}, knobs.origin, math.inf, f"no buff for {knobs.labels[knob]}"
            )


@dataclass(frozen=True)
class Budget(Limit):
    """Limit the sum of the sizes of the changes; for ratios, the product of their factors."""

    total: float

    _flag = ("TOTAL", "A limit on the total change.")

    def _on(self, knobs: Knobs) -> Iterator[BudgetConstraint]:
        total, units = to_number(self.total, "The budget"), knobs.units
        if total < (least := 1 if units.ratio else 0):
            kind = "a product of factors" if units.ratio else "a sum of changes"
            raise InputError(f"The budget is {total:g}, but it is {kind}. Give {least} or more.")
        yield BudgetConstraint(float(units.to_levels(np.array(total))), f"a budget of {total:g}")


@dataclass(frozen=True)
class MatchupRange(Limit):
    """Keep every cell of the balanced chart from `low` to `high`, in the chart's units."""

    low: float | None = None
    high: float | None = None

    _flag = ("LO HI", "Bounds on every cell of the result.")

    def _on(self, knobs: Knobs) -> Iterable[Constraint]:
        return knobs.matchup_constraints(*checked_range(self.low, self.high, "The matchup range"))


KINDS = (Bounds, Lock, Tie, Order, Difference, Ratio, BuffsOnly, NerfsOnly, Budget, MatchupRange)


def _between(
    amount: Any, low: float, high: float, name: str, of: Any = 1
) -> Iterator[LinearConstraint]:
    if isinstance(amount, Factor) and (high <= 0 or -math.inf < low < 0):
        raise InputError(
            f"These handicaps are ratios, with 1 for unchanged, so {name} can't be limited to "
            f"{span(low, high)}. Give ends above 0, such as 0.8 and 1.25."
        )
    if low > (0 if isinstance(amount, Factor) else -math.inf):
        yield replace(amount >= low * of, text=f"{name} at least {low:g}")
    if high < math.inf:
        yield replace(amount <= high * of, text=f"{name} at most {high:g}")
