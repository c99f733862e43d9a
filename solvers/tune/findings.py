"""What a run shows: whether the patch is better, who is still off, and what stats are worth."""

from itertools import chain

import numpy as np
from scipy.special import ndtri

from evenhand.problems.numeric import Floats, Mask
from evenhand.problems.tune.problem import TuneProblem
from evenhand.problems.tune.stats import as_written, without_dust
from evenhand.solvers.tune.measuring import CONFIDENCE, EVEN, NEARLY_EVEN
from evenhand.solvers.tune.search import Tuned
from evenhand.solvers.tune.terms import Cause, Challenger, Matchup, PartialPatch, Verdict, Worth

_LEAST_NUDGE = 1e-3  # Of a stat's size, where it has no step.
_LOPSIDED = 0.7  # A matchup's win rate.
_LEEWAY = 0.03  # How far beyond a tolerance the intervals of a balanced game may reach.
_BEYOND_SEARCH = ("no stat", "no effect", "range", "limits")  # Causes that no search removes.


class Findings:
    """A strategy is *off* if the last games put its win rate significantly beyond the tolerance."""

    def __init__(self, problem: TuneProblem, tuned: Tuned) -> None:
        self._problem, self._tuned = problem, tuned
        surrogate, after = tuned.surrogate, tuned.after
        self._is_off = after.is_beyond(problem.within or EVEN) & ~problem.is_challenger
        self._beats_field = after.is_beyond(problem.tolerance) & problem.is_challenger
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
        reach = max(NEARLY_EVEN, (self._problem.within or 0) + _LEEWAY)
        return bool(self._reach <= reach and not self.outside and not self.violated_matchups)

    @property
    def outside(self) -> tuple[str, ...]:
        """Every strategy that is off and every challenger that beats the field, worst first."""
        order = np.argsort(-np.abs(self._tuned.after.edges), kind="stable")
        is_outside = self._is_off | self._beats_field
        return tuple(self._problem.strategies[k] for k in order if is_outside[k])

    @property
    def _reach(self) -> float:
        """How far from ½ the intervals go, without the low ends of the challengers'."""
        low, high = self._tuned.after.intervals.T - 0.5
        return float(max(high.max(), -low[: self._problem.field_size].min()))

    @property
    def verdict(self) -> Verdict:
        """Whether the patch is better, by the edges' sum of squares before and after.

        The change counts if a score test shows it, or if the worst edge clearly moves with it.
        """
        before, after = self._tuned.before, self._tuned.after
        if (self._tuned.patch == self._problem.today).all():
            return "unchanged"
        # If nothing changed, both estimate one sum. Each is weighted by the other's noise.
        noises = np.array([after.counted[1].trace(), before.counted[1].trace()]) + 1e-300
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
    def is_vague(self) -> bool:
        """Whether the intervals are too wide to show that every win rate is even enough."""
        is_inside = self._reach <= (self._problem.within or 0)
        return bool(self._tuned.after.margins().max() > EVEN and not is_inside)

    @property
    def more_games_would_help(self) -> bool:
        """False only if what is left is known closely, and no search could remove its worst."""
        after = self._tuned.after
        if after.is_exact or self._tuned.is_best or not self._tuned.surrogate:
            return False
        for challenger in np.flatnonzero(self._beats_field).tolist():
            obstacles = self._obstacles(challenger)
            if not obstacles or not all(obstacles):
                return True
        if not (stuck := self.stuck):
            return self.is_vague
        worst = np.abs(after.edges[: self._problem.field_size]).max()
        # Two strategies have the same edge, and then both count.
        sizes = dict(zip(self._problem.strategies, np.abs(after.edges), strict=True))
        causes = [stuck.get(name) for name, size in sizes.items() if size >= worst - 1e-12]
        is_unsure = after.margins().max() > worst / 2 or self.verdict in ("unclear", "worse")
        return bool(is_unsure or not all(cause in _BEYOND_SEARCH for cause in causes))

    @property
    def stuck(self) -> dict[str, Cause]:
        """Every strategy that is off, worst first, with what the search saw of the cause."""
        places = map(self._problem.strategies.index, self.outside)
        return {self._problem.strategies[k]: self._cause(k) for k in places if self._is_off[k]}

    @property
    def challengers(self) -> tuple[Challenger, ...]:
        before, after = self._tuned.before, self._tuned.after
        numbers = np.column_stack([0.5 + before.edges, 0.5 + after.edges, after.intervals]).tolist()
        found = []
        for k, name in enumerate(self._problem.challengers, self._problem.field_size):
            earlier, rate, low, high = numbers[k]
            beats_field = bool(self._beats_field[k])
            obstacles = self._obstacles(k) if beats_field else []
            held_by = tuple(dict.fromkeys(chain(*obstacles)))
            found.append(Challenger(name, earlier, rate, low, high, beats_field, held_by))
        return tuple(found)

    @property
    def partial_patches(self) -> tuple[PartialPatch, ...]:
        problem, earlier, found = self._problem, self._problem.today, []
        for patch, edges in self._tuned.partial_patches:
            field, outside = np.split(edges, [problem.field_size])
            one = PartialPatch(
                count=int(np.count_nonzero(patch != problem.today)),
                adds=tuple(problem.knobs.names[k] for k in np.flatnonzero(patch != earlier)),
                worst_edge=float(np.abs(field).max()),
                root_mean_square=float(np.sqrt(np.mean(field**2))),
                best_challenger=0.5 + float(outside.max()) if outside.size else None,
            )
            found.append(one)
            earlier = patch
        return tuple(found)

    @property
    def violated_matchups(self) -> tuple[Matchup, ...]:
        """The matchups that are significantly out of their range."""
        if not (ends := self._problem.matchup_range):
            return ()
        return self._matchups_above(ends[1] + self._tuned.after.matchup_margin + EVEN / 10)

    @property
    def lopsided(self) -> tuple[Matchup, ...]:
        """The matchups that one side mostly won, by more than chance explains."""
        return self._matchups_above(max(_LOPSIDED, 0.5 + self._tuned.after.matchup_margin))

    def _matchups_above(self, most: float) -> tuple[Matchup, ...]:
        chart, names = self._problem.chart(self._tuned.after.chances), self._problem.strategies
        found = [
            Matchup(names[i], names[j], float(chart[i, j])) for i, j in np.argwhere(chart > most)
        ]
        return tuple(sorted(found, key=lambda one: -one.win_rate))

    @property
    def worth(self) -> tuple[Worth, ...]:
        """What a small, round rise in each movable stat does to its holders' win rates."""
        problem = self._problem
        if not (surrogate := self._tuned.surrogate):
            return ()
        kinds = np.unique([one.stat for one in problem.knobs.stats], return_inverse=True)[1]
        typical = (np.bincount(kinds, problem.sizes) / np.bincount(kinds))[kinds]
        tenths = 10.0 ** np.floor(np.log10(typical / 10))
        rises = np.where(problem.steps > 0, problem.steps, tenths)
        rises *= np.maximum(np.round(tenths / rises), 1)
        found = []
        for knob in np.flatnonzero(problem.is_movable).tolist():
            one, points = problem.knobs.stats[knob], 100 * rises[knob] * self._rates[:, knob]
            most = int(np.abs(points).argmax()) if problem.is_shared[knob] else None
            is_counted = problem.holdings[:, knob] > 0
            if is_counted[: problem.field_size].any():
                is_counted &= ~problem.is_challenger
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

    def _obstacles(self, challenger: int) -> list[list[str]]:
        """Return the ranges and limits that forbid each small change that may weaken it.

        Changes to its own stats come first, and then those to the field's.
        """
        problem, tuned, found = self._problem, self._tuned, []
        nudges = np.maximum(problem.steps, _LEAST_NUDGE * problem.sizes)
        is_own = problem.holdings[challenger] > 0
        is_opposed = problem.holdings[: problem.field_size].any(axis=0) & ~is_own
        for knob in [*np.flatnonzero(is_own), *np.flatnonzero(is_opposed)]:
            ways = [-np.sign(self._rates[challenger, knob])] if self._is_significant[knob] else []
            for way in ways if problem.is_movable[knob] else [-1, 1]:
                patch = tuned.patch.copy()
                patch[knob] += way * nudges[knob]
                is_barred = not tuned.allowed[0][knob] <= patch[knob] <= tuned.allowed[1][knob]
                broken = [] if problem.allows(patch) else problem.broken_by(patch)
                if is_barred and not broken and not (problem.may_buff & problem.may_nerf)[knob]:
                    kind = "buffs" if problem.may_buff[knob] else "nerfs"
                    broken = [f"only {kind} for {problem.knobs.names[knob]}"]
                if broken or problem.is_movable[knob]:
                    found.append(broken)
        return found

    def _is_best_at_its_end(self, strategy: int, knob: int) -> bool:
        """Whether the middle of the knob's range would likely leave the strategy further off."""
        problem, tuned = self._problem, self._tuned
        assert tuned.surrogate
        inwards = (problem.ranges[0][knob] + problem.ranges[1][knob]) / 2 - tuned.patch[knob]
        change, error = tuned.surrogate.rise(tuned.patch, knob, inwards, problem.shares[strategy])
        return bool(change * np.sign(tuned.after.edges[strategy]) > error)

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
            knobs = np.flatnonzero(useful).tolist()
            if not any(self._is_best_at_its_end(strategy, knob) for knob in knobs):
                return "search"
            return "range" if problem.is_movable[is_held].all() else "limits"
        moves = -np.diag(np.sign(rates * edge) * nudges)[free]
        is_barred = free & ~has_room(tuned.allowed)
        if is_barred.any() or not all(map(problem.allows, tuned.patch + moves)):
            return "limits"
        return "steps" if (np.abs(rates * problem.steps)[free] > abs(edge)).all() else "others"
