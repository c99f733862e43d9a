"""The shape of the set of equilibria: who is ever played, and which equations then hold.

A strategy that some equilibrium plays earns exactly the value in all of them. Within those
equations the set has an interior (strict complementarity), which the entropy model needs.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.nash.equilibria.optimal_set import RATE_TOLERANCE, SLACK, OptimalSet
from evenhand.solvers.nash.equilibria.ranges import RangeSolver

# A smaller share may be owed to the slack alone, and needs a bound of its own.
_CLEAR_SHARE = 5e-3


@dataclass(frozen=True, eq=False)
class Support:
    """One side's optimal mixes. Only the shares of its `played` strategies can vary."""

    safe: OptimalSet
    played: Mask
    opposed: Mask  # The other side's `played`.

    @cached_property
    def directions(self) -> Floats:
        """Orthonormal rows that span the changes of those shares which keep all the equations."""
        ties = self.safe.leads[np.ix_(self.played, self.opposed)].T
        # Scaling leaves the rank as it is, and keeps one huge cell from swamping the rest.
        units = 1 / _largest(ties.T)
        units = np.minimum(units / np.median(units), 1)
        system = np.vstack([ties, np.ones(len(units))]) * units
        _, sizes, basis = np.linalg.svd(system / _largest(system)[:, None])
        rank = np.count_nonzero(sizes > SLACK * np.sqrt(system.size))
        return np.asarray(np.linalg.qr((basis[rank:] * units).T)[0].T, float)

    def is_a_point(self, range_solver: RangeSolver) -> bool:
        # Some equilibrium plays a strategy that the known one does not, so there are two.
        if (self.safe.mix[self.played] <= RATE_TOLERANCE).any():
            return False
        if not len(self.directions):
            return True
        # The set has width along any direction that is not orthogonal to it, such as a random one.
        direction = np.zeros(len(self.played))
        weights = np.random.default_rng(0).normal(size=len(self.directions))
        direction[self.played] = weights @ self.directions
        direction = np.asarray(direction / np.abs(direction).max(), float)
        return (
            range_solver.farthest(direction).bound + range_solver.farthest(-direction).bound
            <= 2 * RATE_TOLERANCE
        )


def supports(rows: RangeSolver, cols: RangeSolver) -> tuple[Support, Support]:
    played_rows, played_cols = _ever_played(rows), _ever_played(cols)
    return Support(rows.safe, played_rows, played_cols), Support(
        cols.safe, played_cols, played_rows
    )


def _ever_played(range_solver: RangeSolver) -> Mask:
    """Push the mix onto the strategies not yet seen, until a bound proves that it can't go."""
    safe = range_solver.safe
    played = safe.candidates & (safe.mix > RATE_TOLERANCE)
    unseen = safe.candidates & ~played
    while unseen.any():
        found = range_solver.farthest(unseen.astype(float))
        if found.bound <= safe.mix[unseen].sum() + RATE_TOLERANCE:
            break
        decided = unseen & (found.mix >= _CLEAR_SHARE)
        if decided.any():
            played |= decided
        else:
            decided[np.where(unseen, found.mix, -1).argmax()] = True
            played[decided] = range_solver.farthest(decided.astype(float)).bound > RATE_TOLERANCE
        unseen &= ~decided
    return played


def _largest(matrix: Floats) -> Floats:
    sizes = np.abs(matrix).max(axis=1, initial=0)
    return np.where(sizes > 0, sizes, sizes.max(initial=0) or 1.0)
