"""Choose the mix with the least patch, certify it as any balance is, and price narrower bands.

Where the band starts at 0, a strategy either earns the value or goes unplayed. The model takes one
choice of who is unplayed, and an active-set search looks for the best choice.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenhand.models.balance.catalog import PLAY_RANGE, Formulation, band_formulations, declare_band
from evenhand.models.base import languages
from evenhand.problems.balance.band import Band, PatchSize
from evenhand.problems.errors import InputError, NoSolutionError, SolverError
from evenhand.problems.limits.base import Limit
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.messages import Detail
from evenhand.problems.numeric import Mask
from evenhand.solvers import auto
from evenhand.solvers.backends.base import Solver, failure, stopped
from evenhand.solvers.backends.settings import NEAR, Clock, SearchClock, Settings
from evenhand.solvers.backends.stages import StageLog
from evenhand.solvers.balance.band.point import Point
from evenhand.solvers.balance.band.slsqp import descend
from evenhand.solvers.balance.band.unplayed import BestMix, closest_with_unplayed, without_patch
from evenhand.solvers.balance.certification import certify
from evenhand.solvers.balance.core.cost_scale import positive_costs
from evenhand.solvers.balance.core.posed import PosedProblem
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.diagnostics.existence import check_solvable
from evenhand.solvers.balance.direct.starting_points import first_point
from evenhand.solvers.balance.explanation import explain, warning_of_reversals
from evenhand.solvers.balance.posing import are_confining
from evenhand.solvers.balance.solve import solve_balance
from evenhand.solvers.limits.conflicts import check_consistent
from evenhand.solvers.limits.projection import projected
from evenhand.solvers.solve import Route, choose, with_fallback

_SHARE_FOR_THE_MIX = 0.7  # Of the time. The rest is for balancing that mix, if that is needed.
_SHARES_OF_BAND = (0.75, 0.5, 0.25, 0.0)
_SECONDS_FOR_NARROWER = 20.0
_NEARLY_BALANCED = 1e-6
_MOST_DROPPED = 2  # How many played strategies the search tries to drop, from each point.
_STALLED = 1e-10  # SLSQP may stop this short of balance, where the patch can shrink no more.


def pose_band(stated: Band, log: StageLog) -> Band:
    """Return the band with costs kept above 0. Raise if its constraints can't all hold."""
    if stated.limits.is_integer:
        raise InputError(
            "A band of play rates takes no steps, whole costs, limit on changes or tables. Run "
            "it without them, and give the mix that it finds as the target weights."
        )
    band = replace(stated, limits=stated.limits.plus(positive_costs(stated.limits.knobs)))
    check_consistent(band.limits, log)
    if band.added:
        check_consistent(band.mixes, log)
    return band


def choice_for_band(band: Band, models: Sequence[Formulation], settings: Settings) -> auto.Choice:
    """Return who solves it. There is just one model if the user has chosen its language."""
    return auto.for_balance(
        settings.solver,
        models,
        band.problem.game.payoffs.size,
        asks_for_model=False,
        needs_model=len(models) == 1,
        has_time_limit=settings.time_limit is not None,
        direct=auto.SLSQP,
    )


def choose_band_model(solver: str, models: Sequence[Formulation]) -> tuple[Formulation, Route]:
    """Return the first model that the solver takes, and its route, or raise `SolverError`."""

    def has_method(other: Solver) -> bool:
        return other.name == auto.SLSQP and len(models) > 1

    purpose = "the model for a band of play rates"
    route = choose(models, solver, purpose=purpose, has_method=has_method)
    assert isinstance(route.spec, Formulation)
    return route.spec, route


