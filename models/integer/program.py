"""The data of one integer model. milp.py has the formulas."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from evenhand.models.base import ModelSpec
from evenhand.problems.balance.knobs import BalanceKnobs, BalanceLimits
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import Affine, Floats, Ints

if TYPE_CHECKING:  # Importing evenhand does not load SciPy.
    from scipy.sparse import csr_array

INTEGER_MODEL = ModelSpec(
    "integer", "the MILP for steps, whole costs or a limit on changes", is_integer=True
)

_TANGENTS = 25
_FURTHEST_TANGENT = 4.0  # In root mean squares, as is the next.
_STEEPEST_TANGENT = 1e3  # A tiny weight would ask for coefficients that no solver takes.


@dataclass(frozen=True, eq=False)
class PairTables:
    """The exact residuals p = constant + leads·both, from a table for each pair of strategies.

    The constraints that make `both` the product of two picks are sums·both = pick[picks].
    """

    knobs: BalanceKnobs
    constant: Floats
    leads: "csr_array"
    sums: "csr_array"
    picks: Ints

    @classmethod
    def of(cls, knobs: BalanceKnobs, levels: list[Floats]) -> Self:
        """Tabulate every movable cell at these levels. Each knob must be one strategy's."""
        problem, first_pick = knobs.problem, _first_picks(levels)
        fixed = np.where(problem.movable, problem.value, problem.payoffs(problem.unchanged))
        constant = problem.advantages(*problem.expected(fixed - problem.value)) / problem.scale
        picks: list[int] = []
        tables, sums, used = [], [], 0
        for (i, k), (j, m) in product(enumerate(problem.row_slots), enumerate(problem.col_slots)):
            if k >= m or not problem.movable[i, j]:
                continue
            payoffs = _payoffs(knobs, problem.game.payoffs[i, j], levels[k], levels[m])
            leads = np.ravel(payoffs - problem.value) / problem.scale
            both = used + np.arange(leads.size)
            tables += [(problem.col_weights[j] * leads, np.full(leads.size, k), both)]
            tables += [(-problem.row_weights[i] * leads, np.full(leads.size, m), both)]
            for knob, choice in zip((k, m), np.indices(payoffs.shape), strict=True):
                sums.append((np.ones(leads.size), len(picks) + choice.ravel(), both))
                picks.extend(range(first_pick[knob], first_pick[knob + 1]))
            used += leads.size
        return cls(
            knobs,
            constant,
            _sparse(tables, (problem.size, used)),
            _sparse(sums, (len(picks), used)),
            np.array(picks, np.intp),
        )

    @staticmethod
    def entries(knobs: BalanceKnobs, levels: list[Floats]) -> int:
        """Return the most payoffs that the tables could hold."""
        problem, counts = knobs.problem, np.array([len(some) for some in levels])
        pairs = counts[problem.row_slots] @ problem.movable @ counts[problem.col_slots]
        return int(pairs) // 2 if problem.symmetric else int(pairs)

    def at(self, z: Floats) -> Floats:
        return self.knobs.problem.residuals(z)


@dataclass(frozen=True, eq=False)
class Tangents:
    """Σ_i weights_i·share_i ≤ t, where share_i ≥ slopes_ni·p_i − offsets_ni·t for every n."""

    weights: Floats
    slopes: Floats
    offsets: Floats

    @classmethod
    def of_root_mean_square(cls, weights: Floats, exact_at: list[Floats]) -> Self:
        """Return tangents that never exceed it, and equal it at the residuals in `exact_at`.

        It is the least t with Σ w·p²/t ≤ t, and p²/t ≥ 2a·p − a²·t for any a.
        """
        reach = min(weights[weights > 0].min() ** -0.5, _FURTHEST_TANGENT)
        evenly = np.outer(np.linspace(-reach, reach, _TANGENTS), np.ones(len(weights)))
        exact = [p * (weights > 0) / size for p in exact_at if (size := np.sqrt(weights @ p**2))]
        a = np.vstack([evenly, *exact]).clip(-_STEEPEST_TANGENT, _STEEPEST_TANGENT)
        return cls(weights, 2 * a, a**2)

    @classmethod
    def of_sum(cls, size: int) -> Self:
        """Return the two tangents of each term of Σ |p|."""
        return cls(np.ones(size), np.outer([1.0, -1.0], np.ones(size)), np.zeros((2, size)))


