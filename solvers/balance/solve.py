"""The path of every balancing call, from limits on a problem to a certified `Solution`.

    pose      gather every constraint, and refuse a contradiction        posing.py
    declare   give the solver its model, or its direct method            runners.py
    solve     get its raw answer                                         runners.py
    refine    take that to full precision, if it is near enough          refinement.py
    certify   decide the status, on the original chart and by Sinkhorn   certification.py
    advise    solve again if a default patch would do no good            advice.py
    explain   say which limits bind, and what each costs                 explanation.py

Under integer limits, `discrete/search.py` takes the place of declare, solve and refine.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from evenhand.models.balance.base import DeclaredBalance
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.solvers import auto
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.balance.advice import fit_to_advise
from evenhand.solvers.balance.certification import certify
from evenhand.solvers.balance.core.cost_scale import COLLAPSED_COST
from evenhand.solvers.balance.core.posed import PosedProblem
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.discrete.search import search
from evenhand.solvers.balance.explanation import explain, warning_of_reversals
from evenhand.solvers.balance.posing import blaming_impossible_games, pose
from evenhand.solvers.balance.refinement import best_of, credit_newton_if_due, earns_credit, refine
from evenhand.solvers.balance.runners import Runner, declare
from evenhand.solvers.solve import with_fallback

_EXACT_BALANCE = 1e-12  # No other start can beat a root mean square this small.


def solve_balance(
    limits: BalanceLimits,
    objective: str | None,
    settings: Settings,
    model: DeclaredBalance | None = None,
    modeler: str | None = None,
    is_default: bool = False,
) -> Solution:
    """Balance within `limits`, which come from `checked_limits`.

    `model` is one that the user has declared already, with `objective`. `is_default` says that
    the user left its objective to us.
    """
    with warning_of_reversals(limits.knobs.problem):
        posed = pose(limits, objective, settings, model, modeler)
        if posed.needs_model and posed.feasible.built_in and posed.problem.function.pays_in_costs:
            posed = _free_in_scale_if_better(posed)
        solution = _solve(posed)
        if (is_default or objective is None) and not posed.needs_model:
            posed, solution = fit_to_advise(posed, solution, _solve)
        explain(posed, solution)
    if model:  # Users read answers from the native variables too.
        model.move_to(solution.levels)
    return solution


def _solve(posed: PosedProblem) -> Solution:
    if posed.feasible.is_integer:
        return certify(posed, search(posed))
    with blaming_impossible_games(posed):
        return _solve_continuous(posed)


def _free_in_scale_if_better(posed: PosedProblem) -> PosedProblem:
    """Release the held mean cost if the user's model sets the scale itself. Only solving tells."""

    def attempt(version: PosedProblem) -> Solution | None:
        with suppress(SolverError):
            return _solve_continuous(version)
        return None

    if not posed.has_own_objective and (held := attempt(posed)) and held.status == "balanced":
        return posed
    own = [item for item in posed.feasible.items if item not in posed.feasible.built_in]
    free = replace(posed, feasible=replace(posed.feasible.only(own), built_in=()), notes=())
    found = attempt(free)
    if found is None or found.levels.mean() <= COLLAPSED_COST:
        return posed
    return free if posed.has_own_objective or found.status == "balanced" else posed


def _solve_continuous(posed: PosedProblem) -> Solution:
    choice = auto.for_balance(
        posed.settings.solver,
        posed.formulations,
        posed.solved_problem.game.payoffs.size,
        asks_for_model=posed.asks_for_model,
        needs_model=posed.needs_model,
        has_time_limit=posed.settings.time_limit is not None,
        feasible=posed.feasible,
    )
    solution, choice = with_fallback(choice, partial(_solve_by, posed))
    solution.notes = [*choice.notes, *posed.notes, *solution.notes]
    return solution


def _solve_by(posed: PosedProblem, solver: str) -> Solution:
    """Run one solver from each of its starts, and certify the best answer."""
    runner = declare(posed, registry.find(solver))
    found: list[Solution] = []
    errors: list[SolverError] = []
    for number, start in enumerate(runner.starts()):  # A convex objective has only one.
        solve_from = _from_warm_start if number else _from_first_start
        try:
            found.append(solve_from(runner, start))
        except SolverError as error:
            errors.append(error)
        if len(errors) > 1 or (found and _is_enough(runner, found[-1])):
            break
    if not found:
        raise errors[0]
    return certify(posed, best_of(runner, found))


def _from_first_start(runner: Runner, start: Floats) -> Solution:
    """Solve from our first guess. If that guess did the work, solve again from further away."""
    raw = runner.solve(start)
    solution = refine(runner, raw)
    if earns_credit(runner, start, raw, solution):
        return solution
    if runner.posed.is_restart:
        raise SolverError(
            f"{raw.solver} barely moved from its start, so the answer would be Newton's. Try the "
            f"solver newton, or {option('refine', False)} to see the raw answer."
        )
    again = declare(replace(runner.posed, is_restart=True), runner.solver)
    return _from_first_start(again, next(again.starts()))


def _from_warm_start(runner: Runner, start: Floats) -> Solution:
    """Solve from one of Newton's answers to an easier problem."""
    return credit_newton_if_due(runner, refine(runner, runner.solve(start)), start)


def _is_enough(runner: Runner, solution: Solution) -> bool:
    """Return whether no further start could do better, or there is no time for one."""
    posed = runner.posed
    if not posed.is_limited or posed.objective.is_convex or runner.clock.has_run_out:
        return True
    return posed.objective.root_mean_square(solution.levels) < _EXACT_BALANCE
