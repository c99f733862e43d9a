"""What tuning is asked: which stats may move, how far, and whom each of them affects."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.limits.base import Limit, checked_range, feasible_set
from evenhand.problems.limits.constraints import GridConstraint, LinearConstraint
from evenhand.problems.limits.continuous import BuffsOnly, Lock, MatchupRange, NerfsOnly
from evenhand.problems.limits.discrete import WholeCosts
from evenhand.problems.limits.elements import Elements, counts_of
from evenhand.problems.limits.feasible_set import FeasibleSet
from evenhand.problems.messages import listing, name_key
from evenhand.problems.numeric import Floats, Ints, Mask, to_amount, to_positive
from evenhand.problems.options import option, option_name
from evenhand.problems.tune.knobs import StatKnobs
from evenhand.problems.tune.stats import SHARED, Stats, StatSheet, as_written, patched, without_dust
from evenhand.problems.weights import Weights, target_mix

MOST_STRATEGIES = 100
MOST_EFFECTS = 2000  # Pairs of a strategy and a stat with a range that it holds or shares.
USUAL_TOLERANCE = 0.02  # Of an edge, where one is needed and none is given.
_TOLERANCE = 1e-7  # Of a limit, as a share of the size of the stats in it.


@dataclass(frozen=True, eq=False)
class TuneProblem:
    """The stats to tune and their limits. A *patch* is an array with a value for each knob.

    Attributes:
        strategies: Those of the field, and after them any challengers.
        weights: The field that win rates are against. A challenger's weight is 0.
        holdings: How often each strategy holds each knob. All hold a shared one once.
        feasible: The ranges and the limits, without the steps.
        steps: Each knob's step, or 0 if it has none.
        may_buff, may_nerf: Whether a knob may make its holders stronger, and weaker.
        matchup_range: What every matchup is to stay within, if that is limited.
        within: The edge that is even enough, if one is given.
        challengers: The strategies that are not in the field, and must not beat it.
    """

    sheet: StatSheet
    strategies: tuple[str, ...]
    weights: Floats
    holdings: Floats
    feasible: FeasibleSet[StatKnobs]
    steps: Floats
    may_buff: Mask
    may_nerf: Mask
    matchup_range: tuple[float, float] | None
    notes: tuple[str, ...]
    within: float | None = None
    challengers: tuple[str, ...] = ()

    @property
    def tolerance(self) -> float:
        """The edge beyond which a challenger beats the field, or a check fails."""
        return self.within or USUAL_TOLERANCE

    @property
    def field_size(self) -> int:
        return len(self.strategies) - len(self.challengers)

    @cached_property
    def is_challenger(self) -> Mask:
        return np.arange(len(self.strategies)) >= self.field_size

    @cached_property
    def is_field_pair(self) -> Mask:
        return ~self.is_challenger[self.pairs[:, 1]]

    @property
    def knobs(self) -> StatKnobs:
        return self.feasible.knobs

    @cached_property
    def today(self) -> Floats:
        return np.array([one.value for one in self.knobs.stats], float)

    @cached_property
    def is_shared(self) -> Mask:
        return np.array([one.name == SHARED for one in self.knobs.stats], bool)

    @cached_property
    def pairs(self) -> Ints:
        """The two strategies of each matchup. Mirror matches and two challengers are left out."""
        pairs = np.column_stack(np.triu_indices(len(self.strategies), 1))
        return pairs[pairs[:, 0] < self.field_size]

    @cached_property
    def box(self) -> tuple[Floats, Floats]:
        """Each knob's lowest and highest value, by its range, its step and limits on it alone."""
        least, most = self.feasible.box
        return self.inside(self.today - most, self.today - least)

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        """Each knob's lowest and highest value, by its range and its step alone."""
        ends = [(one.range.low, one.range.high) for one in self.knobs.stats if one.range]
        return self.inside(*np.array(ends, float).reshape(-1, 2).T)

    @cached_property
    def is_movable(self) -> Mask:
        return (self.box[0] < self.box[1]) & self.holdings.any(axis=0)

    @cached_property
    def is_in_broken_limit(self) -> Mask:
        """Whether a limit that today's stats violate joins each knob to others."""
        polytope = self.feasible.polytope
        rows, columns, _ = polytope.entries
        is_broken = self.feasible.excess(np.zeros(len(self.today))) > _TOLERANCE
        is_joining = is_broken & (polytope.lengths > 1)
        return np.isin(np.arange(len(self.today)), columns[is_joining[rows]])

    @cached_property
    def sizes(self) -> Floats:
        """What a change is measured against: today's value, or the range if that includes 0."""
        low, high = self.ranges
        sizes = np.where((low > 0) | (high < 0), np.abs(self.today), high - low)
        return np.where(sizes > 0, sizes, 1.0)

    def allowed(self, helps: Floats) -> tuple[Floats, Floats]:
        """The box, less any forbidden buffs and nerfs. `helps` is 1 if a rise is a buff, or −1."""
        may_rise = (self.may_buff | (helps < 0)) & (self.may_nerf | (helps > 0))
        may_fall = (self.may_buff | (helps > 0)) & (self.may_nerf | (helps < 0))
        stay = np.where(helps == 0, self.today.clip(*self.box), self.today)
        low, high = self.box
        lowest = np.where(may_fall, low, np.maximum(low, stay))
        return lowest, np.where(may_rise, high, np.minimum(high, stay))

    def inside(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """The outermost values between these ends that keep to the steps."""
        slack = 1e-9 * self.steps
        return self.on_steps(low - slack, np.ceil), self.on_steps(high + slack, np.floor)

    def on_steps(self, values: Floats, rounding: Any = np.round) -> Floats:
        has_step = self.steps > 0
        count = rounding((values - self.today) / np.where(has_step, self.steps, 1))
        return np.where(has_step, self.today + count * self.steps, values)

    def rounded(self, values: Floats, digits: int) -> Floats:
        """Round each value to `digits` digits after the leading digit of its knob's size."""
        scale = 10.0 ** (digits - np.floor(np.log10(self.sizes)))
        return np.asarray(np.round(values * scale) / scale)

    def nearest(self, values: Floats) -> Floats:
        """Round to the steps, or to a few digits where a knob has no step."""
        return np.where(self.steps > 0, self.on_steps(values), self.rounded(values, 4))

    def allows(self, patch: Floats) -> bool:
        """Whether a patch that keeps to the steps also keeps to the ranges and the limits."""
        polytope = self.feasible.polytope
        sizes = np.resize(np.maximum(self.sizes, np.abs(patch)), polytope.width)
        excess = self.feasible.excess(self.today - patch)
        is_few = np.count_nonzero(patch != self.today) <= self.feasible.most_changes
        return bool(is_few and (excess <= _TOLERANCE * (abs(polytope.sparse) @ sizes)).all())

    def broken_by(self, patch: Floats) -> list[str]:
        """The words of each range and limit that a patch violates."""
        alone = ((x, replace(self, feasible=self.feasible.only([x]))) for x in self.feasible.items)
        return [item.text for item, problem in alone if not problem.allows(patch)]

    def changes(self, patch: Floats) -> Iterator[tuple[str, str, float]]:
        """The name, the stat and the new value of each knob that changes."""
        for knob in np.flatnonzero(patch != self.today).tolist():
            one = self.knobs.stats[knob]
            yield one.name, one.stat, as_written(without_dust(patch[knob]))

    def stats_at(self, patch: Floats) -> Stats:
        return patched(self.sheet.todays, self.changes(patch))

    def chart(self, chances: Floats) -> Floats:
        """Build the field's chart from the chance that each pair's first strategy wins."""
        chart = np.full((len(self.strategies),) * 2, 0.5)
        first, second = self.pairs.T
        chart[first, second], chart[second, first] = chances, 1 - chances
        return chart[: self.field_size, : self.field_size]

    @cached_property
    def shares(self) -> Floats:
        """The matrix for which the edges, or win rates less ½, are `shares @ (chances − ½)`."""
        shares = np.zeros((len(self.strategies), len(self.pairs)))
        (first, second), each = self.pairs.T, np.arange(len(self.pairs))
        shares[first, each], shares[second, each] = self.weights[second], -self.weights[first]
        return shares


def build_problem(
    sheet: StatSheet,
    limits: Sequence[Limit],
    weights: Weights | None,
    *,
    within: float | None = None,
    challengers: Elements | None = None,
    needs_ranges: bool = True,
    strategies: Sequence[str] = (),
) -> TuneProblem:
    """Pose the problem. A history names its `strategies`, and has limits of size of its own."""
    knobs = StatKnobs.of(sheet.stats)
    if needs_ranges and not knobs.size:
        raise InputError(
            f"No stat has a range. Fill in a min and a max, or give {option('vary')} a stat and "
            'its range, such as "50%,200%".'
        )
    if any(isinstance(limit, WholeCosts) for limit in limits):
        raise InputError("Costs are stats here. To keep them whole, give them a step of 1.")
    notes = list(sheet.notes)
    tables = [one for one in limits if isinstance(one, Elements)]
    outside = _parts(sheet, [challengers], notes) if challengers else {}
    field = _without(_parts(sheet, tables, notes), outside, is_listed=bool(tables))
    if strategies:
        field = {name: {name: 1} for name in strategies}
    else:
        _check_size(field | outside, len(field), knobs)
    parts = field | outside
    counts = [held | {SHARED: 1} for held in parts.values()]
    holdings = np.array([[held.get(one.name, 0) for one in knobs.stats] for held in counts], float)
    if unheld := [knobs.names[k] for k in np.flatnonzero(~holdings.any(axis=0))]:
        notes.append(f"No strategy holds {listing(unheld)}, so that was not tuned.")
    stated = [one for one in limits if _is_on_values(one, knobs)]
    feasible = feasible_set(knobs, stated, list(_ranges(knobs)))
    return TuneProblem(
        sheet=sheet,
        strategies=tuple(parts),
        weights=np.append(target_mix(weights, list(field), "strategy"), np.zeros(len(outside))),
        holdings=holdings,
        feasible=feasible.only([x for x in feasible.items if not isinstance(x, GridConstraint)]),
        steps=_steps(knobs, feasible.grids),
        may_buff=_free_of(NerfsOnly, limits, knobs),
        may_nerf=_free_of(BuffsOnly, limits, knobs),
        matchup_range=_matchup_range(limits),
        notes=tuple(notes),
        within=within,
        challengers=tuple(outside),
    )


def checked_within(within: float | str | None) -> float | None:
    """Return the tolerance as a difference in win rate, from "2%" or 0.02."""
    if within is None:
        return None
    tolerance = to_positive(to_amount(within, "The tolerance"), "The tolerance")
    if tolerance >= 0.5:
        raise InputError(
            f"Every win rate is within {within} of a half. Give {option_name('within')} a smaller "
            "share or a percentage, such as 0.02 or 2%."
        )
    return tolerance


def _is_on_values(limit: Limit, knobs: StatKnobs) -> bool:
    """Whether a limit constrains values. Buffs and nerfs don't, since only games identify them."""
    is_met = isinstance(limit, Lock) and limit.at is None and knobs.is_fixed(limit.name)
    return not is_met and not isinstance(limit, Elements | BuffsOnly | NerfsOnly)


def _parts(
    sheet: StatSheet, tables: Sequence[Elements], notes: list[str]
) -> dict[str, dict[str, float]]:
    """For each strategy, how often it holds each name of the sheet. It holds its own name once."""
    if not tables:
        return {name: {name: 1} for name in sheet.names}
    if len(tables) > 1 or tables[0].side:
        raise InputError("Give one table of elements, which holds for both sides.")
    spelling = {name_key(name): name for name in sheet.names}
    table = counts_of(tables[0])
    listed = dict.fromkeys(element for held in table.values() for element in held)
    unknown = [element for element in listed if name_key(element) not in spelling]
    if len(unknown) == len(listed):
        raise InputError(
            f"None of the elements ({listing(listed, 4)}) is a name in the stats "
            f"({listing(sheet.names, 4)}). Spell them alike in both tables."
        )
    notes += tables[0].notes
    if unknown:
        notes.append(f"These elements have no stats: {listing(unknown)}.")
    parts = {}
    for strategy, held in table.items():
        counts = {strategy: 1.0, **held}
        parts[strategy] = {spelling.get(name_key(name), name): n for name, n in counts.items()}
    return parts


def _without(
    field: dict[str, dict[str, float]], challengers: Iterable[str], is_listed: bool
) -> dict[str, dict[str, float]]:
    """Take the challengers out of a field that is all of the sheet's names."""
    keys = set(map(name_key, challengers))
    both = [name for name in field if name_key(name) in keys]
    if both and is_listed:
        raise InputError(
            f"Both the elements and the challengers list {listing(both)}. A challenger is not in "
            "the field, so leave it out of one."
        )
    return {name: held for name, held in field.items() if name not in both}


def wrong_number_of_strategies(count: int) -> InputError:
    return InputError(
        f"Tuning takes from 2 to {MOST_STRATEGIES} strategies, not {count:,}. "
        "If the names are parts of strategies, such as cards, list those as elements."
    )


def _check_size(parts: dict[str, dict[str, float]], field_size: int, knobs: StatKnobs) -> None:
    if not 2 <= field_size <= MOST_STRATEGIES:
        raise wrong_number_of_strategies(field_size)
    if len(parts) > MOST_STRATEGIES:
        raise InputError(
            f"The field and the challengers are {len(parts):,} strategies, and the limit is "
            f"{MOST_STRATEGIES}. Give fewer challengers."
        )
    ranges = Counter(one.name for one in knobs.stats)
    effects = sum(ranges[name] for held in parts.values() for name in {SHARED, *held})
    if effects > MOST_EFFECTS:
        raise InputError(
            f"The strategies hold {effects:,} stats with a range between them, and the limit is "
            f"{MOST_EFFECTS:,}. Give fewer stats a range."
        )


def _ranges(knobs: StatKnobs) -> Iterator[LinearConstraint]:
    for knob, one in enumerate(knobs.stats):
        assert one.range
        low, high, today = one.range.low, one.range.high, float(one.value)
        text = f"the range of {one.label}, from {low:g} to {high:g}"
        yield LinearConstraint({knob: 1}, today - high, today - low, text)


def _steps(knobs: StatKnobs, grids: Sequence[GridConstraint]) -> Floats:
    """The least common multiple of a knob's own step and those of the limits."""
    steps = np.zeros(knobs.size)
    for knob, one in enumerate(knobs.stats):
        given = [one.range and one.range.step, *(grid.spacings[knob] for grid in grids)]
        if sizes := [Fraction(size).limit_denominator(10**9) for size in given if size]:
            top = math.lcm(*(size.numerator for size in sizes))
            steps[knob] = top / math.gcd(*(size.denominator for size in sizes))
    return steps


def _free_of(kind: type[BuffsOnly | NerfsOnly], limits: Sequence[Limit], knobs: StatKnobs) -> Mask:
    is_free = np.ones(knobs.size, bool)
    for limit in limits:
        if isinstance(limit, kind):
            is_free[knobs.chosen(limit.names, limit.side)] = False
    return is_free


def _matchup_range(limits: Sequence[Limit]) -> tuple[float, float] | None:
    """The tightest matchup range, made symmetric about ½ since it holds for both sides."""
    ranges = [limit for limit in limits if isinstance(limit, MatchupRange)]
    ends = [checked_range(one.low, one.high, "The matchup range") for one in ranges]
    for low, high in ends:
        if not low < 0.5 < high or 1 < high < math.inf:
            raise InputError(
                f"The matchup range runs from {low:g} to {high:g}. Give win rates from 0 to 1 on "
                "both sides of 0.5, such as 0.3 and 0.7."
            )
    reach = min((min(0.5 - low, high - 0.5) for low, high in ends), default=0.5)
    return (0.5 - reach, 0.5 + reach) if reach < 0.5 else None
