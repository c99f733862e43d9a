"""What a designer allows. Each limit is stated once, in the handicap's own units.

A name may begin with "row:" or "col:". Without that, and without a `side`, a name that both sides
have means each of them.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from evenhand.problems.balance.matchup_range import matchup_rules
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.handicaps.tabulated import Tabulated
from evenhand.problems.limits.constraints import AnyRule, BudgetRule, CountRule, GridRule, Rules
from evenhand.problems.limits.expressions import Factor, Linear, Rule
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.messages import listing, span
from evenhand.problems.numeric import Floats, to_number, to_positive, whole_number


class Handicaps:
    """What a limit of your own is written in.

    `handicaps(name, side=None)` is one handicap, in its own units. Add, subtract and scale these,
    or if they are ratios multiply and divide them, and compare the results.

    Attributes:
        names: A name for every handicap.
        unchanged: The handicap that changes nothing.
    """

    def __init__(self, knobs: Knobs) -> None:
        self._knobs = knobs
        self.names = knobs.labels
        self.unchanged = knobs.problem.function.unchanged

    def __call__(self, name: str, side: str | None = None) -> Any:
        return _handicap(self._knobs, self._knobs.find_one(name, side))


class Limit:
    """The base of all limits. For one of your own, write `constraints`."""

    def constraints(self, handicaps: Handicaps) -> Iterable[Any]:
        """Yield linear comparisons of handicaps. Messages call them by this limit's `str`."""
        raise InputError(f"{type(self).__name__} states nothing. Give it a constraints method.")

    def __str__(self) -> str:
        return type(self).__name__ if type(self).__repr__ is object.__repr__ else repr(self)

    def _rules(self, knobs: Knobs) -> Iterable[AnyRule]:
        stated = self.constraints(Handicaps(knobs))
        for rule in stated if isinstance(stated, Iterable) else [stated]:
            if not isinstance(rule, Rule):
                raise InputError(f"{self} gave {rule!r}. Yield comparisons of handicaps.")
            names = listing(knobs.labels[knob] for knob in sorted(rule.terms))
            yield replace(rule, text=f"{self} on {names}")


@dataclass(frozen=True)
class Bounds(Limit):
    """Keep handicaps from `low` to `high`: all of them, those of one side, or those named."""

    low: float | None = None
    high: float | None = None
    names: Sequence[str] | str | None = None
    side: str | None = None

    def _rules(self, knobs: Knobs) -> Iterator[Rule]:
        low, high = _range(self.low, self.high, "Bounds")
        for knob in _chosen(knobs, self.names, self.side):
            yield from _between(_handicap(knobs, knob), low, high, knobs.labels[knob])


@dataclass(frozen=True)
class Lock(Limit):
    """Leave a strategy unchanged, or hold its handicap `at` a value."""

    name: str
    at: float | None = None
    side: str | None = None

    def _rules(self, knobs: Knobs) -> Iterator[Rule]:
        for knob in _chosen(knobs, self.name, self.side):
            at = knobs.problem.function.unchanged if knobs.todays is None else knobs.todays[knob]
            if self.at is not None:
                at = to_number(self.at, f"The value at which {self.name} is locked")
            text = f"{knobs.labels[knob]} locked at {at:g}"
            yield replace(_handicap(knobs, knob) == at, text=text)


@dataclass(frozen=True)
class BuffsOnly(Limit):
    """Make no strategy weaker: of all, of one side, or of those named."""

    names: Sequence[str] | str | None = None
    side: str | None = None

    def _rules(self, knobs: Knobs) -> Iterator[Rule]:
        for knob in _chosen(knobs, self.names, self.side):
            yield Rule({knob: 1}, -math.inf, knobs.origin, f"no nerf for {knobs.labels[knob]}")


@dataclass(frozen=True)
class NerfsOnly(Limit):
    """Make no strategy stronger: of all, of one side, or of those named."""

    names: Sequence[str] | str | None = None
    side: str | None = None

    def _rules(self, knobs: Knobs) -> Iterator[Rule]:
        for knob in _chosen(knobs, self.names, self.side):
            yield Rule({knob: 1}, knobs.origin, math.inf, f"no buff for {knobs.labels[knob]}")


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
            yield from _pairs(knobs, first, second, self.side)


class Tie(_Chain):
    """Give the named strategies one handicap."""

    def _rules(self, knobs: Knobs) -> Iterator[Rule]:
        for a, b in self._links(knobs):
            text = f"{knobs.labels[a]} tied to {knobs.labels[b]}"
            yield replace(_handicap(knobs, a) == _handicap(knobs, b), text=text)


