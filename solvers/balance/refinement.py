"""Refine: take a solver's answer to full precision by Newton steps, and choose among equals.

Newton's method converges from anywhere, so only an answer that is already near may be refined.
Anything more would swap the solver behind the user's back.
"""

import numpy as np

from evenhand.problems.errors import SolverError
from evenhand.problems.messages import Detail
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.solvers.backends.settings import NEAR, Clock, SearchClock
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.direct import newton
from evenhand.solvers.balance.direct.least_change import (
    least_change,
    least_offsets,
    reset_light_strategies,
)
from evenhand.solvers.balance.direct.sqp import descend
from evenhand.solvers.balance.runners import OpaqueModelRunner, Runner
from evenhand.solvers.limits.projection import projected

_SAME_VALUE = 1e-9
_MOST_LEFT = 0.1  # The share of the way from its start that a solver may leave to refinement.
_USUAL_TOLERANCE = 1e-5  # A solver may take a start that is this near for the answer.


def refine(runner: Runner, raw: Solution) -> Solution:
    """Return the answer after Newton steps, or as it is if those don't apply."""
    if runner.solver.is_refiner or not runner.posed.settings.refine:
        return raw
    if not runner.posed.is_limited:
        return _without_limits(runner, raw)
    if runner.posed.has_own_objective:
        return raw  # Newton's method knows only our objectives.
    levels = _nearby_optimum(runner, raw.levels)
    if runner.clock.has_run_out:
        return _after_time_out(runner, raw)
    if isinstance(runner, OpaqueModelRunner):
        return raw if levels is None else _within_opaque_constraints(runner, raw, levels)
    if levels is None:
        raise SolverError(
            f"{raw.solver} stopped far from the best handicaps within the limits. Try the solver "
            f"newton, or {option('refine', False)} to see the raw answer."
        )
    return _refined_to(raw, levels)


def earns_credit(runner: Runner, start: Floats, raw: Solution, final: Solution) -> bool:
    """Return whether the solver itself went most of the way from its start to the final answer."""
    posed = runner.posed
    if not runner.uses_start or runner.solver.is_refiner or runner.clock.has_run_out:
        return True
    if posed.is_limited:
        whole, left = (posed.objective.distance(z, final.levels) for z in (start, raw.levels))
    else:
        played, slots = posed.solved_problem, posed.problem.weights > 0
        end = played.residuals(final.levels[slots])
        whole, left = (np.abs(played.residuals(z) - end).max() for z in (start, raw.levels[slots]))
    if whole <= _USUAL_TOLERANCE:
        return posed.is_restart
    return not left > _MOST_LEFT * whole  # An answer that is not finite fails its certificate.


def credit_newton_if_due(runner: Runner, solution: Solution, warm_start: Floats) -> Solution:
    """Credit Newton if the solver barely moved from its warm start, or made that worse."""
    objective = runner.posed.objective
    if objective.value(solution.levels) > objective.value(warm_start) + NEAR:
        solution = solution.moved_to(warm_start)
    if objective.distance(warm_start, solution.levels) <= NEAR:
        solution.solver = "newton"
    return solution


def best_of(runner: Runner, found: list[Solution]) -> Solution:
    """Return the best answer of several starts, moved to the least change that is as good."""
    posed, best, name = runner.posed, found[0], runner.solver.name
    if len(found) > 1:
        values = [posed.objective.value(one.levels) for one in found]
        least = min(values) + _SAME_VALUE
        equals = [one for one, value in zip(found, values, strict=True) if value <= least]
        best = next((one for one in equals if one.solver == name), equals[0])
    if best.solver != name:
        raise SolverError(
            f"{name} reached the best handicaps only from where Newton's method had found them, if "
            "at all. "
            f"Try the solver newton, or {option('refine', False)} to see its own answer."
        )
    best.is_cut_short = posed.is_limited and runner.clock.has_run_out
    if isinstance(runner, OpaqueModelRunner):
        return best if best.refined or best.is_cut_short else _unrefined_with_note(runner, best)
    if posed.is_limited and posed.settings.refine:
        rest = SearchClock(posed.settings.seconds_left(for_solving=False))
        return best.moved_to(least_change(posed.feasible, best.levels, rest))
    return best


