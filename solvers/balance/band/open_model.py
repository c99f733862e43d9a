"""Solve a band's model to which a user may have added constraints, or an objective.

Constraints that are linear in the handicaps alone, or in the play rates alone, join the band, so
every solver and the certificate read them. Any other is opaque: only the user's model has it.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from evenhand.models.balance.base import DeclaredBalance
from evenhand.models.balance.catalog import band_formulations
from evenhand.models.base import LANGUAGES
from evenhand.problems.balance.band import Band, PatchSize
from evenhand.problems.errors import SolverError
from evenhand.solvers.backends.base import stopped
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.balance.band.point import Point
from evenhand.solvers.balance.band.solve import choice_for_band, choose_band_model, pose_band
from evenhand.solvers.balance.band.unplayed import BestMix
from evenhand.solvers.balance.certification import certify
from evenhand.solvers.balance.core.posed import OWN_OBJECTIVE, PosedProblem
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.direct.starting_points import first_point
from evenhand.solvers.balance.explanation import explain, warning_of_reversals
from evenhand.solvers.balance.posing import check_no_nan
from evenhand.solvers.balance.runners import OPAQUE_TOLERANCE, violates_added
from evenhand.solvers.limits.projection import projected

_Answer = tuple[Solution, tuple[PatchSize, ...]]


def band_to_declare(stated: Band, is_value_stated: bool) -> Band:
    """Return the band with the constraints and the value that `solve_in_band` would give it."""
    settings = Settings.checked("auto", None, None, verbose=False, refine=True)
    band = pose_band(stated, settings.log)
    if is_value_stated or band.problem.symmetric or band.low.all():
        return band
    today = BestMix.at(band, band.limits.knobs.unchanged, LANGUAGES, settings)
    return band.with_todays_value(today.value)


def solve_open_model(
    stated: Band, model: DeclaredBalance, settings: Settings, solve: Callable[[Band], _Answer]
) -> _Answer:
    """Return the solution and the patch sizes, and leave the answer in the model's variables.

    `solve` is `solve_in_band` with the user's arguments.
    """
    added, has_opaque = model.added()
    check_no_nan(added)
    band, joint = stated.plus(added)
    if not (has_opaque or joint or model.has_own_objective):
        solution, sizes = solve(band)
        _move_to(model, solution)
        return solution, sizes
    if not model.has_own_objective:
        # The answer without the opaque constraints stands if it meets them.
        with suppress(SolverError):
            solution, sizes = solve(band)
            _move_to(model, solution)
            if model.violation() <= OPAQUE_TOLERANCE * min(band.problem.function.unit, 1):
                return solution, sizes[:1]  # A narrower band's answer might not.
    with warning_of_reversals(band.problem):
        band = pose_band(band.for_problem(model.problem), settings.log)
        return _solve_native(band, model, settings)


def _move_to(model: DeclaredBalance, solution: Solution) -> None:
    model.move_to(solution.levels, solution.knobs.problem.weights)


def _solve_native(band: Band, model: DeclaredBalance, settings: Settings) -> _Answer:
    """Solve the user's model once, so with no search for who goes unplayed."""
    (own,) = band_formulations(band, [model.language])
    objective = OWN_OBJECTIVE if model.has_own_objective else own.objective
    models = [replace(own, name=objective, kind=model.kind())]
    solver = choice_for_band(band, models, settings).solver
    _, route = choose_band_model(solver, models)
    model.move_to(first_point(band.limits), band.most_even)
    clock = settings.clock(solver)
    run = route.solve(model.native, settings, clock)
    if not (run.has_point and run.claims_optimal):
        clock.check()
        raise stopped(solver, run)

    point = Point(band, model.knob_levels(), band.nearest(model.mix()))
    if settings.refine and point.violation <= OPAQUE_TOLERANCE:
        z = projected(band.limits, point.z)
        point = point if z is None else replace(point, z=z)
        point = point.meeting_added().stepped_to_balance().without_dust()
    model.move_to(point.z, point.mix)
    allowed = OPAQUE_TOLERANCE * max(band.problem.function.unit, 1)
    if not (model.violation() <= allowed and point.violation <= OPAQUE_TOLERANCE):
        raise violates_added(solver)
    solution = Solution(point.limits.knobs, point.z, solver, objective, modeler=model.language)
    if not solution.certificate.holds:
        if settings.refine:
            raise SolverError(
                f"{solver} did not balance the mix that it chose. Try another solver."
            )
        return solution, ()
    posed = PosedProblem(
        point.limits, None, settings, model, is_limited=True, has_opaque_constraints=True
    )
    solution = certify(posed, solution)
    explain(posed, solution)
    solution.notes.append(
        "The balance, the limits and the added constraints are checked. That nothing better meets "
        f"them is the word of {solver}."
    )
    return solution, (point.priced(1.0),)
