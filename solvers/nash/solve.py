"""From a matrix to a certified equilibrium: rescale, solve the Nash LP, certify, refine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand.models.base import Language
from evenhand.models.nash.catalog import declare_nash
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats, power_of_two
from evenhand.problems.options import option
from evenhand.solvers import auto
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import Backend, NashMethod, stopped
from evenhand.solvers.backends.settings import NEAR, Clock, Settings
from evenhand.solvers.nash.certificate import Equilibrium, certify
from evenhand.solvers.nash.exact_simplex import exact_equilibrium

# A cell this many times beyond the range of the value is cut short for the solver's sake.
FARTHEST = 1e6


@dataclass(frozen=True, eq=False)
class NashSolution:
    equilibrium: Equilibrium
    solver: str
    language: Language | None
    refined: bool = False
    notes: tuple[str, ...] = ()


def solve_nash(a: Floats, languages: Sequence[Language], settings: Settings) -> NashSolution:
    choice, size = auto.for_nash(settings.solver, settings.refine), safe_size(a)
    a, solver = a / size, registry.find(choice.solver)
    if solver.is_simplex:
        selection.check_plain_simplex(settings, languages)
        answer = _solve_exactly(a, settings)
    elif solver.nash_method:
        selection.check_no_modeler(solver, languages)
        found = certify(a, *_solve_by_method(a, solver.name, solver.nash_method, settings))
        answer = NashSolution(found, solver.name, None)
    else:
        backend = selection.nash_backend(solver, languages)
        try:
            found = certify(a, *_solve_lp(a, solver.name, backend, settings))
            answer = NashSolution(found, solver.name, backend.language)
        except SolverError as error:
            notes = choice.after(error).notes
            answer = replace(_solve_exactly(a, settings), notes=notes)
    if settings.refine and not answer.equilibrium.holds:
        answer = _refined(a, answer, size, settings)
    return replace(answer, equilibrium=answer.equilibrium.times(size))


def safe_size(a: Floats) -> float:
    """What to divide the cells by, since differences of the largest floats would overflow."""
    return power_of_two(float(np.abs(a).max()) / 2**900) if np.abs(a).max() > 2**900 else 1.0


def rescaled(a: Floats, least_span: float = 0.0) -> Floats:
    """Map the range in which the value must lie, from the pure maximin to the minimax, to 0 to 1.

    Scaling by the largest cell would let one huge cell that nobody plays flatten all the others.
    `a` is a matrix, or a stack with one for each index of its last axis. The range counts as at
    least `least_span` of its own distance from 0.
    """
    low, high = a.min(axis=1).max(axis=0), a.max(axis=0).min(axis=0)
    leads = a - low
    span = np.maximum(high - low, least_span * np.abs(low))
    if (high == low).any():  # A saddle point has no range, so a typical cell sets the scale.
        sizes = np.sort(np.abs(leads).reshape(-1, *a.shape[2:]), axis=0)
        middle = len(sizes) - 1 - np.count_nonzero(sizes, axis=0, keepdims=True) // 2
        typical = np.take_along_axis(sizes, np.maximum(middle, 0), axis=0)[0]
        span = np.where(high > low, span, np.where(typical > 0, typical, 1))
    return np.asarray(np.clip(leads / span, -FARTHEST, FARTHEST), float)


def _solve_lp(a: Floats, name: str, backend: Backend, settings: Settings) -> tuple[Floats, Floats]:
    scaled = rescaled(a)
    model = declare_nash(scaled[None], backend.language, with_dual=not backend.gives_duals)
    clock = Clock(name, settings.time_limit)
    run = backend.solve(name, "nash", model.native, settings)
    if run.has_point:
        found = certify(scaled, *(mixes[0] for mixes in model.strategies()))
        if is_near(found.gap, scaled, settings):
            return found.x, found.y
    if not run.claims_optimal:
        clock.check()
    raise stopped(name, run, "equilibrium")


def _solve_by_method(
    a: Floats, name: str, method: NashMethod, settings: Settings
) -> tuple[Floats, Floats]:
    x, y = method.solve(name, a, settings, Clock(name, None))
    if not is_near(certify(scaled := rescaled(a), x, y).gap, scaled, settings):
        raise too_far(name)
    return x, y


def is_near(gap: float, scaled: Floats, settings: Settings) -> bool:
    """Whether an answer may stand, or be refined without that amounting to another solver."""
    return bool(gap <= (NEAR * max(np.abs(scaled).max(), 1) if settings.refine else np.inf))


def too_far(name: str) -> SolverError:
    return SolverError(
        f"The answer of {name} is too far from an equilibrium to be refined. Try another solver, "
        f"or {option('refine', False)} to see it raw."
    )


def _solve_exactly(a: Floats, settings: Settings) -> NashSolution:
    with settings.log.direct("simplex"):
        mixes = exact_equilibrium(a, *pure_safety(a), Clock("simplex", settings.time_limit))
    return NashSolution(certify(a, *mixes), "simplex", None)


def _refined(a: Floats, raw: NashSolution, size: float, settings: Settings) -> NashSolution:
    x, y, clock = raw.equilibrium.x, raw.equilibrium.y, Clock("Refining", settings.time_limit)
    with settings.log.direct("equalize"):
        found, how = equalized(a, x, y), "Solving the equations of its played strategies"
    if found is None:
        with settings.log.direct("simplex"):
            found, how = certify(a, *exact_equilibrium(a, x, y, clock)), "Exact arithmetic"
    return as_refined(raw, found, how, size)


def as_refined(raw: NashSolution, found: Equilibrium, how: str, size: float) -> NashSolution:
    """The solution with a refined equilibrium in its place, which must hold."""
    if not found.holds:
        raise SolverError(
            "The equilibrium needs probabilities too small for floating point. Bring the largest "
            "and the smallest payoffs closer together."
        )
    note = (
        f"The answer of {raw.solver} had a gap of {raw.equilibrium.gap * size:.2g}. {how} "
        "refined it."
    )
    return replace(raw, equilibrium=found, refined=True, notes=(*raw.notes, note))


def equalized(a: Floats, x: Floats, y: Floats) -> Equilibrium | None:
    """Change the mixes as little as makes all played strategies earn the same."""
    for dust in (1e-12, 1e-8, 1e-6, 1e-4):
        rows, cols = x > dust, y > dust
        leads = a[np.ix_(rows, cols)] - a[x.argmax(), y.argmax()]
        leads /= power_of_two(float(np.abs(leads).max()))
        new_x, new_y = np.zeros_like(x), np.zeros_like(y)
        new_x[rows], new_y[cols] = _equalizer(leads.T, x[rows]), _equalizer(leads, y[cols])
        if (found := certify(a, new_x, new_y)).holds:
            return found
    return None


def _equalizer(a: Floats, mix: Floats) -> Floats:
    equations = np.vstack([a - a.mean(axis=0), np.ones(len(mix))])
    misses = np.append(np.zeros(len(a)), 1) - equations @ mix
    return np.asarray(mix + np.linalg.lstsq(equations, misses)[0], float)


def pure_safety(a: Floats) -> tuple[Floats, Floats]:
    row, col = a.min(axis=1).argmax(), a.max(axis=0).argmin()
    return 1.0 * (np.arange(a.shape[0]) == row), 1.0 * (np.arange(a.shape[1]) == col)
