"""The Nash LP, as a task of a study."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.models.base import ModelSpec, languages
from evenhand.models.nash.specs import NASH, declare_nash
from evenhand.problems.errors import SolverError
from evenhand.problems.examples.planted import Family
from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats
from evenhand.solvers import auto
from evenhand.solvers.backends.base import NashMethod, Solver
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.nash import certificate as nash_certificate
from evenhand.solvers.nash.exact_simplex import exact_equilibrium
from evenhand.solvers.nash.solve import pure_safety, rescaled, safe_size
from evenhand.trials.planted import PlantedProblem, Planting
from evenhand.trials.runs import ACCURACY, Trial
from evenhand.trials.task import Score, Task


class NashLPTask(Task):
    """A task that solves one Nash LP or many, by a declared model or a direct method."""

    model = NASH.name
    _method: NashMethod | None

    def __init__(self, trial: Trial, solver: Solver) -> None:
        if solver.is_simplex and trial.options:
            raise SolverError("simplex takes no options. Leave them out.")
        super().__init__(trial, solver)
        self._method = solver.nash_method

    @staticmethod
    def models(trial: Trial) -> list[ModelSpec]:
        return [NASH]

    @staticmethod
    def has_method(solver: Solver, trial: Trial) -> bool:
        return solver.is_simplex or solver.nash_method is not None


class Nash(NashLPTask):
    judges_iterates = True

    def __init__(self, trial: Trial, solver: Solver) -> None:
        super().__init__(trial, solver)
        self._chart, *self._planted = _chart_and_mixes(trial)
        self._safe_chart = self._chart / safe_size(self._chart)

    @classmethod
    def choice_of_auto(cls, trial: Trial) -> str:
        chart, allowed = _chart_and_mixes(trial)[0], languages(trial.modeler)
        return auto.for_nash(chart, allowed, trial.time_limit, prefers_vertex=False).solver

    def attempt(self, settings: Settings, clock: Clock) -> tuple[Floats, Floats]:
        a = self._safe_chart
        if self._method:
            return self._method.solve(settings.solver, a, settings, clock)
        if self.route is None:
            return exact_equilibrium(a, *pure_safety(a), clock)
        model = declare_nash(rescaled(a), self.route.language, not self.route.backend.gives_duals)
        self._solve_declared(model.native, settings, clock)
        return model.strategies()

    def score(self, answer: tuple[Floats, Floats], accuracy: float) -> Score:
        return _score(self._chart, self._planted, answer, accuracy)


def _chart_and_mixes(trial: Trial) -> tuple[Floats, ...]:
    """Return the chart, and then its planted mixes if it has any."""
    if isinstance(trial.source, Family):
        return trial.source.nash(trial.seed)
    assert isinstance(trial.source, Game)
    return (trial.source.payoffs,)


def _score(
    chart: Floats, planted: list[Floats], answer: tuple[Floats, Floats], accuracy: float
) -> Score:
    unit = safe_size(chart)
    found = nash_certificate.certify(chart / unit, *answer)
    score = gap_score(chart, unit, found, accuracy)
    if not planted:
        return score
    off = np.concatenate([found.x, found.y]) - np.concatenate(planted)
    return replace(score, distance=float(np.abs(off).max()), reference="planted")


def gap_score(
    chart: Floats, unit: float, found: nash_certificate.Equilibrium, accuracy: float
) -> Score:
    """Score a gap, found on `chart / unit`, beside the payoffs' distance from the value."""
    # At a saddle point the mean distance is 0, which no interior-point answer could meet.
    leads = np.abs(chart / unit - found.value)
    scale = max(float(found.x @ leads @ found.y), float(np.median(leads)))
    holds = bool(found.gap <= accuracy * scale) or (found.holds and accuracy >= ACCURACY)
    relative = found.gap / scale if scale else (0.0 if holds else math.inf)
    return Score(holds, found.gap * unit, relative=relative)


def _draw(family: Family, trial: Trial) -> dict[str, Any]:
    chart, rows, cols = family.nash(trial.seed)
    return {"chart": chart, "planted_rows": rows, "planted_cols": cols}


def _score_outside(planted: PlantedProblem, rows: Floats, cols: Floats, accuracy: float) -> Score:
    mixes = [planted.planted_rows, planted.planted_cols]
    return _score(planted.chart, mixes, (rows, cols), accuracy)


PLANTING = Planting(_draw, _score_outside)
