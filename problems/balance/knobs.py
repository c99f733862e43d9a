"""A balancing problem's knobs, one for each strategy or each element, and the limits on them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self, TypeAlias

import numpy as np

from evenhand.problems.balance.break_even import roots
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.limits.base import Limit, feasible_set
from evenhand.problems.limits.constraints import (
    CellConstraint,
    Constraint,
    GridConstraint,
    LinearBlock,
    LinearConstraint,
)
from evenhand.problems.limits.discrete import check_steps_of_costs
from evenhand.problems.limits.elements import Elements, counts_of
from evenhand.problems.limits.feasible_set import FeasibleSet
from evenhand.problems.limits.knobs import SIDES, Knobs
from evenhand.problems.messages import listing, position, span
from evenhand.problems.numeric import Floats, Ints

_MOST_ELEMENTS, _MOST_COUNTS = 20_000, 100_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class BalanceKnobs(Knobs):
    """Knobs, and how their levels make the levels of a problem's slots."""

    problem: BalanceProblem
    counts: Floats | None = None  # How often each slot holds each knob. None is one knob a slot.

    @classmethod
    def of_strategies(cls, problem: BalanceProblem) -> Self:
        rows, cols = problem.game.rows, problem.game.cols
        if problem.symmetric:
            return cls(rows, ("both",) * len(rows), problem.function, problem=problem)
        sides = ("row",) * len(rows) + ("col",) * len(cols)
        return cls(rows + cols, sides, problem.function, problem=problem)

    @classmethod
    def of_elements(
        cls, problem: BalanceProblem, table: Mapping[str, Mapping[str, float]], side: str | None
    ) -> Self:
        """Return a knob for each element, on each side that the table covers.

        A strategy that the table leaves out may be one element of its own name.
        """
        plain = cls.of_strategies(problem)
        for strategy in table:
            position(strategy, plain.names, "strategy")
        known = table.keys() | {element for parts in table.values() for element in parts}
        missing = {
            one: [plain.names[slot] for slot in plain.on(one) if plain.names[slot] not in known]
            for one in ([side] if side else SIDES)
        }
        covered = {slot for one, names in missing.items() if not names for slot in plain.on(one)}
        if not covered:
            fewest: list[str] = min(missing.values(), key=len)
            raise InputError(
                f"The elements table leaves out {listing(fewest)}. Say "
                "what every strategy of the side is made of."
            )
        made_of = [
            {(part, plain.sides[slot]): count for part, count in table[name].items()}
            if slot in covered and name in table
            else {(name, plain.sides[slot]): 1.0}
            for slot, name in enumerate(plain.names)
        ]
        keys = list(dict.fromkeys(key for parts in made_of for key in parts))
        _check_size(len(made_of), len(keys))
        counts = np.array([[parts.get(key, 0.0) for key in keys] for parts in made_of])
        names, sides = zip(*keys, strict=True)
        return cls(names, sides, problem.function, "element", problem=problem, counts=counts)

    @property
    def are_elements(self) -> bool:
        return self.counts is not None

    @cached_property
    def matrix(self) -> Floats:
        """`counts`, even where it is the identity."""
        return np.eye(self.size) if self.counts is None else self.counts

    @cached_property
    def free_moves(self) -> Floats:
        """An orthonormal basis of the ways to turn the knobs that change no payoff."""
        problem = self.problem
        if not problem.function.one_parameter:
            return np.zeros((self.size, 0))
        members = problem.block_members / np.sqrt(np.bincount(problem.blocks))
        if self.counts is None:
            return members
        from scipy.linalg import null_space

        return np.asarray(
            null_space(self.counts - members @ (members.T @ self.counts), 1e-10), float
        )

    def slot_levels(self, levels: Any) -> Any:
        """Return the strategies' levels, to which the changes of their elements add up."""
        if self.counts is None:
            return levels
        return self.origin + (levels - self.origin) @ self.counts.T

    def total_change(self, levels: Floats) -> float:
        """Return the sum of the sizes of the changes, in levels."""
        return float(np.abs(levels - self.origin).sum())

    def relative_handicaps(self, levels: Floats) -> Floats | None:
        """Return the strategies' handicaps against their mean, if elements leave an offset free."""
        if self.counts is None or not self.problem.function.one_parameter:
            return None
        return self.units.to_handicaps(self.problem.centred(self.slot_levels(levels)))

    def matchup_constraints(self, low: float, high: float) -> Iterator[Constraint]:
        return _range_constraints(self, low, high)


def _check_size(strategies: int, elements: int) -> None:
    if elements > _MOST_ELEMENTS or strategies * elements > _MOST_COUNTS:
        raise InputError(
            f"{strategies:,} strategies are made of {elements:,} elements. The limit is "
            f"{_MOST_ELEMENTS:,} elements, and {_MOST_COUNTS:,} for the two numbers' product. "
            "Merge or leave out the elements that few strategies hold."
        )


BalanceLimits: TypeAlias = FeasibleSet[BalanceKnobs]


def balance_limits(
    problem: BalanceProblem, limits: Sequence[Limit], todays: Floats | None = None
) -> BalanceLimits:
    """Return the problem's knobs, within these limits. `todays` is as for `Knobs`."""
    check_steps_of_costs(limits)
    elements = [limit for limit in limits if isinstance(limit, Elements)]
    if len(elements) > 1:
        raise InputError("There are several elements tables. Merge them into one.")
    if elements:
        knobs = BalanceKnobs.of_elements(problem, counts_of(elements[0]), elements[0].side)
    else:
        knobs = BalanceKnobs.of_strategies(problem)
    if problem.function.is_continuous:
        return feasible_set(replace(knobs, todays=todays), limits)
    if elements:
        raise InputError("Tables hold each strategy's own handicaps. Leave the elements out.")
    return feasible_set(replace(knobs, todays=todays), limits, _on_allowed_handicaps(knobs))


