"""The win rates that a history predicts for a patch."""

from typing import NamedTuple

import numpy as np

from evenhand.problems.fitted import chance, normal_margin
from evenhand.problems.messages import name_key
from evenhand.problems.numeric import Floats, Mask
from evenhand.problems.tune.history import History
from evenhand.problems.tune.problem import TuneProblem
from evenhand.solvers.tune.history.effects import Effects
from evenhand.solvers.tune.history.strengths import Strengths

RISK = 0.05


class Outlook(NamedTuple):
    """The field's chart and edges at the mean strengths, and the edges' draws to first order.

    Attributes:
        jacobian: The slope of each edge in each strength.
        errors: Each edge's standard error.
    """

    chart: Floats
    edges: Floats
    jacobian: Floats
    draws: Floats
    errors: Floats

    def intervals(self) -> Floats:
        """Return a 95% interval for each win rate."""
        margins = np.outer(self.errors, [-1, 1]) * normal_margin(RISK)
        return np.asarray((0.5 + self.edges[:, None] + margins).clip(0, 1))

    def is_off(self) -> Mask:
        """Whether each edge is significant, by Bonferroni's rule."""
        return np.asarray(np.abs(self.edges) > normal_margin(RISK / len(self.edges)) * self.errors)


class Forecaster:
    """Predicts for the strategies of the problem, which are the history's field.

    Attributes:
        is_held: Whether each knob is a stat of one strategy of the field, and so has a forecast.
        holders, stats: Each such knob's place in the field, and among the history's stats.
    """

    def __init__(
        self, problem: TuneProblem, history: History, strengths: Strengths, effects: Effects
    ) -> None:
        self.problem, self.history, self.effects = problem, history, effects
        self.is_held = problem.holdings.any(axis=0) & ~problem.is_shared
        self.holders = problem.holdings.argmax(axis=0)
        places = {name_key(stat): k for k, stat in enumerate(history.stats)}
        self.stats = np.array(
            [places.get(name_key(x.stat), 0) for x in problem.knobs.stats], np.intp
        )
        self.is_shown = self.is_held & effects.is_shown[self.stats]
        cells = np.ix_(history.field, history.field)
        self._counters = strengths.counters[cells]
        self._counter_variances = strengths.counter_variances[cells]

    def today(self) -> Outlook:
        return self._outlook(self.effects.today[self.history.field])

    def at(self, patch: Floats, with_news: bool = False) -> Outlook:
        """Predict the next patch. Its `news` are the changes that no one can foresee."""
        strengths = self.effects.lasting[self.history.field]
        if with_news:
            strengths += self.effects.news[self.history.field]
        is_changed = (patch != self.problem.today) & self.is_held
        gains = self.gains(self.problem.today, patch, is_changed)
        np.add.at(strengths, self.holders[is_changed], gains)
        return self._outlook(strengths)

    def gains(self, start: Floats, end: Floats, knobs: Mask) -> Floats:
        """Return draws of what each of these knobs adds to its holder's strength."""
        effects, stats = self.effects, self.stats[knobs]
        before, after = (self.history.z(patch[knobs], stats) for patch in (start, end))
        middles = (before + after) / 2 - effects.centres[stats]
        slopes = effects.slopes[self.history.field[self.holders[knobs]], stats]
        return np.asarray(
            (after - before)[:, None] * (slopes + middles[:, None] * effects.bends[stats])
        )

    def _outlook(self, strengths: Floats) -> Outlook:
        weights, means = self.problem.weights, strengths.mean(axis=1)
        chart = chance(means[:, None] - means + self._counters)
        slopes = chart * (1 - chart)
        jacobian = np.diag(slopes @ weights) - slopes * weights
        edges, noise = chart @ weights - 0.5, jacobian @ (strengths - means[:, None])
        # Against an even field, the counters' errors are already in the strengths'.
        of_counters = (slopes * (weights - weights.mean())) ** 2 * self._counter_variances
        errors = np.sqrt(noise.var(axis=1) + of_counters.sum(axis=1))
        return Outlook(chart, edges, jacobian, edges[:, None] + noise, errors)
