"""How far safe mixes can go in a direction: solve the range LP, certify, refine."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from evenhand.models.nash.base import DeclaredRange
from evenhand.models.nash.catalog import declare_range
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.settings import NEAR
from evenhand.solvers.nash.certificate import as_mix
from evenhand.solvers.nash.equilibria.optimal_set import RATE_TOLERANCE, OptimalSet
from evenhand.solvers.nash.equilibria.shared_solver import SharedSolver
from evenhand.solvers.nash.exact_simplex import exact_equilibrium

# The cost of missing the floor: so high that the exact solver never trades it for play rate.
_PENALTY = 2**200
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Extreme:
    """No safe mix has a c·x above `bound`, and `mix` is one that reaches it."""

    bound: float
    mix: Floats


class RangeSolver:
    """One side's range LP, declared on first use and then reused."""

    def __init__(self, safe: OptimalSet, shared: SharedSolver) -> None:
        self.safe, self._shared = safe, shared
        self._rows = safe.candidates
        self._units = safe.units[self._rows]
        cells = self._units[:, None] * safe.surplus[self._rows]
        self._cols = cells.min(axis=0) < 0  # No mix misses the floor against the others.
        largest = np.abs(cells[:, self._cols]).max(axis=0)
        # The certificate measures by the stakes, so the solver's tolerance should too.
        self._sizes = np.clip(10 * safe.stakes[self._cols], largest / 1000, largest)
        self._cells = cells[:, self._cols] / self._sizes
        self._slack = safe.slack[self._cols] / self._sizes

    def ranges(self) -> Floats:
        """Each strategy's lowest and highest play rate."""
        size = len(self._rows)
        ranges, least_seen = np.zeros((size, 2)), self.safe.mix
        for i in np.flatnonzero(self._rows):
            highest = self.farthest(1.0 * (np.arange(size) == i))
            ranges[i, 1], least_seen = highest.bound, np.minimum(least_seen, highest.mix)
        for i in np.flatnonzero(self._rows):
            if least_seen[i] > 0:  # Otherwise some safe mix has already done without it.
                lowest = self.farthest(-1.0 * (np.arange(size) == i))
                ranges[i, 0], least_seen = -lowest.bound, np.minimum(least_seen, lowest.mix)
        low, high = np.where(ranges > _ROUNDING, np.minimum(ranges, 1), 0.0).T
        return np.column_stack([low, np.maximum(high, self.safe.mix)])

    def farthest(self, c: Floats) -> Extreme:
        """Maximize c·x, for a c of order 1."""
        shared = self._shared
        if not self._cols.any():
            best = np.where(self._rows, c, -np.inf).argmax()
            return Extreme(float(c[best]), 1.0 * (np.arange(len(c)) == best))
        if shared.backend is None:
            return self._exactly(c)
        try:
            found = self._solved(c)
            if self.safe.admits(found.mix) and c @ found.mix >= found.bound - RATE_TOLERANCE:
                return found
            if not shared.settings.refine:
                shared.is_certified = False
                return found
            if not shared.choice.fallback:
                self._check_near(c, found)
        except SolverError as error:
            shared.fall_back(shared.choice, error)
        else:
            shared.note_refinement("Exact arithmetic refined a range LP that missed its bounds.")
        return self._exactly(c)

    @cached_property
    def _model(self) -> DeclaredRange:
        backend = self._shared.backend
        assert backend is not None
        return declare_range(
            self._cells,
            self._slack,
            self._units,
            backend.language,
            with_dual=not backend.gives_duals,
        )

    def _solved(self, c: Floats) -> Extreme:
        self._model.aim(c[self._rows] * self._units)
        self._shared.solve_lp(self._model.native)
        return self._certified(c, *self._model.solution())

    def _check_near(self, c: Floats, found: Extreme) -> None:
        """Mending an answer that is wrong on the solver's own model would be swapping solvers."""
        shortfall = -(found.mix[self._rows] / self._units) @ self._cells
        if not (shortfall.max() <= NEAR and c @ found.mix >= found.bound - NEAR):
            raise SolverError(
                f"{self._shared.solver} did not solve a range LP: its mix does not meet its "
                "bound. Try the solver highs."
            )

    def _exactly(self, c: Floats) -> Extreme:
        """In exact arithmetic: as a game whose opponent can penalize any mix below the floor."""
        exact = np.vectorize(Fraction, otypes=[object])
        margins = exact(self.safe.surplus[np.ix_(self._rows, self._cols)])
        margins += exact(self.safe.slack[self._cols])
        sizes = 2.0 ** np.floor(np.log2(self._sizes))
        fines = np.c_[np.zeros(len(margins), object), margins * _PENALTY / exact(sizes)]
        game = exact(c[self._rows])[:, None] + fines
        start = self.safe.mix[self._rows], np.r_[1, self.safe.reply[self._cols]]
        with self._shared.settings.log.direct("simplex"):
            x, y = exact_equilibrium(game, *start, self._shared.clock)
        found = self._certified(c, x / self._units, y[1:] * float(_PENALTY) * self._sizes / sizes)
        # Prices may be too large for a bound in floating point, but the mix is proved the best.
        reached = float(c @ found.mix)
        return found if abs(found.bound - reached) <= NEAR else replace(found, bound=reached)

    def _certified(self, c: Floats, x: Floats, y: Floats) -> Extreme:
        mix, prices = np.zeros(len(self._rows)), np.zeros(len(self._cols))
        mix[self._rows], prices[self._cols] = x * self._units, y / self._sizes
        # The prices are applied without the slack, so that it does not blur the bound.
        bound = min(self.safe.bound(c, prices), float(c[self._rows].max()))
        return Extreme(max(bound, float(c @ self.safe.mix)), as_mix(mix))
