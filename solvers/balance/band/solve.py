"""Choose the mix with the least patch, certify it as any balance is, and price narrower bands."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenhand.models.base import languages
from evenhand.models.catalog import PLAY_RANGE, Formulation, band_formulations, declare_band
from evenhand.problems.balance.band import Band, PatchSize
from evenhand.problems.errors import InputError, NoSolutionError, SolverError
from evenhand.problems.limits.base import Limit
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.messages import Detail
from evenhand.solvers import auto
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import failure, stopped
from evenhand.solvers.backends.settings import NEAR, Clock, SearchClock, Settings
from evenhand.solvers.backends.stages import StageLog
from evenhand.solvers.balance.band.point import Point
from evenhand.solvers.balance.band.slsqp import descend
from evenhand.solvers.balance.certification import certify
from evenhand.solvers.balance.core.cost_scale import positive_costs
from evenhand.solvers.balance.core.job import Job
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.diagnostics.existence import check_solvable
from evenhand.solvers.balance.direct.starting_points import first_point
from evenhand.solvers.balance.explanation import explain, warning_of_reversals
from evenhand.solvers.balance.posing import are_confining
from evenhand.solvers.balance.solve import solve_balance
from evenhand.solvers.limits.conflicts import check_consistent

_SHARE_FOR_THE_MIX = 0.7  # Of the time. The rest is for balancing that mix, if that is needed.
_SHARES_OF_BAND = (0.75, 0.5, 0.25, 0.0)
_SECONDS_FOR_NARROWER = 20.0
_NEARLY_BALANCED = 1e-6
_STALLED = 1e-10  # SLSQP may stop this short of balance, where the patch can shrink no more.


def posed(stated: Band, log: StageLog) -> Band:
    """With the constraints that its limits make necessary. Raises if they can't all hold."""
    if stated.limits.is_integer:
        raise InputError(
            "A band of play rates takes no steps, whole costs, limit on changes or tables. Run "
            "it without them, and give the mix that it finds as the target weights."
        )
    band = replace(stated, limits=stated.limits.plus(positive_costs(stated.limits.knobs)))
    check_consistent(band.limits, log)
    return band


def solve_in_band(
    stated: Band,
    limits: Sequence[Limit],
    objective: str | None,
    settings: Settings,
    modeler: str | None,
) -> tuple[Solution, tuple[PatchSize, ...]]:
    band = posed(stated, settings.log)
    models = band_formulations(band, languages(modeler))
    choice = auto.for_band(
        settings.solver,
        models,
        band.problem.game.payoffs.size,
        asks_for_model=bool(modeler),
        has_time_limit=settings.time_limit is not None,
    )
    with warning_of_reversals(band.problem):
        try:
            run = _Run(band, choice.solver, settings, models)
            point, solution = run.answer()
        except SolverError as error:
            choice = choice.after(error)
            run = _Run(band, choice.solver, settings, models)
            point, solution = run.answer()
    if solution is None:
        if not are_confining(limits, stated.limits):
            _check_solvable_at(point)
        solution = _at_its_mix(replace(point, band=stated), run.name, objective, settings, modeler)
    solution.notes[:0] = choice.notes
    if solution.status != "balanced":
        return solution, ()
    sizes = _patch_sizes(Point(band, solution.levels, point.mix), settings)
    if sizes[-1].share > 0 and (band.low < band.high).any():
        solution.notes.append("Some narrower bands were left out, as too large to solve in time.")
    return solution, sizes


