"""Certify: decide a solution's status from its handicaps and the original chart alone."""

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.errors import NoSolutionError, SolverError
from evenhand.problems.limits.constraints import LinearConstraint
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.messages import Detail
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.solvers.balance.core.certificate import LEVEL_TOLERANCE
from evenhand.solvers.balance.core.objectives import PotentialObjective
from evenhand.solvers.balance.core.posed import PosedProblem
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.core.stationarity import (
    is_stationary,
    is_stationary_for_light,
    stationarity_for,
)
from evenhand.solvers.balance.core.tiers import has_one_optimum_for_unplayed
from evenhand.solvers.balance.diagnostics.binding import tight_constraints
from evenhand.solvers.balance.diagnostics.existence import check_solvable
from evenhand.solvers.balance.direct import sinkhorn
from evenhand.solvers.balance.runners import OPAQUE_TOLERANCE

_NEARLY_BALANCED = 1e-5
_LOW_MEAN_COST = 0.9  # Below this, a note warns that lower costs alone shrink the residuals.
_SNAP = 1e-11  # A level this near to a bound or to no change is put exactly there.
_SINKHORN_TOLERANCE = 10 * LEVEL_TOLERANCE
_NO_SECOND_CHECK = "so the answer rests on its certificate alone."


def certify(posed: PosedProblem, solution: Solution) -> Solution:
    """Return the solution with its status. Raise `SolverError` if it fails, unless it is raw."""
    if posed.is_limited:
        solution = _within_limits(posed, solution)
    elif solution.certificate.holds:
        solution.status = "balanced"
    elif posed.settings.refine or not solution.certificate.admissible:
        raise _uncertified(solution)
    if posed.problem.function.scales_chart and not agrees_with_sinkhorn(posed, solution):
        if posed.settings.refine:
            raise SolverError(
                f"The handicaps of {solution.solver} differ from the reference Sinkhorn's by "
                f"{solution.sinkhorn_difference:.2g}, relative. Try another solver, and check the "
                "chart for extreme cells."
            )
        solution.status, solution.is_proved_best = "inaccurate", False
    return solution


def _within_limits(posed: PosedProblem, solution: Solution) -> Solution:
    """Check the limits, and then balance or else optimality."""
    feasible = posed.feasible
    is_raw = not (posed.settings.refine or feasible.is_integer or posed.needs_model)
    is_unverified = posed.needs_model and not solution.refined
    solution = solution.with_handicaps(
        solution.handicaps if is_raw else tidy_handicaps(feasible, solution.levels)
    )
    if not solution.certificate.admissible:
        raise _uncertified(solution)
    violation = feasible.violation(solution.levels)
    if violation > (OPAQUE_TOLERANCE if is_unverified else posed.accuracy):
        message = f"The answer of {solution.solver} breaks a limit by {violation:.2g}."
        if not is_raw:
            raise SolverError(f"{message} Try another solver.")
        solution.notes.append(message)
    elif solution.certificate.holds_to(posed.accuracy):
        solution.status = "balanced"
    elif solution.is_cut_short and not is_raw:
        solution.status = "closest"
        solution.notes.append(
            "This is the best that was found within the time limit of "
            f"{posed.settings.time_limit:g} s, and is not proved optimal. Allow more with "
            f"{option('time_limit')}."
        )
    elif feasible.is_integer or is_unverified:
        solution.status = "closest"
        if solution.note_if_closest:
            solution.notes.append(solution.note_if_closest)
    elif not _certify_closest(posed, solution, is_raw) and not is_raw:
        raise _uncertified(solution)
    return solution


def _certify_closest(posed: PosedProblem, solution: Solution, is_raw: bool) -> bool:
    """Mark an unbalanced answer "closest" if it is an optimum, and something forbids balance."""
    problem, objective, feasible = posed.problem, posed.objective, posed.feasible
    z = solution.levels
    if is_raw and solution.certificate.residual <= _NEARLY_BALANCED * problem.scale:
        return False  # The solver's tolerance, and not a limit, may be all that stands in the way.
    is_optimum = is_stationary(objective, feasible, z, stationarity_for(posed.accuracy))
    if not is_optimum and (is_raw or objective.is_convex):
        return False
    if feasible.knobs.counts is None and not tight_constraints(feasible, z, posed.accuracy):
        try:
            check_solvable(problem)
        except NoSolutionError as error:
            solution.notes.append(f"No limit binds. {error}")
        else:
            return False
    if not objective.is_convex:
        kind = "a local optimum" if is_optimum else "the best that was found"
        solution.notes.append(f"The {objective.name} objective is not convex here. This is {kind}.")
    holds_mean = bool(feasible.built_in)
    has_low_costs = problem.function.pays_in_costs and z.mean() < _LOW_MEAN_COST
    if has_low_costs and posed.names_objective and not holds_mean:
        solution.notes.append(
            "Lower costs alone shrink Hazard's residuals. To prevent that, lock one cost."
        )
    solution.status = "closest"
    # The held mean is not the user's limit, and another mean might do better.
    solution.is_proved_best = (
        objective.is_convex and not holds_mean and _covers_every_strategy(posed, z)
    )
    return True


