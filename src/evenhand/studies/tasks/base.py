"""Balancing, Nash and duels, each cut into what is timed and what is not."""

import math
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from evenhand.api.duel import simple_fight
from evenhand.models.base import languages
from evenhand.models.catalog import Formulation, declare_nash, formulations
from evenhand.problems.balance.build import pose
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.duel.duel import Duel, duel_size
from evenhand.problems.errors import InputError, SolverError
from evenhand.problems.examples.built_in import example
from evenhand.problems.examples.planted import Family
from evenhand.problems.game import Game
from evenhand.problems.handicaps.built_in import BUILT_IN, Multiplicative
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import Clock, Route, Settings, Solver
from evenhand.solvers.balance.core import certificate
from evenhand.solvers.balance.core.solution import open_solver, skips_model, stopped
from evenhand.solvers.balance.direct import sinkhorn
from evenhand.solvers.balance.solve import prepared
from evenhand.solvers.duel.backward_induction import DuelSolution, solve_plainly, stack_solver
from evenhand.solvers.nash import certificate as nash_certificate
from evenhand.solvers.nash.exact_simplex import exact_equilibrium
from evenhand.solvers.nash.solve import pure_safety, rescaled, safe_size
from evenhand.studies.runs import LimitsFile, Source, Status, Trial, shape_of

_TOY_GAME = Game([[0.5, 0.7, 0.2], [0.4, 0.3, 0.6]])


@dataclass(frozen=True)
class Score:
    holds: bool
    residual: float
    distance: float | None = None
    reference: str | None = None
    is_closest: bool = False  # What holds is that the limits allow no better.
    reason: str | None = None

    def off_by(self, problem: BalanceProblem, levels: Floats, reference: str) -> "Score":
        """With the distance in handicaps that this difference of levels makes."""
        off = problem.centred(levels)
        off = np.expm1(off) if problem.function.ratio else problem.function.to_handicaps(off)
        return replace(self, distance=float(np.abs(off).max()), reference=reference)


class Task(ABC):
    """A trial's problem and its way to the solver. Making one raises if there is no such way."""

    certified: ClassVar[Status] = "optimal"
    counts_iterations = True  # Whether a direct method's clock does.
    route: Route | None = None  # None for a direct method.
    objective: str | None = None

    @abstractmethod
    def __init__(self, trial: Trial, solver: Solver) -> None: ...

    @staticmethod
    @abstractmethod
    def suits(
        solver: Solver, handicap: str | None, objective: str | None, modeler: str | None
    ) -> bool:
        """Whether the solver could do this, if it were installed."""

    @staticmethod
    @abstractmethod
    def choice_of_auto(trial: Trial) -> str:
        """The solver that `auto` tries first."""

    @staticmethod
    def toy(trial: Trial) -> Trial:
        """The same work on a tiny problem."""
        return replace(trial, source=_TOY_GAME)

    @abstractmethod
    def attempt(self, settings: Settings, clock: Clock) -> Any:
        """The part that is timed: build the model if there is one, and get the raw answer."""

    @abstractmethod
    def score(self, answer: Any) -> Score: ...

    def _solve_declared(self, native: Any, settings: Settings, clock: Clock) -> None:
        assert self.route
        clock.check()
        # If its option for this is unknown, or the user has set it, the limit on its process holds.
        option = self.route.time_option
        seconds = clock.seconds_left if option and option not in settings.options else None
        report = self.route.solve(settings.solver, native, replace(settings, time_limit=seconds))
        if not report.has_point:
            raise stopped(settings.solver, report)


class Balancing(Task):
    certified = "balanced"

    def __init__(self, trial: Trial, solver: Solver) -> None:
        assert trial.handicap
        function, self._method = BUILT_IN[trial.handicap](), solver.method
        if not selection.has_method(solver, function):
            models = formulations(function, trial.objective)
            self._formulation, self.route = selection.balance_route(solver, function, models)
            self.objective = self._formulation.objective
        self._problem, self._planted = posed(trial.source, trial.handicap, trial.seed)
        if self._planted is None:
            self._problem = prepared(self._problem, []).knobs.problem

    @staticmethod
    def choice_of_auto(trial: Trial) -> str:
        best = formulations(BUILT_IN[str(trial.handicap)](), trial.objective)[0]
        cells = math.prod(shape_of(trial.source))
        if skips_model(cells, trial.objective, is_limited=bool(trial.limits)):
            return "newton"
        return (open_solver(best) or registry.find("newton")).name

    @staticmethod
    def suits(
        solver: Solver, handicap: str | None, objective: str | None, modeler: str | None
    ) -> bool:
        function = BUILT_IN[str(handicap)]()
        models: list[Formulation] = []
        with suppress(InputError):  # These handicaps have no model with this objective.
            models = formulations(function, objective)
        return selection.has_method(solver, function) or any(
            solver.routes_for(model.language, model.kind) for model in models
        )

    def attempt(self, settings: Settings, clock: Clock) -> Floats:
        if self.route is None:
            assert self._method
            return self._method.solve(settings.solver, self._problem, settings, clock)
        model = self._formulation.declare(self._problem)
        self._solve_declared(model.native, settings, clock)
        return model.levels()

    def score(self, answer: Floats) -> Score:
        problem, levels = self._problem, self._problem.centred(answer)
        found = certificate.certify(problem, problem.function.to_handicaps(levels))
        score = Score(found.holds, found.residual)
        if self._planted is not None:
            off = levels - problem.function.to_levels(self._planted)
            return score.off_by(problem, off, "planted")
        if isinstance(problem.function, Multiplicative):
            distance = sinkhorn.difference(problem, levels)
            return (
                score
                if distance is None
                else replace(score, distance=distance, reference="sinkhorn")
            )
        return score


