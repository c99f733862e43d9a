"""From a balancing problem to a certified answer: choose a solver, run it, refine, certify."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from evenhand.models.catalog import Formulation, formulations
from evenhand.models.declared import DeclaredBalance
from evenhand.problems.balance import BalanceProblem
from evenhand.problems.custom import Custom
from evenhand.problems.errors import MonotonicityWarning, SolverError, TimeLimitError
from evenhand.problems.handicaps import Multiplicative
from evenhand.problems.numeric import Floats
from evenhand.solvers import newton, registry, selection, sinkhorn
from evenhand.solvers.added_constraints import AddedConstraints
from evenhand.solvers.certificate import LEVEL_TOLERANCE, Certificate, certify
from evenhand.solvers.existence import check_solvable
from evenhand.solvers.hazard_costs import with_room_for_costs
from evenhand.solvers.interface import Clock, Report, Settings, Solver
from evenhand.solvers.own_level import own_levels

Status: TypeAlias = Literal["balanced", "closest", "inaccurate"]

# Beyond this many cells, building a model takes longer than Newton's whole solve.
_MOST_DECLARED_CELLS = 10_000
# Newton converges from anywhere. Refining an answer worse than this would be swapping solvers.
_NEAR = 1e-3
_OPEN_SOLVER = {
    "linear": "highs",
    "quadratic": "clarabel",
    "exponential": "clarabel",
    "nonlinear": "ipopt",
}


@dataclass(frozen=True, eq=False)
class Answer:
    status: Status
    handicaps: Floats
    certificate: Certificate
    solver: str
    objective: str | None
    refined: bool = False
    sinkhorn_difference: float | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Job:
    """A problem that `prepared` has passed, and how to solve it."""

    problem: BalanceProblem
    objective: str | None
    settings: Settings
    model: DeclaredBalance | None = None  # Already declared, with this objective.


def prepared(problem: BalanceProblem) -> BalanceProblem:
    check_solvable(problem)
    return with_room_for_costs(problem)


def solve_balance(job: Job) -> Answer:
    solver = job.settings.solver
    with _monotonicity_warning(job.problem) as notes:
        answer = _solve_by_any(job) if solver == "auto" else _solve_by(job, registry.find(solver))
        _probe_slopes(job.problem, job.problem.function.to_levels(answer.handicaps))
    if answer.certificate.blur > LEVEL_TOLERANCE and answer.status == "balanced":
        notes.append(
            "The payoffs barely depend on some handicaps, so quite different ones would balance "
            "this game as well as floating point can tell."
        )
    return _compared_with_sinkhorn(job.problem, replace(answer, notes=(*answer.notes, *notes)))


def _solve_by_any(job: Job) -> Answer:
    best = formulations(job.problem.function, job.objective)[0]
    solver = registry.find(_OPEN_SOLVER[best.kind])
    if job.model is not None and job.model.is_constrained():
        return _solve_by(job, solver)
    is_large = job.problem.played.game.payoffs.size > _MOST_DECLARED_CELLS
    notes = []
    if job.objective or not is_large:
        try:
            if selection.first_balance_route(solver, [best]):
                return _solve_by(job, solver)
            notes.append(f"Used newton, since {solver.name} is not installed.")
        except TimeLimitError:
            raise
        except SolverError as error:
            notes.append(f"Used newton, after this: {str(error).split('. ')[0]}.")
    answer = _solve_by(job, registry.find("newton"))
    return replace(answer, notes=(*notes, *answer.notes))


def _solve_by(job: Job, solver: Solver) -> Answer:
    problem, name = job.problem, solver.name
    models = formulations(problem.function, job.objective)
    is_constrained = job.model is not None and job.model.is_constrained()
    if solver.method and selection.has_method(solver, problem.function):
        if is_constrained:
            raise SolverError(
                f"{name} solves no declared model, so it would drop the added constraints. Leave "
                "the solver to auto, or name one that takes the model."
            )
        clock = Clock(name, job.settings.time_limit)
        levels = solver.method.solve(name, problem.played, job.settings, clock)
        return _finished(job, _raw_answer(problem, levels, name, None), None, clock)

    formulation, route = selection.balance_route(solver, problem.function, models)
    model = job.model or formulation.declare(problem.played)
    clock = Clock(name, job.settings.time_limit)
    if is_constrained:
        AddedConstraints(model).check_consistent()
    report = route.solve(name, model.native, job.settings)
    if not report.claims_optimal and (
        job.settings.refine or is_constrained or not report.has_point
    ):
        clock.check()
    if not report.has_point or (is_constrained and not report.claims_optimal):
        mend = "Try another solver, or --verbose (verbose=True) for its log."
        if is_constrained:
            mend = f"Check that the added constraints can all hold{_mean_clause(problem)}."
        raise SolverError(f"{name} stopped with the status {report.status} and no answer. {mend}")
    if is_constrained:
        return _finished_within(job, model, name, formulation)
    raw = _raw_answer(problem, model.solution()[0], name, formulation.objective)
    return _finished(job, raw, report, clock)


def _raw_answer(
    problem: BalanceProblem, played_levels: Floats, solver: str, objective: str | None
) -> Answer:
    levels = problem.centred(_with_unplayed(problem, problem.played.centred(played_levels)))
    return _judged(problem, levels, solver, objective)


def _judged(problem: BalanceProblem, levels: Floats, solver: str, objective: str | None) -> Answer:
    handicaps = problem.function.to_handicaps(levels)
    certificate = certify(problem, handicaps)
    status: Status = "balanced" if certificate.holds else "inaccurate"
    return Answer(status, handicaps, certificate, solver, objective)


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
    raise _uncertified(problem, raw)


def _is_near(problem: BalanceProblem, played_levels: Floats, certificate: Certificate) -> bool:
    weights = problem.played.weights
    mean_square = weights @ problem.played.residuals(played_levels) ** 2 / weights.sum()
    return bool(np.sqrt(mean_square) <= _NEAR or certificate.step <= _NEAR)


def _finished_within(
    job: Job, model: DeclaredBalance, solver: str, formulation: Formulation
) -> Answer:
    """Exact balance is unique. Either the added constraints allow it, or `closest` is the most."""
    problem, constraints = job.problem, AddedConstraints(model)
    x, offsets = model.solution()
    raw = constraints.placed(x, offsets)
    if raw is None:
        raise SolverError(
            f"The answer of {solver} breaks the added constraints by "
            f"{model.violation(x, offsets):.2g}. Try another solver, or tighten its tolerances."
        )
    answer = _judged(problem, _with_unplayed(problem, raw), solver, formulation.objective)
    exact = problem.played.centred(
        newton.refine(problem.played, x, Clock("Refining", job.settings.time_limit))
    )
    if (allowed := constraints.placed(exact, offsets)) is not None:
        refined = _judged(problem, _with_unplayed(problem, allowed), solver, formulation.objective)
        if refined.status != "balanced":
            raise _uncertified(problem, refined)
        note = f"Newton steps refined the answer of {solver}; the added constraints still hold."
        return replace(refined, refined=True, notes=(note,)) if job.settings.refine else answer
    if not answer.certificate.admissible:
        raise _uncertified(problem, answer)
    note = (
        f"The added constraints forbid exact balance{_mean_clause(problem)}. These handicaps "
        f"satisfy them, and are the best that {solver} found for the {formulation.objective} "
        "objective."
    )
    return (
        answer if answer.status == "balanced" else replace(answer, status="closest", notes=(note,))
    )


def _mean_clause(problem: BalanceProblem) -> str:
    function = problem.function
    mean = function.to_handicaps(np.array(function.mean_level))
    return "" if function.one_parameter else f" with the handicaps' mean at {mean:g}"


def _uncertified(problem: BalanceProblem, answer: Answer) -> SolverError:
    certificate = answer.certificate
    names = problem.game.rows + problem.game.cols
    if not certificate.admissible:
        fault = "its handicaps are not all finite and allowed"
    elif certificate.residual > certificate.tolerance:
        worst = names[certificate.misses.argmax()]
        fault = f"{worst} misses the value by {certificate.residual:.3g}"
    else:
        fault = "its handicaps are still far from where they settle"
    mend = "Try the solver newton, or --no-refine (refine=False) to see the raw answer."
    if answer.solver == "newton":
        mend = "Check the chart for extreme cells, or try the solver scipy."
    if isinstance(problem.function, Custom):
        mend = "Check that your function is strictly monotone and can reach the value."
    return SolverError(f"{answer.solver} did not balance the game: {fault}. {mend}")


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
        which = "unconstrained handicaps" if answer.status == "closest" else "handicaps"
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
