"""The least patch within a tolerance, as a task of a study."""

from dataclasses import replace

from evenhand.jobs.balance.trial import balancing_problem
from evenhand.models.balance.catalog import TOTAL_CHANGE, Formulation, formulations
from evenhand.problems.balance.build import to_tolerance
from evenhand.problems.balance.knobs import balance_limits
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats
from evenhand.solvers import auto
from evenhand.solvers.backends import selection
from evenhand.solvers.backends.base import Solver
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.balance import within
from evenhand.solvers.balance.core.posed import PosedProblem
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.direct.scipy_ import least_total_change
from evenhand.solvers.balance.direct.starting_points import first_point
from evenhand.trials.runs import Trial
from evenhand.trials.task import Score, Task


class BalancingWithin(Task):
    """Every solver sets out once, from the same point within the limits."""

    counts_iterations = False
    objective = TOTAL_CHANGE

    def __init__(self, trial: Trial, solver: Solver) -> None:
        if trial.objective != TOTAL_CHANGE:
            raise SolverError(f"A tolerance has the objective {TOTAL_CHANGE}. Name no other.")
        self._posed, self._method = _posed(trial), solver.limited_method
        self._route = within.route_for(self._posed, solver.name)
        self.backend = self._route.backend if self._route else None
        self._start = first_point(self._posed.feasible)

    @staticmethod
    def checked(trial: Trial) -> Trial:
        _posed(trial)
        return trial

    @staticmethod
    def shared_objective(trial: Trial) -> str:
        return TOTAL_CHANGE

    @staticmethod
    def suits(solver: Solver, trial: Trial) -> bool:
        models = formulations(trial.function, TOTAL_CHANGE)
        takes_model = any(selection.backends_for(solver, model) for model in models)
        return takes_model or solver.name == auto.SLSQP

    @staticmethod
    def choice_of_auto(trial: Trial) -> str:
        return within.choice_for(_posed(trial)).solver

    @staticmethod
    def toy(trial: Trial) -> Trial:
        return replace(Task.toy(trial), limits=None, arguments={"within": 0.01})

    def attempt(self, settings: Settings, clock: Clock) -> Floats:
        feasible = self._posed.feasible
        if self._route is None:
            return least_total_change(feasible, self._start, clock, **self.passed(settings))
        assert isinstance(self._route.spec, Formulation)
        model = self._route.spec.declare(self._posed.problem, feasible.knobs)
        model.limit(feasible, is_limited=True)
        model.move_to(self._start)
        self._solve_declared(model.native, settings, clock)
        return model.knob_levels()

    def score(self, answer: Floats, accuracy: float) -> Score:
        posed, knobs = replace(self._posed, accuracy=accuracy), self._posed.feasible.knobs
        found = Solution(knobs, answer, "the solver", TOTAL_CHANGE)
        fault = within.fault_of(posed, found)
        if not (fault or within.is_stationary(posed, found)):
            fault = "a smaller patch is near"
        return Score(
            fault is None,
            found.certificate.residual,
            reason=fault and f"Its answer is not certified: {fault}.",
            objective_value=knobs.total_change(answer) * knobs.units.unit,
        )


def _posed(trial: Trial) -> PosedProblem:
    problem, _ = balancing_problem(trial.source, trial.function, trial.seed, trial.start)
    sure_win = problem.function.sure_win(problem.game)
    problem = replace(problem, within=to_tolerance(trial.arguments["within"], sure_win))
    limits = balance_limits(problem, trial.limits.limits if trial.limits else [])
    return within.pose_within(limits, Settings(trial.solver, {}, None, verbose=False, refine=False))
