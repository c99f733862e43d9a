"""How far safe mixes can go in a direction: solve the range LP, certify, refine."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats
from evenhand.solvers import auto
from evenhand.solvers.backends.settings import NEAR
from evenhand.solvers.nash.certificate import as_mix
from evenhand.solvers.nash.equilibria.optimal_set import RATE_TOLERANCE, OptimalSet
from evenhand.solvers.nash.equilibria.shared_solver import SharedSolver
from evenhand.solvers.nash.exact_simplex import exact_equilibrium
from evenhand.solvers.nash.interior_point import interior_iterates
from evenhand.solvers.nash.solve import with_interior_point, with_pivot_limit
from evenhand.solvers.solve import Route, with_fallback

if TYPE_CHECKING:
    from evenhand.models.nash.range_cvxpy import RangeLP

# The cost of missing the floor: so high that the exact solver never trades it for play rate.
_PENALTY = 2**200
_ROUNDING = 1e-12
# Against a column that the rest of a mix ties with, a share left by rounding is all that is at
# stake, and fails the certificate. So the mix is also tried without the shares below each of these.
_LEAST_SHARES = (0, _ROUNDING, 1e-9, RATE_TOLERANCE)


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
        self._model: RangeLP | None = None
        self._choice = with_interior_point(shared.choice, self._cells)

    def ranges(self) -> Floats:
        """Return each strategy's lowest and highest play rate."""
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
        route = shared.range_route

        def attempt(name: str) -> Extreme:
            if route and name == route.solver:
                return self._by_lp(with_pivot_limit(route, self._cells, shared.settings), c)
            return self._by_interior_point(c) if name == auto.INTERIOR else self._exactly(c)

        found, choice = with_fallback(self._choice, attempt)
        if choice is not self._choice:
            shared.credit(choice.solver, choice.notes)
        return found

    def _by_lp(self, route: Route, c: Floats) -> Extreme:
        from evenhand.models.nash.range_cvxpy import RangeLP

        shared = self._shared
        if self._model is None:
            with_dual = not route.backend.gives_duals
            self._model = RangeLP(self._cells, self._slack, self._units, with_dual)
        self._model.c.value = c[self._rows] * self._units
        shared.solve(route, self._model.native)
        shared.credit(route.solver)
        found = self._certified(c, *self._model.solution())
        if proved := self._proved(c, found):
            return proved
        if not shared.settings.refine:
            shared.is_certified = False
            return found
        if self._choice.reserves:  # The next solver is far quicker than exact arithmetic.
            raise SolverError(f"The answer of {route.solver} to a range LP failed the certificate.")
        if not shared.choice.fallback:
            self._check_near(c, found)
        shared.note_refinement("Exact arithmetic refined a range LP that missed its bounds.")
        return self._exactly(c)

    def _proved(self, c: Floats, found: Extreme) -> Extreme | None:
        """Return the answer if its mix is safe and reaches its bound."""
        for least in _LEAST_SHARES:
            mix = as_mix(np.where(found.mix > least, found.mix, 0))
            if self.safe.admits(mix) and c @ mix >= found.bound - RATE_TOLERANCE:
                return replace(found, mix=mix)
        return None

    def _by_interior_point(self, c: Floats) -> Extreme:
        """Maximize c·x as a game with one column, whose rows' mix is constrained to be safe."""
        G = -(self._cells / self._units[:, None] + self._slack).T
        with self._shared.settings.log.direct(auto.INTERIOR):
            iterates = interior_iterates(
                c[self._rows, None], G, -np.ones((1, 1)), self._shared.clock
            )
            answers = (self._certified(c, z.x / self._units, z.p) for z in iterates)
            return next(proved for found in answers if (proved := self._proved(c, found)))

    def _check_near(self, c: Floats, found: Extreme) -> None:
        """Raise if the answer is far off in the solver's own model."""
        shortfall = -(found.mix[self._rows] / self._units) @ self._cells
        if not (shortfall.max() <= NEAR and c @ found.mix >= found.bound - NEAR):
            raise SolverError(
                f"{self._shared.solver} did not solve a range LP: its mix does not meet its "
                "bound. Try the solver highs."
            )

    def _exactly(self, c: Floats) -> Extreme:
        """Maximize c·x exactly, as a game whose opponent can penalize any mix below the floor."""
        exact = np.vectorize(Fraction, otypes=[object])
        margins = exact(self.safe.surplus[np.ix_(self._rows, self._cols)])
        margins += exact(self.safe.slack[self._cols])
        sizes = 2.0 ** np.floor(np.log2(self._sizes))
        penalties = np.c_[np.zeros(len(margins), object), margins * _PENALTY / exact(sizes)]
        game = exact(c[self._rows])[:, None] + penalties
        start = self.safe.mix[self._rows], np.r_[1, self.safe.reply[self._cols]]
        with self._shared.exactly() as clock:
            x, y = exact_equilibrium(game, *start, clock)
        found = self._certified(c, x / self._units, y[1:] * float(_PENALTY) * self._sizes / sizes)
        # The multipliers may be too large for a bound in floats, but the mix is proved the best.
        reached = float(c @ found.mix)
        return found if abs(found.bound - reached) <= NEAR else replace(found, bound=reached)

    def _certified(self, c: Floats, x: Floats, y: Floats) -> Extreme:
        mix, multipliers = np.zeros(len(self._rows)), np.zeros(len(self._cols))
        mix[self._rows], multipliers[self._cols] = x * self._units, y / self._sizes
        # The multipliers are applied without the slack, so that it does not blur the bound.
        bound = min(self.safe.bound(c, multipliers), float(c[self._rows].max()))
        return Extreme(max(bound, float(c @ self.safe.mix)), as_mix(mix))