def solve_in_band(
    stated: Band,
    limits: Sequence[Limit],
    objective: str | None,
    settings: Settings,
    modeler: str | None,
    is_value_stated: bool,
) -> tuple[Solution, tuple[PatchSize, ...]]:
    """Return the certified solution, and the size of the patch in ever narrower bands."""
    band, starts, today = pose_band(stated, settings.log), [stated.is_unplayed], None
    if (band.low == 0).any():
        today = BestMix.at(band, band.limits.knobs.unchanged, languages(modeler), settings)
        if not (is_value_stated or band.problem.symmetric):
            band = band.with_todays_value(today.value)
            stated = stated.with_todays_value(today.value)
        if unchanged := without_patch(band, today):
            point = replace(today.point, band=band)
            return unchanged, _patch_sizes(point, settings, unchanged.notes)
        if _meets_added(band.without(today.point.mix == 0)):
            starts.append(today.point.mix == 0)
    models = band_formulations(band, languages(modeler))
    choice = choice_for_band(band, models, settings)

    def attempt(solver: str) -> tuple[Point, Solution | None]:
        return _BandSearch(band, solver, settings, models).answer(starts)

    with warning_of_reversals(band.problem):
        (point, solution), choice = with_fallback(choice, attempt)
    if solution is None:
        if not are_confining(limits, stated.limits):
            _check_solvable_at(point)
        if today and objective is None and not band.added and not point.without_dust().mix.all():
            point = replace(point, band=band)
            solution = closest_with_unplayed(
                point, choice.solver, today, languages(modeler), settings
            )
        else:
            point = replace(point, band=stated)
            solution = _at_its_mix(point, choice.solver, objective, settings, modeler)
    solution.notes[:0] = choice.notes
    if solution.status != "balanced":
        return solution, ()
    return solution, _patch_sizes(Point(band, solution.levels, point.mix), settings, solution.notes)


def _meets_added(band: Band) -> bool:
    """Return whether some mix in the band meets the constraints that a user added to it."""
    return not band.added or projected(band.mixes, band.most_even) is not None


class _BandSearch:
    """The active-set search for who goes unplayed, with one solver."""

    def __init__(
        self, band: Band, name: str, settings: Settings, models: list[Formulation]
    ) -> None:
        self._band, self.name, self._settings = band, name, settings
        self._clock = settings.clock(name, is_search=True).part(_SHARE_FOR_THE_MIX)
        self._declared = None
        if name != auto.SLSQP or len(models) == 1:  # There is one if the user named its language.
            self._declared = choose_band_model(name, models)

    def answer(self, starts: list[Mask]) -> tuple[Point, Solution | None]:
        """Search from each choice of who is unplayed. Only a balanced mix has a solution."""
        point = min(map(self._search, starts), key=_rank)
        if point.miss > NEAR:
            return point, None
        raw = point
        if self._declared and self._settings.refine:
            point = _direct(raw, self._clock, self._settings)
            change = abs(point.patch_size - raw.patch_size)
            if not change <= NEAR * self._band.problem.function.unit:
                raise SolverError(f"{self.name} stopped far from the least patch. Try scipy.")
        if self._settings.refine and point.miss > _STALLED:
            point = point.meeting_added().stepped_to_balance()
        is_refined = point is not raw
        point = point.without_dust()
        return point, self._certified(point, is_refined)

    def _search(self, unplayed: Mask) -> Point:
        """Try the choices next to the best one so far, until none is left that gains."""
        band = self._band.without(unplayed)
        best = self._least_patch(Point(band, first_point(band.limits), band.most_even))
        tried = {unplayed.tobytes()}
        while not self._clock.has_run_out:
            untried = [one for one in self._next_choices(best) if one.tobytes() not in tried]
            if not untried:
                break
            tried.add(untried[0].tobytes())
            band = self._band.without(untried[0])
            found = self._least_patch(Point(band, best.z, band.nearest(best.mix)))
            best = min(best, found, key=_rank)
        return best

    def _next_choices(self, point: Point) -> list[Mask]:
        """Return other choices of who goes unplayed. The first two keep this point feasible.

        They put the strategies that have a rate of 0 and earn the value on either side. The others
        drop one of the played strategies that needed the largest buffs.
        """
        band = self._band
        is_idle = (band.low == 0) & (point.mix <= _NEARLY_BALANCED)
        trails = is_idle & (point.residuals < -_NEARLY_BALANCED)
        by_buff = np.argsort(band.limits.knobs.slot_levels(point.z), kind="stable")
        droppable = by_buff[((band.low == 0) & ~is_idle)[by_buff]][:_MOST_DROPPED]
        choices = [is_idle, trails]
        for slot in droppable:
            dropped = np.arange(len(point.mix)) == slot
            choices += [dropped | trails, dropped]
        parts = (band.without(one) for one in choices)
        return [part.is_unplayed for part in parts if part.has_room and _meets_added(part)]

    def _least_patch(self, start: Point) -> Point:
        """Return the least patch for the start's band, or else the point nearest to balance."""
        point = self._solve(start, nearest=False)
        if point.miss > NEAR and not self._clock.has_run_out:
            point = self._solve(start, nearest=True)
            if point.miss <= _NEARLY_BALANCED:
                least = self._solve(point, nearest=False)
                point = least if least.miss <= NEAR else point
        return point

    def _solve(self, start: Point, nearest: bool) -> Point:
        """Run the solver once. Return the start if it finds no point for the least patch."""
        band, settings = start.band, self._settings
        if self._declared is None:
            try:
                with settings.log.direct(self.name):
                    return descend(start, self._clock, nearest, **settings.options)
            except TypeError as error:  # An option that it does not take.
                raise failure(self.name, error, settings) from error
        formulation, route = self._declared
        model = declare_band(formulation, band, start.z, start.mix, nearest)
        run = route.solve(model.native, settings, self._clock)
        if run.has_point:
            return Point(band, model.knob_levels(), band.nearest(model.mix()))
        if nearest and not self._clock.has_run_out:
            raise stopped(self.name, run)
        return start

    def _certified(self, point: Point, is_refined: bool) -> Solution | None:
        """Return the point's solution. If its certificate fails, only a raw answer is returned."""
        limits, settings = point.limits, self._settings
        solution = Solution(limits.knobs, point.z, self.name, PLAY_RANGE, refined=is_refined)
        solution.modeler = self._declared[0].language if self._declared else None
        if not (solution.certificate.holds and point.violation <= LIMIT_TOLERANCE):
            return None if settings.refine else solution
        posed = PosedProblem(limits, None, settings, is_limited=True)
        solution = certify(posed, solution)
        explain(posed, solution)
        if is_refined:
            method = "SLSQP" if self._declared else "A Newton step"
            solution.notes.append(Detail(f"{method} refined the answer of {self.name}."))
        is_stationary = point.is_stationary()
        has_choice = ((self._band.low == 0) & ~self._band.is_unplayed).any()
        solution.is_proved_best = is_stationary and self._band.is_convex and not has_choice
        if not solution.is_proved_best:
            found = "a local optimum" if is_stationary else "the least that was found"
            solution.notes.append(f"The patch is {found}. Another mix might need a smaller one.")
        return solution


