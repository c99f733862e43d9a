"""The scale of ratios and costs, which a search on a grid must not drift along.

Doubling all ratios changes no payoff, but makes the steps half as coarse. Halving all of Hazard's
costs halves every residual. Either looks like a gain, and gives a patch that changes everything.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evenhand.problems.balance.knobs import BalanceKnobs, BalanceLimits
from evenhand.problems.limits.constraints import LinearConstraint, nonzero_terms
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import Floats
from evenhand.solvers.balance.discrete.ranking import is_clearly_better
from evenhand.solvers.limits.grid import next_steps

_MOST_DRIFT = 1.5  # The factor by which a proved optimum may leave a free scale.
_HALVINGS = 20


def may_drift(feasible: BalanceLimits) -> bool:
    """Return whether the scale is open. If half of the handicaps must stay, those set it."""
    knobs, function = feasible.knobs, feasible.knobs.problem.function
    has_scale = function.pays_in_costs or (function.one_parameter and function.ratio)
    return has_scale and bool(feasible.grids) and 2 * feasible.most_changes > knobs.size


@dataclass(frozen=True, eq=False)
class HeldScale:
    """Keeps each block's mean change, `means·(z − origin)`, near the wanted one. It may be empty.

    Attributes:
        moves: For each block, the way to raise its mean by 1 and keep the balance.
        wanted: Each mean: as near today's as the limits let the continuous answer come.
        slacks: How far each may be from that, since rounding has to move it.
        is_free: False if the user's limits, such as a lock, set the scale.
    """

    knobs: BalanceKnobs
    means: Floats
    moves: Floats
    wanted: Floats
    slacks: Floats
    is_free: bool = False

    @classmethod
    def empty(cls, knobs: BalanceKnobs) -> Self:
        no_blocks = np.zeros((0, knobs.size))
        return cls(knobs, no_blocks, no_blocks, np.zeros(0), np.zeros(0))

    @classmethod
    def at(cls, feasible: BalanceLimits, z: Floats) -> Self:
        """Return the scale to hold, given the continuous answer z."""
        knobs = feasible.knobs
        if not (may_drift(feasible) and (scales := _scales(knobs, z))):
            return cls.empty(knobs)
        means, moves = map(np.array, zip(*scales, strict=True))
        for mean, move in scales:
            gap = knobs.problem.function.mean_level - knobs.origin - mean @ (z - knobs.origin)
            to_todays = gap * move
            z = z + _feasible_share(feasible, z, to_todays) * to_todays
        slacks = np.linalg.norm(means * next_steps(feasible, z), axis=1) / 2
        slides = [
            sign * slack * move
            for slack, move in zip(slacks, moves, strict=True)
            for sign in (1, -1)
        ]
        is_free = any(_feasible_share(feasible, z, slide) == 1 for slide in slides)
        return cls(knobs, means, moves, means @ (z - knobs.origin), slacks, is_free)

    def __bool__(self) -> bool:
        return bool(len(self.means))

    def on(self, feasible: BalanceLimits) -> BalanceLimits:
        """Return the limits with the scale held."""
        middles = self.wanted + self.knobs.origin * self.means.sum(axis=1)
        held = [
            LinearConstraint(nonzero_terms(mean), middle - slack, middle + slack, "the held scale")
            for mean, middle, slack in zip(self.means, middles, self.slacks, strict=True)
        ]
        return feasible.plus(held) if held else feasible

    def centred(self, z: Floats) -> Floats:
        """Return the same balance at the wanted scale."""
        return np.asarray(z - self._drift(z) @ self.moves)

    def including(self, z: Floats) -> Self:
        """Return it widened to include z, so that the search never loses its only point."""
        return replace(self, slacks=np.maximum(self.slacks, np.abs(self._drift(z))))

    def gives_way(self, optimum: Floats, held: Floats) -> bool:
        """Return whether the optimum over all scales should replace the best at the held one."""
        drift = self._drift(optimum)
        if not self.knobs.units.ratio:
            drift = np.log1p(drift / (self.wanted + self.knobs.origin))
        is_near = bool((np.abs(drift) <= math.log(_MOST_DRIFT)).all())
        return not self.is_free or (is_near and is_clearly_better(self.knobs, optimum, held))

    def notes(self, z: Floats, *, is_held: bool) -> list[str]:
        if not self or not (is_held or self.is_free):
            return []
        units, level = self.knobs.units, (self._drift(z) + self.wanted).mean() + self.knobs.origin
        mean = f"mean is {float(units.to_handicaps(level)):.3g}"
        if units.ratio:
            mean = f"geometric {mean}"
        if not is_held:
            return [f"The handicaps' {mean}, since no other scale within the limits does better."]
        note = (
            "The scale of the handicaps was held as near today's as the limits allow: their "
            f"{mean}. Another scale might come closer."
        )
        if self.is_free:
            note += " To choose one, lock a handicap there."
        return [note]

    def _drift(self, z: Floats) -> Floats:
        return self.means @ (z - self.knobs.origin) - self.wanted


def _scales(knobs: BalanceKnobs, z: Floats) -> list[tuple[Floats, Floats]]:
    """Return each block's mean level in terms of the knobs, and a free move that adds 1 to it."""
    problem, scales = knobs.problem, []
    if problem.function.pays_in_costs:
        return [(np.full(knobs.size, 1 / knobs.size), z / z.mean())]
    for block in np.flatnonzero(np.bincount(problem.blocks) > 1):
        members = problem.blocks == block
        mean = members / members.sum() @ knobs.matrix
        move = knobs.free_moves @ (mean @ knobs.free_moves)
        if mean @ move > 1e-9 * (mean @ mean):  # Elements may be unable to scale all alike.
            scales.append((mean, move / (mean @ move)))
    return scales


def _feasible_share(feasible: BalanceLimits, z: Floats, move: Floats) -> float:
    """Return the share of a move from z that meets the linear limits, by bisection."""
    allowed = feasible.excess(z).max(initial=0) + LIMIT_TOLERANCE
    near, far = 0.0, 1.0
    for trial in range(_HALVINGS):
        share = (near + far) / 2 if trial else far
        is_feasible = feasible.excess(z + share * move).max(initial=0) <= allowed
        near, far = (share, far) if is_feasible else (near, share)
        if near == 1:
            break
    return near
