"""Backward elimination in a game without chance: drop a change, and let the others make up for it.

The steps may reach by two stats what one of them could do alone. No small move leads from there
to the smaller patch, so each candidate is found by Newton steps on the simulator's own results.
"""

import numpy as np

from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.tune.games.playing import Player
from evenhand.solvers.tune.objective import Objective
from evenhand.solvers.tune.posing import linearized
from evenhand.solvers.tune.stepping import Stepper
from evenhand.solvers.tune.surrogate import Surrogate

_NEWTON_STEPS = 4
_MOST_CANDIDATES = 20


class Pruner:
    """Chances come from the simulator, and only their slopes from the surrogate."""

    def __init__(
        self,
        surrogate: Surrogate,
        objective: Objective,
        stepper: Stepper,
        player: Player,
        seats: int,
    ) -> None:
        self._surrogate, self._objective, self._problem = surrogate, objective, objective.problem
        self._stepper, self._player, self._seats = stepper, player, seats
        self._allowed = stepper.allowed(surrogate)

    def pruned(self, patch: Floats, calls: int) -> Floats:
        """Return this patch, or one of lower cost with fewer changes, within so many calls."""
        problem, (low, high) = self._problem, self._allowed
        patches = calls // (len(problem.pairs) * self._seats)
        count = min((patches - 1) // _NEWTON_STEPS, _MOST_CANDIDATES)
        is_changed = patch != problem.today
        if count < 1 or is_changed.sum() < 2:
            return patch
        may_stay = (low <= problem.today) & (problem.today <= high)
        chances = self._player.play_patch(patch, self._seats)
        for knob in np.flatnonzero(is_changed & may_stay)[:count]:
            if patch[knob] != problem.today[knob]:
                is_kept = patch != problem.today
                is_kept[knob] = False
                patch, chances = self._best_with(is_kept, patch, chances)
        return patch

    def _best_with(self, is_kept: Mask, patch: Floats, chances: Floats) -> tuple[Floats, Floats]:
        """Return a better patch that changes only these knobs, or else this, with its chances."""
        problem, resolution = self._problem, self._objective.resolution
        low, high = (np.where(is_kept, end, problem.today) for end in self._allowed)
        best, least = (patch, chances), self._cost(patch, chances)
        for _ in range(_NEWTON_STEPS):
            rates = self._surrogate.rates(patch)
            step = linearized(
                problem, patch, chances, rates, (low, high), resolution, problem.is_challenger
            )
            found = self._stepper.solved(step)
            if found is None or (found == patch).all():
                break
            if self._cost(found, chances + rates @ (found - patch)) >= least:
                break
            patch, chances = found, self._player.play_patch(found, self._seats)
            if (cost := self._cost(patch, chances)) < least:
                best, least = (patch, chances), cost
        return best

    def _cost(self, patch: Floats, chances: Floats) -> float:
        edges = self._problem.shares @ (chances - 0.5)
        return float(self._objective.cost(patch, chances, edges, np.zeros(len(edges))))
