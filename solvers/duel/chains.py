"""Markov chains that may take 1e12 steps to end.

Steps from a state to itself are left out, and a state's chance to move is the sum of its steps.
So no small chance is ever the difference of two large ones.
"""

from typing import Any

import numpy as np
from scipy.sparse import csc_array
from scipy.sparse.linalg import splu

from evenhand.problems.duel.modes import reached
from evenhand.problems.numeric import EPSILON, Floats, Ints

_DIAGONAL = 1 + 4 * EPSILON  # Rounding must not leave a cycle with no way out.
_MOST_REFINEMENTS = 8
_LAST_CORRECTION = 1e-9  # The error that is left is about the square of this.


class Chain:
    """Each step has its chance in `chances`, and each state ends play with that in `leaves`.

    The states from which play never ends are `endless`. They count as ending at once.
    """

    def __init__(self, steps: Ints, chances: Floats, leaves: Floats) -> None:
        count, possible = len(leaves), chances > 0
        self.endless = ~reached(steps[::-1, possible], leaves > 0)
        kept = possible & ~self.endless[steps[0]]
        (self._from, self._to), chances = steps[:, kept], chances[kept]
        leaves = np.where(self.endless, 1, leaves)
        self._moves = leaves + np.bincount(self._from, chances, count)
        self._chances, self._leaves = chances / self._moves[self._from], leaves / self._moves
        system = _identity_less(self._from, self._to, self._chances, count)
        self._factors: Any = splu(system, diag_pivot_thresh=0, relax=1, panel_size=1)

    def values(self, rewards: Floats, endless: float) -> Floats:
        """Return the sum of the rewards to come, where each exchange in a state earns its own."""
        rewards = np.where(self.endless, endless, rewards / self._moves)
        values = self._factors.solve(rewards)
        for _ in range(_MOST_REFINEMENTS):
            rises = self._chances * (values[self._to] - values[self._from])
            residuals = (
                rewards - self._leaves * values + np.bincount(self._from, rises, len(values))
            )
            change = self._factors.solve(residuals)
            values += change
            if np.abs(change).max() < _LAST_CORRECTION:
                break
        return np.asarray(values)

    def visits(self, arrivals: Floats) -> Floats:
        """Return the expected exchanges in each state, of play that arrives as given."""
        return np.asarray(np.maximum(self._factors.solve(arrivals, trans="T"), 0) / self._moves)


def _identity_less(rows: Ints, cols: Ints, entries: Floats, count: int) -> Any:
    """Return I less a sparse matrix. SciPy's arithmetic would take longer than the factoring."""
    diagonal = np.arange(count) * (count + 1)
    cells, places = np.unique(np.concatenate([cols * count + rows, diagonal]), return_inverse=True)
    sums = np.bincount(places, np.concatenate([-entries, np.full(count, _DIAGONAL)]))
    starts = np.searchsorted(cells, np.arange(count + 1) * count)
    indices = (cells % count).astype(np.int32), starts.astype(np.int32)
    return csc_array((sums, *indices), (count, count))