def has_limits(feasible: BalanceLimits) -> bool:
    """Return whether anything limits the handicaps. Elements do so without any constraint."""
    return bool(feasible.items) or feasible.knobs.counts is not None


def _on_allowed_handicaps(knobs: BalanceKnobs) -> list[Constraint]:
    allowed = [knobs.problem.function.allowed(name) for name in knobs.names]
    spacings = [np.ptp(some) / (len(some) - 1) if len(some) > 1 else 1 for some in allowed]
    ends = (
        LinearConstraint({knob: knobs.units.unit}, some[0], some[-1], f"the range of {label}")
        for knob, (label, some) in enumerate(zip(knobs.labels, allowed, strict=True))
    )
    return [GridConstraint(np.array(spacings), "the steps of the tables"), *ends]


def _range_constraints(knobs: BalanceKnobs, low: float, high: float) -> Iterator[Constraint]:
    """Yield the constraints that keep every cell of the balanced chart in the range."""
    problem = knobs.problem
    game, function, range_text = problem.game, problem.function, span(low, high)
    if function.is_continuous and not (function.one_parameter or function.is_linear):
        raise InputError(
            "With your own function of two parameters a matchup range is not linear. Add it as "
            "constraints to balance_model()."
        )
    slack = 1e-12 * problem.scale
    if problem.symmetric and not low - slack <= problem.value <= high + slack:
        yield _impossible(
            f"every matchup {range_text} (in the balanced chart's units, an even matchup is "
            f"{problem.value:zg})"
        )
        return
    cells = np.ones(game.payoffs.shape, bool)
    if problem.symmetric:  # One constraint serves a matchup and its mirror image.
        cells = problem.row_slots[:, None] <= problem.col_slots
        low, high = max(low, 2 * problem.value - high), min(high, 2 * problem.value - low)
    before = problem.payoffs(problem.unchanged)
    is_outside = (before < low - slack) | (before > high + slack)
    if (stuck := np.argwhere(cells & ~problem.movable & is_outside)).size:
        i, j = stuck[0]  # One such cell is proof enough.
        yield _impossible(f"{_text(game, range_text, i, j)} (it is fixed at {before[i, j]:g})")
    rows, cols = np.nonzero(cells & problem.movable)
    if function.is_continuous:
        yield from _linear_constraints(knobs, (rows, cols), (low, high), range_text)
        return
    for i, j in zip(rows.tolist(), cols.tolist(), strict=True):
        cell = game.payoffs[i, j], i, int(problem.col_slots[j])
        text = _text(game, range_text, i, j)
        yield CellConstraint(function.payoff, problem.scale, *cell, low, high, text)


def _linear_constraints(
    knobs: BalanceKnobs, cells: tuple[Ints, Ints], ends: tuple[float, float], range_text: str
) -> Iterator[Constraint]:
    """Yield the range of each cell as least ≤ rise·c − fall·r ≤ most."""
    from scipy.sparse import csr_array, diags_array

    problem = knobs.problem
    function, a, (rows, cols) = problem.function, problem.game.payoffs[cells], cells
    ones: Floats = np.ones(len(a))
    fall = rise = ones
    if function.one_parameter:
        least, most = (_gaps(function, a, end) for end in ends)
    else:
        (fall, rise), (least, most) = function.slopes(a, ones, ones, a), np.outer(ends, ones)
    text_at = partial(_text_at, problem.game, range_text, cells)
    out_of_reach = np.flatnonzero((least == np.inf) | (most == -np.inf))
    if out_of_reach.size:
        yield _impossible(f"{text_at(int(out_of_reach[0]))} (no handicap takes it there)")
    made_of = csr_array(knobs.matrix)
    matrix = csr_array(
        diags_array(rise) @ made_of[problem.col_slots[cols]] - diags_array(fall) @ made_of[rows]
    )
    shift = knobs.origin * (matrix.sum(axis=1) - rise + fall)
    block = LinearBlock(matrix, least + shift, most + shift, text_at, f"every matchup {range_text}")
    yield block.without(out_of_reach)


def _gaps(function: HandicapFunction, a: Floats, payoff: float) -> Floats:
    """Return the c − r at which each cell has this payoff, or an infinity if none does."""
    floor, ceiling = function.reach(a)
    within = (floor < payoff) & (payoff < ceiling)
    gaps, some = np.where(payoff <= floor, -np.inf, np.inf), a[within]
    if not some.size:
        return gaps
    if (found := function.gap_for(some, payoff)) is None:
        found = roots(lambda d: payoff - function.payoff(some, 0 * d, d), 0 * some, noise=0)
    beyond = np.where(payoff <= function.payoff(some, 0 * some, 0 * some), -np.inf, np.inf)
    gaps[within] = np.where(np.isfinite(found), found, beyond)
    return gaps


def _impossible(text: str) -> LinearConstraint:
    return LinearConstraint({}, 1, np.inf, text)


def _text(game: Game, range_text: str, row: int, col: int) -> str:
    return f"{game.rows[row]} against {game.cols[col]} {range_text}"


def _text_at(game: Game, range_text: str, cells: tuple[Ints, Ints], place: int) -> str:
    return _text(game, range_text, cells[0][place], cells[1][place])