def _rank(point: Point) -> tuple[bool, float]:
    """Return a sort key: balanced points by the size of their patch, then others by their miss."""
    is_off = point.miss > NEAR
    return is_off, point.miss if is_off else round(point.patch_size, 7)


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
    """Balance as usual, or come closest to it, with the point's mix as the target."""
    solution = solve_balance(point.meeting_added().limits, objective, settings, modeler=modeler)
    solution.is_proved_best = False
    solution.notes.append(
        f"The mix is where {name} came nearest to balance within the band. Another might do better."
    )
    return solution


def _patch_sizes(point: Point, settings: Settings, notes: list[str]) -> tuple[PatchSize, ...]:
    """Price ever narrower bands by SLSQP, each from the last one's answer, while there is time."""
    whole, left = point.band, settings.seconds_left(for_solving=False)
    clock = SearchClock(min(left or _SECONDS_FOR_NARROWER, _SECONDS_FOR_NARROWER))
    sizes = [point.priced(1.0)]
    for share in _SHARES_OF_BAND if (whole.low < whole.high).any() else ():
        band = whole.narrowed(share)
        try:
            found = _direct(Point(band, point.z, band.nearest(point.mix)), clock, settings)
        except SolverError:  # The limits are too many for SLSQP.
            break
        if clock.has_run_out:
            break
        if found.miss <= _NEARLY_BALANCED:
            point = found
            sizes.append(found.priced(share))
        else:
            sizes.append(replace(found.priced(share), size=None))
    if sizes[-1].share > 0 and (whole.low < whole.high).any():
        notes.append("Some narrower bands were left out, as too large to solve in time.")
    return tuple(sizes)
