"""From a matrix and constraints on its mixes to a certified equilibrium within them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand.models.base import Language
from evenhand.models.nash.base import PrimalDual
from evenhand.models.nash.specs import CONSTRAINED
from evenhand.problems.errors import SolverError, TimeLimitError
from evenhand.problems.numeric import Floats, power_of_two
from evenhand.problems.options import option
from evenhand.problems.play_constraints import SIDES, AllowedMixes
from evenhand.solvers import auto
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.base import stopped
from evenhand.solvers.backends.settings import NEAR, Clock, Settings
from evenhand.solvers.nash.certificate import ConstrainedEquilibrium, certify_within
from evenhand.solvers.nash.conflicts import check_some_mix
from evenhand.solvers.nash.exact_simplex import exact_stage, exact_within
from evenhand.solvers.nash.interior_point import interior_iterates
from evenhand.solvers.nash.solve import (
    FARTHEST,
    SUPPORT_THRESHOLDS,
    NashSolution,
    as_refined,
    choice_for,
    safe_size,
    with_interior_point,
    with_pivot_limit,
)
from evenhand.solvers.solve import Route, choose, with_fallback

_EXACT = "exact"  # The constrained LP in exact arithmetic. It can't be asked for by name.


@dataclass(frozen=True, eq=False)
class _Game:
    a: Floats
    rows: AllowedMixes
    cols: AllowedMixes

    def certify(self, answer: PrimalDual) -> ConstrainedEquilibrium:
        return certify_within(self.a, self.rows, self.cols, answer)

    def check_some_mixes(self, settings: Settings, found: Sequence[Floats | None]) -> None:
        for side, allowed, mix in zip(SIDES, (self.rows, self.cols), found, strict=True):
            if mix is None or not (allowed.loosened @ mix <= 0).all():
                check_some_mix(side, allowed, settings)


def solve_constrained(
    a: Floats,
    allowed: tuple[AllowedMixes, AllowedMixes],
    languages: Sequence[Language],
    settings: Settings,
) -> NashSolution:
    """Return an equilibrium within the constraints."""
    choice, size = choice_for(CONSTRAINED, _EXACT, languages, settings), safe_size(a)
    game = _Game(a / size, *allowed)
    if registry.find(choice.solver).is_simplex:
        raise SolverError(
            f"{choice.solver} can't take constraints on the mixes, or teams. Use an LP solver, "
            f"such as {option('solver', 'highs')}."
        )
    route = choose(CONSTRAINED, choice.solver, languages)
    route = with_pivot_limit(route, a, settings)
    if route.backend.name == "IPOPT":  # Its adaptive barrier can fail on two opposite inequalities.
        route = route.with_defaults({"mu_strategy": "monotone"})

    def attempt(name: str) -> ConstrainedEquilibrium:
        if name == auto.INTERIOR:
            return _by_interior_point(game, None, settings)
        if name != route.solver:
            sizes = (*a.shape, *(len(side.matrix) for side in allowed))
            return _exactly(game, PrimalDual(*map(np.ones, sizes)), settings)
        try:
            return game.certify(_solve_lp(game, route, settings))
        except SolverError as error:
            if not isinstance(error, TimeLimitError):  # The constraints may be the cause.
                game.check_some_mixes(settings, (None, None))
            raise

    found, choice = with_fallback(with_interior_point(choice, a), attempt)
    language = route.language if choice.solver == route.solver else None
    answer = NashSolution(found, choice.solver, language, notes=choice.notes)
    if not found.holds and settings.refine:
        found, how = _refined(game, found, settings)
        answer = as_refined(answer, found, how, size)
    elif not found.holds and not (game.rows.admits(found.x) and game.cols.admits(found.y)):
        game.check_some_mixes(settings, (found.x, found.y))
        answer = replace(answer, notes=(f"The mixes of {route.solver} miss the constraints.",))
    return replace(answer, equilibrium=found.times(size))


def typical_size(leads: Floats) -> float:
    """Return the median size of the entries that are not 0, or 1 if there are none."""
    return float(np.quantile(np.abs(leads[leads != 0]), 0.5, method="lower")) if leads.any() else 1


def _solve_lp(game: _Game, route: Route, settings: Settings) -> PrimalDual:
    """Solve the LP of a rescaled chart, and raise unless the answer is near an equilibrium."""
    from evenhand.models.nash.constrained_cvxpy import ConstrainedLP

    # Constraints can force the value anywhere, so a typical cell sets the origin and the scale.
    leads = game.a - np.quantile(game.a, 0.5, method="lower")
    span = typical_size(leads)
    scaled = replace(game, a=np.clip(leads / span, -FARTHEST, FARTHEST))
    G, H = game.rows.matrix, game.cols.matrix
    model = ConstrainedLP(scaled.a, G, H, with_dual=not route.backend.gives_duals)
    clock = Clock(route.solver, settings.time_limit)
    run = route.solve(model.native, settings)
    if run.has_point:
        found = scaled.certify(model.solution())
        error = np.r_[found.gap / max(np.abs(scaled.a).max(), 1), G @ found.x, H @ found.y].max()
        if error <= (NEAR if settings.refine else np.inf):
            return PrimalDual(found.x, found.y, found.p * span, found.q * span)
    if not run.claims_optimal:
        clock.check()
    raise stopped(route.solver, run, "equilibrium")


def _refined(
    game: _Game, raw: ConstrainedEquilibrium, settings: Settings
) -> tuple[ConstrainedEquilibrium, str]:
    with settings.log.direct("equalize"):
        found = _equalized(game, raw)
    if found:
        return found, "Solving the equations of its played strategies"
    game.check_some_mixes(settings, (raw.x, raw.y))
    if auto.is_slow_exactly(game.a):
        try:
            return _by_interior_point(game, raw.primal_dual, settings), "An interior-point method"
        except TimeLimitError:
            raise
        except SolverError:
            pass
    return _exactly(game, raw.primal_dual, settings), "Exact arithmetic"


def _by_interior_point(
    game: _Game, near: PrimalDual | None, settings: Settings
) -> ConstrainedEquilibrium:
    """Return the first iterate that is certified, with its dust removed where that is possible."""
    clock = Clock(auto.INTERIOR, settings.time_limit)
    with settings.log.direct(auto.INTERIOR):
        iterates = interior_iterates(game.a, game.rows.matrix, game.cols.matrix, clock, near)
        # No iterate has a share of exactly 0, which a ban needs.
        trimmed = (z._replace(x=_trimmed(z.x), y=_trimmed(z.y)) for z in iterates)
        found = next(one for one in map(game.certify, trimmed) if one.holds)
    with settings.log.direct("equalize"):
        return _equalized(game, found) or found


def _trimmed(mix: Floats) -> Floats:
    return np.where(mix > SUPPORT_THRESHOLDS[0], mix, 0.0)


def _exactly(game: _Game, start: PrimalDual, settings: Settings) -> ConstrainedEquilibrium:
    with exact_stage(settings, name=_EXACT) as clock:
        answer = exact_within(game.a, game.rows.loosened, game.cols.loosened, start, clock)
    return game.certify(answer)


def _equalized(game: _Game, raw: ConstrainedEquilibrium) -> ConstrainedEquilibrium | None:
    """Change the answer as little as makes played strategies tie, and active constraints tight."""
    for threshold in SUPPORT_THRESHOLDS:
        rows, cols = raw.x > threshold, raw.y > threshold
        leads = game.a[np.ix_(rows, cols)] - game.a[raw.x.argmax(), raw.y.argmax()]
        unit = power_of_two(float(np.abs(leads).max()))
        active_p, active_q = raw.p > threshold * unit, raw.q > threshold * unit
        G, H = game.rows.matrix[np.ix_(active_p, rows)], game.cols.matrix[np.ix_(active_q, cols)]
        x, y, p, q = map(np.zeros_like, raw.primal_dual)
        leads /= unit
        x[rows], q[active_q] = _equalizer(leads, G, H, raw.x[rows], raw.q[active_q] / unit)
        y[cols], p[active_p] = _equalizer(-leads.T, H, G, raw.y[cols], raw.p[active_p] / unit)
        if (found := game.certify(PrimalDual(x, y, p * unit, q * unit))).holds:
            return found
    return None


def _equalizer(a: Floats, G: Floats, H: Floats, x: Floats, q: Floats) -> list[Floats]:
    """Return the nearest x and q with equal entries in aᵀ·x + Hᵀ·q, G·x = 0 and Σx = 1."""
    ties = np.c_[a.T, H.T]
    on_mix = np.pad(np.vstack([G, np.ones(len(x))]), ((0, 0), (0, len(q))))
    equations, point = np.vstack([ties - ties.mean(axis=0), on_mix]), np.r_[x, q]
    residuals = np.append(np.zeros(len(equations) - 1), 1) - equations @ point
    return np.split(point + np.linalg.lstsq(equations, residuals)[0], [len(x)])
