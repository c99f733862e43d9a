"""Seeded problems of any size whose answer is planted: chosen first, and never solved for.

A family only draws a table of flows P ≥ 0. With x and y its row and column sums, scaled to a total
of 1, the chart K_ij = P_ij / (x_i·y_j) pays exactly 1 to every row against y, and to every column
against x. So K is balanced for the weights x and y, and they are its equilibrium.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import TypeAlias

import numpy as np

from evenhand.problems.balance.build import build_problem
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.duel.duel import Duel
from evenhand.problems.game import Game
from evenhand.problems.handicaps.built_in import BUILT_IN
from evenhand.problems.numeric import Floats

HANDICAPS = ("multiplicative", "logistic", "additive")  # Those that a planted handicap undoes.
MOST_DIFFICULTY = 8  # Beyond it, rounding the chart would move the answer noticeably.
_HIGHEST_CHANCE = 0.9
_COLS_PER_ROW = 4

_Draw: TypeAlias = Callable[[np.random.Generator, int, float], Floats]


def _dense(rng: np.random.Generator, size: int, difficulty: float) -> Floats:
    return rng.uniform(0.1, 1, (size, size))


def _sparse(rng: np.random.Generator, size: int, difficulty: float) -> Floats:
    """About six cells a row. Four diagonals keep the chart, and its first half, in one piece."""
    kept, rows = rng.random((size, size)) < 2 / size, np.arange(size)
    for shift in (0, 1, size // 2, -(size // 2)):
        kept[rows, (rows + shift) % size] = True
    return np.where(kept, _dense(rng, size, difficulty), 0)


def _decomposable(rng: np.random.Generator, size: int, difficulty: float) -> Floats:
    """Two groups that barely meet."""
    group = np.arange(size) % 2
    links = np.where(group[:, None] == group, 1, 0.1 ** (difficulty + 1))
    return np.asarray(links * _dense(rng, size, difficulty))


def _lopsided(rng: np.random.Generator, size: int, difficulty: float) -> Floats:
    """Many more columns than rows, and some strategies far rarer than others."""
    shape = (size, _COLS_PER_ROW * size)
    rows, cols = (0.1 ** rng.uniform(0, difficulty, count) for count in shape)
    return np.outer(rows, cols) * rng.uniform(0.1, 1, shape)


FAMILIES: dict[str, _Draw] = {
    "dense": _dense,
    "sparse": _sparse,
    "decomposable": _decomposable,
    "lopsided": _lopsided,
}


def planted_balance(
    chart: Floats, handicap: str, value: float | None, x: Floats | None, y: Floats | None
) -> BalanceProblem:
    game = Game(chart, out_of=1 if handicap == "logistic" else None)
    return build_problem(game, handicap, value, x, y, symmetric=False)


def hit_chance(chart: Floats) -> float:
    """The factor that turns the cells of a planted Nash game into chances."""
    return _HIGHEST_CHANCE / float(chart.max())


@dataclass(frozen=True)
class Family:
    """The problems of one family, size and difficulty. A seed picks one of them."""

    name: str
    size: int
    difficulty: float

    def __str__(self) -> str:
        return f"{self.name}:{self.size}:{self.difficulty:g}"

    @property
    def shape(self) -> tuple[int, int]:
        return self.size, self.size * (_COLS_PER_ROW if self.name == "lopsided" else 1)

    def balancing(self, handicap: str, seed: int) -> tuple[BalanceProblem, Floats]:
        """A problem made by handicapping a balanced chart, and the handicaps that solve it."""
        rng = np.random.default_rng(seed)
        flows = FAMILIES[self.name](rng, self.size, self.difficulty)
        flows /= flows.sum()
        x, y = flows.sum(axis=1), flows.sum(axis=0)
        balanced, is_rate = flows / np.outer(x, y), handicap == "logistic"
        value = _HIGHEST_CHANCE / balanced.max() if is_rate else 1.0
        r, c = (np.log(10) * self.difficulty * rng.uniform(-0.5, 0.5, n) for n in self.shape)
        function = BUILT_IN[handicap]()
        chart = function.payoff(value * balanced, -r[:, None], -c)
        problem = planted_balance(chart, handicap, value, x, y)
        return problem, function.to_handicaps(np.concatenate([r, c]))

    def nash(self, seed: int) -> tuple[Floats, Floats, Floats]:
        """A game of value 1, and its only equilibrium, which plays half of the rows.

        Every other strategy loses by a margin that shrinks with the difficulty.
        """
        rng = np.random.default_rng(seed)
        flows, played = FAMILIES[self.name](rng, self.size, self.difficulty), (self.size + 1) // 2
        flows /= flows[:played, :played].sum()
        x, y = flows[:, :played].sum(axis=1), flows[:played].sum(axis=0)
        margin = 0.1 ** (self.difficulty + 1)
        x[played:] /= 1 - margin * rng.uniform(1, 2, len(x) - played)
        y[played:] /= 1 + margin * rng.uniform(1, 2, len(y) - played)
        chart = flows / np.outer(x, y)
        x[played:] = y[played:] = 0
        rows, cols = (rng.permutation(count) for count in self.shape)
        return chart[np.ix_(rows, cols)], x[rows], y[cols]

    def duel(self, seed: int) -> tuple[Duel, float]:
        """A duel in which one fighter or the other takes one hit; and the row's chance to hit.

        Those chances are a multiple of the Nash game. Every stage game is then that game, shifted
        and scaled, and the duel has the values of the simple fight.
        """
        chart = self.nash(seed)[0]
        chance = hit_chance(chart)
        hits = (chance * chart).tolist()
        outcomes = {
            (f"R{i + 1}", f"C{j + 1}"): [(hits[i][j], 0, 1), (1 - hits[i][j], 1, 0)]
            for i, j in product(*map(range, self.shape))
        }
        return Duel(outcomes), chance