def _covers_every_strategy(posed: PosedProblem, z: Floats) -> bool:
    """Return whether an optimum is one also for the strategies that its objective barely weighs."""
    knobs = posed.feasible.knobs
    return has_one_optimum_for_unplayed(knobs) and is_stationary_for_light(
        posed.objective, posed.feasible, z
    )


def _uncertified(solution: Solution) -> SolverError:
    """Return the error that says which check failed."""
    problem, certificate = solution.knobs.problem, solution.certificate
    if not certificate.admissible:
        fault = "its handicaps are not all finite and allowed"
    elif certificate.residual > certificate.tolerance:
        worst = (problem.game.rows + problem.game.cols)[certificate.misses.argmax()]
        fault = f"{worst} misses the value by {certificate.residual:.3g}"
    else:
        fault = "its handicaps are still far from where they settle"
    remedy = f"Try the solver newton, or {option('refine', False)} to see the raw answer."
    if solution.solver == "newton":
        remedy = "Check the chart for extreme cells, or try the solver scipy."
    if problem.function.watches_slopes:
        remedy = "Check that your function is strictly monotone and can reach the value."
    return SolverError(f"{solution.solver} did not balance the game: {fault}. {remedy}")


def tidy_handicaps(feasible: BalanceLimits, z: Floats) -> Floats:
    """Remove rounding: a handicap at a bound or on a grid is exactly there, and ties are equal."""
    z, exact = z.copy(), np.full(len(z), bool(feasible.grids))
    for edge in (*feasible.box, feasible.knobs.unchanged):
        there = np.abs(z - edge) <= _SNAP
        z[there], exact = edge[there], exact | there
    handicaps = feasible.knobs.units.to_handicaps(z)
    handicaps[exact] = [_as_written(handicap) for handicap in handicaps[exact]]
    for item in feasible.items:
        if (
            isinstance(item, LinearConstraint)
            and item.low == item.high == 0
            and len(item.terms) == 2
            and sum(item.terms.values()) == 0
        ):
            first, second = sorted(item.terms, key=lambda knob: not exact[knob])
            if abs(z[first] - z[second]) <= LIMIT_TOLERANCE:
                handicaps[second], exact[second] = handicaps[first], exact[first]
    return handicaps


def _as_written(handicap: float) -> float:
    """Undo the rounding of 0.1·3 or exp(log 1.1), but leave a number that needs all its digits."""
    short = float(f"{handicap:.12g}")
    return short if abs(short - handicap) <= 4e-15 * abs(handicap) else handicap


def agrees_with_sinkhorn(posed: PosedProblem, solution: Solution) -> bool:
    """Return whether a plain Sinkhorn finds the same payoffs, or can't tell. Record how near."""
    played, slots = posed.problem.played, posed.problem.weights > 0
    box, kind = None, ""
    if posed.is_limited and solution.status != "balanced":
        if solution.is_cut_short:
            return True  # Nothing is claimed that it could check.
        if not _is_clipped_sinkhorns_problem(posed):
            solution.notes.append(
                Detail(f"No reference Sinkhorn solves this problem, {_NO_SECOND_CHECK}")
            )
            return True
        box, kind = np.array(posed.feasible.box)[:, slots], ", within the same bounds,"
    levels = np.log(solution.slot_handicaps[slots])
    difference = solution.sinkhorn_difference = sinkhorn.difference(played, levels, box)
    if difference is None:
        sweeps = sinkhorn.budget(played)
        solution.notes.append(
            f"The reference Sinkhorn did not converge within {sweeps:,} sweeps, {_NO_SECOND_CHECK}"
        )
        return True
    solution.notes.append(
        Detail(
            f"The reference Sinkhorn's handicaps{kind} differ from these by {difference:.2g}, "
            "relative."
        )
    )
    noise = 8 * solution.certificate.level_noise
    return difference <= max(_SINKHORN_TOLERANCE, 10 * posed.accuracy) + noise


def _is_clipped_sinkhorns_problem(posed: PosedProblem) -> bool:
    """Return whether the problem is the potential within bounds and locks alone."""
    problem, feasible = posed.problem, posed.feasible
    if posed.needs_model or not isinstance(posed.objective, PotentialObjective):
        return False
    # The model pins the offset of a block whose two sides' weights differ, and Sinkhorn does not.
    surplus = np.bincount(
        problem.blocks, problem.by_slot(problem.row_weights, -problem.col_weights)
    )
    return feasible.is_box and feasible.knobs.counts is None and np.abs(surplus).max() < 1e-12
