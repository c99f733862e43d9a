"""Balancing within design limits, as a task of a study."""

from dataclasses import replace

import numpy as np

from evenhand.models.catalog import formulations
from evenhand.problems.errors import SolverError
from evenhand.problems.handicaps.built_in import BUILT_IN
from evenhand.problems.limits.constraints import TOLERANCE
from evenhand.problems.limits.kinds import Bounds
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends import selection
from evenhand.solvers.backends.base import Clock, Settings, Solver
from evenhand.solvers.balance.certification import STATIONARY, Found, verdict
from evenhand.solvers.balance.core.cost_scale import anchored, positive_costs
from evenhand.solvers.balance.core.objectives import Objective
from evenhand.solvers.balance.direct.sqp import descend, stationarity
from evenhand.solvers.balance.direct.starting_points import first_point, slsqp
from evenhand.solvers.balance.solve import prepared
from evenhand.solvers.limits.conflicts import check_consistent
from evenhand.studies.runs import LimitsFile, Trial
from evenhand.studies.tasks.base import Balancing, Score, Task, posed


class LimitedBalancing(Task):
    """Every solver minimizes the trial's objective, once, from the same point within the limits."""

    certified = "balanced"
    choice_of_auto = staticmethod(Balancing.choice_of_auto)

    def __init__(self, trial: Trial, solver: Solver) -> None:
        assert trial.handicap
        assert trial.objective
        assert trial.limits
        function, self.objective = BUILT_IN[trial.handicap](), trial.objective
        models = formulations(function, trial.objective)
        if solver.routes:
            self._formulation, self.route = selection.balance_route(solver, function, models)
        elif not self.suits(solver, trial.handicap, trial.objective, None):
            raise SolverError(f"{solver.name} can't minimize {trial.objective} within limits.")
        self.counts_iterations = solver.name != "scipy"  # Its clock counts evaluations.
        rules = prepared(posed(trial.source, trial.handicap, trial.seed)[0], trial.limits.limits)
        rules = rules.plus(positive_costs(rules))
        check_consistent(rules)
        anchor, _ = anchored(rules, False)
        self._rules = replace(rules.plus(anchor), built_in=tuple(anchor))
        self._goal, self._start = Objective(trial.objective, rules.knobs), first_point(self._rules)

    @staticmethod
    def suits(
        solver: Solver, handicap: str | None, objective: str | None, modeler: str | None
    ) -> bool:
        if solver.routes:
            return Balancing.suits(solver, handicap, objective, modeler)
        return solver.name == "newton" or (solver.name == "scipy" and objective != "potential")

    @staticmethod
    def toy(trial: Trial) -> Trial:
        unchanged = BUILT_IN[str(trial.handicap)]().unchanged
        bounds = Bounds(unchanged - 0.1, unchanged + 0.1)
        return replace(Task.toy(trial), limits=LimitsFile("toy", (bounds,), ()))

    def attempt(self, settings: Settings, clock: Clock) -> Floats:
        if self.route is None:
            method = slsqp if settings.solver == "scipy" else descend
            return method(self._goal, self._rules, self._start.copy(), clock, **settings.options)
        model = self._formulation.declare(self._rules.knobs.problem)
        model.limit(self._rules, is_limited=True)
        model.move_to(self._start)
        self._solve_declared(model.native, settings, clock)
        return np.where(np.isnan(z := model.knobs()), self._start, z)

    def score(self, answer: Floats) -> Score:
        goal, rules = self._goal, self._rules
        found = verdict(goal, rules, Found(answer, "the solver", is_raw=True))
        holds = found.status != "inaccurate"
        score = Score(
            holds,
            found.certificate.residual,
            is_closest=found.status == "closest",
            reason=None if holds else _fault(rules.violation(answer)),
        )
        if goal.name != "potential":  # Only the potential is sure to have one optimum.
            return score
        best = descend(goal, rules, self._start.copy(), Clock("newton", None))
        if stationarity(goal, rules, best) > STATIONARY:
            return score
        off = rules.knobs.levels(answer) - rules.knobs.levels(best)
        return score.off_by(rules.knobs.problem, off, "newton")


def _fault(violation: float) -> str:
    if violation > TOLERANCE:
        return f"Its answer breaks a limit by {violation:.0e}."
    return "Its answer keeps the limits, but is not the best within them."