@dataclass(frozen=True, eq=False)
class Domain:
    """The levels that each knob may take.

    Attributes:
        low, high: Its range. Under a limit on changes it is finite, and the origin is allowed too.
        levels: Those to pick from. If None, the knobs count their steps on any grid.
    """

    low: Floats
    high: Floats
    levels: list[Floats] | None = None

    @classmethod
    def of_levels(cls, levels: list[Floats]) -> Self:
        low = np.array([some.min(initial=np.inf) for some in levels])
        return cls(low, np.array([some.max(initial=-np.inf) for some in levels]), levels)

    @property
    def is_empty(self) -> bool:
        return not (self.low <= self.high + LIMIT_TOLERANCE).all()

    @cached_property
    def picked(self) -> Floats:
        """The level of each pick."""
        return np.concatenate(self.levels or [])

    @cached_property
    def members(self) -> "csr_array":
        """A matrix with a row for each knob, which is 1 at its picks."""
        first, count = _first_picks(self.levels or []), len(self.picked)
        from scipy.sparse import csr_array

        return csr_array((np.ones(count), np.arange(count), first))


@dataclass(frozen=True, eq=False)
class IntegerProgram:
    """The data of one integer model.

    Attributes:
        residuals: Affine ones are exact for linear handicaps, and else a linearization.
        tangents: None is the worst case.
        unit: The residual at which p is 1. It keeps p well above a solver's tolerances.
        cutoff: If finite, only points whose residuals are no larger are of interest.
    """

    feasible: BalanceLimits
    domain: Domain
    residuals: Affine | PairTables
    tangents: Tangents | None = None
    unit: float = 1.0
    cutoff: float = math.inf

    @property
    def entries(self) -> int:
        """About how many coefficients the declared model has."""
        residuals, size = self.residuals, len(self.residuals.constant)
        picks = sum(map(len, self.domain.levels or []))
        entries = len(self.feasible.polytope.entries[2]) + 2 * picks
        entries += 3 * size * (1 if self.tangents is None else len(self.tangents.slopes))
        if isinstance(residuals, Affine):
            return entries + int(np.count_nonzero(residuals.slopes))
        return entries + residuals.leads.nnz + residuals.sums.nnz

    @property
    def limits_changes(self) -> bool:
        return self.feasible.most_changes < self.feasible.knobs.size

    @cached_property
    def cell_ranges(self) -> "csr_array":
        """cell_ranges·pick ≤ 0: a row's pick needs a column's that keeps their cell in range."""
        levels = self.domain.levels or []
        first_pick, blocks, used = _first_picks(levels), [], 0
        for one in self.feasible.cells:
            k, m, slack = one.row_knob, one.col_knob, LIMIT_TOLERANCE * one.scale
            payoffs = _payoffs(self.feasible.knobs, one.cell, levels[k], levels[m])
            a, b = np.nonzero((one.low - slack <= payoffs) & (payoffs <= one.high + slack))
            own = np.arange(len(levels[k]))
            blocks += [(np.ones(len(own)), used + own, first_pick[k] + own)]
            blocks += [(-np.ones(len(a)), used + a, first_pick[m] + b)]
            used += len(own)
        return _sparse(blocks, (used, first_pick[-1]))


def even_grids(feasible: BalanceLimits) -> list[tuple[Floats, Floats]]:
    """Return each grid's anchors and spacings, in levels. Ratios are uneven, and need picks."""
    unit, origin = feasible.knobs.units.unit, feasible.knobs.unchanged
    return [(origin + grid.shifts / unit, grid.spacings / unit) for grid in feasible.grids]


def _first_picks(levels: list[Floats]) -> Ints:
    return np.cumsum([0, *map(len, levels)])


def _payoffs(knobs: BalanceKnobs, cell: float, of_row: Floats, of_col: Floats) -> Floats:
    """Return the cell's payoff at each pair of these levels."""
    r, c = np.meshgrid(of_row, of_col, indexing="ij")
    return np.asarray(knobs.problem.function.payoff(np.full(r.shape, cell), r, c))


def _sparse(blocks: list[Any], shape: tuple[int, int]) -> "csr_array":
    from scipy.sparse import csr_array

    if not blocks:
        return csr_array(shape)
    data, rows, cols = map(np.concatenate, zip(*blocks, strict=True))
    return csr_array((data, (rows, cols)), shape=shape)
