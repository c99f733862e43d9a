"""Certified equilibria of a stack of games, `games[:, :, g]`, with many games in each solve."""

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from evenhand.models.nash.specs import AnyNashLP, declare_nash
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.base import NashMethod, stopped
from evenhand.solvers.backends.highs_ import ResumingHighs
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.nash import batch_simplex
from evenhand.solvers.nash.certificate import (
    BATCH_GAP_TOLERANCE,
    against_cols,
    against_rows,
    is_equilibrium,
)
from evenhand.solvers.nash.exact_simplex import exact_equilibrium, exact_stage
from evenhand.solvers.nash.solve import is_near, rescaled, too_far
from evenhand.solvers.solve import Route

if TYPE_CHECKING:
    from evenhand.models.nash.stacked_cvxpy import ReusedNashLP

_NEGLIGIBLE_SHARE = 1e-13
_CAPACITY_STEP = 32  # Stacks of about one size share a model.
_MOST_REUSED_CELLS = 2_000  # Beyond this, compiling a model with parameters no longer pays.


@dataclass
class BatchSolver:
    name: str
    route: Route | None  # With no method either, the batched simplex solves.
    settings: Settings
    clock: Clock
    method: NashMethod | None = None
    refined: int = 0  # The games on which the solver's own answer failed the certificate.
    _models: dict[tuple[int, ...], "ReusedNashLP"] = field(default_factory=dict)

    def solve(self, games: Floats, tolerance: float = BATCH_GAP_TOLERANCE) -> tuple[Floats, Floats]:
        """Return `x[row, game]` and `y[column, game]`, refined where the certificate fails."""
        self.clock.check()
        # Rescaling must not magnify cells that differ only by rounding.
        scaled = rescaled(games, least_span=1e-7)
        if self.method:
            x, y = self._by_method(self.method, scaled)
        elif self.route:
            x, y = self._by_lps(self.route, scaled)
        else:
            x, y = self._by_simplex(scaled)
        if not self.settings.refine:
            return x, y
        failed = np.flatnonzero(~is_equilibrium(games, x, y, tolerance))
        self.refined += len(failed)
        if failed.size and (self.route or self.method):
            x[:, failed], y[:, failed] = self._by_simplex(scaled[..., failed])
            failed = failed[
                ~is_equilibrium(games[..., failed], x[:, failed], y[:, failed], tolerance)
            ]
        for g in failed:
            with exact_stage(self.settings, self.clock) as clock:
                x[:, g], y[:, g] = exact_equilibrium(games[..., g], x[:, g], y[:, g], clock)
        return x, y

    def _by_simplex(self, scaled: Floats) -> tuple[Floats, Floats]:
        with self.settings.log.direct("simplex"):
            return _cleaned(*batch_simplex.solve(scaled))

    def _by_method(self, method: NashMethod, scaled: Floats) -> tuple[Floats, Floats]:
        mixes = []
        for game in np.moveaxis(scaled, -1, 0):
            self.clock.check()
            mixes.append(method.solve(self.name, game, self.settings, self.clock))
        x, y = _cleaned(*(np.column_stack(side) for side in zip(*mixes, strict=True)))
        if not self._are_near(scaled, x, y):
            raise too_far(self.name)
        return x, y

    def _are_near(self, scaled: Floats, x: Floats, y: Floats) -> bool:
        gap = against_cols(scaled, y).max(axis=0) - against_rows(scaled, x).min(axis=0)
        return is_near(gap.max(), scaled, self.settings)

    def _by_lps(self, route: Route, scaled: Floats) -> tuple[Floats, Floats]:
        """Solve in parts if the solver resumes: reused models cost less than a large new one."""
        most, count = _MOST_REUSED_CELLS // scaled[..., 0].size, scaled.shape[-1]
        if not (isinstance(route.backend, ResumingHighs) and 0 < most < count):
            return self._solve_lp(route, scaled)
        parts = [self._solve_lp(route, scaled[..., g : g + most]) for g in range(0, count, most)]
        x, y = (np.hstack(side) for side in zip(*parts, strict=True))
        return x, y

    def _solve_lp(self, route: Route, scaled: Floats) -> tuple[Floats, Floats]:
        model = self._declared(route, np.moveaxis(scaled, -1, 0))
        # The time limit is the whole duel's, and each of its LPs is short.
        run = route.solve(model.native, replace(self.settings, time_limit=None))
        if run.has_point:
            x, y = _cleaned(*(mixes.T for mixes in model.strategies()))
            if self._are_near(scaled, x, y):
                return x, y
        raise stopped(self.name, run, "equilibrium")

    def _declared(self, route: Route, games: Floats) -> "AnyNashLP | ReusedNashLP":
        most, gives_duals = _MOST_REUSED_CELLS // games[0].size, route.backend.gives_duals
        if not (len(games) <= most and route.language == "cvxpy" and gives_duals):
            return declare_nash(games, route.language, with_dual=not gives_duals)
        from evenhand.models.nash.stacked_cvxpy import ReusedNashLP

        capacity = min(math.ceil(len(games) / _CAPACITY_STEP) * _CAPACITY_STEP, most)
        shape = (capacity, *games.shape[1:])
        if shape not in self._models:
            self._models[shape] = ReusedNashLP(*shape)
        self._models[shape].load(games)
        return self._models[shape]


def _cleaned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Round tiny shares to 0. Where the other moves hurt nobody, they would decide a duel."""
    x, y = (np.where(mix > _NEGLIGIBLE_SHARE * mix.sum(axis=0), mix, 0) for mix in (x, y))
    return x / x.sum(axis=0), y / y.sum(axis=0)
