"""Which few knobs to turn, when each may then take any level."""

import math
from dataclasses import dataclass, field
from itertools import combinations, product

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.objectives import Objective, SmoothObjective
from evenhand.solvers.balance.direct.least_change import least_offsets
from evenhand.solvers.balance.discrete.ranking import (
    change,
    nearly_as_good,
    sizes_of_residuals,
    tie_breaker,
)
from evenhand.solvers.balance.discrete.relaxation import descend_for_all
from evenhand.solvers.limits.projection import projected

_MOST_SUBSETS = 5000
_RESTARTS = 8
_SAME_VALUE = 1e-11
_SURELY_UNBALANCED = 1e-4  # A root mean square that no tie between subsets can hide.


@dataclass
class SubsetSearch:
    """A search over subsets of knobs. One counts as tried only if time did not run out on it."""

    objective: Objective
    feasible: BalanceLimits
    best: Floats | None = None
    _value: float = math.inf
    _subset: frozenset[int] = frozenset()
    _tried: dict[frozenset[int], float] = field(default_factory=dict)

    def try_largest_of(self, z: Floats, clock: Clock) -> None:
        """Try the subset of the knobs that z moves furthest."""
        self._try(self._largest_of(z), clock, z)

    def descend_from(self, z: Floats, clock: Clock) -> float:
        """Descend from a feasible point, even if its subset was tried. Return the new value."""
        return self._descend(self._largest_of(z), z, clock)

    def _largest_of(self, z: Floats) -> frozenset[int]:
        changes = np.abs(z - self.feasible.knobs.origin).round(9)  # So that noise breaks no tie.
        order = np.argsort(-changes, kind="stable")
        return frozenset(order[: self.feasible.most_changes].tolist())

    def swap(self, clock: Clock) -> None:
        """Trade one turned knob for another, for as long as that helps."""
        start = None
        while self.best is not None and start != self._subset and not clock.has_run_out:
            start, objective = self._subset, self.objective
            # The time may not suffice for all, so the knobs of those furthest off come first.
            imbalance = objective.residuals(self.best) @ objective.knobs.matrix
            others = [
                k for k in np.argsort(-np.abs(imbalance), kind="stable").tolist() if k not in start
            ]
            for new, old in product(others, sorted(start)):
                if clock.has_run_out:
                    return
                self._try(start - {old} | {new}, clock)

    def try_all(self, clock: Clock) -> bool:
        """Try every subset if they are few. Return whether all have been tried."""
        size, most = self.feasible.knobs.size, self.feasible.most_changes
        if math.comb(size, most) > _MOST_SUBSETS:
            return False
        for subset in combinations(range(size), most):
            if clock.has_run_out:
                return False
            self._try(frozenset(subset), clock)
        return len(self._tried) == math.comb(size, most)

    def are_optima_global(self) -> bool:
        """Return whether no subset can hide a better point, or one that balances everyone."""
        objective = self.objective
        if self.best is None or not objective.is_convex:
            return False
        even = tie_breaker(objective)
        is_unbalanced = objective.root_mean_square(self.best) > _SURELY_UNBALANCED
        return even is None or even.is_convex or is_unbalanced

    def restart_at_random(self, subsets: int, clock: Clock) -> None:
        """Solve the best subsets again from random starts. The worst case has local optima."""
        if isinstance(self.objective, SmoothObjective) or self.objective.is_convex:
            return
        knobs, rng = self.feasible.knobs, np.random.default_rng(len(self._tried))
        for subset in sorted(self._tried, key=self._tried.__getitem__)[:subsets]:
            for near in knobs.origin + rng.normal(size=(_RESTARTS, knobs.size)):
                if clock.has_run_out:
                    return
                self._descend(subset, near, clock)

    def tidied(self) -> Floats:
        """Return the best point, with the least free offsets that leave the other knobs alone."""
        assert self.best is not None
        tidy = least_offsets(self.feasible, self.best)
        return tidy if self.feasible.violation(tidy) <= LIMIT_TOLERANCE else self.best

    def with_fewer_changes(self, z: Floats, clock: Clock) -> Floats:
        """Take back the smallest change, for as long as the answer stays nearly as good."""
        knobs = self.feasible.knobs
        if clock.has_run_out:
            return z
        allowed = nearly_as_good(knobs, z)
        while self.feasible.changes(z) and not clock.has_run_out:
            sizes = np.abs(z - knobs.origin)
            free = sizes > LIMIT_TOLERANCE
            free[np.where(free, sizes, np.inf).argmin()] = False
            fewer = self._optimum(free, z, clock)
            if fewer is None or (sizes_of_residuals(knobs, fewer[None]) > allowed).any():
                break
            z = fewer
        return z

    def _try(self, subset: frozenset[int], clock: Clock, near: Floats | None = None) -> None:
        if subset not in self._tried:
            self._descend(subset, near, clock)

    def _descend(self, subset: frozenset[int], near: Floats | None, clock: Clock) -> float:
        z = self._optimum(np.isin(np.arange(self.feasible.knobs.size), list(subset)), near, clock)
        value = math.inf if z is None else self.objective.value(z)
        if not clock.has_run_out:
            self._tried[subset] = min(value, self._tried.get(subset, math.inf))
        if z is not None and self._beats_best(z, value):
            self.best, self._value, self._subset = z, value, subset
        return value

    def _optimum(self, free: Mask, near: Floats | None, clock: Clock) -> Floats | None:
        origin, limits = self.feasible.knobs.origin, self.feasible
        start = projected(limits, np.where(free, origin if near is None else near, origin), free)
        return (
            None if start is None else descend_for_all(self.objective, limits, start, clock, free)
        )

    def _beats_best(self, z: Floats, value: float) -> bool:
        if self.best is None or abs(value - self._value) > _SAME_VALUE:
            return value < self._value
        even, knobs = tie_breaker(self.objective), self.feasible.knobs
        if even and abs(gain := even.value(self.best) - even.value(z)) > _SAME_VALUE:
            return gain > 0
        return bool(change(knobs, z) < change(knobs, self.best) - LIMIT_TOLERANCE)
