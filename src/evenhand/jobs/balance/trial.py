"""Balancing without limits, as a task of a study."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.models.balance.catalog import Formulation, formulations
from evenhand.problems.balance.build import build_problem
from evenhand.problems.balance.knobs import balance_limits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.examples.planted import Family, planted_balance
from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats
from evenhand.solvers import auto
from evenhand.solvers.backends import selection
from evenhand.solvers.backends.base import Method, Solver
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.balance.core.certificate import certificate_of
from evenhand.solvers.balance.direct import sinkhorn
from evenhand.solvers.balance.posing import checked_limits
from evenhand.solvers.balance.runners import choose_model
from evenhand.trials.planted import PlantedProblem, Planting
from evenhand.trials.runs import Trial, shape_of
from evenhand.trials.task import Score, Task


class Balancing(Task):
    judges_iterates = True
    _method: Method | None

    def __init__(self, trial: Trial, solver: Solver) -> None:
        function, self._method = trial.function, solver.method
        if not self.has_method(solver, trial):
            models = formulations(function, trial.objective)
            self._formulation, self.route = choose_model(solver, function, models)
            self.objective = self._formulation.objective
        self._problem, self._planted = balancing_problem(trial)
        if self._planted is None:
            self._problem = checked_limits(self._problem, []).knobs.problem

    @classmethod
    def choice_of_auto(cls, trial: Trial) -> str:
        models = formulations(trial.function, trial.objective)
        cells, asks = math.prod(shape_of(trial.source)), bool(trial.objective and not trial.limits)
        feasible = balance_limits(balancing_problem(trial)[0], trial.stated_limits)
        return auto.for_balance(
            "auto", models, cells, asks_for_model=asks, feasible=feasible
        ).solver

    @staticmethod
    def models(trial: Trial) -> list[Formulation]:
        with suppress(InputError):  # These handicaps have no model with this objective.
            return formulations(trial.function, trial.objective)
        return []

    @staticmethod
    def has_method(solver: Solver, trial: Trial) -> bool:
        return selection.has_method(solver, trial.function)

    def attempt(self, settings: Settings, clock: Clock) -> Floats:
        if self.route is None:
            assert self._method
            return self._method.solve(settings.solver, self._problem, settings, clock)
        model = self._formulation.declare(self._problem)
        self._solve_declared(model.native, settings, clock)
        return model.slot_levels()

    def certify(self, answer: Floats, accuracy: float) -> Score:
        return _certified(self._problem, answer, accuracy)

    def score(self, answer: Floats, accuracy: float) -> Score:
        return _score(self._problem, self._planted, answer, accuracy)


def _certified(problem: BalanceProblem, levels: Floats, accuracy: float) -> Score:
    found = certificate_of(problem, problem.function.to_handicaps(problem.centred(levels)))
    holds, relative, reason = found.holds_to(accuracy), found.residual / found.scale, None
    if not holds and relative <= accuracy:
        reason = "Its residual is small, but a Newton step would still move its handicaps."
    return Score(holds, found.residual, reason=reason, relative=relative)


def _score(
    problem: BalanceProblem, planted: Floats | None, levels: Floats, accuracy: float
) -> Score:
    score, levels = _certified(problem, levels, accuracy), problem.centred(levels)
    if planted is not None:
        return score.off_by(problem, levels - problem.function.to_levels(planted), "planted")
    distance = sinkhorn.difference(problem, levels) if problem.function.scales_chart else None
    return score if distance is None else replace(score, distance=distance, reference="sinkhorn")


def balancing_problem(trial: Trial) -> tuple[BalanceProblem, Floats | None]:
    """Return the balancing problem, and its planted handicaps if it has any."""
    if isinstance(trial.source, Family):
        problem, planted = trial.source.balancing(trial.function.name, trial.seed)
    else:
        assert isinstance(trial.source, Game)
        problem, planted = build_problem(trial.source, trial.function), None
    return replace(problem, head_start=0 if trial.start == "cold" else 1), planted


def _draw(family: Family, trial: Trial) -> dict[str, Any]:
    problem, planted = family.balancing(trial.function.name, trial.seed)
    return {
        "chart": problem.game.payoffs,
        "planted_rows": planted[: family.size],
        "planted_cols": planted[family.size :],
        "handicap": trial.handicap,
        "value": float(problem.value),
        "row_weights": problem.row_weights,
        "col_weights": problem.col_weights,
    }


def _score_outside(planted: PlantedProblem, rows: Floats, cols: Floats, accuracy: float) -> Score:
    weights = planted.row_weights, planted.col_weights
    problem = planted_balance(planted.chart, str(planted.handicap), planted.value, *weights)
    levels = problem.function.to_levels(np.concatenate([rows, cols]))
    handicaps = np.concatenate([planted.planted_rows, planted.planted_cols])
    return _score(problem, handicaps, levels, accuracy)


PLANTING = Planting(_draw, _score_outside)
