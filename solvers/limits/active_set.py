"""Quadratic programs within linear limits, solved exactly on the few lines that matter."""

import numpy as np

from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.limits.polytope import Polytope
from evenhand.problems.numeric import Floats, Ints
from evenhand.solvers.backends.settings import Clock

SLACK = 1e-14  # Keeps the two lines of an equality from contradicting each other by rounding.
STILL = 1e-11  # A line that no move changes by more than this is a constant.
_MOST_AT_ONCE = 200  # With more lines than this, each must be broken before it is taken in.
_INFEASIBLE, _OUT_OF_TIME = -1, -7  # DAQP's exit flags.


class ActiveSet:
    """A series of similar programs. Each begins with the lines that held the last one back.

    Attributes:
        moves: Its columns are the ways in which a point may move. A step says how far along each.
        multipliers: Of the last step, one for each line.
    """

    def __init__(self, polytope: Polytope, moves: Floats, clock: Clock | None = None) -> None:
        self._polytope, self.moves, self._clock = polytope, moves, clock
        self.multipliers: Floats = np.zeros(0)

    def step(
        self, curvature: Floats, pull: Floats, room: Floats, more: Floats | None = None
    ) -> Floats | None:
        """Minimize ½·d·curvature·d + pull·d while no line rises by more than its room.

        The lines are the polytope's and then `more`, which are on d itself. None if there is no
        such d, or no time to find it.
        """
        from scipy.linalg import LinAlgError, cholesky, solve_triangular

        more = np.empty((0, len(pull))) if more is None else more
        if not all(np.isfinite(part).all() for part in (curvature, pull, more)):
            return None
        try:
            root = cholesky(curvature, lower=True, check_finite=False)
        except LinAlgError:
            return None

        def whitened(vectors: Floats, trans: int = 0) -> Floats:
            return np.asarray(solve_triangular(root, vectors, trans, True, check_finite=False))  # type: ignore[call-overload]

        # In y = rootᵀ·d + centre, the program asks for the shortest y.
        centre = whitened(pull)
        if len(self.multipliers) != len(room):
            self.multipliers = np.zeros(len(room))
        new = np.flatnonzero((self.multipliers > 0) | (len(room) <= _MOST_AT_ONCE))
        taken, lines = new[:0], np.empty((0, len(pull)))
        while True:
            taken, lines = (
                np.append(taken, new),
                np.vstack([lines, whitened(self._at(new, more).T).T]),
            )
            y = self._shortest(taken, lines, room[taken] + lines @ centre)
            if y is None:
                return None
            step = whitened(y - centre, trans=1)
            excess = np.append(self._polytope.times(self.moves @ step), more @ step) - room
            excess[taken] = 0
            new = np.flatnonzero(excess > 10 * SLACK)
            if not new.size:
                return step
            new = np.sort(new[np.argsort(-excess[new])[: max(len(pull), _MOST_AT_ONCE)]])

    def _at(self, lines: Ints, more: Floats) -> Floats:
        """`lines` are in order."""
        count = len(self._polytope.bound)
        stated = self._polytope.along(lines[lines < count], self.moves)
        stated[np.abs(stated).max(axis=1, initial=0) < STILL] = 0
        return np.vstack([stated, more[lines[lines >= count] - count]])

    def _shortest(self, taken: Ints, lines: Floats, bound: Floats) -> Floats | None:
        """DAQP can start from the lines that bound last, but fails on some degenerate ones."""
        import daqp

        moves, size = lines.any(axis=1), lines.shape[1]
        if not (bound[~moves] >= -LIMIT_TOLERANCE).all() or (
            self._clock and self._clock.has_run_out
        ):
            return None
        taken, lines, bound = taken[moves], lines[moves], bound[moves]
        last, self.multipliers = self.multipliers[taken], np.zeros(len(self.multipliers))
        if (bound >= 0).all():
            return np.zeros(size)
        y, _, exit_flag, found = daqp.solve(
            np.eye(size),
            np.zeros(size),
            lines,
            bound,
            np.full(len(bound), -np.inf),
            (last > 0).astype(np.intc),
            primal_tol=SLACK,
            iter_limit=100 + 20 * size,
            time_limit=(self._clock and self._clock.seconds_left) or 0,
        )
        if exit_flag > 0 and np.isfinite(y).all():
            self.multipliers[taken] = np.maximum(found["lam"], 0)
            return np.asarray(y, float)
        if exit_flag == _OUT_OF_TIME or (exit_flag == _INFEASIBLE and len(bound) > _MOST_AT_ONCE):
            return None
        y, self.multipliers[taken] = _by_least_squares(lines, bound)
        return y


def _by_least_squares(lines: Floats, bound: Floats) -> tuple[Floats | None, Floats]:
    """The shortest y with lines·y ≤ bound, and its multipliers, as Lawson and Hanson find them."""
    from scipy.optimize import nnls

    lengths, nothing = np.linalg.norm(lines, axis=1), (None, 0 * bound)
    scale = -(bound / lengths).min()
    if not 0 < scale < np.inf:
        return nothing
    system = np.vstack([lines.T / lengths, np.minimum(bound / lengths / scale, 1e100)])
    sizes = np.linalg.norm(system, axis=0)
    target = np.append(np.zeros(lines.shape[1]), -1)
    try:
        shares = nnls(system / sizes, target, maxiter=50 * len(bound))[0] / sizes
    except RuntimeError:
        return nothing
    miss = system @ shares - target
    if miss[-1] <= 1e-11:
        return nothing
    return -scale * miss[:-1] / miss[-1], scale * shares / lengths / miss[-1]
