"""Checks on the raw constraints that a user has added to a declared model."""

from functools import cached_property

import numpy as np

from evenhand.models.declared import DeclaredBalance
from evenhand.problems.errors import NoSolutionError
from evenhand.problems.names import listing
from evenhand.problems.numeric import Floats

TOLERANCE = 1e-7


class AddedConstraints:
    def __init__(self, model: DeclaredBalance) -> None:
        self._model, self._problem = model, model.problem
        self._size, self._blocks = self._problem.size, int(self._problem.blocks.max()) + 1

    @cached_property
    def _linear(self) -> tuple[Floats, Floats]:
        """The linear ones as matrix·(x, offsets) ≤ bound, read off at the unit vectors."""
        kept = self._model.solution()
        points = np.eye(self._size + self._blocks + 1, self._size + self._blocks, k=-1)
        excess = np.array([self._model.linear_excess(*np.split(at, [self._size])) for at in points])
        self._model.linear_excess(*kept)  # This may have overwritten the variables.
        return (excess[1:] - excess[0]).T, -excess[0]

    def check_consistent(self) -> None:
        """Raise `NoSolutionError` if a sum of the linear constraints reads 0 ≤ −1 (Farkas)."""
        from scipy.optimize import nnls

        matrix, bound = self._linear
        if not len(bound):
            return
        system, target = np.vstack([matrix.T, bound]), np.append(np.zeros(matrix.shape[1]), -1)
        multipliers = nnls(system, target)[0]
        if np.abs(system @ multipliers - target).max() <= 1e-9:
            at_fault = np.flatnonzero(multipliers @ np.abs(matrix[:, : self._size]) > 1e-9)
            names = [self._problem.names[slot] for slot in at_fault]
            raise NoSolutionError(
                f"The added constraints on {listing(names) or 'the handicaps'} contradict each "
                "other. Loosen or remove one.",
                *self._problem.members(np.isin(np.arange(self._size), at_fault)),
            )

    def placed(self, x: Floats, offsets: Floats) -> Floats | None:
        """These levels at the nearest offsets that the constraints allow, or None if none do."""
        for candidate in (self._nearest_offsets(x), offsets):
            if candidate is not None and self._model.violation(x, candidate) <= TOLERANCE:
                return x + candidate[self._problem.blocks]
        return None

    def _nearest_offsets(self, x: Floats) -> Floats | None:
        """The least offsets that satisfy the linear constraints."""
        from scipy.optimize import linprog

        matrix, bound = self._linear
        of_x, of_offsets = np.split(matrix, [self._size], axis=1)
        binding = np.abs(of_offsets).max(axis=1, initial=0) > 1e-12
        if not binding.any():
            return np.zeros(self._blocks)
        found = linprog(
            np.ones(2 * self._blocks),
            A_ub=np.hstack([of_offsets, -of_offsets])[binding],
            b_ub=(bound - of_x @ x)[binding],
        )
        return None if found.x is None else found.x[: self._blocks] - found.x[self._blocks :]
