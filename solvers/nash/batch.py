"""Certified equilibria of a stack of games, `games[:, :, g]`, with many games in each solve."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evenhand.models.nash.base import DeclaredNash
from evenhand.models.nash.catalog import declare_nash
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.base import Backend, NashMethod, stopped
from evenhand.solvers.backends.highs_ import ResumingHighs
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.nash import batch_simplex
from evenhand.solvers.nash.certificate import (
    BATCH_GAP_TOLERANCE,
    against_cols,
    against_rows,
    is_equilibrium,
)
from evenhand.solvers.nash.exact_simplex import exact_equilibrium
from evenhand.solvers.nash.solve import is_near, rescaled, too_far

_DUST = 1e-13
_ROOM_STEP = 32  # Stacks of about one size share a model.
_MOST_REUSED_CELLS = 2_000  # Beyond this, compiling a model with parameters no longer pays.


@dataclass
class BatchSolver:
    name: str
    backend: Backend | None  # With no method either, the batched simplex solves.
    settings: Settings
    clock: Clock
    method: NashMethod | None = None
    refined: int = 0  # The games on which the solver's own answer failed the certificate.
    _models: dict[tuple[int, ...], Any] = field(default_factory=dict)

    def solve(self, games: Floats, tolerance: float = BATCH_GAP_TOLERANCE) -> tuple[Floats, Floats]:
        """The rows' mixes and the columns' mixes, one column a game."""
        self.clock.check()
        # Rescaling must not magnify cells that differ only by rounding.
        scaled = rescaled(games, least_span=1e-7)
        if self.method:
            x, y = self._by_method(self.method, scaled)
        else:
            x, y = self._by_simplex(scaled) if self.backend is None else self._by_lps(scaled)
        if not self.settings.refine:
            return x, y
        failed = np.flatnonzero(~is_equilibrium(games, x, y, tolerance))
        self.refined += len(failed)
        if failed.size and (self.backend or self.method):
            x[:, failed], y[:, failed] = self._by_simplex(scaled[..., failed])
            failed = failed[
                ~is_equilibrium(games[..., failed], x[:, failed], y[:, failed], tolerance)
            ]
        for g in failed:
            with self.settings.log.direct("simplex"):
                x[:, g], y[:, g] = exact_equilibrium(games[..., g], x[:, g], y[:, g], self.clock)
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

    def _by_lps(self, scaled: Floats) -> tuple[Floats, Floats]:
        """For a solver that resumes, several reused models cost less than one large new one."""
        most, count = _MOST_REUSED_CELLS // scaled[..., 0].size, scaled.shape[-1]
        if not (isinstance(self.backend, ResumingHighs) and 0 < most < count):
            return self._solve_lp(scaled)
        parts = [self._solve_lp(scaled[..., g : g + most]) for g in range(0, count, most)]
        x, y = (np.hstack(side) for side in zip(*parts, strict=True))
        return x, y

    def _solve_lp(self, scaled: Floats) -> tuple[Floats, Floats]:
        assert self.backend is not None
        model = self._declared(np.moveaxis(scaled, -1, 0), self.backend)
        # The time limit is the whole duel's, and each of its LPs is short.
        run = self.backend.solve(
            self.name, "nash", model.native, replace(self.settings, time_limit=None)
        )
        if run.has_point:
            x, y = _cleaned(*(mixes.T for mixes in model.strategies()))
            if self._are_near(scaled, x, y):
                return x, y
        raise stopped(self.name, run, "equilibrium")

    def _declared(self, games: Floats, backend: Backend) -> DeclaredNash:
        most = _MOST_REUSED_CELLS // games[0].size
        if not (len(games) <= most and backend.language == "cvxpy" and backend.gives_duals):
            return declare_nash(games, backend.language, with_dual=not backend.gives_duals)
        from evenhand.models.nash.lp_cvxpy import ReusedNashLP

        shape = (min(-(-len(games) // _ROOM_STEP) * _ROOM_STEP, most), *games.shape[1:])
        model = self._models[shape] = self._models.get(shape) or ReusedNashLP(*shape)
        model.load(games)
        return model


def _cleaned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Round tiny shares to 0. Where the other moves hurt nobody, they would decide a duel."""
    x, y = (np.where(mix > _DUST * mix.sum(axis=0), mix, 0) for mix in (x, y))
    return x / x.sum(axis=0), y / y.sum(axis=0)
