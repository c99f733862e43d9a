"""The patch that a history advises.

It changes nothing unless some strategy is surely off and some stat surely has an effect. It then
solves the model of a tuning step on the forecast, within the values that the history supports, and
drops each change that gains less than the forecast can resolve.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from evenhand.models.tune import PENALTY
from evenhand.problems.errors import NoSolutionError
from evenhand.problems.numeric import Affine, Floats, Mask
from evenhand.problems.tune.stats import without_dust
from evenhand.problems.tune.step import TuningStep
from evenhand.solvers.tune.history.forecast import Forecaster, Outlook
from evenhand.solvers.tune.objective import Objective
from evenhand.solvers.tune.posing import can_be_rounded, knots_for, standstill
from evenhand.solvers.tune.stepping import Stepper
from evenhand.solvers.tune.terms import Cause

# How far the next linearization may move from each one's patch, as a share of a stat's region.
_TRUST = (0.15, 0.04, 0)
_LEAST_RESOLUTION = 0.0025  # No player notices twice this much of a win rate.
_Z_TO_PAY = 2  # A change must remove as much as an edge of so many standard errors.
_LARGE_FIELD = 30  # With more strategies, a step with whole numbers can take minutes.
_NUDGE = 1e-6  # For a slope by differences, as a share of the stat's size.


class Proposer:
    """Finds the patch, and says why it leaves a strategy off.

    Attributes:
        start: Today's stats, or the nearest that the limits allow.
        resolution: The usual standard error of an edge.
    """

    def __init__(self, forecaster: Forecaster, stepper: Stepper) -> None:
        self._forecaster, self._stepper, self._problem = forecaster, stepper, forecaster.problem
        self.start = stepper.start() if self._problem.knobs.size else self._problem.today
        self._outlook = forecaster.at(self.start)
        self.resolution = max(float(np.median(self._outlook.errors)), _LEAST_RESOLUTION)
        self._aim = Objective(self._problem, self.resolution).aim

    def is_off(self, outlook: Outlook) -> Mask:
        """Whether each edge is significant, and beyond the tolerance."""
        least = self._problem.within or _Z_TO_PAY * _LEAST_RESOLUTION
        return outlook.is_off() & (np.abs(outlook.edges) > least)

    def patch(self) -> Floats:
        is_free = self._forecaster.is_shown & self._problem.is_movable
        is_needed = self.is_off(self._outlook).any() or self._excess(self._outlook) > 0
        if not (is_needed and is_free.any()):
            return self.start
        patch = self._pruned(self._solved(is_free))
        # The changes that are left may make up for those that were dropped.
        is_kept = patch != self.start
        patches = [patch, self._pruned(self._solved(is_kept))] if is_kept.any() else [patch]
        if self._is_allowed(self.start):
            patches.insert(0, self.start)
        return self._rounded(min(patches, key=self._cost))

    @cached_property
    def allowed(self) -> tuple[Floats, Floats]:
        """Each knob's range under any limit to buffs or to nerfs."""
        return self._problem.allowed(
            np.sign(self._rates(self.start).mean(axis=1)) * self._forecaster.is_shown
        )

    @cached_property
    def region(self) -> tuple[Floats, Floats]:
        """The part of that which the history supports."""
        forecaster, history = self._forecaster, self._forecaster.history
        knobs = zip(history.field[forecaster.holders], forecaster.stats, strict=True)
        ends = np.array([history.supported(*knob) for knob in knobs]).reshape(-1, 2).T
        low, high = self._problem.inside(*ends)
        low, high = np.minimum(low, self.start), np.maximum(high, self.start)
        return low.clip(*self.allowed), high.clip(*self.allowed)

    def cause(self, strategy: int, patch: Floats, outlook: Outlook) -> Cause:
        """Return why this strategy is still off after the patch."""
        problem, edge = self._problem, outlook.edges[strategy]
        is_own = self._forecaster.is_held & (self._forecaster.holders == strategy)
        if not (is_own & self._forecaster.is_shown).any():
            return "no effect" if is_own.any() else "no stat"
        rates = self._rates(patch).mean(axis=1) * outlook.jacobian[strategy, strategy]
        knobs = is_own & self._forecaster.is_shown
        ends: tuple[tuple[Cause, tuple[Floats, Floats]], ...] = (
            ("range", problem.ranges),
            ("limits", self.allowed),
            ("history", self.region),
        )
        for cause, (low, high) in ends:
            if np.isclose(patch, np.where(rates * edge > 0, low, high))[knobs].all():
                return cause
        if (np.abs(rates * problem.steps)[knobs] > abs(edge)).all():
            return "steps"
        is_limited = len(problem.feasible.items) > len(problem.feasible.built_in)
        return "limits" if is_limited else "search"

    def _solved(self, is_free: Mask) -> Floats:
        """Return the best patch that moves only these knobs, by successive linearization."""
        low, high = (np.where(is_free, end, self.start) for end in self.region)
        step = self._linearized(self.start, low, high)
        if (is_coarse := step.is_whole & ~self._relaxed(step).is_whole).any():
            # Round the coarse stats from the relaxation, and let the fine ones make up for it.
            rough = self._stepper.solved(self._relaxed(step))
            if rough is not None:
                low, high = (np.where(is_coarse, rough, end) for end in (low, high))
        patches, region = [self.start], (low, high)
        for share in _TRUST:
            patch = self._stepper.solved(self._relaxed(self._linearized(patches[-1], *region)))
            if patch is None:
                raise NoSolutionError(
                    "No patch of only buffs or only nerfs keeps to the other limits, by what the "
                    "history shows of each stat. Loosen or remove one."
                )
            patches.append(patch)
            if (patch == patches[-2]).all():
                break
            reach = np.maximum(share * (high - low), self._problem.steps)
            near = self._problem.inside(patch - reach, patch + reach)
            region = np.maximum(low, near[0]), np.minimum(high, near[1])
        return min(patches[1:], key=self._cost)

    def _relaxed(self, step: TuningStep) -> TuningStep:
        """In a large field, leave every stat that no limit joins to others to be rounded."""
        if len(self._problem.strategies) <= _LARGE_FIELD:
            return step
        is_alone = can_be_rounded(self._problem, step.edges.slopes, np.full(len(step.low), np.inf))
        return replace(step, is_whole=step.is_whole & ~is_alone)

    def _linearized(self, point: Floats, low: Floats, high: Floats) -> TuningStep:
        problem, step, holders = self._problem, standstill(self._problem), self._forecaster.holders
        outlook, rates = self._forecaster.at(point), self._rates(point)
        per_unit = step.units / self.resolution
        gains, x = rates.mean(axis=1) * per_unit, (point - problem.today) / step.units
        slopes = outlook.jacobian[:, holders] * gains
        if problem.matchup_range:
            first, second = problem.pairs.T
            chances = outlook.chart[first, second]
            sides = (holders == first[:, None]).astype(float) - (holders == second[:, None])
            rises = (chances * (1 - chances))[:, None] * sides * gains
            leads = (chances - 0.5) / self.resolution - rises @ x
            reach = (problem.matchup_range[1] - 0.5) / self.resolution
            both = Affine(np.append(leads, -leads) - reach, np.vstack([rises, -rises]))
            step = replace(step, matchups=both)
        low, high = ((end - problem.today) / step.units for end in (low, high))
        low, high = (np.where(step.is_whole, end.round(), end) for end in (low, high))
        # A change pays for the error that it adds, so the better known of two stats is chosen.
        errors = outlook.jacobian.diagonal()[holders] * rates.std(axis=1) * per_unit
        return replace(
            step,
            is_whole=step.is_whole & ~can_be_rounded(problem, slopes, high - low) & (low < high),
            low=low,
            high=high,
            edges=Affine(outlook.edges / self.resolution - slopes @ x, slopes),
            aim=self._aim / self.resolution,
            knots=knots_for(self._misses(outlook.edges)),
            prices=(step.prices + errors) / len(problem.strategies),
        )

    def _rates(self, patch: Floats) -> Floats:
        """Return draws of the slope of each knob's holder's strength in that knob."""
        nudges, is_held = _NUDGE * self._problem.sizes, self._forecaster.is_held
        rates = np.zeros((len(patch), self._outlook.draws.shape[1]))
        rates[is_held] = self._forecaster.gains(patch, patch + nudges, is_held)
        return rates / nudges[:, None]

    def _pruned(self, patch: Floats) -> Floats:
        """Drop each change that does not pay, the smallest first."""
        least = self._cost(patch)
        sizes = np.abs(self._rates(patch).mean(axis=1) * (patch - self.start))
        for knob in sorted(np.flatnonzero(patch != self.start), key=sizes.__getitem__):
            other = patch.copy()
            other[knob] = self.start[knob]
            if (
                self._problem.allows(other)
                and self._is_allowed(other)
                and (cost := self._cost(other)) < least
            ):
                patch, least = other, cost
        return patch

    def _rounded(self, patch: Floats) -> Floats:
        """Make each new value as round as the stat's past ones, or nearly, if that costs little."""
        forecaster, (low, high) = self._forecaster, self.region
        for knob in np.flatnonzero((patch != self.start) & forecaster.is_held):
            grain, most = forecaster.history.grains[forecaster.stats[knob]], self._cost(patch) + 1
            for unit in (grain, grain / 5) if grain else ():
                other = patch.copy()
                other[knob] = without_dust(round(patch[knob] / unit) * unit)
                is_inside = low[knob] <= other[knob] <= high[knob]
                is_on_steps = self._problem.on_steps(other)[knob] == other[knob]
                is_valid = is_inside and is_on_steps and self._problem.allows(other)
                if is_valid and self._cost(other) < most:
                    patch = other
                    break
        return patch

    def _is_allowed(self, patch: Floats) -> bool:
        return bool((patch == patch.clip(*self.allowed)).all())

    def _cost(self, patch: Floats) -> float:
        """Return the expected sum of squared misses, plus a fee for each change."""
        outlook = self._forecaster.at(patch)
        fees = _Z_TO_PAY**2 * np.count_nonzero(patch != self.start)
        penalty = PENALTY * len(outlook.edges) * self._excess(outlook)
        return float(self.imbalances(outlook).mean() + fees + penalty)

    def imbalances(self, outlook: Outlook) -> Floats:
        """Return the sum of squared misses in each draw."""
        return np.asarray((self._misses(outlook.draws) ** 2).sum(axis=0))

    def _misses(self, edges: Floats) -> Floats:
        return np.asarray((np.abs(edges) - self._aim).clip(0) / self.resolution)

    def _excess(self, outlook: Outlook) -> float:
        """Return how far the matchups are outside their range, in all."""
        _, high = self._problem.matchup_range or (0, 1)
        return float((outlook.chart - high).clip(0).sum() / self.resolution)
