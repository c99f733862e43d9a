"""The problems as a user's own method is given them, and its way to report iterates."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.messages import counted
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.settings import Clock


def _reporting(
    method: Callable[..., Any], clock: Clock, names: tuple[str, ...], as_answer: Callable[..., Any]
) -> dict[str, Callable[..., None]]:
    """Return the keyword `on_iterate`, if the method has a parameter of that name.

    It takes one argument for each of the `names`.
    """

    def on_iterate(*iterate: Any) -> None:
        if len(iterate) != len(names):
            given = counted(len(iterate), "argument")
            raise TypeError(f"Call on_iterate({', '.join(names)}). It was given {given}")
        if clock.has_run_out:
            raise clock.error()
        clock.report(lambda: as_answer(*iterate))

    try:
        parameters = inspect.signature(method).parameters
    except ValueError:  # A compiled function may have no signature.
        return {}
    return {"on_iterate": on_iterate} if "on_iterate" in parameters else {}


def _copied(vector: Any) -> Floats:
    return np.array(vector, float)


@dataclass(frozen=True)
class OnChart:
    """A user's method for games, in the form of a `NashMethod`'s function."""

    method: Callable[..., Any]

    def __call__(self, chart: Floats, clock: Clock, **options: Any) -> Any:
        reporting = _reporting(
            self.method, clock, ("rows", "cols"), lambda x, y: (_copied(x), _copied(y))
        )
        return self.method(chart, **reporting, **options)


class Equations:
    """A balancing problem as a direct method sees it: find levels where `residuals` are 0.

    Attributes:
        start: Levels to set out from.
        weights: The target weight that goes with each residual.
        chart, value: The payoffs as they are, and what every strategy is to earn. The levels are
            the rows' and then the columns', unless the game is symmetric and they are shared.
    """

    def __init__(self, problem: BalanceProblem, clock: Clock) -> None:
        self._problem, self._clock = problem, clock
        self.start = problem.start.copy()
        self.weights = problem.weights.copy()
        self.chart, self.value = problem.game.payoffs, problem.value

    def residuals(self, levels: Floats) -> Floats:
        """Each strategy's advantage over the payoff scale. Raises once the time is up."""
        self._clock.check()
        return self._problem.residuals(levels)

    def jacobian(self, levels: Floats) -> Floats:
        """The derivatives of the residuals. It is singular, since one equation is redundant."""
        return self._problem.jacobian(levels)


@dataclass(frozen=True)
class OnEquations:
    """A user's method, which is given the equations and not the problem behind them."""

    method: Callable[..., Floats]

    def __call__(self, problem: BalanceProblem, clock: Clock, **options: Any) -> Floats:
        reporting = _reporting(self.method, clock, ("levels",), _copied)
        return self.method(Equations(problem, clock), **reporting, **options)


class LimitedProblem:
    """Balancing within limits as a method sees it: minimize `value` where `matrix @ x <= bound`.

    `x` has a level for each handicap. Under a budget, the sizes of their changes follow.

    Attributes:
        objective: "potential", "least-squares" or "worst-case".
        start: A point within the limits.
        lower, upper: The bounds on `x`, which may be infinite.
        is_box: Whether those bounds are all the limits.
        bound: The right side of the limits.
    """

    def __init__(
        self, objective: Any, feasible: BalanceLimits, start: Floats, clock: Clock
    ) -> None:
        self._objective, self._feasible, self._clock = objective, feasible, clock
        self._size, self._more = len(start), feasible.polytope.width - len(start)
        self.objective: str = objective.name
        self.start = feasible.point(start).copy()
        self.lower = np.pad(feasible.box[0], (0, self._more))
        self.upper = np.pad(feasible.box[1], (0, self._more), constant_values=np.inf)
        self.is_box = feasible.is_box
        self.bound = feasible.polytope.bound.copy()

    @cached_property
    def matrix(self) -> Floats:
        """A dense row for each constraint, the bounds included. An equality has two."""
        return self._feasible.polytope.matrix.copy()

    def value(self, x: Floats) -> float:
        """The potential, half the weighted mean square of the residuals, or the largest of them."""
        if self._clock.has_run_out:
            raise self._clock.error()
        return float(self._objective.cost_at(self._levels(x)))

    def gradient(self, x: Floats) -> Floats:
        """The gradient of `value`, or for the worst case a subgradient. Raises once time is up."""
        self._clock.check()
        z = self._levels(x)
        if self.objective != "worst-case":
            return np.pad(self._objective.gradient(z), (0, self._more))
        residuals = self._objective.residuals(z)
        worst = np.abs(residuals).argmax()
        return np.asarray(np.sign(residuals[worst]) * self.jacobian(x)[worst])

    def residuals(self, x: Floats) -> Floats:
        """Each strategy's advantage over the payoff scale. Raises once the time is up."""
        self._clock.check()
        return np.asarray(self._objective.residuals(self._levels(x)))

    def jacobian(self, x: Floats) -> Floats:
        """The derivatives of the residuals."""
        return np.pad(self._objective.jacobian(self._levels(x)), ((0, 0), (0, self._more)))

    def _levels(self, x: Floats) -> Floats:
        return np.array(x[: self._size], float)


@dataclass(frozen=True)
class OnLimitedProblem:
    """A user's method, in the form of a `LimitedMethod`'s function."""

    method: Callable[..., Floats]

    def __call__(
        self, objective: Any, feasible: BalanceLimits, start: Floats, clock: Clock, **options: Any
    ) -> Floats:
        problem = LimitedProblem(objective, feasible, start, clock)
        reporting = _reporting(self.method, clock, ("x",), lambda x: _copied(x)[: len(start)])
        x = _copied(self.method(problem, **reporting, **options))
        if x.shape != problem.start.shape:
            raise ValueError(f"It returned shape {x.shape}, not {problem.start.shape}")
        if not np.isfinite(x).all():
            raise ValueError("Its answer is not finite")
        return x[: len(start)]
