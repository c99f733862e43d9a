"""Enumerating patches on a simulator without chance, where one game tells a matchup's result.

The surrogate sees neither a lone even point on a plateau nor one that takes several coarse steps
at once. This tries every patch if they are few, and is otherwise a large neighbourhood search.
"""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from evenhand.problems.numeric import Floats
from evenhand.solvers.tune.games.playing import Player
from evenhand.solvers.tune.objective import Objective

_MOST_PATCHES, _MOST_A_MOVE = 1_000_000, 30_000  # Patches that are compared at once.
_MOST_VALUES = 400  # Of a knob whose every value is tried.
_SPREAD_VALUES = 17  # Of a knob in a neighbourhood, besides the nearest.
_LEAST_MOVES, _IDLE_MOVES = 6, 12  # That the calls are to last for, and that end the search.
_MOST_REFUSALS = 20_000  # Patches that a move checks on the limits.


class Enumeration:
    """A search that calls the simulator once for each matchup and values of its own knobs.

    Attributes:
        is_complete: Whether every allowed patch was compared.
    """

    def __init__(
        self,
        objective: Objective,
        player: Player,
        allowed: tuple[Floats, Floats],
        seats: int,
        calls: int,
    ) -> None:
        problem = self._problem = objective.problem
        self._objective, self._player, self._allowed = objective, player, allowed
        self._seats, self._left = seats, calls // seats
        self._holds = problem.holdings[problem.pairs].sum(axis=1) > 0  # By pair and knob.
        self._known: dict[tuple[int, bytes], float] = {}
        self.is_complete = False

    def improved(self, patch: Floats, rng: np.random.Generator) -> Floats:
        """Return the best patch that the calls can find, starting from an allowed one."""
        problem, (low, high) = self._problem, self._allowed
        knobs = np.flatnonzero(problem.is_movable & (low < high)).tolist()
        whole = {knob: self._every_value(knob) for knob in knobs}
        if all(map(len, whole.values())) and self._fits(whole, self._left, _MOST_PATCHES):
            patch, self.is_complete = self._best(patch, whole)
            return patch
        calls_a_move, idle = self._left // _LEAST_MOVES, 0
        while idle < max(_IDLE_MOVES, len(knobs)):
            grids = self._neighbourhood(patch, knobs, min(calls_a_move, self._left), rng)
            if not grids:
                break
            better, _ = self._best(patch, grids)
            idle = idle + 1 if (better == patch).all() else 0
            patch = better
        return patch

    def _neighbourhood(
        self, patch: Floats, knobs: list[int], calls: int, rng: np.random.Generator
    ) -> dict[int, Floats]:
        """Return values to try for as many random knobs as the calls allow."""
        problem, (low, high) = self._problem, self._allowed
        grids: dict[int, Floats] = {}
        for knob in rng.permutation(knobs).tolist():
            shares = (np.arange(_SPREAD_VALUES) + rng.random()) / _SPREAD_VALUES
            spread = low + np.outer(shares, high - low)
            near = [patch - problem.steps, patch + problem.steps]
            tried = problem.nearest(np.vstack([spread, *near])).clip(low, high)[:, knob]
            stay = np.clip(problem.today[knob], low[knob], high[knob])
            values = np.unique([*tried, patch[knob], stay])
            if not self._fits(grids | {knob: values}, calls, _MOST_A_MOVE):
                break
            grids[knob] = values
        return grids

    def _every_value(self, knob: int) -> Floats:
        """Return a knob's allowed values, or none if they are too many."""
        low, high = (end[knob] for end in self._allowed)
        step, today = self._problem.steps[knob], self._problem.today[knob]
        if high - low >= _MOST_VALUES * step:
            return np.zeros(0)
        counts = np.arange(round((low - today) / step), round((high - today) / step) + 1)
        return np.asarray(today + step * counts)

    def _fits(self, grids: dict[int, Floats], calls: int, patches: int) -> bool:
        sizes = [len(values) for values in grids.values()]
        if math.prod(sizes) > patches:
            return False
        needed = np.where(self._holds[:, list(grids)], sizes, 1).prod(axis=1)
        return bool(needed.sum() <= calls)

    def _best(self, patch: Floats, grids: dict[int, Floats]) -> tuple[Floats, bool]:
        """Return the allowed patch of least cost on these grids, and whether that is certain."""
        problem, knobs = self._problem, list(grids)
        axes = np.meshgrid(*grids.values(), indexing="ij", sparse=True)
        objective, chances = self._objective, self._tables(patch, grids)
        costs = np.zeros([len(values) for values in grids.values()])
        for strategy, shares in enumerate(problem.shares):
            edge = sum(shares[pair] * (chances[pair] - 0.5) for pair in np.flatnonzero(shares))
            costs += objective.of_edges(np.asarray(edge), np.zeros(1), strategy)
        for knob, axis in zip(knobs, axes, strict=True):
            costs += objective.of_changes(axis, knob)
        if problem.matchup_range:
            for pair, table in enumerate(chances):
                costs += objective.of_matchups(table, pair)
        for index in costs.argsort(axis=None, kind="stable")[:_MOST_REFUSALS]:
            places, found = np.unravel_index(index, costs.shape), patch.copy()
            found[knobs] = [grids[knob][k] for knob, k in zip(knobs, places, strict=True)]
            if problem.allows(found):
                return found, True
        return patch, False

    def _tables(self, patch: Floats, grids: dict[int, Floats]) -> list[Floats]:
        """Return each pair's chances, with an axis for each grid. Only its own knobs' are long."""
        knobs, missing, wanted = list(grids), {}, []
        for pair, holds in enumerate(self._holds):
            axes: list[Sequence[float]] = [
                grids[knob].tolist() if holds[knob] else [patch[knob]] for knob in knobs
            ]
            keys = []
            for values in product(*axes):
                tried = patch.copy()
                tried[knobs] = values
                keys.append(key := (pair, tried[holds].tobytes()))
                if key not in self._known:
                    missing[key] = pair, tried
            wanted.append((keys, [len(axis) for axis in axes]))
        chances = self._player.play_once(list(missing.values()), self._seats)
        self._known.update(zip(missing, chances.tolist(), strict=True))
        self._left -= len(missing)
        return [np.reshape([self._known[key] for key in keys], shape) for keys, shape in wanted]
