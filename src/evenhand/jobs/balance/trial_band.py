"""The least patch that balances some mix within a band of play rates, as a task of a study."""

from dataclasses import replace

from evenhand.jobs.balance.trial import balancing_problem
from evenhand.models.balance.catalog import PLAY_RANGE, Formulation, band_formulations, declare_band
from evenhand.models.base import languages
from evenhand.problems.balance.band import Band
from evenhand.problems.balance.knobs import balance_limits
from evenhand.problems.game import Game
from evenhand.solvers import auto
from evenhand.solvers.backends.base import Solver
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.backends.stages import StageLog
from evenhand.solvers.balance.band.point import Point
from evenhand.solvers.balance.band.slsqp import descend
from evenhand.solvers.balance.band.solve import choice_for_band, choose_band_model, pose_band
from evenhand.solvers.balance.direct.starting_points import first_point
from evenhand.trials.runs import Trial, shape_of
from evenhand.trials.task import Score, Task

_SYMMETRIC_TOY = Game([[0, 2, 1], [-2, 0, 1], [-1, -1, 0]], ["A", "B", "C"])


class Banding(Task):
    """Every solver runs once, from the most even mix in the band."""

    counts_iterations = False
    model = PLAY_RANGE

    def __init__(self, trial: Trial, solver: Solver) -> None:
        band = _posed(trial)
        if self.has_method(solver, trial):
            self._method = solver.limited_method
        else:
            self._formulation, self.route = choose_band_model(solver.name, self.models(trial))
        self._start = Point(band, first_point(band.limits), band.most_even)

    @staticmethod
    def checked(trial: Trial) -> Trial:
        _posed(trial)
        return trial

    @staticmethod
    def models(trial: Trial) -> list[Formulation]:
        return band_formulations(_stated(trial), languages(trial.modeler))

    @staticmethod
    def has_method(solver: Solver, trial: Trial) -> bool:
        return solver.name == auto.SLSQP

    @classmethod
    def choice_of_auto(cls, trial: Trial) -> str:
        return choice_for_band(_stated(trial), cls.models(trial), trial.untimed).solver

    @staticmethod
    def toy(trial: Trial) -> Trial:
        """Keep the kind of model, which only a symmetric chart makes convex."""
        toy = replace(Task.toy(trial), limits=None)
        return replace(toy, source=_SYMMETRIC_TOY) if _stated(trial).is_convex else toy

    def attempt(self, settings: Settings, clock: Clock) -> Point:
        start, band = self._start, self._start.band
        if self.route is None:
            return descend(start, clock, nearest=False, **self.passed(settings))
        model = declare_band(self._formulation, band, start.z, start.mix, False)
        self._solve_declared(model.native, settings, clock)
        return Point(band, model.knob_levels(), band.nearest(model.mix()))

    def score(self, answer: Point, accuracy: float) -> Score:
        is_balanced = answer.miss <= accuracy
        is_least = is_balanced and answer.is_stationary(accuracy)
        return Score(
            is_least,
            answer.miss,
            reason="Its patch balances, but a smaller one is near."
            if is_balanced
            else "Its patch does not balance. The band and the limits may allow none that does.",
            objective_value=answer.patch_size,
            relative=answer.miss,
        )


def _stated(trial: Trial) -> Band:
    sizes = shape_of(trial.source)
    play_range = trial.arguments.get("play_range", (0.5 / max(sizes), min(2 / min(sizes), 1)))
    limits = balance_limits(balancing_problem(trial)[0], trial.stated_limits)
    return Band.of(limits, play_range, None)


def _posed(trial: Trial) -> Band:
    return pose_band(_stated(trial), StageLog())
