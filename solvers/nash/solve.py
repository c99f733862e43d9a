"""From a matrix to a certified equilibrium: rescale, solve the Nash LP, certify, refine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand.models.base import Language, ModelSpec
from evenhand.models.nash.base import PrimalDual
from evenhand.models.nash.specs import NASH, declare_nash
from evenhand.problems.errors import InputError, SolverError, TimeLimitError
from evenhand.problems.numeric import EPSILON, Floats, power_of_two
from evenhand.problems.options import option
from evenhand.solvers import auto
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import NashMethod, stopped
from evenhand.solvers.backends.settings import NEAR, Clock, Settings
from evenhand.solvers.nash.certificate import Equilibrium, certify
from evenhand.solvers.nash.exact_simplex import exact_equilibrium, exact_stage
from evenhand.solvers.nash.interior_point import interior_iterates
from evenhand.solvers.solve import Route, choose, with_fallback

# A cell this many times beyond the range of the value is clipped for the solver's sake.
FARTHEST = 1e6
# A refinement takes the shares above each of these in turn for the support.
SUPPORT_THRESHOLDS = (1e-12, 1e-8, 1e-6, 1e-4)
_MOST_PIQP_ITERATIONS = 40  # It needs 10 to 20, and beyond that it has stalled.
_MOST_PIVOTS_A_STRATEGY = 50  # Likewise for HiGHS, which needs up to about 2.
_LARGEST_SAFE_CELL = 2**900


@dataclass(frozen=True, eq=False)
class NashSolution:
    equilibrium: Equilibrium
    solver: str
    language: Language | None
    refined: bool = False
    notes: tuple[str, ...] = ()


def solve_nash(
    a: Floats, languages: Sequence[Language], settings: Settings, *, prefers_vertex: bool = False
) -> NashSolution:
    """Return an equilibrium of the chart, by the Nash LP or by the named direct method.

    With `prefers_vertex`, "auto" keeps to the simplex method, whose mixes play few strategies.
    """
    size = safe_size(a)
    a = a / size
    first = auto.Choice(settings.solver)
    if settings.solver == "auto":
        first = auto.for_nash(a, languages, settings.time_limit, prefers_vertex)
    if not settings.refine:
        first = auto.Choice(first.solver)

    def attempt(name: str) -> NashSolution:
        answer = _solve_by(name, a, languages, settings)
        if settings.refine:
            answer = _polished(a, answer, size, settings)
        # The next solver is far quicker than exact arithmetic.
        if name == first.solver and first.reserves and not answer.equilibrium.holds:
            raise SolverError(f"The answer of {name} failed the certificate.")
        return answer

    answer, choice = with_fallback(first, attempt)
    answer = replace(answer, notes=(*choice.notes, *answer.notes))
    if settings.refine and not answer.equilibrium.holds:
        answer = _refined(a, answer, size, settings)
    return replace(answer, equilibrium=answer.equilibrium.times(size))


def _solve_by(
    name: str, a: Floats, languages: Sequence[Language], settings: Settings
) -> NashSolution:
    is_fallback = name != settings.solver
    if is_fallback and name == auto.INTERIOR:
        return NashSolution(_solve_by_interior_point(a, settings), name, None)
    route = None if is_fallback and name == "simplex" else nash_route(name, languages, settings)
    if route:
        return NashSolution(certify(a, *_solve_lp(a, route, settings)), name, route.language)
    if method := registry.find(name).nash_method:
        return NashSolution(certify(a, *_solve_by_method(a, name, method, settings)), name, None)
    return NashSolution(_solve_exactly(a, *pure_safety(a), settings), name, None)


def choice_for(
    spec: ModelSpec, fallback: str, languages: Sequence[Language], settings: Settings
) -> auto.Choice:
    """Return the solver for a model of equilibria. A raw answer gets no fallback."""
    return auto.for_model(settings.solver, spec, languages, fallback if settings.refine else None)


def with_interior_point(choice: auto.Choice, a: Floats) -> auto.Choice:
    """Put the interior-point method before an exact fallback that would be slow on this matrix."""
    if choice.fallback and auto.is_slow_exactly(a):
        return auto.Choice.in_turn(choice.solver, auto.INTERIOR, choice.fallback)
    return choice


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


def with_pivot_limit(route: Route, a: Floats, settings: Settings) -> Route:
    """Have HiGHS give way to its fallback once it has stalled, as it can on a rounded game."""
    if route.solver == "highs" and settings.solver == "auto" and settings.refine:
        pivots = _MOST_PIVOTS_A_STRATEGY * sum(a.shape)
        return route.with_defaults({"simplex_iteration_limit": pivots})
    return route


def _solve_lp(a: Floats, route: Route, settings: Settings) -> tuple[Floats, Floats]:
    if route.backend.name == "PIQP":
        route = route.with_defaults({"max_iter": _MOST_PIQP_ITERATIONS})
    route = with_pivot_limit(route, a, settings)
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


def _solve_by_interior_point(
    a: Floats, settings: Settings, near: PrimalDual | None = None
) -> Equilibrium:
    """Return a certified iterate, without its dust if that can be told from the small shares."""
    G, H = (-np.ones((1, count)) for count in a.shape)  # Constraints that always hold.
    scaled = rescaled(a)
    dusty: Equilibrium | None = None
    clock = Clock(auto.INTERIOR, settings.time_limit)
    with settings.log.direct(auto.INTERIOR):
        try:
            for z in interior_iterates(a, G, H, clock, near):
                x, y = _without_dust(scaled, z.x, z.y)
                if (clean := certify(a, x, y)).holds:
                    return clean if x.all() and y.all() else equalized(a, x, y) or clean
                if (found := certify(a, z.x, z.y)).holds:
                    dusty = found
        except SolverError:
            if dusty is None:
                raise
    assert dusty is not None  # The iterates end with an error.
    return dusty


def _solve_exactly(a: Floats, x: Floats, y: Floats, settings: Settings) -> Equilibrium:
    with exact_stage(settings, is_asked_for=settings.solver == "simplex") as clock:
        return certify(a, *exact_equilibrium(a, x, y, clock))


def _refined(a: Floats, raw: NashSolution, size: float, settings: Settings) -> NashSolution:
    """Finish a near answer that equalizing did not mend."""
    if settings.solver != "auto" and auto.is_slow_exactly(a):  # "auto" has tried this already.
        try:
            found = _solve_by_interior_point(a, settings, raw.equilibrium.primal_dual)
            return as_refined(raw, found, "An interior-point method", size)
        except TimeLimitError:
            raise
        except SolverError:
            pass
    found = _solve_exactly(a, raw.equilibrium.x, raw.equilibrium.y, settings)
    return as_refined(raw, found, "Exact arithmetic", size)


def _polished(a: Floats, raw: NashSolution, size: float, settings: Settings) -> NashSolution:
    """Clean the support of an interior answer, and equalize one that fails the certificate."""
    given, scaled = raw.equilibrium, rescaled(a)
    x, y = _without_dust(scaled, given.x, given.y)
    is_interior = (x != given.x).any() or (y != given.y).any()
    if given.holds and not is_interior:
        return raw
    with settings.log.direct("equalize"):
        found = equalized(a, x, y) if is_interior else None
        found = found or equalized(a, given.x, given.y)
    if found is None:
        return raw
    if given.holds:
        return replace(raw, equilibrium=found)
    return as_refined(raw, found, "Solving the equations of its played strategies", size)


def _without_dust(a: Floats, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Drop each share that moves a payoff by less than its strategy loses.

    At an optimum a strategy has no share or no loss, so the smaller of the two is an error.
    """
    earned, conceded = a @ y, x @ a
    sizes = np.maximum(np.abs(a - x @ earned), 1)
    return (
        np.where(x * sizes.max(axis=1) > earned.max() - earned, x, 0.0),
        np.where(y * sizes.max(axis=0) > conceded - conceded.min(), y, 0.0),
    )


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
        if not (rows.any() and cols.any()):
            break
        leads = a[np.ix_(rows, cols)] - a[x.argmax(), y.argmax()]
        leads /= power_of_two(float(np.abs(leads).max()))
        new_x, new_y = np.zeros_like(x), np.zeros_like(y)
        new_x[rows], new_y[cols] = _equalizer(leads.T, x[rows]), _equalizer(leads, y[cols])
        if (found := certify(a, new_x, new_y)).holds:
            return found
    return None


def _equalizer(a: Floats, mix: Floats) -> Floats:
    from scipy.linalg import lstsq  # Its pivoted QR is three times as fast as the SVD.

    equations = np.vstack([a - a.mean(axis=0), np.ones(len(mix))])
    residuals = np.append(np.zeros(len(a)), 1) - equations @ mix
    step = lstsq(equations, residuals, cond=EPSILON * len(equations), lapack_driver="gelsy")[0]
    return np.asarray(mix + step, float)


def pure_safety(a: Floats) -> tuple[Floats, Floats]:
    """Return the pure maximin row and the pure minimax column, as mixes."""
    row, col = a.min(axis=1).argmax(), a.max(axis=0).argmin()
    return 1.0 * (np.arange(a.shape[0]) == row), 1.0 * (np.arange(a.shape[1]) == col)
