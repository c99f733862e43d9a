"""The least change to a chart's cells, as a task of a study."""

from dataclasses import replace

from evenhand.models.base import ModelSpec
from evenhand.models.edit.compact import CompactEdit
from evenhand.models.edit.least_edit import LeastEdit
from evenhand.problems.edit.build import CellRules, build_edit
from evenhand.problems.edit.obstacles import check_possible
from evenhand.problems.edit.problem import EditProblem
from evenhand.problems.examples.planted import HANDICAPS, Family
from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.base import Solver, stopped
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.edit.amounts import GAP, proved_bound
from evenhand.solvers.edit.certificate import Edit, certify
from evenhand.solvers.edit.levels import fewest_changes
from evenhand.solvers.edit.running import EditSolver, edit_spec
from evenhand.trials.runs import Trial
from evenhand.trials.task import Score, Task

_Solved = tuple[EditSolver, LeastEdit | CompactEdit, Floats]  # With the raw changes.
_NO_RULES = CellRules((), False, None, (), ())


class _EditTask(Task):
    model = "edit"

    def __init__(self, trial: Trial, solver: Solver) -> None:
        super().__init__(trial, solver)
        self._problem = _edit_problem(trial)
        check_possible(self._problem)

    @staticmethod
    def models(trial: Trial) -> list[ModelSpec]:
        return [edit_spec(trial.is_integer)]

    @staticmethod
    def checked(trial: Trial) -> Trial:
        return replace(trial, is_integer=_edit_problem(trial).levels is not None)

    def _solver(self, settings: Settings) -> EditSolver:
        assert self.route
        return EditSolver(self._problem, self.route, settings.restarted())


class Editing(_EditTask):
    """The LP. A Lagrangian bound proves its answer, with any solver's multipliers."""

    def attempt(self, settings: Settings, clock: Clock) -> _Solved:
        solver = self._solver(settings)
        model, run = solver.solve(solver.program)
        if not run.has_point:
            raise stopped(settings.solver, run)
        return solver, model, model.changes()

    def score(self, answer: _Solved, accuracy: float) -> Score:
        solver, model, changes = answer
        solver.settings = replace(solver.settings, time_limit=None)
        found = solver.certified(changes)
        unit = solver.program.price_unit * solver.program.unit
        bound = unit * proved_bound(solver, model, found.cost / unit, accuracy)[0]
        gap = (found.cost - bound) / max(found.cost, unit)
        is_least = gap <= accuracy
        return Score(
            found.residual <= accuracy and is_least,
            found.residual,
            reason=None if is_least else "Its edit is not proved to be the least.",
            objective_value=found.cost,
            relative=max(found.residual, gap),
        )


class LevelEditing(_EditTask):
    """The MILPs, one for each value that the levels allow."""

    @staticmethod
    def toy(trial: Trial) -> Trial:
        return replace(Task.toy(trial), arguments={"levels": [0.2, 0.5]})

    def attempt(self, settings: Settings, clock: Clock) -> tuple[Edit, float]:
        return fewest_changes(self._solver(settings))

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
    """Pose the edit. A family gives its unbalanced chart, with the planted mix as target."""
    game, x, y = trial.source, None, None
    if isinstance(game, Family):
        planted, _ = game.balancing(HANDICAPS[0], trial.seed)
        game, x, y = planted.game, planted.row_weights, planted.col_weights
    assert isinstance(game, Game)
    levels = trial.arguments.get("levels")
    return build_edit(
        game, None, levels, (x, y), _NO_RULES, unique=False, margin=None, symmetric=None
    )
