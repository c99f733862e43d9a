"""Seeded seasons, simulators, logs and stat sheets.

A `KnownGame` also gives its true win rates under any patch, which is a handicap for each strategy.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from evenhand.problems.examples import arena
from evenhand.problems.examples.real_games import paired_noise, win_rates
from evenhand.problems.matches import Matches
from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.tune.stats import SHARED, Range, SheetSpelling, Stat, Stats, StatSheet

# A handicap of h divides hit points by exp(h / this), which takes roughly h off the log odds.
HANDICAP_PER_LOG_HP = 4.0
_MOST_GAMES_AT_ONCE = 10_000  # A fight keeps every round of its games in memory.
_GAMES_A_PLAYER = 20
_LOYALTY = 0.6  # The share of games in which a player takes their main strategy without thinking.


@dataclass(frozen=True, eq=False)
class KnownGame(ABC):
    """A symmetric game as it is today.

    Attributes:
        wins: The games that each strategy has won against each other one so far.
        budget: How many more may be played, at any patch.
        bound: The largest size of a handicap.
    """

    wins: Floats
    budget: int
    bound: float

    @abstractmethod
    def chances(self, handicaps: Floats) -> Floats:
        """Return the true chance of each strategy against each other one."""

    def play(self, handicaps: Floats, a: int, b: int, games: int, rng: np.random.Generator) -> int:
        """Return how many of the games a wins against b."""
        return int(rng.binomial(games, self.chances(handicaps)[a, b]))


@dataclass(frozen=True, eq=False)
class Season(KnownGame):
    log_odds: Floats

    def chances(self, handicaps: Floats) -> Floats:
        return win_rates(self.log_odds - handicaps[:, None] + handicaps)


@dataclass(frozen=True, eq=False)
class Arena(KnownGame):
    stats: Stats

    def _patched(self, handicaps: Floats) -> Stats:
        stats = {name: dict(own) for name, own in self.stats.items()}
        for unit, factor in enumerate(np.exp(-handicaps / HANDICAP_PER_LOG_HP)):
            stats[str(unit)]["hp"] *= factor
        return stats

    def chances(self, handicaps: Floats) -> Floats:
        stats, leads = self._patched(handicaps), np.zeros(self.wins.shape)
        for a, b in combinations(range(len(leads)), 2):
            leads[a, b] = arena.exact(stats, str(a), str(b)) - 0.5
        return 0.5 + leads - leads.T

    def play(self, handicaps: Floats, a: int, b: int, games: int, rng: np.random.Generator) -> int:
        stats, most = self._patched(handicaps), _MOST_GAMES_AT_ONCE
        batches = (min(most, games - done) for done in range(0, games, most))
        return sum(arena.fight(stats, str(a), str(b), batch, rng) for batch in batches)


def season(size: int, games: int, spread: float, outlier: float, noise: float, seed: int) -> Season:
    """Games between random pairs. Strengths are normal, and the first is higher by `outlier`."""
    rng = np.random.default_rng(seed)
    strengths = rng.normal(0, spread, size) + outlier * np.eye(size)[0]
    counters = noise * paired_noise(size, np.random.default_rng([seed, 1]))
    log_odds = strengths[:, None] - strengths + counters
    return Season(sampled_wins(log_odds, games, rng), 0, np.inf, log_odds)


def sampled_wins(log_odds: Floats, games: int, rng: np.random.Generator) -> Floats:
    """The wins of each strategy against each other one, in games between random pairs."""
    a, b = _random_pairs(len(log_odds), games, rng)
    won = rng.random(games) < win_rates(log_odds[a, b])
    wins = np.zeros(log_odds.shape)
    np.add.at(wins, (np.where(won, a, b), np.where(won, b, a)), 1)
    return wins


def _random_pairs(size: int, count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    first = rng.integers(size, size=count)
    return first, (first + rng.integers(1, size, size=count)) % size


def drawn_arena(size: int, games: int, spread: float, seed: int) -> Arena:
    """Units whose hit points roughly make up for their other stats, but for normal handicaps."""
    rng = np.random.default_rng(seed)
    stats: Stats = {SHARED: {"plating": 1.0, "bonus": 1.3, "spread": 0.5}}
    for unit, handicap in enumerate(rng.normal(0, spread, size)):
        damage, armour, accuracy = rng.uniform([80, 0, 0.5], [160, 40, 0.9])
        # What is left of a typical blow of 120 against this unit, and of its own against 20 armour.
        even = 420 * (120 - armour) / ((damage - 20) * accuracy)
        hp = even * np.exp(-handicap / HANDICAP_PER_LOG_HP)
        stats[str(unit)] = {"hp": hp, "damage": damage, "armour": armour, "accuracy": accuracy}
    return Arena(np.zeros((size, size)), games, HANDICAP_PER_LOG_HP * np.log(2), stats)


def ladder(games: int, size: int, seed: int) -> Matches:
    """A log of duels between players of unequal skill, who each favour one strategy."""
    rng, count = np.random.default_rng(seed), max(games // _GAMES_A_PLAYER, 2)
    strengths, skills = rng.normal(0, 0.3, size), rng.normal(0, 0.8, count)
    players = np.column_stack(_random_pairs(count, games, rng))
    mains, others = rng.integers(size, size=count), rng.integers(size, size=players.shape)
    picks = np.where(rng.random(players.shape) < _LOYALTY, mains[players], others)
    won = rng.random(games) < win_rates((strengths[picks] + skills[players]) @ [1, -1])
    return Matches(
        names=tuple(f"S{k + 1}" for k in range(size)),
        members=picks[:, :, None],
        results=np.column_stack([won, ~won, np.zeros(games)]),
        players=players[:, :, None],
    )


def army(size: int, seed: int) -> StatSheet:
    """Units with hit points, a damage and a cost, each of which may move by a few whole steps."""
    rng = np.random.default_rng(seed)
    stats: list[Stat] = []
    for unit in range(size):
        for stat, step, least, most, reach in (
            ("hp", 10, 8, 14, 3),
            ("damage", 1, 9, 15, 4),
            ("cost", 1, 4, 6, 2),
        ):
            steps = int(rng.integers(least, most, endpoint=True))
            allowed = Range(step * (steps - reach), step * (steps + reach), step)
            stats.append(Stat(f"U{unit + 1}", stat, step * steps, (len(stats) + 1, 2), allowed))
    lines = [("name", "stat", "value"), *((one.name, one.stat, one.value) for one in stats)]
    typed = tuple(tuple(map(str, line)) for line in lines)
    return StatSheet(tuple(stats), tuple(lines), SheetSpelling(typed, ".", ","))
