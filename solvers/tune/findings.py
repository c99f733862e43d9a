"""What a run shows: whether the patch is better, who is still off, and what stats are worth."""

import numpy as np
from scipy.special import ndtri

from evenhand.problems.numeric import Floats, Mask
from evenhand.problems.tune.problem import TuneProblem
from evenhand.problems.tune.stats import as_written, without_dust
from evenhand.solvers.tune.measuring import CONFIDENCE, EVEN, NEARLY_EVEN
from evenhand.solvers.tune.search import Tuned
from evenhand.solvers.tune.terms import Cause, Verdict, Worth

_LEAST_NUDGE = 1e-3  # Of a stat's size, where it has no step.
_BEYOND_SEARCH = ("no stat", "no effect", "range", "limits")  # Causes that no search removes.


class Findings:
    """A strategy is *off* if the last games put its win rate significantly away from ½."""

    def __init__(self, problem: TuneProblem, tuned: Tuned) -> None:
        self._problem, self._tuned = problem, tuned
        surrogate, after = tuned.surrogate, tuned.after
        self._is_off = np.abs(after.edges) > EVEN + after.margins(len(problem.strategies))
        self._rates = np.zeros(problem.holdings.shape)
        self._is_significant = np.zeros(len(tuned.patch), bool)
        self._is_predicted = self._is_off
        if surrogate:
            forecast = surrogate.forecast(tuned.patch)
            self._rates = problem.shares @ surrogate.rates(tuned.patch)
            self._is_significant = surrogate.is_significant
            is_clear = np.abs(forecast.edges) > np.maximum(np.sqrt(forecast.variances), EVEN)
            # An edge is about a quarter of the log odds.
            unseen = problem.holdings @ (surrogate.greatest_effects * ~self._is_significant) / 4
            is_untried = (unseen > np.abs(after.edges)) & (
                problem.holdings @ self._is_significant == 0
            )
            self._is_predicted = is_clear & (forecast.edges * after.edges > 0) & ~is_untried
            self._is_predicted |= tuned.is_best

    @property
    def is_balanced(self) -> bool:
        """Whether no strategy is off, with intervals narrow enough to have shown one that is."""
        after = self._tuned.after
        is_near = np.abs(after.intervals - 0.5).max() <= NEARLY_EVEN
        return bool(is_near and not self._is_off.any() and not self.violated_matchups)

    @property
    def verdict(self) -> Verdict:
        """Whether the patch is better, by the edges' sum of squares before and after.

        The change counts if a score test shows it, or if the worst edge clearly moves with it.
        """
        before, after = self._tuned.before, self._tuned.after
        if (self._tuned.patch == self._problem.today).all():
            return "unchanged"
        # If nothing changed, both estimate one sum. Each is weighted by the other's noise.
        noises = np.array([after.covariance.trace(), before.covariance.trace()]) + 1e-300
        common = float(np.average([before.imbalance, after.imbalance], weights=noises))
        variance = before.imbalance_variance(common) + after.imbalance_variance(common)
        fall = before.imbalance - after.imbalance
        higher, lower = (before, after) if fall > 0 else (after, before)
        is_apart = higher.worst_edge_interval[0] > lower.worst_edge_interval[1]
        margin = 0 if is_apart else ndtri((1 + CONFIDENCE) / 2) * np.sqrt(variance)
        if abs(fall) <= margin + 1e-14:
            return "unclear"
        return "better" if fall > 0 else "worse"

    @property
    def more_games_would_help(self) -> bool:
        """False only if what is left is known closely, and no search could remove its worst."""
        after = self._tuned.after
        if after.is_exact or self._tuned.is_best or not self._tuned.surrogate:
            return False
        if not (stuck := self.stuck):
            return bool(after.margins().max() > EVEN)
        worst = np.abs(after.edges).max()
        # Two strategies have the same edge, and then both count.
        sizes = dict(zip(self._problem.strategies, np.abs(after.edges), strict=True))
        causes = [stuck.get(name) for name, size in sizes.items() if size >= worst - 1e-12]
        is_vague = after.margins().max() > worst / 2 or self.verdict in ("unclear", "worse")
        return bool(is_vague or not all(cause in _BEYOND_SEARCH for cause in causes))

    @property
    def stuck(self) -> dict[str, Cause]:
        """Every strategy that is off, worst first, with what the search saw of the cause."""
        off = np.flatnonzero(self._is_off).tolist()
        off.sort(key=lambda strategy: -abs(self._tuned.after.edges[strategy]))
        return {self._problem.strategies[strategy]: self._cause(strategy) for strategy in off}

    @property
    def violated_matchups(self) -> list[tuple[str, str, float]]:
        """The winner, the loser and the win rate of each matchup significantly out of range."""
        problem, after = self._problem, self._tuned.after
        if not problem.matchup_range:
            return []
        chart, most = problem.chart(after.chances), problem.matchup_range[1]
        cells = np.argwhere(chart > most + after.matchup_margin + EVEN / 10).tolist()
        return [(problem.strategies[i], problem.strategies[j], chart[i, j]) for i, j in cells]

    @property
    def worth(self) -> tuple[Worth, ...]:
        """What a small, round rise in each movable stat does to its holders' win rates."""
        problem = self._problem
        kinds = np.unique([one.stat for one in problem.knobs.stats], return_inverse=True)[1]
        typical = (np.bincount(kinds, problem.sizes) / np.bincount(kinds))[kinds]
        tenths = 10.0 ** np.floor(np.log10(typical / 10))
        rises = np.where(problem.steps > 0, problem.steps, tenths)
        rises *= np.maximum(np.round(tenths / rises), 1)
        found, surrogate = [], self._tuned.surrogate
        for knob in np.flatnonzero(problem.is_movable).tolist():
            assert surrogate
            one, points = problem.knobs.stats[knob], 100 * rises[knob] * self._rates[:, knob]
            most = int(np.abs(points).argmax()) if problem.is_shared[knob] else None
            is_counted = problem.holdings[:, knob] > 0
            if most is not None:
                is_counted = np.arange(len(points)) == most
            mean, mix = float(points[is_counted].mean()), problem.shares[is_counted].mean(axis=0)
            change, error = surrogate.rise(self._tuned.patch, knob, rises[knob], mix)
            margin = 100 * ndtri((1 + CONFIDENCE) / 2) * error
            # The slope and the whole rise differ where the response bends.
            low, high = min(mean, 100 * change) - margin, max(mean, 100 * change) + margin
            per, is_significant = (
                as_written(without_dust(rises[knob])),
                bool(self._is_significant[knob]),
            )
            who = None if most is None else problem.strategies[most]
            found.append(
                Worth(one.name, one.stat, per, mean, who, is_significant, float(low), float(high))
            )
        return tuple(found)

    def _cause(self, strategy: int) -> Cause:
        """Return the first thing that keeps the strategy's own stats from evening it out."""
        problem, tuned = self._problem, self._tuned
        edge, rates = tuned.after.edges[strategy], self._rates[strategy]
        nudges = np.maximum(problem.steps, _LEAST_NUDGE * problem.sizes)
        is_held = problem.holdings[strategy] > 0
        is_own = is_held & ~problem.is_shared
        is_held = is_own if is_own.any() else is_held
        is_held &= problem.ranges[0] < problem.ranges[1]

        def has_room(ends: tuple[Floats, Floats]) -> Mask:
            room = np.where(rates * edge < 0, ends[1] - tuned.patch, tuned.patch - ends[0])
            return room > nudges / 2

        if not is_held.any():
            return "no stat"
        if not self._is_predicted[strategy]:
            return "search"
        if not (useful := is_held & self._is_significant).any():
            return "no effect" if (is_held & problem.is_movable).any() else "limits"
        if not (free := useful & has_room(problem.ranges)).any():
            return "range" if problem.is_movable[is_held].all() else "limits"
        moves = -np.diag(np.sign(rates * edge) * nudges)[free]
        is_barred = free & ~has_room(tuned.allowed)
        if is_barred.any() or not all(map(problem.allows, tuned.patch + moves)):
            return "limits"
        return "steps" if (np.abs(rates * problem.steps)[free] > abs(edge)).all() else "others"