def _without_limits(runner: Runner, raw: Solution) -> Solution:
    """Refine an answer that is near balance. Keep the raw one if Newton steps don't improve it."""
    posed, before = runner.posed, raw.certificate
    played, levels = posed.solved_problem, raw.levels[posed.problem.weights > 0]
    mean_square = played.weights @ played.residuals(levels) ** 2 / played.weights.sum()
    if np.sqrt(mean_square) <= NEAR or before.step <= NEAR:
        with posed.settings.log.direct("newton"):
            levels = newton.refine(played, levels, Clock("Refining", posed.settings.time_limit))
        refined = raw.with_played_levels(levels)
        after = refined.certificate
        if after.holds and (not before.holds or after.residual <= before.residual):
            refined.refined = True
            refined.notes.append(
                Detail(
                    f"Newton steps refined the answer of {raw.solver}, whose own residual was "
                    f"{before.residual:.2g}."
                )
            )
            return refined
    if not before.holds:
        runner.clock.check()  # If the time ran out, that is the cause to name.
    return raw


def _nearby_optimum(runner: Runner, raw: Floats) -> Floats | None:
    """Return the optimum that SQP reaches from the raw levels, or None if it is not near them."""
    objective, feasible = runner.posed.objective, runner.posed.feasible
    inside = projected(feasible, raw, clock=runner.clock) if np.isfinite(raw).all() else None
    if inside is None:
        return None
    with runner.posed.settings.log.direct("newton"):
        inside = reset_light_strategies(objective, feasible, inside, runner.clock)
        optimum = descend(objective, feasible, inside, runner.clock)
    return optimum if objective.distance(raw, optimum) <= NEAR else None


def _after_time_out(runner: Runner, raw: Solution) -> Solution:
    """Return the solver's last point, projected onto the limits if it nearly meets them."""
    feasible = runner.posed.feasible
    if isinstance(runner, OpaqueModelRunner):
        return raw  # It has checked the point itself.
    inside = projected(feasible, raw.levels) if feasible.violation(raw.levels) <= NEAR else None
    if inside is None:
        raise runner.clock.error()
    return raw.moved_to(inside)


def _within_opaque_constraints(
    runner: OpaqueModelRunner, raw: Solution, optimum: Floats
) -> Solution:
    """Return `optimum`, which ignores the opaque constraints, if it meets them all the same."""
    for levels in (least_change(runner.posed.feasible, optimum), optimum):
        if runner.can_allow(levels):
            return _refined_to(raw, levels)
    runner.restore(raw.levels)
    return raw


def _unrefined_with_note(runner: OpaqueModelRunner, raw: Solution) -> Solution:
    """Return the solver's own answer, with a note that its optimality is not verified."""
    posed = runner.posed
    if posed.has_own_objective:
        raw.notes.append(
            "The limits and the residuals are checked. That nothing is better for your objective "
            f"is the word of {raw.solver}."
        )
        inside = projected(posed.feasible, raw.levels) if posed.settings.refine else None
        return raw.moved_to(inside) if inside is not None and runner.allows(inside) else raw
    centred = least_offsets(posed.feasible, raw.levels)
    solution = raw.moved_to(centred if runner.allows(centred) else raw.levels)
    solution.notes.append(
        "Some added constraints are not linear in the handicaps alone. They hold, but that nothing "
        f"better meets them is the word of {raw.solver}."
    )
    return solution


def _refined_to(raw: Solution, levels: Floats) -> Solution:
    refined = raw.moved_to(levels)
    refined.refined = True
    refined.notes.append(
        Detail(f"Newton steps refined the answer of {raw.solver}, within the limits.")
    )
    return refined
