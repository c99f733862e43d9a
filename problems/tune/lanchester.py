"""Lanchester's law, as a simulator that needs no code."""

from dataclasses import dataclass
from typing import Any, Self

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key
from evenhand.problems.tune.problem import TuneProblem
from evenhand.problems.tune.stats import SHARED, Stat, Stats

_SPELLINGS = {
    "hp": ("hp", "hitpoints", "health", "life"),
    "damage": ("damage", "dmg", "attack", "dps"),
    "armour": ("armour", "armor", "defence", "defense"),
    "cost": ("cost", "price", "points"),
    "exponent": ("exponent",),
}
_DEFAULTS = {"armour": 0, "cost": 1, "exponent": 2}
_LEAST_SHARE_DEALT = 0.05  # However thick the armour.


@dataclass(frozen=True)
class LanchesterLaw:
    """Two armies of equal cost, each of one kind of unit.

    A side's strength is hp·(damage − the other's armour) / cost^exponent, and it wins in proportion
    to its strength.
    """

    places: dict[str, dict[str, tuple[str, str]]]  # By unit and role: its name and stat.
    notes: tuple[str, ...]

    @classmethod
    def of(cls, problem: TuneProblem) -> Self:
        stats = problem.sheet.stats
        if list(problem.strategies) != problem.sheet.names:
            raise InputError("Lanchester's law takes single units. Leave the elements out.")
        places = {name: _places(name, stats) for name in problem.strategies}
        for role in _SPELLINGS:
            lacking = [name for name, own in places.items() if role not in own]
            if lacking and (role not in _DEFAULTS or len(lacking) < len(places)):
                raise InputError(
                    f"Lanchester's law needs the {role} of {listing(lacking)}. Give a stat called "
                    f"{listing(_SPELLINGS[role], last='or')}."
                )
        used = {place for own in places.values() for place in own.values()}
        numbers = [one for one in stats if one.is_number]
        unused = dict.fromkeys(one.stat for one in numbers if (one.name, one.stat) not in used)
        notes = (f"Lanchester's law does not use {listing(unused)}.",) if unused else ()
        return cls(places, notes)

    def __call__(self, stats: Stats, a: str, b: str, games: int, rng: Any) -> float:
        first, second = (
            _DEFAULTS | {role: stats[x][y] for role, (x, y) in self.places[name].items()}
            for name in (a, b)
        )
        mine, theirs = _strength(first, second), _strength(second, first)
        return games * (mine / (mine + theirs))


def _strength(unit: dict[str, Any], foe: dict[str, Any]) -> float:
    dealt = max(unit["damage"] - foe["armour"], _LEAST_SHARE_DEALT * unit["damage"])
    return float(unit["hp"] * dealt / unit["cost"] ** unit["exponent"])


def _places(name: str, stats: tuple[Stat, ...]) -> dict[str, tuple[str, str]]:
    """Find the stat that plays each role for a unit. Its own stat overrides a shared one."""
    places = {}
    for role, spellings in _SPELLINGS.items():
        alike = [one for one in stats if name_key(one.stat.replace("_", "")) in spellings]
        own = [one for one in alike if one.name == name]
        found = own or [one for one in alike if one.name == SHARED]
        if len(found) > 1:
            raise InputError(
                f"{listing(one.label for one in found)} could each be the {role} in Lanchester's "
                "law. Rename all but one."
            )
        for one in found:
            least = one.range.low if one.range else one.value
            if isinstance(least, str) or (least <= 0 and role != "armour"):
                raise InputError(
                    f"{one.label} can be {least!r}. Lanchester's law needs a number above 0."
                )
            places[role] = one.name, one.stat
    return places
