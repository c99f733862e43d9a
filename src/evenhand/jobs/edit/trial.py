"""The least change to a chart's cells, as a task of a study."""

from dataclasses import replace

from evenhand.models.base import languages
from evenhand.models.edit.program import DeclaredEdit
from evenhand.problems.edit.build import CellRules, build_edit
from evenhand.problems.edit.obstacles import check_possible
from evenhand.problems.edit.problem import EditProblem
from evenhand.problems.examples.planted import HANDICAPS, Family
from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends import selection
from evenhand.solvers.backends.base import Solver, stopped
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.edit.amounts import GAP, proved_bound
from evenhand.solvers.edit.certificate import Edit, certify
from evenhand.solvers.edit.levels import fewest_changes
from evenhand.solvers.edit.posing import EditJob
from evenhand.trials.runs import Trial
from evenhand.trials.task import LinearTask, Score, Task

_NO_RULES = CellRules((), False, None, (), ())


class _EditTask(LinearTask):
    model = "edit"

    def __init__(self, trial: Trial, solver: Solver) -> None:
        self.backend = selection.edit_backend(solver, languages(trial.modeler), trial.is_integer)
        self._problem = _edit_problem(trial)
        check_possible(self._problem)

    @staticmethod
    def checked(trial: Trial) -> Trial:
        return replace(trial, is_integer=_edit_problem(trial).levels is not None)

    def _job(self, settings: Settings) -> EditJob:
        assert self.backend
        return EditJob(self._problem, settings.solver, self.backend, settings.restarted())


class Editing(_EditTask):
    """The LP. Lagrange's bound proves its answer, whoever lends the multipliers."""

    def attempt(self, settings: Settings, clock: Clock) -> tuple[EditJob, DeclaredEdit, Floats]:
        job = self._job(settings)
        model, run = job.run(job.program)
        if not run.has_point:
            raise stopped(settings.solver, run)
        return job, model, model.changes()

    def score(self, answer: tuple[EditJob, DeclaredEdit, Floats], accuracy: float) -> Score:
        job, model, changes = answer
        job.settings = replace(job.settings, time_limit=None)
        found, unit = certify(self._problem, job.chart(changes)), job.price_unit * job.problem.unit
        bound = unit * proved_bound(job, model, found.cost / unit, accuracy)
        is_least = found.cost - bound <= accuracy * max(found.cost, unit)
        return Score(
            found.residual <= accuracy and is_least,
            found.residual,
            reason=None if is_least else "Its edit is not proved to be the least.",
            objective_value=found.cost,
        )


class LevelEditing(_EditTask):
    """The MILPs, one for each value that the levels allow."""

    @staticmethod
    def toy(trial: Trial) -> Trial:
        return replace(Task.toy(trial), arguments={"levels": [0.2, 0.5]})

    def attempt(self, settings: Settings, clock: Clock) -> tuple[Edit, float]:
        job = self._job(settings)
        assert job.program.choices
        return fewest_changes(job, job.program.choices)

    def score(self, answer: tuple[Edit, float], accuracy: float) -> Score:
        found, bound = certify(self._problem, answer[0].cells), answer[1]
        return Score(
            found.holds,
            found.residual,
            is_unproved=found.cost > bound * (1 + GAP),
            objective_value=found.cost,
            bound=min(bound, found.cost),
        )


def _edit_problem(trial: Trial) -> EditProblem:
    """A family's chart is its spoilt one, and the target is the mix that was planted."""
    game, x, y = trial.source, None, None
    if isinstance(game, Family):
        spoilt, _ = game.balancing(HANDICAPS[0], trial.seed)
        game, x, y = spoilt.game, spoilt.row_weights, spoilt.col_weights
    assert isinstance(game, Game)
    levels = trial.arguments.get("levels")
    return build_edit(
        game, None, levels, (x, y), _NO_RULES, unique=False, margin=None, symmetric=None
    )
