"""What the search minimizes. models/tune.py declares a linear model of it for each step."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from evenhand.models.tune import PENALTY
from evenhand.problems.numeric import Floats, Mask
from evenhand.problems.tune.problem import TuneProblem

_NOTICEABLE, _WORTH_A_CHANGE = 1e-3, 2.5e-3  # Differences in win rate.
_PRICE = 2  # Of a change by a factor of e, in squared resolutions.
_Z_INSIDE = 2  # The search aims so many standard errors inside a tolerance.
_EVERY = slice(None)


@dataclass(frozen=True, eq=False)
class Objective:
    """The field's mean squared miss, plus a charge for the changes and a penalty for any excess.

    A strategy's *miss* is how far its edge is beyond the `aim`. Costs are in units of the squared
    `resolution`, which is the standard error of an edge if all games of the search measured it.
    In arrays, the last axis is by strategy, pair or knob, unless `which` picks one.
    """

    problem: TuneProblem
    resolution: float

    @property
    def aim(self) -> float:
        """The largest edge that costs nothing."""
        return max((self.problem.within or 0) - _Z_INSIDE * self.resolution, 0)

    @property
    def ceiling(self) -> float:
        """The largest edge that a challenger may have."""
        return max(self.problem.tolerance - _Z_INSIDE * self.resolution, 0)

    @property
    def price(self) -> float:
        """The charge for each unit of a change's size. A gain must be measurable and noticeable."""
        return max((_NOTICEABLE / self.resolution) ** 2, _PRICE)

    @property
    def fee(self) -> float:
        """The charge for changing a stat at all."""
        return self._z_to_pay**2 / self.problem.field_size

    def misses(self, edges: Floats) -> Floats:
        """Return each strategy's miss. A challenger misses only by being above the ceiling."""
        is_challenger = self.problem.is_challenger
        return np.where(is_challenger, edges - self.ceiling, np.abs(edges) - self.aim).clip(0)

    def cost(self, patches: Floats, chances: Floats, edges: Floats, variances: Floats) -> Floats:
        """Return the expected cost of each patch, if its edges have these means and variances."""
        parts = self.of_edges(edges, variances), self.of_matchups(chances), self.of_changes(patches)
        return np.asarray(sum(part.sum(axis=-1) for part in parts))

    def of_edges(self, edges: Floats, variances: Floats, which: int | slice = _EVERY) -> Floats:
        errors = np.sqrt(variances)
        squares = sum(_mean_square_above_0(side * edges - self.aim, errors) for side in (1, -1))
        in_field = squares / self.resolution**2 / self.problem.field_size
        excess = (edges - self.ceiling).clip(0) / self.resolution
        return np.where(self.problem.is_challenger[which], PENALTY * excess, in_field)

    def of_matchups(self, chances: Floats, which: int | slice = _EVERY) -> Floats:
        excess = (np.abs(chances - 0.5) - self._reaches[which]).clip(0)
        return np.asarray(PENALTY * excess / self.resolution)

    def of_changes(self, values: Floats, which: int | slice = _EVERY) -> Floats:
        """Return the charges. A size is a log ratio, or a share of a range that includes 0."""
        problem, is_ratio = self.problem, self._is_ratio[which]
        shares = (values - problem.today[which]) / np.where(
            is_ratio, problem.today[which], problem.sizes[which]
        )
        sizes = np.abs(np.where(is_ratio, np.log1p(shares * is_ratio), shares))
        return np.asarray(self.price * sizes + self.fee * (sizes > 0))

    def prices(self, patch: Floats, rates: Floats) -> Floats:
        """Return each knob's charge for a unit of change, as a linear model takes it at this patch.

        The fee is spread over the knob's change, as in reweighted L1 minimization. A knob that is
        unchanged gets the price at which a change starts to pay. `rates` are the edges' slopes.
        """
        effects = np.linalg.norm(rates, axis=0)
        moved = effects * np.abs(patch - self.problem.today)
        fees = self.fee * effects / (moved + self._z_to_pay * self.resolution / 2)
        sizes = np.where(self._is_ratio, np.abs(patch), self.problem.sizes)
        return np.asarray(fees + self.price / sizes)

    @cached_property
    def _is_ratio(self) -> Mask:
        """Whether each knob's range lies on the same side of 0 as today's value."""
        (low, high), today = self.problem.ranges, self.problem.today
        return (low * today > 0) & (high * today > 0)

    @cached_property
    def _z_to_pay(self) -> float:
        """The edge, in standard errors, that a change must remove to pay its fee.

        Noise gives the best of K knobs about √(2 ln K). The gain must also be noticeable, unless a
        tolerance says what is.
        """
        by_noise = np.sqrt(2 * np.log(max(self.problem.is_movable.sum(), 2)))
        noticeable = 0 if self.problem.within else _WORTH_A_CHANGE / self.resolution
        return float(max(by_noise, noticeable))

    @cached_property
    def _reaches(self) -> Floats:
        """How far each pair's chance may be from ½."""
        problem = self.problem
        reach = problem.matchup_range[1] - 0.5 if problem.matchup_range else 0.5
        return np.where(problem.is_field_pair, reach, 0.5)


def _mean_square_above_0(means: Floats, errors: Floats) -> Floats:
    """Return the expectation of max(x, 0)² for a normal x."""
    if not errors.any():
        return np.asarray(means.clip(0) ** 2)
    z = (means / np.maximum(errors, 1e-12)).clip(-40, 40)
    density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return np.asarray((means**2 + errors**2) * ndtr(z) + means * errors * density)
