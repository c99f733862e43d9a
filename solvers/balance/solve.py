"""From a balancing problem to a certified answer: choose a solver, run it, refine, certify."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from evenhand.models.catalog import formulations
from evenhand.problems.balance.break_even import own_levels
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import MonotonicityWarning
from evenhand.problems.handicaps.built_in import Multiplicative
from evenhand.problems.handicaps.custom import Custom
from evenhand.problems.limits.constraints import Rules
from evenhand.problems.limits.kinds import Elements, Limit, MatchupRange, rules_of
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import Clock, Report, Solver
from evenhand.solvers.balance.core.certificate import LEVEL_TOLERANCE, Certificate
from evenhand.solvers.balance.core.cost_scale import with_room_for_costs
from evenhand.solvers.balance.core.solution import (
    NEAR,
    Answer,
    Job,
    by_any,
    judged,
    skips_model,
    stopped,
    uncertified,
)
from evenhand.solvers.balance.diagnostics.existence import check_solvable
from evenhand.solvers.balance.direct import newton, sinkhorn


def prepared(problem: BalanceProblem, limits: Sequence[Limit]) -> Rules:
    """Prove what is impossible before any solver runs."""
    rules = rules_of(problem, limits)
    # Where limits keep the handicaps finite, even an impossible game has a closest answer.
    confined = any(isinstance(limit, MatchupRange | Elements) for limit in limits)
    if rules and (confined or np.isfinite(rules.box).all()):
        return rules
    check_solvable(problem)
    roomy = with_room_for_costs(problem)
    return rules if roomy is problem else rules_of(roomy, limits)


def solve_balance(job: Job) -> Answer:
    added, has_others = job.model.added() if job.model else ([], False)
    with _monotonicity_warning(job.problem) as notes:
        if job.rules or added or has_others:
            from evenhand.solvers.balance.continuous import solve_limited  # It loads SciPy.

            answer = solve_limited(job, added, has_others)
        else:
            answer = _solve_unlimited(job)
        levels = job.problem.function.to_levels(answer.handicaps)
        _probe_slopes(job.problem, levels)
    if job.model:  # Users read answers from the native variables too.
        job.model.move_to(
            levels if answer.knobs is None else job.problem.function.to_levels(answer.knobs)
        )
    if answer.certificate.blur > LEVEL_TOLERANCE and answer.status == "balanced":
        notes.append(
            "The payoffs barely depend on some handicaps, so quite different ones would balance "
            "this game as well as floating point can tell."
        )
    return _compared_with_sinkhorn(job.problem, replace(answer, notes=(*answer.notes, *notes)))


def _solve_unlimited(job: Job) -> Answer:
    if job.settings.solver != "auto":
        return _solve_by(job, registry.find(job.settings.solver))
    best = formulations(job.problem.function, job.objective)[0]
    is_large = skips_model(job.problem.played.game.payoffs.size, job.objective, is_limited=False)
    return by_any(lambda solver: _solve_by(job, solver), best, is_large)


def _solve_by(job: Job, solver: Solver) -> Answer:
    problem, name = job.problem, solver.name
    models = formulations(problem.function, job.objective)
    if solver.method and selection.has_method(solver, problem.function):
        clock = Clock(name, job.settings.time_limit)
        levels = solver.method.solve(name, problem.played, job.settings, clock)
        answer = _finished(job, _raw_answer(problem, levels, name, None), None, clock)
        note = f"{name} declares no model. Without limits, all objectives have this one optimum."
        return replace(answer, notes=(note, *answer.notes)) if job.objective else answer

    # A model that is already declared is the first of its objective.
    formulation, route = selection.balance_route(
        solver, problem.function, models[:1] if job.model else models
    )
    model = job.model or formulation.declare(problem.played)
    clock = Clock(name, job.settings.time_limit)
    report = route.solve(name, model.native, job.settings)
    if not report.claims_optimal and (job.settings.refine or not report.has_point):
        clock.check()
    if not report.has_point:
        raise stopped(name, report)
    levels = model.levels()[model.problem.weights > 0]
    return _finished(job, _raw_answer(problem, levels, name, formulation.objective), report, clock)


def _raw_answer(
    problem: BalanceProblem, played_levels: Floats, solver: str, objective: str | None
) -> Answer:
    levels = problem.centred(_with_unplayed(problem, problem.played.centred(played_levels)))
    return judged(problem, problem.function.to_handicaps(levels), solver, objective)


def _with_unplayed(problem: BalanceProblem, played_levels: Floats) -> Floats:
    """Put each strategy of weight 0 at the edge of being played."""
    levels, unplayed = problem.unchanged.copy(), problem.weights == 0
    levels[~unplayed] = played_levels
    return own_levels(problem, levels, unplayed) if unplayed.any() else levels


def _finished(job: Job, raw: Answer, report: Report | None, clock: Clock) -> Answer:
    problem = job.problem
    if report is not None and not report.claims_optimal:
        raw = replace(raw, notes=(f"{raw.solver} stopped with the status {report.status}.",))
    if not job.settings.refine and raw.certificate.admissible:
        return raw
    levels = problem.function.to_levels(raw.handicaps)[problem.weights > 0]
    if (
        job.settings.refine
        and raw.solver != "newton"
        and _is_near(problem, levels, raw.certificate)
    ):
        levels = newton.refine(problem.played, levels, Clock("Refining", job.settings.time_limit))
        answer = _raw_answer(problem, levels, raw.solver, raw.objective)
        if answer.status == "balanced" and (
            raw.status != "balanced" or answer.certificate.residual <= raw.certificate.residual
        ):
            note = (
                f"Newton steps refined the answer of {raw.solver}, whose own residual was "
                f"{raw.certificate.residual:.2g}."
            )
            return replace(answer, refined=True, notes=(*raw.notes, note))
    if raw.status == "balanced":
        return raw
    clock.check()
    raise uncertified(problem, raw)


def _is_near(problem: BalanceProblem, played_levels: Floats, certificate: Certificate) -> bool:
    weights = problem.played.weights
    mean_square = weights @ problem.played.residuals(played_levels) ** 2 / weights.sum()
    return bool(np.sqrt(mean_square) <= NEAR or certificate.step <= NEAR)


def _compared_with_sinkhorn(problem: BalanceProblem, answer: Answer) -> Answer:
    if not isinstance(problem.function, Multiplicative):
        return answer
    difference = sinkhorn.difference(problem.played, np.log(answer.handicaps[problem.weights > 0]))
    if difference is None:
        note = (
            f"The reference Sinkhorn did not converge within {sinkhorn.budget(problem.played):,} "
            "sweeps, so the answer rests on its certificate alone."
        )
    else:
        which = "handicaps, which ignore the limits," if answer.status == "closest" else "handicaps"
        note = f"The reference Sinkhorn's {which} differ from these by {difference:.2g}, relative."
    return replace(answer, sinkhorn_difference=difference, notes=(*answer.notes, note))


def _probe_slopes(problem: BalanceProblem, levels: Floats) -> None:
    """A declared model takes its own derivatives, so look along the way that it has come."""
    if isinstance(problem.function, Custom):
        for share in np.linspace(0, 1, 9):
            between = problem.start + share * (levels - problem.start)
            problem.slopes(between, problem.payoffs(between))


@contextmanager
def _monotonicity_warning(problem: BalanceProblem) -> Iterator[list[str]]:
    """Warn of a user's function that is not monotone, whether or not the solve succeeds."""
    notes: list[str] = []
    try:
        _probe_slopes(problem, problem.start)
        yield notes
    finally:
        if isinstance(problem.function, Custom) and problem.function.reversal:
            cell, row, col = problem.function.reversal
            notes.append(
                f"The {problem.function.name} handicap function is not monotone at the cell "
                f"{cell:g} with handicaps r = {row:.4g} and c = {col:.4g}. It should fall with r "
                "and rise with c; otherwise there may be several answers, or none."
            )
            warnings.warn(notes[-1], MonotonicityWarning, stacklevel=7)
