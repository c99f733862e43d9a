"""Balance in whole steps, or with few changes, as a MILP in CVXPY.

Knob k takes one of its allowed levels L_ka, or moves only if it is switched on:

    z_k = Σ_a L_ka·pick_ka,   Σ_a pick_ka = 1,   pick binary,   changed_k = 1 − pick_k,origin
    or    (low_k − origin)·changed_k ≤ z_k − origin ≤ (high_k − origin)·changed_k,   changed binary

    Σ_k changed_k ≤ most changes,   and the linear limits on z

With a table for each pair of knobs the residuals p are exact, since both_klab = pick_ka·pick_lb:

    Σ_b both_klab = pick_ka,   Σ_a both_klab = pick_lb,   both ≥ 0,   p = Σ tables·both

Otherwise they are linearized at a known point z0, as p = p0 + J·(z − z0). The objective is the
largest |p|, or Σ w·p² with each square bounded from below by its tangents.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import cvxpy as cp
import numpy as np
from scipy.sparse import coo_array

from evenhand.models.limits_cvxpy import limit_constraints
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import Floats

_TANGENTS = 25


class IntegerModel:
    def __init__(self, feasible: BalanceLimits, allowed: list[Floats]) -> None:
        """`allowed` holds each knob's levels, or without a grid just its lowest and highest."""
        self._feasible, self._allowed = feasible, allowed
        size, origin = feasible.knobs.size, feasible.knobs.origin
        self.z = cp.Variable(size, name="z")
        self.constraints = limit_constraints(feasible, self.z)
        if feasible.grids:
            levels = np.concatenate(allowed)
            of_knob = np.repeat(np.arange(size), [len(some) for some in allowed])
            members = coo_array((np.ones(len(levels)), (of_knob, np.arange(len(levels)))))
            pick = self._pick = cp.Variable(len(levels), boolean=True, name="pick")
            changes = (levels != origin) @ pick
            self.constraints += [self.z == members @ cp.multiply(levels, pick), members @ pick == 1]
            self.constraints += self._cell_ranges()
        else:
            low, high = np.array(allowed).T - origin
            changed = cp.Variable(size, boolean=True, name="changed")
            changes = cp.sum(changed)
            self.constraints += [
                cp.multiply(low, changed) <= self.z - origin,
                self.z - origin <= cp.multiply(high, changed),
            ]
        self.constraints.append(changes <= feasible.most_changes)

    def _cell_ranges(self) -> Iterator[cp.Constraint]:
        """A row's pick needs one of the column's picks that keep their cell in its range."""
        first = np.cumsum([0, *map(len, self._allowed)])
        for one in self._feasible.cells:
            k, m = one.row_knob, one.col_knob
            payoffs, slack = self._table(one.cell, k, m), LIMIT_TOLERANCE * one.scale
            fits = 1.0 * ((one.low - slack <= payoffs) & (payoffs <= one.high + slack))
            yield self._pick[first[k] : first[k + 1]] <= fits @ self._pick[first[m] : first[m + 1]]

    def _table(self, cell: float, row_knob: int, col_knob: int) -> Floats:
        """The cell's payoff at each pair of the two knobs' allowed levels."""
        r, c = np.meshgrid(self._allowed[row_knob], self._allowed[col_knob], indexing="ij")
        payoff = self._feasible.knobs.problem.function.payoff
        return np.asarray(payoff(np.full(r.shape, cell), r, c))

    def nearest(self, z0: Floats) -> cp.Problem:
        """The allowed point that is nearest z0, if there is any."""
        return cp.Problem(cp.Minimize(cp.norm1(self.z - z0)), self.constraints)

    def better(self, objective: str, z0: Floats, with_tables: bool, cutoff: float) -> cp.Problem:
        """The best point whose largest, or root mean square, residual is below `cutoff`."""
        knobs, problem = self._feasible.knobs, self._feasible.knobs.problem
        p = cp.Variable(problem.size, name="p")  # In units of the cutoff.
        if with_tables:
            residuals, constraints = self._tabulated()
        else:
            levels, constraints = knobs.slot_levels(z0), []
            slopes = problem.jacobian(levels) @ knobs.matrix
            residuals = problem.residuals(levels) + slopes @ (self.z - z0)
        constraints += [*self.constraints, cutoff * p == residuals]
        if objective == "worst-case":
            cost = cp.norm_inf(p)
        else:
            w = problem.weights / problem.weights.sum()
            squares = cp.Variable(problem.size, name="squares")
            reach = min(w[w > 0].min() ** -0.5, 4)
            constraints += [
                squares >= 2 * at * p - at**2 for at in np.linspace(-reach, reach, _TANGENTS)
            ]
            cost = w @ squares
        return cp.Problem(cp.Minimize(cost), [*constraints, cost <= 1])

    def _tabulated(self) -> tuple[cp.Expression, list[cp.Constraint]]:
        problem, allowed = self._feasible.knobs.problem, self._allowed
        first_pick = np.cumsum([0, *map(len, allowed)])
        fixed = np.where(problem.movable, problem.value, problem.payoffs(problem.unchanged))
        constant = problem.advantages(*problem.expected(fixed - problem.value)) / problem.scale
        picks: list[int] = []
        tables, sums, used = [], [], 0
        for i, j in product(range(len(problem.row_slots)), range(len(problem.col_slots))):
            k, m = problem.row_slots[i], problem.col_slots[j]
            if k >= m or not problem.movable[i, j]:
                continue
            payoffs = self._table(problem.game.payoffs[i, j], k, m)
            leads = np.ravel(payoffs - problem.value) / problem.scale
            both = used + np.arange(leads.size)
            tables += [(problem.col_weights[j] * leads, np.full(leads.size, k), both)]
            tables += [(-problem.row_weights[i] * leads, np.full(leads.size, m), both)]
            for knob, choice in zip((k, m), np.indices(payoffs.shape), strict=True):
                sums.append((np.ones(leads.size), len(picks) + choice.ravel(), both))
                picks.extend(range(first_pick[knob], first_pick[knob + 1]))
            used += leads.size
        if not used:
            return cp.Constant(constant), []
        both = cp.Variable(used, nonneg=True, name="both")
        residuals = constant + _sparse(tables, (problem.size, used)) @ both
        return residuals, [_sparse(sums, (len(picks), used)) @ both == self._pick[picks]]


def _sparse(blocks: list[Any], shape: tuple[int, int]) -> coo_array:
    data, rows, cols = map(np.concatenate, zip(*blocks, strict=True))
    return coo_array((data, (rows, cols)), shape=shape)
