"""From a matrix to a certified equilibrium: rescale, solve the Nash LP, certify, refine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand.models.base import Language, ModelSpec
from evenhand.models.nash.specs import NASH, declare_nash
from evenhand.problems.errors import InputError, SolverError
from evenhand.problems.numeric import Floats, power_of_two
from evenhand.problems.options import option
from evenhand.solvers import auto
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import NashMethod, stopped
from evenhand.solvers.backends.settings import NEAR, Clock, Settings
from evenhand.solvers.nash.certificate import Equilibrium, certify
from evenhand.solvers.nash.exact_simplex import exact_equilibrium
from evenhand.solvers.solve import Route, choose, with_fallback

# A cell this many times beyond the range of the value is clipped for the solver's sake.
FARTHEST = 1e6
# A refinement takes the shares above each of these in turn for the support.
SUPPORT_THRESHOLDS = (1e-12, 1e-8, 1e-6, 1e-4)
_LARGEST_SAFE_CELL = 2**900


@dataclass(frozen=True, eq=False)
class NashSolution:
    equilibrium: Equilibrium
    solver: str
    language: Language | None
    refined: bool = False
    notes: tuple[str, ...] = ()


def solve_nash(a: Floats, languages: Sequence[Language], settings: Settings) -> NashSolution:
    """Return an equilibrium of the chart, by the Nash LP or by the named direct method."""
    choice, size = choice_for(NASH, "simplex", languages, settings), safe_size(a)
    a, route = a / size, nash_route(choice.solver, languages, settings)

    def attempt(name: str) -> NashSolution:
        if route and name == route.solver:
            return NashSolution(certify(a, *_solve_lp(a, route, settings)), name, route.language)
        if method := registry.find(name).nash_method:
            found = certify(a, *_solve_by_method(a, name, method, settings))
            return NashSolution(found, name, None)
        return _solve_exactly(a, settings)

    answer, choice = with_fallback(choice, attempt)
    answer = replace(answer, notes=choice.notes)
    if settings.refine and not answer.equilibrium.holds:
        answer = _refined(a, answer, size, settings)
    return replace(answer, equilibrium=answer.equilibrium.times(size))


def choice_for(
    spec: ModelSpec, fallback: str, languages: Sequence[Language], settings: Settings
) -> auto.Choice:
    """Return the solver for a model of equilibria. A raw answer gets no fallback."""
    return auto.for_model(settings.solver, spec, languages, fallback if settings.refine else None)


def nash_route(name: str, languages: Sequence[Language], settings: Settings) -> Route | None:
    """Return the route for Nash LPs, or None if the solver is a direct method for games."""
    solver = registry.find(name)
    if solver.nash_method:
        selection.check_no_modeler(solver, languages)
    elif not solver.is_simplex:
        return choose(NASH, name, languages)
    elif settings.options or len(languages) == 1:
        raise InputError("simplex takes no options and no modeler. Leave them out, or use highs.")
    return None


def safe_size(a: Floats) -> float:
    """Return what to divide the cells by, so that their differences can't overflow."""
    excess = float(np.abs(a).max()) / _LARGEST_SAFE_CELL
    return power_of_two(excess) if excess > 1 else 1.0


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


def _solve_lp(a: Floats, route: Route, settings: Settings) -> tuple[Floats, Floats]:
    scaled = rescaled(a)
    model = declare_nash(scaled, route.language, with_dual=not route.backend.gives_duals)
    clock = Clock(route.solver, settings.time_limit)
    run = route.solve(model.native, settings)
    if run.has_point:
        found = certify(scaled, *model.strategies())
        if is_near(found.gap, scaled, settings):
            return found.x, found.y
    if not run.claims_optimal:
        clock.check()
    raise stopped(route.solver, run, "equilibrium")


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
    """Return the solution with a refined equilibrium in its place, which must hold."""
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
    for threshold in SUPPORT_THRESHOLDS:
        rows, cols = x > threshold, y > threshold
        leads = a[np.ix_(rows, cols)] - a[x.argmax(), y.argmax()]
        leads /= power_of_two(float(np.abs(leads).max()))
        new_x, new_y = np.zeros_like(x), np.zeros_like(y)
        new_x[rows], new_y[cols] = _equalizer(leads.T, x[rows]), _equalizer(leads, y[cols])
        if (found := certify(a, new_x, new_y)).holds:
            return found
    return None


def _equalizer(a: Floats, mix: Floats) -> Floats:
    equations = np.vstack([a - a.mean(axis=0), np.ones(len(mix))])
    residuals = np.append(np.zeros(len(a)), 1) - equations @ mix
    return np.asarray(mix + np.linalg.lstsq(equations, residuals)[0], float)


def pure_safety(a: Floats) -> tuple[Floats, Floats]:
    """Return the pure maximin row and the pure minimax column, as mixes."""
    row, col = a.min(axis=1).argmax(), a.max(axis=0).argmin()
    return 1.0 * (np.arange(a.shape[0]) == row), 1.0 * (np.arange(a.shape[1]) == col)
