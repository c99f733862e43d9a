"""Which few knobs to turn, when each may then take any level."""

import math
from dataclasses import dataclass, field
from itertools import combinations, product

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.settings import Clock, SearchClock
from evenhand.solvers.balance.core.objectives import Objective, SmoothObjective
from evenhand.solvers.balance.direct.sqp import descend
from evenhand.solvers.limits.projection import projected

_MOST_SUBSETS = 5000
_SHAKES = 8
_SECONDS_A_SUBSET = 1.0


@dataclass
class SubsetSearch:
    objective: Objective
    feasible: BalanceLimits
    best: Floats | None = None
    _value: float = math.inf
    _subset: frozenset[int] = frozenset()
    _tried: dict[frozenset[int], float] = field(default_factory=dict)

    def try_largest_of(self, z: Floats) -> None:
        """Turn the knobs that z turns furthest."""
        self._try(self._largest_of(z), z)

    def descend_from(self, z: Floats) -> float:
        """From a point within the limits, even if its subset was tried. Returns the new value."""
        subset = self._largest_of(z)
        self._tried.setdefault(subset, math.inf)
        return self._descend(subset, z)

    def _largest_of(self, z: Floats) -> frozenset[int]:
        changes = np.abs(z - self.feasible.knobs.origin).round(9)  # So that noise breaks no tie.
        order = np.argsort(-changes, kind="stable")
        return frozenset(order[: self.feasible.most_changes].tolist())

    def swap(self, clock: Clock) -> None:
        """Trade one turned knob for another, for as long as that helps."""
        start = None
        while self.best is not None and start != self._subset:
            start = self._subset
            for old, new in product(
                sorted(start), sorted(set(range(self.feasible.knobs.size)) - start)
            ):
                if clock.has_run_out:
                    return
                self._try(start - {old} | {new})

    def try_all(self, clock: Clock) -> bool:
        """Whether every subset has been tried."""
        size, most = self.feasible.knobs.size, self.feasible.most_changes
        if math.comb(size, most) > _MOST_SUBSETS:
            return False
        for subset in combinations(range(size), most):
            if clock.has_run_out:
                return False
            self._try(frozenset(subset))
        return True

    def shake(self, subsets: int, clock: Clock) -> None:
        """The worst case has several local optima, so start the best subsets again at random."""
        if isinstance(self.objective, SmoothObjective) or self.objective.is_convex:
            return
        knobs, rng = self.feasible.knobs, np.random.default_rng(len(self._tried))
        for subset in sorted(self._tried, key=self._tried.__getitem__)[:subsets]:
            for near in knobs.origin + rng.normal(size=(_SHAKES, knobs.size)):
                self._descend(subset, near)
            if clock.has_run_out:
                return

    def _try(self, subset: frozenset[int], near: Floats | None = None) -> None:
        if subset not in self._tried:
            self._tried[subset] = math.inf
            self._descend(subset, near)

    def _descend(self, subset: frozenset[int], near: Floats | None) -> float:
        knobs, origin = self.feasible.knobs, self.feasible.knobs.origin
        free = np.isin(np.arange(knobs.size), list(subset))
        start = projected(
            self.feasible, np.where(free, origin if near is None else near, origin), free
        )
        if start is None:
            return math.inf
        z = descend(self.objective, self.feasible, start, SearchClock(_SECONDS_A_SUBSET), free)
        value = self.objective.value(z)
        self._tried[subset] = min(value, self._tried[subset])
        is_smaller = (
            self.best is not None
            and np.abs(z - origin).sum() < np.abs(self.best - origin).sum() - LIMIT_TOLERANCE
        )
        if value < self._value - 1e-11 or (value <= self._value + 1e-11 and is_smaller):
            self.best, self._value, self._subset = z, value, subset
        return value
