"""A balancing job, and its answer together with the certificate's verdict."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from evenhand.models.base import DeclaredBalance
from evenhand.models.catalog import Formulation
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import SolverError, TimeLimitError
from evenhand.problems.handicaps.custom import Custom
from evenhand.problems.limits.constraints import Rules
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import Report, Settings, Solver, fallback_note
from evenhand.solvers.balance.core.certificate import Certificate, certify

Status: TypeAlias = Literal["balanced", "closest", "inaccurate"]

# Beyond this many cells, building a model takes longer than Newton's whole solve.
_MOST_DECLARED_CELLS = 10_000
# Newton converges from anywhere. Refining an answer worse than this would be swapping solvers.
NEAR = 1e-3
OPEN_SOLVER = {
    "linear": "highs",
    "quadratic": "clarabel",
    "exponential": "clarabel",
    "nonlinear": "ipopt",
}


@dataclass(frozen=True, eq=False)
class Job:
    """Limits, on a problem that `prepared` has passed, and how to solve it."""

    rules: Rules
    objective: str | None
    settings: Settings
    model: DeclaredBalance | None = None  # Already declared, with this objective.

    @property
    def problem(self) -> BalanceProblem:
        return self.rules.knobs.problem


@dataclass(frozen=True)
class Binding:
    """A limit that holds the answer back.

    Attributes:
        limit: The limit, in words.
        residual_without, rms_without: What a quick search reaches without this one limit, or None
            if there were too many limits to try each.
    """

    limit: str
    residual_without: float | None
    rms_without: float | None


@dataclass(frozen=True, eq=False)
class Answer:
    status: Status
    handicaps: Floats  # One for each slot.
    certificate: Certificate
    solver: str
    objective: str | None
    refined: bool = False
    sinkhorn_difference: float | None = None
    notes: tuple[str, ...] = ()
    knobs: Floats | None = None  # Under limits, one handicap for each knob.
    is_best: bool = False  # Proved so, although it is not balanced.
    binding: tuple[Binding, ...] = ()


def judged(
    problem: BalanceProblem, handicaps: Floats, solver: str, objective: str | None
) -> Answer:
    certificate = certify(problem, handicaps)
    status: Status = "balanced" if certificate.holds else "inaccurate"
    return Answer(status, handicaps, certificate, solver, objective)


def skips_model(cells: int, objective: str | None, is_limited: bool) -> bool:
    """Whether `auto` goes straight to Newton. Without limits, an objective asks for its model."""
    return cells > _MOST_DECLARED_CELLS and (is_limited or not objective)


def open_solver(model: Formulation) -> Solver | None:
    """The one to which `auto` hands this model, if it is installed."""
    solver = registry.find(OPEN_SOLVER[model.kind])
    return solver if selection.first_balance_route(solver, [model]) else None


def by_any(solve: Callable[[Solver], Answer], model: Formulation, is_large: bool) -> Answer:
    """What `auto` does: an open solver for the model if that is quick and works, or else Newton."""
    notes = []
    if not is_large:
        try:
            if solver := open_solver(model):
                return solve(solver)
            notes.append(f"Used newton, since {OPEN_SOLVER[model.kind]} is not installed.")
        except TimeLimitError:
            raise
        except SolverError as error:
            notes.append(fallback_note("newton", error))
    answer = solve(registry.find("newton"))
    return replace(answer, notes=(*notes, *answer.notes))


def stopped(solver: str, report: Report) -> SolverError:
    return SolverError(
        f"{solver} stopped with the status {report.status} and no answer. Try another solver, or "
        "--verbose (verbose=True) for its log."
    )


def uncertified(problem: BalanceProblem, answer: Answer) -> SolverError:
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
