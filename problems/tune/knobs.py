"""Stats as the knobs that limits constrain."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.limits.constraints import Constraint
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.messages import position
from evenhand.problems.tune.stats import Stat
from evenhand.problems.units import Units


class _OwnUnits(Units):
    name = "A stat's"


@dataclass(frozen=True, eq=False)
class StatKnobs(Knobs):
    """The stats that have a range. A level is what a patch takes off today's value.

    Limits call one "Knight:hp". "Knight" is all of that name's, and "hp" is everyone's.
    """

    stats: tuple[Stat, ...] = ()
    fixed: tuple[Stat, ...] = ()

    @classmethod
    def of(cls, stats: Sequence[Stat]) -> Self:
        free = tuple(one for one in stats if one.range)
        return cls(
            names=tuple(one.label for one in free),
            sides=("both",) * len(free),
            units=_OwnUnits(),
            noun="name or stat",
            todays=np.array([one.value for one in free], float),
            stats=free,
            fixed=tuple(one for one in stats if not one.range),
        )

    def on(self, side: str | None) -> list[int]:
        if side is not None:
            raise InputError("Stats are the same on both sides. Leave the side out.")
        return list(range(self.size))

    def find(self, name: str, side: str | None = None) -> list[int]:
        found = [k for k in self.on(side) if self.stats[k].answers_to(name)]
        if self.is_fixed(name):
            raise InputError(
                f"A limit names {name}, which has no range and so stays as it is. Give it a "
                "range, or leave the limit out."
            )
        if not found:
            spellings = (x for one in self.stats for x in (one.name, one.stat, one.label))
            position(name, list(dict.fromkeys(spellings)), self.noun)
        return found

    def is_fixed(self, name: str) -> bool:
        """Whether it names only stats that have no range."""
        is_free = any(one.answers_to(name) for one in self.stats)
        return not is_free and any(one.answers_to(name) for one in self.fixed)

    def find_one(self, name: str, side: str | None = None) -> int:
        first, *others = self.find(name, side)
        if others:
            raise InputError(f"{name} means several stats. Name one, such as {self.names[first]}.")
        return first

    def pairs(self, first: str, second: str, side: str | None) -> list[tuple[int, int]]:
        """Pair two names' knobs stat by stat, or two stats' knobs name by name."""
        firsts, seconds = self.find(first, side), self.find(second, side)
        pairs = [(a, b) for a in firsts for b in seconds if a != b]
        if len(firsts) > 1 or len(seconds) > 1:
            pairs = [(a, b) for a, b in pairs if self.stats[a].stat == self.stats[b].stat] or [
                (a, b) for a, b in pairs if self.stats[a].name == self.stats[b].name
            ]
        if firsts == seconds or not pairs:
            raise InputError(
                f"A limit compares {first} with {second}, which have no two stats to compare. "
                "Name two with a range, each as NAME:STAT."
            )
        return pairs

    def matchup_constraints(self, low: float, high: float) -> Iterable[Constraint]:
        """None, since matchups are known only from games. Each step of the search adds its own."""
        return ()