class _OfLinearPrograms(Task):
    def __init__(self, trial: Trial, solver: Solver) -> None:
        self._languages = languages(trial.modeler)
        if not solver.is_simplex:
            self.route = selection.nash_route(solver, self._languages)
        elif trial.options:
            raise SolverError("simplex takes no options. Leave them out.")

    @staticmethod
    def suits(
        solver: Solver, handicap: str | None, objective: str | None, modeler: str | None
    ) -> bool:
        return solver.is_simplex or any(solver.routes_for(x, "linear") for x in languages(modeler))


class Nash(_OfLinearPrograms):
    def __init__(self, trial: Trial, solver: Solver) -> None:
        super().__init__(trial, solver)
        self._planted: list[Floats] = []
        if isinstance(trial.source, Family):
            self._chart, *self._planted = trial.source.nash(trial.seed)
        else:
            assert isinstance(trial.source, Game)
            self._chart = trial.source.payoffs
        self._unit = safe_size(self._chart)
        self._chart = self._chart / self._unit

    @staticmethod
    def choice_of_auto(trial: Trial) -> str:
        return "highs"

    def attempt(self, settings: Settings, clock: Clock) -> tuple[Floats, Floats]:
        a = self._chart
        if self.route is None:
            return exact_equilibrium(a, *pure_safety(a), clock)
        model = declare_nash(rescaled(a)[None], self.route.language, not self.route.gives_duals)
        self._solve_declared(model.native, settings, clock)
        x, y = model.strategies()
        return x[0], y[0]

    def score(self, answer: tuple[Floats, Floats]) -> Score:
        found = nash_certificate.certify(self._chart, *answer).times(self._unit)
        if not self._planted:
            return Score(found.holds, found.gap)
        off = np.concatenate([found.x, found.y]) - np.concatenate(self._planted)
        return Score(found.holds, found.gap, float(np.abs(off).max()), "planted")


class Dueling(_OfLinearPrograms):
    counts_iterations = False

    def __init__(self, trial: Trial, solver: Solver) -> None:
        super().__init__(trial, solver)
        assert trial.hp
        self._hit_chance: float | None = None
        if isinstance(trial.source, Family):
            self._duel, self._hit_chance = trial.source.duel(trial.seed)
        else:
            assert isinstance(trial.source, Duel)
            self._duel = trial.source
        self._size = duel_size(self._duel, trial.hp)

    @staticmethod
    def choice_of_auto(trial: Trial) -> str:
        assert trial.hp
        size = duel_size(trial.source, trial.hp) if isinstance(trial.source, Duel) else trial.hp
        auto = Settings("auto", {}, None, verbose=False, refine=False)
        return stack_solver(auto, languages(trial.modeler), size, True).name

    @staticmethod
    def toy(trial: Trial) -> Trial:
        return replace(trial, source=example("street-fight"), hp=(2, 2))

    def attempt(self, settings: Settings, clock: Clock) -> DuelSolution:
        stack = stack_solver(settings, self._languages, self._size, True)
        return solve_plainly(self._duel, self._size, stack)

    def score(self, answer: DuelSolution) -> Score:
        if self._hit_chance is None:
            return Score(answer.holds, answer.gap)
        off = answer.values(0.5) - simple_fight(self._hit_chance, self._size)
        return Score(answer.holds, answer.gap, float(np.abs(off).max()), "planted")


TASKS: dict[str, type[Task]] = {"balance": Balancing, "nash": Nash, "duel": Dueling}


def task_kind(task: str, limits: LimitsFile | None) -> type[Task]:
    if limits:
        from evenhand.studies.tasks.limited import LimitedBalancing  # It loads SciPy.

        return LimitedBalancing
    return TASKS[task]


def posed(source: Source, handicap: str, seed: int) -> tuple[BalanceProblem, Floats | None]:
    """The balancing problem, and its planted handicaps if it has any."""
    if isinstance(source, Family):
        return source.balancing(handicap, seed)
    assert isinstance(source, Game)
    return pose(source, handicap), None