class _Run:
    """One solver on the band."""

    def __init__(
        self, band: Band, name: str, settings: Settings, models: list[Formulation]
    ) -> None:
        self._band, self.name, self._settings = band, name, settings
        self._clock = settings.clock(name, is_search=True).part(_SHARE_FOR_THE_MIX)
        self._declared = None
        if name != auto.SLSQP or len(models) == 1:  # There is one if the user named its language.
            self._declared = selection.band_backend(registry.find(name), models)

    def answer(self) -> tuple[Point, Solution | None]:
        """There is no solution unless the solver balanced some mix."""
        start = Point(self._band, first_point(self._band.limits), self._band.most_even)
        point = self._solve(start, nearest=False)
        if point.miss > NEAR and not self._clock.has_run_out:
            point = self._solve(start, nearest=True)
            if point.miss <= _NEARLY_BALANCED:
                least = self._solve(point, nearest=False)
                point = least if least.miss <= NEAR else point
        if point.miss > NEAR:
            return point, None
        raw = point
        if self._declared and self._settings.refine:
            point = _direct(raw, self._clock, self._settings)
            if (
                not abs(point.patch_size - raw.patch_size)
                <= NEAR * self._band.problem.function.unit
            ):
                raise SolverError(f"{self.name} stopped far from the least patch. Try scipy.")
        if self._settings.refine and point.miss > _STALLED:
            point = point.stepped_to_balance()
        return point, self._certified(point, is_refined=point is not raw)

    def _solve(self, start: Point, nearest: bool) -> Point:
        """The start itself, if the solver finds no point for the least patch."""
        band, settings = self._band, self._settings
        if self._declared is None:
            try:
                with settings.log.direct(self.name):
                    return descend(start, self._clock, nearest, **settings.options)
            except TypeError as error:  # An option that it does not take.
                raise failure(self.name, error, settings) from error
        formulation, backend = self._declared
        model = declare_band(formulation, band, start.z, start.mix, nearest)
        timed = replace(settings, time_limit=self._clock.seconds_left)
        run = backend.solve(self.name, PLAY_RANGE, model.native, timed)
        if run.has_point:
            return Point(band, model.knob_levels(), band.nearest(np.array(model.mix(), float)))
        if nearest and not self._clock.has_run_out:
            raise stopped(self.name, run)
        return start

    def _certified(self, point: Point, is_refined: bool) -> Solution | None:
        limits, settings = point.limits, self._settings
        solution = Solution(limits.knobs, point.z, self.name, PLAY_RANGE, refined=is_refined)
        solution.modeler = self._declared[0].language if self._declared else None
        if not (solution.certificate.holds and limits.violation(point.z) <= LIMIT_TOLERANCE):
            return None if settings.refine else solution
        job = Job(limits, None, names_objective=False, settings=settings, is_limited=True)
        explain(job, solution := certify(job, solution))
        if is_refined:
            method = "SLSQP" if self._declared else "A Newton step"
            solution.notes.append(Detail(f"{method} refined the answer of {self.name}."))
        is_stationary = point.is_stationary()
        solution.is_proved_best = is_stationary and self._band.is_convex
        if not solution.is_proved_best:
            found = "a local optimum" if is_stationary else "the least that was found"
            solution.notes.append(f"The patch is {found}. Another mix might need a smaller one.")
        return solution


def _direct(start: Point, clock: Clock, settings: Settings) -> Point:
    with settings.log.direct(auto.SLSQP):
        return descend(start, clock, nearest=False)


def _check_solvable_at(point: Point) -> None:
    try:
        check_solvable(point.limits.knobs.problem)
    except NoSolutionError as error:
        message = f"No mix in the band was found that can be balanced. At the nearest, {error}"
        raise NoSolutionError(message, error.rows, error.cols) from None


def _at_its_mix(
    point: Point, name: str, objective: str | None, settings: Settings, modeler: str | None
) -> Solution:
    """The usual balance, or the closest to it, at the mix that came nearest."""
    solution = solve_balance(point.limits, objective, settings, modeler=modeler)
    solution.is_proved_best = False
    solution.notes.append(
        f"The mix is where {name} came nearest to balance within the band. Another might do better."
    )
    return solution


def _patch_sizes(point: Point, settings: Settings) -> tuple[PatchSize, ...]:
    """Each narrower band sets out from the last one's answer, for as long as there is time."""
    whole, left = point.band, settings.seconds_left(for_solving=False)
    clock = SearchClock(min(left or _SECONDS_FOR_NARROWER, _SECONDS_FOR_NARROWER))
    sizes = [PatchSize(1.0, float(whole.low.min()), float(whole.high.max()), point.patch_size)]
    for share in _SHARES_OF_BAND if (whole.low < whole.high).any() else ():
        band = whole.narrowed(share)
        try:
            found = _direct(Point(band, point.z, band.nearest(point.mix)), clock, settings)
        except SolverError:  # The limits are too many for SLSQP.
            break
        if clock.has_run_out:
            break
        size = found.patch_size if found.miss <= _NEARLY_BALANCED else None
        sizes.append(PatchSize(share, float(band.low.min()), float(band.high.max()), size))
        point = point if size is None else found
    return tuple(sizes)
