"""From a matrix and constraints on its mixes to a certified equilibrium within them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand.models.base import Language
from evenhand.models.nash.base import PricedMixes
from evenhand.models.nash.catalog import declare_constrained
from evenhand.problems.errors import SolverError, TimeLimitError
from evenhand.problems.numeric import Floats, power_of_two
from evenhand.problems.options import option
from evenhand.problems.play_constraints import SIDES, AllowedMixes
from evenhand.solvers import auto
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import Backend, stopped
from evenhand.solvers.backends.settings import NEAR, Clock, Settings
from evenhand.solvers.nash.conflicts import check_some_mix
from evenhand.solvers.nash.constrained_certificate import ConstrainedEquilibrium, certify_within
from evenhand.solvers.nash.exact_simplex import exact_within
from evenhand.solvers.nash.solve import FARTHEST, NashSolution, as_refined, safe_size

_EXACT = "exact"  # The constrained LP in exact arithmetic. It can't be asked for by name.


@dataclass(frozen=True, eq=False)
class _Game:
    a: Floats
    rows: AllowedMixes
    cols: AllowedMixes

    def certify(self, answer: PricedMixes) -> ConstrainedEquilibrium:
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
) -> tuple[NashSolution, PricedMixes]:
    choice, size = auto.for_nash(settings.solver, settings.refine), safe_size(a)
    game, solver = _Game(a / size, *allowed), registry.find(choice.solver)
    if solver.is_simplex:
        raise SolverError(
            f"{solver.name} can't take constraints on the mixes, or teams. Use an LP solver, such "
            f"as {option('solver', 'highs')}."
        )
    backend = selection.nash_backend(solver, languages)
    if backend.name == "IPOPT":  # CVXPY's adaptive barrier can fail on an equality's two lines.
        backend = replace(backend, options={"mu_strategy": "monotone", **backend.options})
    try:
        found = game.certify(_solve_lp(game, solver.name, backend, settings))
        answer = NashSolution(found, solver.name, backend.language)
    except TimeLimitError:
        raise
    except SolverError as error:
        game.check_some_mixes(settings, (None, None))
        notes = replace(choice, fallback=choice.fallback and _EXACT).after(error).notes
        everything = PricedMixes(*map(np.ones, (*a.shape, *(len(one.lines) for one in allowed))))
        found = _exactly(game, everything, settings)
        answer = NashSolution(found, _EXACT, None, notes=notes)
    if not found.holds and settings.refine:
        found, how = _refined(game, found, settings)
        answer = as_refined(answer, found, how, size)
    elif not found.holds and not (game.rows.admits(found.x) and game.cols.admits(found.y)):
        game.check_some_mixes(settings, (found.x, found.y))
        answer = replace(answer, notes=(f"The mixes of {solver.name} miss the constraints.",))
    priced = PricedMixes(found.x, found.y, found.p * size, found.q * size)
    return replace(answer, equilibrium=found.times(size)), priced


def _solve_lp(game: _Game, name: str, backend: Backend, settings: Settings) -> PricedMixes:
    """Constraints can force the value anywhere, so a typical cell sets the origin and the scale."""
    leads = game.a - np.quantile(game.a, 0.5, method="lower")
    span = float(np.quantile(np.abs(leads[leads != 0]), 0.5, method="lower")) if leads.any() else 1
    scaled = replace(game, a=np.clip(leads / span, -FARTHEST, FARTHEST))
    G, H = game.rows.lines, game.cols.lines
    model = declare_constrained(scaled.a, G, H, backend.language, not backend.gives_duals)
    clock = Clock(name, settings.time_limit)
    run = backend.solve(name, "constrained-nash", model.native, settings)
    if run.has_point:
        found = scaled.certify(model.solution())
        miss = np.r_[found.gap / max(np.abs(scaled.a).max(), 1), G @ found.x, H @ found.y].max()
        if miss <= (NEAR if settings.refine else np.inf):
            return PricedMixes(found.x, found.y, found.p * span, found.q * span)
    if not run.claims_optimal:
        clock.check()
    raise stopped(name, run, "equilibrium")


def _refined(
    game: _Game, raw: ConstrainedEquilibrium, settings: Settings
) -> tuple[ConstrainedEquilibrium, str]:
    with settings.log.direct("equalize"):
        found = _equalized(game, raw)
    if found:
        return found, "Solving the equations of its played strategies"
    game.check_some_mixes(settings, (raw.x, raw.y))
    return _exactly(game, raw.priced, settings), "Exact arithmetic"


def _exactly(game: _Game, start: PricedMixes, settings: Settings) -> ConstrainedEquilibrium:
    clock = Clock("Exact arithmetic", settings.time_limit)
    with settings.log.direct(_EXACT):
        answer = exact_within(game.a, game.rows.loosened, game.cols.loosened, start, clock)
    return game.certify(answer)


def _equalized(game: _Game, raw: ConstrainedEquilibrium) -> ConstrainedEquilibrium | None:
    """Change the answer as little as makes played strategies tie, and priced lines tight."""
    for dust in (1e-12, 1e-8, 1e-6, 1e-4):
        rows, cols = raw.x > dust, raw.y > dust
        leads = game.a[np.ix_(rows, cols)] - game.a[raw.x.argmax(), raw.y.argmax()]
        unit = power_of_two(float(np.abs(leads).max()))
        row_lines, col_lines = raw.p > dust * unit, raw.q > dust * unit
        G, H = game.rows.lines[np.ix_(row_lines, rows)], game.cols.lines[np.ix_(col_lines, cols)]
        x, y, p, q = map(np.zeros_like, raw.priced)
        x[rows], q[col_lines] = _equalizer(leads / unit, G, H, raw.x[rows], raw.q[col_lines] / unit)
        y[cols], p[row_lines] = _equalizer(
            -leads.T / unit, H, G, raw.y[cols], raw.p[row_lines] / unit
        )
        if (found := game.certify(PricedMixes(x, y, p * unit, q * unit))).holds:
            return found
    return None


def _equalizer(a: Floats, G: Floats, H: Floats, x: Floats, q: Floats) -> list[Floats]:
    """The nearest x and q with equal entries in aᵀ·x + Hᵀ·q, G·x = 0 and Σx = 1."""
    ties = np.c_[a.T, H.T]
    on_mix = np.pad(np.vstack([G, np.ones(len(x))]), ((0, 0), (0, len(q))))
    equations, point = np.vstack([ties - ties.mean(axis=0), on_mix]), np.r_[x, q]
    misses = np.append(np.zeros(len(equations) - 1), 1) - equations @ point
    return np.split(point + np.linalg.lstsq(equations, misses)[0], [len(x)])