class Order(_Chain):
    """Keep the named strategies' handicaps in this order, lowest first."""

    def _rules(self, knobs: Knobs) -> Iterator[Rule]:
        for a, b in self._links(knobs):
            text = f"{knobs.labels[a]} at most {knobs.labels[b]}"
            yield replace(_handicap(knobs, a) <= _handicap(knobs, b), text=text)


@dataclass(frozen=True)
class _Comparison(Limit):
    first: str
    second: str
    low: float | None = None
    high: float | None = None
    side: str | None = None


class Difference(_Comparison):
    """Keep the first handicap less the second from `low` to `high`."""

    def _rules(self, knobs: Knobs) -> Iterator[Rule]:
        low, high = _range(self.low, self.high, "Difference")
        if (function := knobs.problem.function).ratio:
            raise InputError(f"{function.name} handicaps are ratios. Limit their ratio instead.")
        for a, b in _pairs(knobs, self.first, self.second, self.side):
            difference = _handicap(knobs, a) - _handicap(knobs, b)
            yield from _between(difference, low, high, f"{knobs.labels[a]} minus {knobs.labels[b]}")


class Ratio(_Comparison):
    """Keep the first handicap over the second from `low` to `high`."""

    def _rules(self, knobs: Knobs) -> Iterator[Rule]:
        low, high = _range(self.low, self.high, "Ratio")
        if knobs.todays is None:
            _need_positive_handicaps(knobs, "Limit their difference instead.")
        for a, b in _pairs(knobs, self.first, self.second, self.side):
            text = f"{knobs.labels[a]} over {knobs.labels[b]}"
            yield from _between(_handicap(knobs, a), low, high, text, of=_handicap(knobs, b))


@dataclass(frozen=True)
class Budget(Limit):
    """Limit the sum of the sizes of the changes; for ratios, the product of their factors."""

    total: float

    def _rules(self, knobs: Knobs) -> Iterator[BudgetRule]:
        total, function = to_number(self.total, "The budget"), knobs.problem.function
        if total < (least := 1 if function.ratio else 0):
            kind = "a product of factors" if function.ratio else "a sum of changes"
            raise InputError(f"The budget is {total:g}, but it is {kind}. Give {least} or more.")
        yield BudgetRule(float(function.to_levels(np.array(total))), f"a budget of {total:g}")


@dataclass(frozen=True)
class MatchupRange(Limit):
    """Keep every cell of the balanced chart from `low` to `high`, in the chart's units."""

    low: float | None = None
    high: float | None = None

    def _rules(self, knobs: Knobs) -> Iterator[AnyRule]:
        return matchup_rules(knobs, *_range(self.low, self.high, "The matchup range"))


@dataclass(frozen=True)
class Step(Limit):
    """Change handicaps only by whole multiples of `size`."""

    size: float

    def _rules(self, knobs: Knobs) -> Iterator[GridRule]:
        size = to_positive(self.size, "The step")
        yield GridRule(np.full(knobs.size, size), f"steps of {size:g}")


@dataclass(frozen=True)
class WholeCosts(Limit):
    """Keep each cost, which is its `base` cost times its handicap, a whole number.

    `base` gives today's whole costs, by name or in order.
    """

    base: Mapping[str, int] | Sequence[int]

    def _rules(self, knobs: Knobs) -> Iterator[GridRule]:
        _need_positive_handicaps(knobs, "Use a step instead.")
        yield GridRule(1 / np.array(base_costs(self, knobs)), "whole costs")


@dataclass(frozen=True)
class MaxChanges(Limit):
    """Change no more than `count` handicaps."""

    count: int

    def _rules(self, knobs: Knobs) -> Iterator[CountRule]:
        count = whole_number(self.count, "The most changes")
        yield CountRule(count, f"at most {count} change{'s' * (count != 1)}")


@dataclass(frozen=True)
class Elements(Limit):
    """Give the handicaps to the elements of which strategies are made, such as types or cards.

    A strategy's change is the sum of its elements' changes; for ratios, the product. The other
    limits then apply to the elements.

    Args:
        table: For each strategy, a list of its elements or a dict of their counts.
        side: "row" or "col". The default is each side that the table covers.
        notes: How the table was read. Results repeat them.
    """

    table: Mapping[str, Iterable[str] | Mapping[str, float]]
    side: str | None = None
    notes: tuple[str, ...] = field(default=(), compare=False, repr=False)

    def _rules(self, knobs: Knobs) -> tuple[()]:
        return ()

    def _knobs(self, problem: BalanceProblem) -> Knobs:
        if not isinstance(self.table, Mapping):
            raise InputError("Give Elements a dict by strategy. Open a file with read_elements().")
        table: dict[str, dict[str, float]] = {}
        for strategy, parts in self.table.items():
            parts = [parts] if isinstance(parts, str) or not np.iterable(parts) else parts
            counts = table[str(strategy)] = {}
            for part, count in (
                parts.items() if isinstance(parts, Mapping) else [(p, 1) for p in parts]
            ):
                count = to_positive(count, f"The count of {part} in {strategy}")
                counts[str(part)] = counts.get(str(part), 0) + count
        return Knobs.of_elements(problem, table, self.side)


