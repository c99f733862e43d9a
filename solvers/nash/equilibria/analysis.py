"""Questions about all the equilibria of a game, once one of them is known."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from evenhand.problems.errors import NoSolutionError
from evenhand.problems.numeric import Floats
from evenhand.solvers.auto import Choice
from evenhand.solvers.nash.certificate import Equilibrium, certify
from evenhand.solvers.nash.equilibria.dominance import Domination, dominated
from evenhand.solvers.nash.equilibria.max_entropy import most_even
from evenhand.solvers.nash.equilibria.optimal_set import SLACK, both_sides, rounding
from evenhand.solvers.nash.equilibria.ranges import RangeSolver
from evenhand.solvers.nash.equilibria.shared_solver import SharedSolver
from evenhand.solvers.nash.equilibria.support import Support, supports
from evenhand.solvers.nash.solve import equalized, safe_size
from evenhand.solvers.progress import activity
from evenhand.solvers.solve import Route


class Analysis:
    """Ranges, dominance and entropy. Each answer is a pair: the rows', then the columns'."""

    def __init__(self, a: Floats, known: Equilibrium, shared: SharedSolver) -> None:
        self._size = safe_size(a)
        self._a, self._shared = a / self._size, shared
        known = certify(self._a, known.x, known.y)
        # Every bound is measured from the value, so that needs all its digits.
        with shared.settings.log.direct("equalize"):
            sharper = equalized(self._a, known.x, known.y)
        self._known = sharper if sharper and sharper.gap <= known.gap else known
        self._last_digit = rounding(self._a, self._known.value)
        rows, cols = both_sides(self._a, self._known)
        self._range_solvers = RangeSolver(rows, shared), RangeSolver(cols, shared)

    def is_blurred(self) -> bool:
        """Whether rounding in the cells is larger than the slack that forgives it."""
        stakes = max(range_solver.safe.stakes.max() for range_solver in self._range_solvers)
        return bool(0 < SLACK * stakes < self._last_digit / 4)

    def is_unique(self) -> bool:
        return all(self._points)

    @activity("Finding the ranges")
    def ranges(self, floor: float | None) -> list[Floats]:
        """Return the ranges of play rates. With a floor, the columns concede as the rows do."""
        if floor is not None and (concession := self._concession(floor)):
            loose = (
                replace(range_solver.safe, concession=concession)
                for range_solver in self._range_solvers
            )
            ranges = (RangeSolver(safe, self._shared).ranges() for safe in loose)
        else:
            ranges = (
                np.c_[range_solver.safe.mix, range_solver.safe.mix]
                if is_a_point
                else range_solver.ranges()
                for range_solver, is_a_point in zip(self._range_solvers, self._points, strict=True)
            )
        rows, mix = next(ranges), self._range_solvers[1].safe.mix
        if self._is_symmetric:
            return [rows, np.c_[np.minimum(rows[:, 0], mix), np.maximum(rows[:, 1], mix)]]
        return [rows, next(ranges)]

    @activity("Finding dominated strategies")
    def dominated(self) -> list[list[Domination]]:
        rows = list(dominated(self._a, self._known.y, self._shared))
        if self._is_symmetric:
            return [rows, rows]
        return [rows, list(dominated(-self._a.T, self._known.x, self._shared))]

    @activity("Finding the most even mix")
    def most_even(self, choice: Choice, route: Route) -> Equilibrium:
        rows, cols = self._supports
        x = most_even(rows, choice, route, self._shared)
        is_shared = self._is_symmetric and cols.safe.admits(x)
        y = x if is_shared else most_even(cols, choice, route, self._shared)
        return certify(self._a, x, y).times(self._size)

    @cached_property
    def _is_symmetric(self) -> bool:
        """Whether both sides see the same chart, so that one answer serves both."""
        rows, cols = (range_solver.safe.leads for range_solver in self._range_solvers)
        # The value can have a solver's error, which measuring from a mirror match avoids.
        leads = self._a - self._a[0, 0]
        return rows.shape == cols.shape and any(
            np.allclose(own, other, 1e-12, 4 * self._last_digit)
            for own, other in ((rows, cols), (leads, -leads.T))
        )

    @cached_property
    def _supports(self) -> tuple[Support, Support]:
        return supports(*self._range_solvers)

    @cached_property
    def _points(self) -> list[bool]:
        pairs = zip(self._supports, self._range_solvers, strict=True)
        return [support.is_a_point(range_solver) for support, range_solver in pairs]

    def _concession(self, floor: float) -> float:
        """Return how much less than the value the floor asks for."""
        x, y = self._known.x, self._known.y
        surplus = self._a - floor / self._size
        concession = float(x @ surplus @ y)
        slack = SLACK * float(x @ np.abs(surplus) @ y) + self._last_digit
        if concession < -slack:
            value = self._known.value * self._size
            raise NoSolutionError(
                f"No mix guarantees the row player {floor:.15g}. The most that it can be sure of "
                f"is the game's value, {value:.15g}. Give a floor of that or less."
            )
        return concession if concession > slack else 0.0
