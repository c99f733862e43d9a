"""The model of one step in tuning a stat sheet, as a task of a study."""

from dataclasses import replace

import numpy as np

from evenhand.models.base import ModelSpec, languages
from evenhand.models.tune import PENALTY, StepModel
from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.tune.lanchester import lanchester
from evenhand.problems.tune.problem import TuneProblem, build_problem
from evenhand.problems.tune.stats import StatSheet
from evenhand.problems.tune.step import TuningStep
from evenhand.solvers.backends.base import POINT_TOLERANCE, Solver
from evenhand.solvers.backends.settings import Clock, Settings, SolverRun
from evenhand.solvers.balance.discrete.solver_alone import agree
from evenhand.solvers.tune.posing import linearized
from evenhand.solvers.tune.stepping import Stepper, step_spec
from evenhand.trials.runs import Trial
from evenhand.trials.task import Score, Task

_RESOLUTION = 0.005  # In win rate: what 10,000 games can tell.
_DIFFERENCE_STEP = 1e-6  # As a share of a stat's size, for finite differences.
_BY_AUTO = Settings("auto", {}, None, verbose=False, refine=True)


class TuningStepping(Task):
    """The step from today's stats over their whole ranges, on the slopes of Lanchester's law.

    No games are played, so that every solver gets the very same model.
    """

    model = "tuning-step"

    def __init__(self, trial: Trial, solver: Solver) -> None:
        self._step, self.is_search = _first_step(trial), trial.is_integer
        super().__init__(trial, solver)

    @staticmethod
    def models(trial: Trial) -> list[ModelSpec]:
        return [step_spec(trial.is_integer)]

    @staticmethod
    def checked(trial: Trial) -> Trial:
        return replace(trial, is_integer=_first_step(trial).is_integer)

    @staticmethod
    def toy(trial: Trial) -> Trial:
        """Keep two units of the sheet, of which one has a stat with a range."""
        sheet = trial.source
        assert isinstance(sheet, StatSheet)
        ranked = dict.fromkeys([*(one.name for one in sheet.stats if one.range), *sheet.names])
        others = [name for name in ranked if name in sheet.names][2:]
        stats = tuple(one for one in sheet.stats if one.name not in others)
        return replace(trial, source=replace(sheet, stats=stats), limits=None)

    def attempt(self, settings: Settings, clock: Clock) -> tuple[Floats, SolverRun]:
        model = StepModel(self._step)
        run = self._solve_declared(model.native, settings, clock)
        return model.changes(), run

    def score(self, answer: tuple[Floats, SolverRun], accuracy: float) -> Score:
        (raw, run), step = answer, self._step
        x = np.where(step.is_whole, raw.round(), raw).clip(step.low, step.high)
        miss = max(float(np.abs(x - raw).max()), step.feasible.violation(-step.units * x))
        holds = miss <= (POINT_TOLERANCE if step.is_integer else accuracy)
        cost = _cost(step, x)
        bound = run.bound
        if not step.is_integer:  # An LP solver gives no bound, but its claim amounts to one.
            bound = cost if run.claims_optimal else None
        return Score(
            holds,
            miss,
            reason=None if holds else "Its answer violates a range, a step or a limit.",
            is_unproved=bound is None or not agree(bound, cost),
            objective_value=cost,
            bound=bound,
            relative=None if step.is_integer else miss,
        )


def _cost(step: TuningStep, x: Floats) -> float:
    """Return the model's objective, with the least values of its other variables."""
    distances = np.abs(step.edges.at(x))
    tangents = np.vstack([step.knots[0] * distances, 2 * step.knots * distances - step.knots**2])
    excess = step.matchups.at(x).clip(min=0)
    return float(tangents.max(axis=0).mean() + step.prices @ np.abs(x) + PENALTY * excess.sum())


def _first_step(trial: Trial) -> TuningStep:
    assert isinstance(trial.source, StatSheet)
    if not any(one.range for one in trial.source.stats):
        raise InputError("No stat has a range. Give the sheet the columns min and max.")
    problem = build_problem(trial.source, trial.stated_limits, None)
    Stepper(problem, _BY_AUTO, languages(None)).start()  # It raises if the limits conflict.
    chances, rates = _by_lanchester(problem)
    helps = np.sign(problem.holdings * (problem.shares @ rates)).sum(axis=0) * ~problem.is_shared
    region = problem.allowed(np.sign(helps))
    step = linearized(problem, problem.today, chances, rates, region, _RESOLUTION)
    # The search has prices of its own. These stay fixed, so that saved runs remain comparable.
    return replace(step, prices=step.units / problem.sizes)


def _by_lanchester(problem: TuneProblem) -> tuple[Floats, Floats]:
    """Return each pair's chance today, and its slope in each knob."""
    law, names, pairs = lanchester(problem), problem.strategies, problem.pairs

    def chances(patch: Floats, some: Ints) -> Floats:
        stats = problem.stats_at(patch)
        return np.array([law(stats, names[a], names[b], 1, None) for a, b in some])

    today, rates = chances(problem.today, pairs), np.zeros((len(pairs), len(problem.today)))
    for knob, nudge in enumerate(np.diag(_DIFFERENCE_STEP * problem.sizes)):
        is_moved = problem.holdings[pairs, knob].any(axis=1)
        rise = chances(problem.today + nudge, pairs[is_moved]) - today[is_moved]
        rates[is_moved, knob] = rise / nudge[knob]
    return today, rates