KINDS = (
    Bounds,
    Lock,
    Tie,
    Order,
    Difference,
    Ratio,
    BuffsOnly,
    NerfsOnly,
    Budget,
    MatchupRange,
    Step,
    WholeCosts,
    MaxChanges,
    Elements,
)


def as_list(limits: Any) -> list[Limit]:
    listed = (
        list(limits) if isinstance(limits, Iterable) and not isinstance(limits, str) else [limits]
    )
    for limit in [] if limits is None else listed:
        if not isinstance(limit, Limit):
            raise InputError(
                f"{limit!r} is not a limit. Give a list such as [Bounds(-1, 1), Lock('Ryu')], or "
                "open a file with read_limits()."
            )
    return [] if limits is None else listed


def rules_of(
    problem: BalanceProblem, limits: Sequence[Limit], todays: Floats | None = None
) -> Rules:
    elements = [limit for limit in limits if isinstance(limit, Elements)]
    if len(elements) > 1:
        raise InputError("There are several elements tables. Merge them into one.")
    knobs = elements[0]._knobs(problem) if elements else Knobs.of_strategies(problem)
    knobs = replace(knobs, todays=todays)
    built_in: tuple[AnyRule, ...] = ()
    if isinstance(problem.function, Tabulated):
        if elements:
            raise InputError("Tables hold each strategy's own handicaps. Leave the elements out.")
        built_in = tuple(problem.function.rules(knobs))
    stated = [rule for limit in limits for rule in limit._rules(knobs)]
    return Rules(knobs, (*built_in, *stated), built_in)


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


def _handicap(knobs: Knobs, knob: int) -> Any:
    function = knobs.problem.function
    if knobs.todays is not None:
        return Linear({knob: -function.unit}, float(knobs.todays[knob]))
    return Factor(Linear({knob: 1})) if function.ratio else Linear({knob: function.unit})


def _chosen(knobs: Knobs, names: Any, side: str | None) -> list[int]:
    if names is None:
        return knobs.on(side)
    names = [names] if isinstance(names, str) or not np.iterable(names) else list(names)
    if not names:
        raise InputError("A limit has an empty list of names. Name someone, or leave names out.")
    return [knob for name in names for knob in knobs.find(name, side)]


def _pairs(knobs: Knobs, first: str, second: str, side: str | None) -> list[tuple[int, int]]:
    """Pair the names on each side that has both, or else across the sides."""
    pairs = [(a, b) for a in knobs.find(first, side) for b in knobs.find(second, side) if a != b]
    if first == second or not pairs:
        raise InputError(f"A limit compares {first} with itself. Name two different strategies.")
    return [(a, b) for a, b in pairs if knobs.sides[a] == knobs.sides[b]] or pairs


def _range(low: Any, high: Any, what: str) -> tuple[float, float]:
    if low is None and high is None:
        raise InputError(f"{what} has no low and no high end. Give at least one.")
    low, high = (
        open_end if end is None or str(end) == str(open_end) else to_number(end, f"{what}: {name}")
        for end, open_end, name in ((low, -math.inf, "low"), (high, math.inf, "high"))
    )
    if low > high:
        raise InputError(f"{what} runs from {low:g} down to {high:g}. Give the low end first.")
    return low, high


def _between(amount: Any, low: float, high: float, name: str, of: Any = 1) -> Iterator[Rule]:
    if isinstance(amount, Factor) and (high <= 0 or -math.inf < low < 0):
        raise InputError(
            f"These handicaps are ratios, with 1 for unchanged, so {name} can't be limited to "
            f"{span(low, high)}. Give ends above 0, such as 0.8 and 1.25."
        )
    if low > (0 if isinstance(amount, Factor) else -math.inf):
        yield replace(amount >= low * of, text=f"{name} at least {low:g}")
    if high < math.inf:
        yield replace(amount <= high * of, text=f"{name} at most {high:g}")


def _need_positive_handicaps(knobs: Knobs, mend: str) -> None:
    function = knobs.problem.function
    if function.unchanged != 1:
        raise InputError(f"{function.name} handicaps are not factors with 1 for unchanged. {mend}")
