"""The models of least_edit.py in forms that solve faster, where the edited chart is no variable.

Without levels it is the expression

    R = start + Σ_k direction_k·move_k,     0 ≤ move_k ≤ room_k

`start` is the nearest chart within the bounds, and a move raises or lowers one cell and its
opposite. So bounds, kept cells and symmetry hold by construction, and the LP has no
constraint for each cell. With levels it is A plus the steps to the levels that the cells pick.

The gentlest edit would need |R_ij − A_ij| ≤ largest for each cell. The Charnes-Cooper
transformation turns those into bounds too: multiply the chart by s = 1/largest, and maximize s.
"""

from typing import Any

import cvxpy as cp
import numpy as np
from scipy.sparse import csr_array

from evenhand.models.edit.least_edit import Named, cuts, equilibrium, labeled
from evenhand.models.edit.program import EditProgram
from evenhand.problems.numeric import Floats


class Moves:
    """The ways in which cells can leave `start`: first upwards, then downwards."""

    def __init__(self, program: EditProgram) -> None:
        A = program.A
        self.start = A + program.paired(program.anchor.clip(program.low, program.high) - A)
        room = np.stack([program.high - self.start, self.start - program.low]).reshape(2, -1)
        is_downward, self.cells = np.nonzero((room > 0) & program.is_free.ravel())
        self.room = room[is_downward, self.cells]
        self.prices = program.pair_prices.flat[self.cells]
        self._directions = program.spread(self.cells) * np.where(is_downward, -1.0, 1.0)

    def total(self, move: cp.Variable) -> Any:
        """Return what these moves add to the chart."""
        return cp.reshape(self._directions.tocsr() @ move, self.start.shape, order="C")


class CompactEdit:
    """The edit of least cost."""

    def __init__(self, program: EditProgram) -> None:
        self.program, self.constraints = program, Named()
        R, cost = self._by_moves() if program.levels is None else self._by_picks(program.levels)
        v = cp.Variable(name="value", value=0)
        self.constraints |= equilibrium(program, R, v) | dict(cuts(program, R))
        if np.isfinite(program.cutoff):
            self.constraints["cutoff"] = cost <= program.cutoff
        self._edited, self.native = R, cp.Problem(cp.Minimize(cost), labeled(self.constraints))

    def _by_moves(self) -> tuple[Any, Any]:
        """Return the edited chart, and its cost beyond that of `start`."""
        moves = Moves(self.program)
        zeros = np.zeros(len(moves.room))
        move = cp.Variable(len(zeros), name="move", bounds=[zeros, moves.room], value=zeros)
        return moves.start + moves.total(move), moves.prices @ move

    def _by_picks(self, levels: Floats) -> tuple[Any, Any]:
        """Return the edited chart and its cost. There is a pick for each level that is allowed."""
        program, A, free = self.program, self.program.A, self.program.is_free
        assert program.is_allowed is not None
        owner, level = np.nonzero(program.is_allowed[free])
        kind = {"nonneg": True} if program.is_relaxed else {"boolean": True}
        pick = cp.Variable(len(owner), name="pick", **kind)
        by_owner = csr_array((np.ones(len(owner)), (owner, np.arange(len(owner)))))
        self.constraints["one_level"] = by_owner @ pick == 1
        prices = program.pick_prices[owner, level]
        steps = np.where(prices > 0, levels[level] - A[free][owner], 0)
        changes = csr_array(program.spread(np.flatnonzero(free)[owner]) * steps) @ pick
        return A + cp.reshape(changes, A.shape, order="C"), prices @ pick

    def changes(self) -> Floats:
        """Return R − A, after a solve."""
        return np.asarray(self._edited.value - self.program.A)


class CompactGentlestEdit:
    """The edit with the least largest change, among those that cost at most the cutoff.

    `known` is the largest change of one such edit. Here s = known/largest, which is of order 1.
    """

    def __init__(self, program: EditProgram, known: float) -> None:
        self.program, moves = program, Moves(program)
        zeros, forced = np.zeros(len(moves.room)), np.abs(moves.start - program.A)
        most = max(known / forced.max(), 1) if forced.any() else np.inf
        s = self._s = cp.Variable(name="s", bounds=[0, most], value=1)
        move = cp.Variable(len(zeros), name="move", bounds=[zeros, zeros + known], value=zeros)
        R, v = s * moves.start + moves.total(move), cp.Variable(name="value", value=0)
        head_start = forced.flat[moves.cells]
        is_cramped, is_forced = moves.room < known, head_start > 0
        self.constraints = equilibrium(program, R, v, scale=s) | {
            "room": move[is_cramped] <= s * moves.room[is_cramped],
            "largest_change": move[is_forced] + s * head_start[is_forced] <= known,
            "cutoff": moves.prices @ move <= s * (program.cutoff - program.cost(forced)),
        }
        self._start, self._moved = moves.start, moves.total(move)
        self.native = cp.Problem(cp.Maximize(s), labeled(self.constraints))

    def changes(self) -> Floats:
        """Return R − A, after a solve. If no edit is that cheap then s is 0, and nothing moves."""
        s = max(float(self._s.value), 0.5)
        return np.asarray(self._start - self.program.A + self._moved.value / s)
