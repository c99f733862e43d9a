"""A roster's move tables as an exact simulator, whose stats are hit points and moves' damages."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, permutations
from typing import Self

import numpy as np

from evenhand.problems.duel.duel import rules_as_text, tabulated
from evenhand.problems.duel.outcomes import Outcome
from evenhand.problems.duel.roster import Roster
from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key, position
from evenhand.problems.tune.problem import TuneProblem
from evenhand.problems.tune.stats import Stat, Stats
from evenhand.solvers.duel.pair_tables import pair_tables
from evenhand.solvers.parallel.executor import Executor
from evenhand.solvers.tune.games.simulators import Simulator, digest_of

_HP = "hp"


@dataclass(frozen=True)
class MoveTables(Simulator):
    """Solves each duel exactly. A move's stat is its largest damage, and its others follow."""

    roster: Roster
    damages: dict[str, dict[str, int]]  # Today's, by fighter and move.
    stats: dict[tuple[str, str | None], str]  # By fighter and move. None is its hit points.
    most_enumerated = 300  # Each call solves a duel.

    @classmethod
    def of(cls, roster: Roster, problem: TuneProblem) -> Self:
        if set(problem.strategies) != set(problem.sheet.names):
            raise InputError("A roster's fighters are not made of elements. Leave those out.")
        for name in problem.strategies:
            position(name, list(roster.fighters), "fighter in the roster")
        if missing := [name for name in roster.fighters if name not in problem.strategies]:
            raise InputError(f"The stats leave out {listing(missing)}. Give each fighter a line.")
        damages = _largest_damages(roster)
        stats = {}
        for one in problem.sheet.stats:
            meanings = {name_key(move): move for move in damages.get(one.name, {})} | {_HP: None}
            keys = (name_key(one.stat), re.sub(r"^damage_?|_?damage$", "", name_key(one.stat)))
            if one.name in damages and (known := [key for key in keys if key in meanings]):
                _check_whole(one)
                stats[one.name, meanings[known[0]]] = one.stat
            elif one.range:
                raise InputError(
                    f"{one.label} has a range, but is neither hp nor a move that deals damage. "
                    f"Choose from {listing([_HP, *damages.get(one.name, {})], last='or')}."
                )
        return cls(roster, damages, stats)

    def wins(self, stats: Stats, a: str, b: str, games: int, seed: int) -> float:
        def now(name: str, move: str | None, today: int) -> int:
            return int(stats[name][self.stats[name, move]]) if (name, move) in self.stats else today

        def scaled(name: str, move: str, damage: int) -> int:
            most = self.damages[name].get(move, 1)
            return damage and max(round(damage * now(name, move, most) / most), 1)

        hp = {name: now(name, None, self.roster.fighters[name].hp) for name in (a, b)}
        duel = self.roster.duel(a, b)
        outcomes = tuple(
            one._replace(
                taken=scaled(b, one.opponent_move, one.taken), dealt=scaled(a, one.move, one.dealt)
            )
            for one in duel._outcomes
        )
        return games * _value(hp[a], hp[b], outcomes, tuple(duel.resources.items()))

    def digest(self) -> str:
        duels = (self.roster.duel(a, b) for a, b in combinations(self.roster.fighters, 2))
        return digest_of(*map(rules_as_text, duels), repr(dict(self.roster.fighters)))

    @property
    def is_exact(self) -> bool:
        return True


@lru_cache(maxsize=10_000)
def _value(
    hp: int, opponent_hp: int, outcomes: tuple[Outcome, ...], caps: tuple[tuple[str, int], ...]
) -> float:
    """Return the duel's value. It is cached, since whole stats make the search repeat duels."""
    duel = tabulated(outcomes, dict(caps))
    pair = Roster({"a": [hp] * 3, "b": [opponent_hp] * 3}, {("a", "b"): duel})
    candidates = {"a": np.array([hp]), "b": np.array([opponent_hp])}
    table = pair_tables(pair, candidates, "auto", Executor(jobs=1))["a", "b"]
    return float(table.values[0, 0].clip(0, 1))


def _largest_damages(roster: Roster) -> dict[str, dict[str, int]]:
    """Return the most that each move deals, by fighter, for the moves that deal any."""
    damages: dict[str, dict[str, int]] = {name: {} for name in roster.fighters}
    for a, b in permutations(roster.fighters, 2):
        for one in roster.duel(a, b)._outcomes:
            if one.dealt and one.weight:
                damages[a][one.move] = max(damages[a].get(one.move, 0), one.dealt)
    return damages


def _check_whole(one: Stat) -> None:
    numbers = [one.value, *([one.range.low // 1, one.range.step] if one.range else [])]
    if not all(isinstance(x, int | float) and x >= 1 and x % 1 == 0 for x in numbers):
        raise InputError(
            f"{one.label} must stay a whole number of 1 or more. Check its value, its min and its "
            "step."
        )
