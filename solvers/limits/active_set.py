"""Quadratic programs within linear limits, solved exactly on a small working set of constraints."""

import numpy as np

from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.limits.polytope import Polytope
from evenhand.problems.numeric import Floats, Ints
from evenhand.solvers.backends.settings import Clock

SLACK = 1e-14  # Keeps the two rows of an equality from contradicting each other by rounding.
NO_SLOPE = 1e-11  # A row that no move changes by more than this is a constant.
_MOST_AT_ONCE = 200  # Above this many constraints, only violated ones join the working set.
_INFEASIBLE, _OUT_OF_TIME = -1, -7  # DAQP's exit flags.


class ActiveSet:
    """A series of similar QPs. Each starts from the constraints that were active in the last.

    Attributes:
        moves: Its columns are the directions in which a point may move. A step has one entry each.
        multipliers: Of the last step, one for each constraint.
    """

    def __init__(self, polytope: Polytope, moves: Floats, clock: Clock | None = None) -> None:
        self._polytope, self.moves, self._clock = polytope, moves, clock
        self.multipliers: Floats = np.zeros(0)

    def step(
        self, hessian: Floats, gradient: Floats, slack: Floats, extra: Floats | None = None
    ) -> Floats | None:
        """Minimize ½·d·hessian·d + gradient·d while no constraint rises by more than its slack.

        The constraints are the polytope's rows and then `extra`, which are on d itself. Return None
        if there is no such d, or no time to find it.
        """
        from scipy.linalg import LinAlgError, cholesky, solve_triangular

        extra = np.empty((0, len(gradient))) if extra is None else extra
        if not all(np.isfinite(part).all() for part in (hessian, gradient, extra)):
            return None
        try:
            root = cholesky(hessian, lower=True, check_finite=False)
        except LinAlgError:
            return None

        def whitened(vectors: Floats, trans: int = 0) -> Floats:
            return np.asarray(solve_triangular(root, vectors, trans, True, check_finite=False))  # type: ignore[call-overload]

        # In y = rootᵀ·d + centre, the program asks for the shortest y.
        centre = whitened(gradient)
        if len(self.multipliers) != len(slack):
            self.multipliers = np.zeros(len(slack))
        new = np.flatnonzero((self.multipliers > 0) | (len(slack) <= _MOST_AT_ONCE))
        working, rows = new[:0], np.empty((0, len(gradient)))
        while True:
            working = np.append(working, new)
            rows = np.vstack([rows, whitened(self._gradients_of(new, extra).T).T])
            y = self._shortest(working, rows, slack[working] + rows @ centre)
            if y is None:
                return None
            step = whitened(y - centre, trans=1)
            excess = np.append(self._polytope.times(self.moves @ step), extra @ step) - slack
            excess[working] = 0
            new = np.flatnonzero(excess > 10 * SLACK)
            if not new.size:
                return step
            new = np.sort(new[np.argsort(-excess[new])[: max(len(gradient), _MOST_AT_ONCE)]])

    def _gradients_of(self, rows: Ints, extra: Floats) -> Floats:
        """Return these constraints' gradients with respect to d. Their indices must be sorted."""
        count = len(self._polytope.bound)
        stated = self._polytope.along(rows[rows < count], self.moves)
        stated[np.abs(stated).max(axis=1, initial=0) < NO_SLOPE] = 0
        return np.vstack([stated, extra[rows[rows >= count] - count]])

    def _shortest(self, working: Ints, rows: Floats, bound: Floats) -> Floats | None:
        """Return the shortest y with rows·y ≤ bound, by DAQP from the last active set.

        DAQP fails on some degenerate constraints, and nonnegative least squares then takes over.
        """
        import daqp

        moves, size = rows.any(axis=1), rows.shape[1]
        if not (bound[~moves] >= -LIMIT_TOLERANCE).all():
            return None
        if self._clock and self._clock.has_run_out:
            return None
        working, rows, bound = working[moves], rows[moves], bound[moves]
        last, self.multipliers = self.multipliers[working], np.zeros(len(self.multipliers))
        if (bound >= 0).all():
            return np.zeros(size)
        y, _, exit_flag, found = daqp.solve(
            np.eye(size),
            np.zeros(size),
            rows,
            bound,
            np.full(len(bound), -np.inf),
            (last > 0).astype(np.intc),
            primal_tol=SLACK,
            iter_limit=100 + 20 * size,
            time_limit=(self._clock and self._clock.seconds_left) or 0,
        )
        if exit_flag > 0 and np.isfinite(y).all():
            self.multipliers[working] = np.maximum(found["lam"], 0)
            return np.asarray(y, float)
        if exit_flag == _OUT_OF_TIME or (exit_flag == _INFEASIBLE and len(bound) > _MOST_AT_ONCE):
            return None
        y, self.multipliers[working] = _by_least_squares(rows, bound)
        return y


def _by_least_squares(rows: Floats, bound: Floats) -> tuple[Floats | None, Floats]:
    """Return the shortest y with rows·y ≤ bound, and its multipliers, by Lawson and Hanson."""
    from scipy.optimize import nnls

    lengths, nothing = np.linalg.norm(rows, axis=1), (None, 0 * bound)
    scale = -(bound / lengths).min()
    if not 0 < scale < np.inf:
        return nothing
    system = np.vstack([rows.T / lengths, np.minimum(bound / lengths / scale, 1e100)])
    sizes = np.linalg.norm(system, axis=0)
    target = np.append(np.zeros(rows.shape[1]), -1)
    try:
        shares = nnls(system / sizes, target, maxiter=50 * len(bound))[0] / sizes
    except RuntimeError:
        return nothing
    miss = system @ shares - target
    if miss[-1] <= 1e-11:
        return nothing
    return -scale * miss[:-1] / miss[-1], scale * shares / lengths / miss[-1]
