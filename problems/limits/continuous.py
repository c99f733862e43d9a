"""The limits that leave a convex set of handicaps. `Limit` explains the formulas' symbols."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.limits.base import Limit, check_factors, checked_range
from evenhand.problems.limits.constraints import BudgetConstraint, Constraint, LinearConstraint
from evenhand.problems.limits.expressions import Factor
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.messages import span
from evenhand.problems.numeric import to_number


@dataclass(frozen=True)
class Bounds(Limit):
    """Keep handicaps within a range.

    For each handicap::

        low ≤ h ≤ high

    Args:
        low, high: The ends. None leaves one of them open. For ratios they are factors, such as
            0.8 and 1.25.
        names: One name or several. The default is all.
        side: "row" or "col", for that side alone.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[0, 4, 5], [-4, 0, 1], [-5, -1, 0]], ["A", "B", "C"])
        >>> result = eh.balance(game, limits=[eh.Bounds(-2, 2)])
        >>> result.status, result.row_handicaps.round(3).tolist()  # With no limit: 3, -1, -2.
        ('closest', [2.0, -1.5, -2.0])
    """

    low: float | None = None
    high: float | None = None
    names: Sequence[str] | str | None = None
    side: str | None = None

    _flag = ("LO HI", "Bounds on every handicap. inf leaves an end open.")

    def _constraints_on(self, knobs: Knobs) -> Iterator[LinearConstraint]:
        low, high = checked_range(self.low, self.high, "Bounds")
        for knob in knobs.chosen(self.names, self.side):
            yield from _between(knobs.amount(knob), low, high, knobs.labels[knob])


@dataclass(frozen=True)
class Lock(Limit):
    """Leave a strategy unchanged, or hold its handicap at a value.

    ::

        h[name] = at

    Args:
        name: The strategy.
        at: The value. The default is the handicap that changes nothing.
        side: "row" or "col", for that side alone.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[0, 4, 5], [-4, 0, 1], [-5, -1, 0]], ["A", "B", "C"])
        >>> result = eh.balance(game, limits=[eh.Lock("B")])
        >>> result.status, [round(h) for h in result.row_handicaps]  # With no limit: 3, -1, -2.
        ('balanced', [4, 0, -1])
    """

    name: str
    at: float | None = None
    side: str | None = None

    _flag = ("NAME[=AT]", "Leave a handicap unchanged, or hold it at a value.")

    def _constraints_on(self, knobs: Knobs) -> Iterator[LinearConstraint]:
        for knob in knobs.chosen(self.name, self.side):
            at = knobs.units.unchanged if knobs.todays is None else knobs.todays[knob]
            if self.at is not None:
                at = to_number(self.at, f"The value at which {self.name} is locked")
            text = f"{knobs.labels[knob]} locked at {at:g}"
            yield replace(knobs.amount(knob) == at, text=text)


@dataclass(frozen=True, init=False)
class _LimitOnNames(Limit):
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


class Tie(_LimitOnNames):
    """Give several strategies one handicap.

    ::

        h[names[0]] = h[names[1]] = ...

    Args:
        names: Two or more strategies.
        side: "row" or "col", for that side alone.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[0, 4, 5], [-4, 0, 1], [-5, -1, 0]], ["A", "B", "C"])
        >>> result = eh.balance(game, limits=[eh.Tie("B", "C")])
        >>> result.status, result.row_handicaps.round(3).tolist()  # With no limit: 3, -1, -2.
        ('closest', [3.0, -1.5, -1.5])
    """

    _flag = ("A B", "Give two strategies one handicap.")

    def _constraints_on(self, knobs: Knobs) -> Iterator[LinearConstraint]:
        for a, b in self._links(knobs):
            text = f"{knobs.labels[a]} tied to {knobs.labels[b]}"
            yield replace(knobs.amount(a) == knobs.amount(b), text=text)


class Order(_LimitOnNames):
    """Keep strategies' handicaps in an order.

    ::

        h[names[0]] ≤ h[names[1]] ≤ ...

    Args:
        names: Two or more strategies, from the lowest handicap to the highest.
        side: "row" or "col", for that side alone.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[0, 4, 5], [-4, 0, 1], [-5, -1, 0]], ["A", "B", "C"])
        >>> result = eh.balance(game, limits=[eh.Order("A", "B")])
        >>> result.status, result.row_handicaps.round(3).tolist()  # With no limit: 3, -1, -2.
        ('closest', [1.0, 1.0, -2.0])
    """

    _flag = ("A B", "Keep the first one's handicap at most the second's.")

    def _constraints_on(self, knobs: Knobs) -> Iterator[LinearConstraint]:
        for a, b in self._links(knobs):
            text = f"{knobs.labels[a]} at most {knobs.labels[b]}"
            yield replace(knobs.amount(a) <= knobs.amount(b), text=text)


@dataclass(frozen=True)
class _LimitOnPair(Limit):
    first: str
    second: str
    low: float | None = None
    high: float | None = None
    side: str | None = None


class Difference(_LimitOnPair):
    """Keep the difference of two handicaps within a range. For ratios, use `Ratio`.

    ::

        low ≤ h[first] − h[second] ≤ high

    Args:
        first, second: The two strategies.
        low, high: The ends. None leaves one of them open.
        side: "row" or "col", for that side alone.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[0, 4, 5], [-4, 0, 1], [-5, -1, 0]], ["A", "B", "C"])
        >>> result = eh.balance(game, limits=[eh.Difference("A", "B", high=3)])
        >>> result.status, result.row_handicaps.round(3).tolist()  # With no limit: 3, -1, -2.
        ('closest', [2.5, -0.5, -2.0])
    """

    _flag = ("A B LO HI", "Bounds on the first one's handicap less the second's.")

    def _constraints_on(self, knobs: Knobs) -> Iterator[LinearConstraint]:
        low, high = checked_range(self.low, self.high, "Difference")
        if knobs.units.ratio:
            raise InputError(f"{knobs.units.name} handicaps are ratios. Limit their ratio instead.")
        for a, b in knobs.pairs(self.first, self.second, self.side):
            difference = knobs.amount(a) - knobs.amount(b)
            yield from _between(difference, low, high, f"{knobs.labels[a]} minus {knobs.labels[b]}")


class Ratio(_LimitOnPair):
    """Keep the ratio of two handicaps within a range.

    It takes handicaps with 1 for unchanged, such as ratios and Hazard's costs, and a roster's hit
    points. For others, use `Difference`. ::

        low ≤ h[first] / h[second] ≤ high

    Args:
        first, second: The two strategies.
        low, high: The ends, such as 0.8 and 1.25. None leaves one of them open.
        side: "row" or "col", for that side alone.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[4, 4], [1, 1]], ["A", "B"], ["X", "Y"])
        >>> result = eh.balance(game, "multiplicative", limits=[eh.Ratio("A", "B", high=3)])
        >>> a, b = result.row_handicaps.tolist()
        >>> result.status, round(a / b, 3)  # With no limit: 4.
        ('closest', 3.0)
    """

    _flag = ("A B LO HI", "Bounds on the first one's handicap over the second's.")

    def _constraints_on(self, knobs: Knobs) -> Iterator[LinearConstraint]:
        low, high = checked_range(self.low, self.high, "Ratio")
        if knobs.todays is None:
            check_factors(knobs, "Limit their difference instead.")
        for a, b in knobs.pairs(self.first, self.second, self.side):
            text = f"{knobs.labels[a]} over {knobs.labels[b]}"
            yield from _between(knobs.amount(a), low, high, text, of=knobs.amount(b))


@dataclass(frozen=True)
class BuffsOnly(Limit):
    """Make no strategy weaker.

    For each handicap::

        h ≤ u

    Args:
        names: One name or several. The default is all.
        side: "row" or "col", for that side alone.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[0, 4, 5], [-4, 0, 1], [-5, -1, 0]], ["A", "B", "C"])
        >>> result = eh.balance(game, limits=[eh.BuffsOnly()])
        >>> result.status, [round(h) for h in result.row_handicaps]  # With no limit: 3, -1, -2.
        ('balanced', [0, -4, -5])
    """

    names: Sequence[str] | str | None = None
    side: str | None = None

    _flag = ("", "Make no strategy weaker.")

    def _constraints_on(self, knobs: Knobs) -> Iterator[LinearConstraint]:
        for knob in knobs.chosen(self.names, self.side):
            text = f"no nerf for {knobs.labels[knob]}"
            yield LinearConstraint({knob: 1}, -math.inf, knobs.origin, text)


@dataclass(frozen=True)
class NerfsOnly(Limit):
    """Make no strategy stronger.

    For each handicap::

        h ≥ u

    Args:
        names: One name or several. The default is all.
        side: "row" or "col", for that side alone.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[0, 4, 5], [-4, 0, 1], [-5, -1, 0]], ["A", "B", "C"])
        >>> result = eh.balance(game, limits=[eh.NerfsOnly()])
        >>> result.status, [round(h) for h in result.row_handicaps]  # With no limit: 3, -1, -2.
        ('balanced', [5, 1, 0])
    """

    names: Sequence[str] | str | None = None
    side: str | None = None

    _flag = ("", "Make no strategy stronger.")

    def _constraints_on(self, knobs: Knobs) -> Iterator[LinearConstraint]:
        for knob in knobs.chosen(self.names, self.side):
            text = f"no buff for {knobs.labels[knob]}"
            yield LinearConstraint({knob: 1}, knobs.origin, math.inf, text)


@dataclass(frozen=True)
class Budget(Limit):
    """Limit the total size of the changes.

    Over all the handicaps::

        Σ |h − u| ≤ total
        Π max(h/u, u/h) ≤ total    for ratios

    So the ratios 1.25 and 0.8 together use 1.5625.

    Args:
        total: The budget. It is 0 or more, or for ratios 1 or more.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[0, 4, 5], [-4, 0, 1], [-5, -1, 0]], ["A", "B", "C"])
        >>> result = eh.balance(game, limits=[eh.Budget(2)])
        >>> result.status, [round(h) for h in result.row_handicaps]  # With no limit: 3, -1, -2.
        ('closest', [2, 0, 0])
    """

    total: float

    _flag = ("TOTAL", "A limit on the total change.")

    def _constraints_on(self, knobs: Knobs) -> Iterator[BudgetConstraint]:
        total, units = to_number(self.total, "The budget"), knobs.units
        if total < (least := 1 if units.ratio else 0):
            kind = "a product of factors" if units.ratio else "a sum of changes"
            raise InputError(f"The budget is {total:g}, but it is {kind}. Give {least} or more.")
        yield BudgetConstraint(float(units.to_levels(np.array(total))), f"a budget of {total:g}")


@dataclass(frozen=True)
class MatchupRange(Limit):
    """Keep every cell of the balanced chart within a range.

    For each row `i` and column `j`, with the handicap function `f`::

        low ≤ f(A[i, j], h[i], h[j]) ≤ high

    It is refused for a `TwoParameter` function, where it is not linear.

    Args:
        low, high: The ends, in the chart's units. None leaves one of them open.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[0, 4, -4], [-4, 0, 4], [4, -4, 0]], ["A", "B", "C"])
        >>> eh.balance(game, row_weights=[2, 1, 1]).payoffs.max().round(3).item()
        6.0
        >>> result = eh.balance(game, row_weights=[2, 1, 1], limits=[eh.MatchupRange(-5, 5)])
        >>> result.status, result.payoffs.max().round(3).item()
        ('closest', 5.0)
    """

    low: float | None = None
    high: float | None = None

    _flag = ("LO HI", "Bounds on every cell of the result.")

    def _constraints_on(self, knobs: Knobs) -> Iterable[Constraint]:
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
