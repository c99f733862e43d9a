"""A band of play rates, within which the mix is chosen together with the handicaps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from evenhand.problems.balance.break_even import roots
from evenhand.problems.balance.knobs import BalanceKnobs, BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem, note_on_value
from evenhand.problems.errors import InputError
from evenhand.problems.limits.constraints import LinearConstraint
from evenhand.problems.limits.feasible_set import FeasibleSet
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.numeric import Floats, Mask, to_amount
from evenhand.problems.options import option
from evenhand.problems.play_constraints import Rates, rate_bounds
from evenhand.problems.units import Units

_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Band:
    """Each slot's lowest and highest play rate. A *mix* has one rate for each slot.

    Attributes:
        limits: Those on the handicaps.
        added: A user's linear constraints on the mix, whose terms are by slot.
    """

    limits: BalanceLimits
    low: Floats
    high: Floats
    added: tuple[LinearConstraint, ...] = ()

    @classmethod
    def of(cls, limits: BalanceLimits, play_range: Any, rates: Rates | None) -> Self:
        """Return the band that these options state. One in `rates` replaces the common one."""
        problem = limits.knobs.problem
        game, slots = problem.game, {"row": problem.row_slots, "col": problem.col_slots}
        ends = np.tile(checked_play_range(play_range), (problem.size, 1))
        named: dict[int, tuple[float, float]] = {}
        for one in rate_bounds(rates, {"row": game.rows, "col": game.cols}):
            names = game.rows if one.side == "row" else game.cols
            slot = int(slots[one.side][names.index(one.terms[0][0])])
            low, high = named.get(slot, (0, 1))
            ends[slot] = named[slot] = max(low, one.low), min(high, one.high)
        band = cls(limits, *ends.T)
        band._check_room()
        return band

    @property
    def problem(self) -> BalanceProblem:
        return self.limits.knobs.problem

    @property
    def is_convex(self) -> bool:
        """Whether its model is a QP. The levels A·w then balance a mix w, at any offset."""
        return self.problem.symmetric and self.problem.function.shifts_chart

    @property
    def is_unplayed(self) -> Mask:
        """The slots that are held at a rate of 0. They may earn less than the value."""
        return np.asarray(self.high == 0)

    @property
    def has_room(self) -> bool:
        """Whether each side's highest rates reach 1."""
        return bool((self.sides @ self.high >= 1 - _ROUNDING).all())

    @cached_property
    def rate_limits(self) -> FeasibleSet[Knobs]:
        """The added constraints, as limits whose variables are the play rates."""
        strategies = BalanceKnobs.of_strategies(self.problem)
        return FeasibleSet(Knobs(strategies.names, strategies.sides, Units()), self.added)

    @cached_property
    def mixes(self) -> FeasibleSet[Knobs]:
        """The mixes that lie in the band and meet the added constraints."""
        ends = zip(self.problem.names, self.low.tolist(), self.high.tolist(), strict=True)
        constraints = [
            LinearConstraint({slot: 1}, low, high, f"{name} played from {low:g} to {high:g}")
            for slot, (name, low, high) in enumerate(ends)
        ]
        for side in self.sides:
            terms = dict.fromkeys(np.flatnonzero(side).tolist(), 1.0)
            constraints.append(LinearConstraint(terms, 1, 1, "play rates that sum to 1"))
        return self.rate_limits.plus(constraints)

    def plus(self, constraints: Sequence[LinearConstraint]) -> tuple[Self, list[LinearConstraint]]:
        """Return the band with more constraints, and those left out for joining knobs and rates.

        Their terms count the knobs first, and then the slots' play rates.
        """
        size = self.limits.knobs.size
        on_knobs, on_rates, joint = [], [], []
        for one in constraints:
            if all(column < size for column in one.terms):
                on_knobs.append(one)
            elif all(column >= size for column in one.terms):
                terms = {column - size: term for column, term in one.terms.items()}
                on_rates.append(replace(one, terms=terms))
            else:
                joint.append(one)
        limits = self.limits.plus(on_knobs)
        return replace(self, limits=limits, added=(*self.added, *on_rates)), joint

    def misses(self, residuals: Floats) -> Floats:
        """Return the part of each slot's residual that counts against balance."""
        return np.where(self.is_unplayed, np.maximum(residuals, 0), residuals)

    def without(self, slots: Mask) -> Self:
        """Return the part of the band in which these slots are not played."""
        return replace(self, high=np.where(slots, 0, self.high))

    def with_todays_value(self, value: float) -> Self:
        """Return the band with this in place of the default value, if handicaps can reach it.

        The default is the mean of all matchups, which would count those that are never played.
        """
        problem = self.problem
        (lowest, _), (_, highest) = problem.reach
        if not lowest < value < highest:
            return self
        notes = [
            note
            for note in problem.notes
            if note != note_on_value("the mean payoff", problem.value)
        ]
        notes.append(note_on_value("today's payoff in the band", value))
        return self.for_problem(problem.with_value(value, tuple(notes)))

    @cached_property
    def sides(self) -> Floats:
        """A matrix with a row for each side's mix, which is 1 in its slots."""
        is_row = np.arange(self.problem.size) < len(self.problem.game.rows)
        return np.array([is_row] if self.problem.symmetric else [is_row, ~is_row], float)

    def nearest(self, mix: Floats) -> Floats:
        """Project a mix onto the band: each side's rates move by one amount, and are clipped."""

        def moved(amounts: Floats) -> Floats:
            return np.clip(mix + amounts @ self.sides, self.low, self.high)

        start = np.zeros(len(self.sides))
        amounts = roots(lambda amounts: 1 - self.sides @ moved(amounts), start, _ROUNDING)
        # Without a root, the band's own ends sum to 1 but for rounding.
        return moved(np.where(np.isnan(amounts), np.sign(1 - self.sides @ moved(start)), amounts))

    @cached_property
    def most_even(self) -> Floats:
        return self.nearest(1 / self.sides.sum(axis=1) @ self.sides)

    def narrowed(self, share: float) -> Self:
        """Return this share of the band, around its most even mix."""
        low, high = (
            self.most_even + share * (end - self.most_even) for end in (self.low, self.high)
        )
        return replace(self, low=low, high=high)

    def at(self, mix: Floats) -> BalanceLimits:
        """Return the limits on the problem that has this mix as its target."""
        problem = self.problem
        rows, cols = mix[problem.row_slots], mix[problem.col_slots]
        at_mix = replace(problem, row_weights=rows, col_weights=cols, unplayed_may_trail=True)
        return self.for_problem(at_mix).limits

    def for_problem(self, problem: BalanceProblem) -> Self:
        knobs = replace(self.limits.knobs, problem=problem)
        return replace(self, limits=replace(self.limits, knobs=knobs))

    def _check_room(self) -> None:
        for name, low, high in zip(self.problem.names, self.low, self.high, strict=True):
            if low > high:
                raise InputError(f"The bands for {name} have no play rate in common. Keep one.")
        nouns = ["strategies"] if self.problem.symmetric else ["rows", "columns"]
        for noun, side in zip(nouns, self.sides, strict=True):
            count, least, most = int(side.sum()), side @ self.low, side @ self.high
            if least > 1 + _ROUNDING or most < 1 - _ROUNDING:
                end, total, verb = (
                    ("lowest", least, "Lower") if least > 1 else ("highest", most, "Raise")
                )
                raise InputError(
                    f"The {end} play rates of the {count} {noun} sum to {total:.6g}, so no mix in "
                    f"the band sums to 1. {verb} them: an even mix plays each at {1 / count:.4g}."
                )


def checked_play_range(play_range: Any) -> tuple[float, float]:
    """Return its two ends as shares. None is from 0 to 1."""
    name = option("play_range")
    try:
        ends = (0, 1) if play_range is None else play_range
        low, high = (to_amount(end, f"An end of {name}") for end in ends)
    except InputError:
        raise
    except (TypeError, ValueError):
        raise InputError(
            f"{name} is {play_range!r}. Give two shares, such as (0.02, 0.15)."
        ) from None
    if not 0 <= low <= high <= 1:
        raise InputError(
            f"{name} runs from {low:g} to {high:g}. Give shares from 0 to 1, the lower first: 0.2 "
            "is 20%."
        )
    return low, high


@dataclass(frozen=True)
class PatchSize:
    """What balance costs within a part of the band.

    Attributes:
        share: Of the band's width, around its most even mix.
        low, high: The lowest and the highest play rate that this allows anyone.
        size: The root mean square change of a handicap, or of its log if it is a ratio. None if no
            balance was found.
    """

    share: float
    low: float
    high: float
    size: float | None
