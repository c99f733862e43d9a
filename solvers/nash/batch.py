"""Certified equilibria of a stack of games, `games[:, :, g]`, by one solve for them all."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evenhand.models.base import DeclaredNash
from evenhand.models.catalog import declare_nash
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import EPSILON, Floats, Mask
from evenhand.solvers.backends.base import Clock, Route, Settings
from evenhand.solvers.nash import batch_simplex
from evenhand.solvers.nash.exact_simplex import exact_equilibrium
from evenhand.solvers.nash.solve import NEAR, rescaled

TOLERANCE = 1e-10
_DUST = 1e-13
_ROOM_STEP = 32  # Stacks of about one size share a model.
_MOST_REUSED_CELLS = 2_000  # Beyond this, compiling a model with parameters no longer pays.


@dataclass
class StackSolver:
    name: str
    route: Route | None  # None is the batched simplex.
    settings: Settings
    clock: Clock
    refined: int = 0  # The games on which the solver's own answer failed the certificate.
    _models: dict[tuple[int, ...], Any] = field(default_factory=dict)

    def solve(self, games: Floats) -> tuple[Floats, Floats]:
        """The rows' mixes and the columns' mixes, one column a game."""
        self.clock.check()
        # Cells that differ only by rounding are not worth magnifying.
        scaled = rescaled(games, least_span=1e-7)
        x, y = (
            _cleaned(*batch_simplex.solve(scaled)) if self.route is None else self._solve_lp(scaled)
        )
        if not self.settings.refine:
            return x, y
        failed = np.flatnonzero(~is_equilibrium(games, x, y))
        self.refined += len(failed)
        if failed.size and self.route is not None:
            x[:, failed], y[:, failed] = _cleaned(*batch_simplex.solve(scaled[..., failed]))
            failed = failed[~is_equilibrium(games[..., failed], x[:, failed], y[:, failed])]
        for g in failed:
            x[:, g], y[:, g] = exact_equilibrium(games[..., g], x[:, g], y[:, g], self.clock)
        return x, y

    def _solve_lp(self, scaled: Floats) -> tuple[Floats, Floats]:
        assert self.route is not None
        model = self._declared(np.moveaxis(scaled, -1, 0), self.route)
        # The time limit is the whole duel's, and each of its LPs is short.
        report = self.route.solve(self.name, model.native, replace(self.settings, time_limit=None))
        if report.has_point:
            x, y = _cleaned(*(mixes.T for mixes in model.strategies()))
            gap = against_cols(scaled, y).max(axis=0) - against_rows(scaled, x).min(axis=0)
            allowed = NEAR * max(np.abs(scaled).max(), 1) if self.settings.refine else np.inf
            if gap.max() <= allowed:
                return x, y
        raise SolverError(
            f"{self.name} stopped with the status {report.status} and no equilibrium. Try another "
            "solver, or --verbose (verbose=True) for its log."
        )

    def _declared(self, games: Floats, route: Route) -> DeclaredNash:
        shape = (-(-len(games) // _ROOM_STEP) * _ROOM_STEP, *games.shape[1:])
        is_small = math.prod(shape) <= _MOST_REUSED_CELLS
        if not (is_small and route.language == "cvxpy" and route.gives_duals):
            return declare_nash(games, route.language, with_dual=not route.gives_duals)
        from evenhand.models.nash.lp_reused import ReusedNashLP

        model = self._models[shape] = self._models.get(shape) or ReusedNashLP(*shape)
        model.load(games)
        return model


def against_cols(games: Floats, y: Floats) -> Floats:
    """What each row earns against the columns' mixes."""
    return np.asarray(np.einsum("ijg,jg->ig", games, y))


def against_rows(games: Floats, x: Floats) -> Floats:
    """What each column concedes to the rows' mixes."""
    return np.asarray(np.einsum("ijg,ig->jg", games, x))


def is_equilibrium(games: Floats, x: Floats, y: Floats) -> Mask:
    """Whether the gap is tiny beside the cells that are played."""
    sizes = np.abs(games)
    row_sizes, col_sizes = against_cols(sizes, y), against_rows(sizes, x)
    conceded = (against_cols(games, y) - 8 * EPSILON * row_sizes).max(axis=0)
    secured = (against_rows(games, x) + 8 * EPSILON * col_sizes).min(axis=0)
    return np.asarray(conceded - secured <= TOLERANCE * (x * row_sizes).sum(axis=0))


def _cleaned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Mixes without dust, which would matter where the other moves hurt nobody."""
    x, y = (np.where(mix > _DUST * mix.sum(axis=0), mix, 0) for mix in (x, y))
    return x / x.sum(axis=0), y / y.sum(axis=0)
