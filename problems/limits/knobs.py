"""The named variables that limits constrain."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.limits.constraints import Constraint
from evenhand.problems.limits.expressions import Factor, Linear
from evenhand.problems.messages import position
from evenhand.problems.numeric import Floats
from evenhand.problems.units import Units

SIDES = ("row", "col")


@dataclass(frozen=True, eq=False)
class Knobs:
    """The variables that a designer may change. Each has an index, and its value is a level.

    Attributes:
        names: Two knobs may have one name if their sides differ.
        sides: For each knob "row", "col" or "both".
        units: How levels relate to the designer's numbers.
        noun: What messages call one knob.
        todays: If given, limits apply to today's amount (of hit points, say) less the handicap.
    """

    names: tuple[str, ...]
    sides: tuple[str, ...]
    units: Units
    noun: str = "strategy"
    todays: Floats | None = None

    @property
    def are_elements(self) -> bool:
        """Whether they were made from an `Elements` table."""
        return False

    @property
    def size(self) -> int:
        return len(self.names)

    @cached_property
    def origin(self) -> float:
        """The level of a knob that is unchanged."""
        return float(self.units.to_levels(np.array(self.units.unchanged)))

    @property
    def unchanged(self) -> Floats:
        """Today's levels: every knob at its origin."""
        return np.full(self.size, self.origin)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The names, with the side where both sides have one of that name."""
        pairs = list(zip(self.names, self.sides, strict=True))
        on_both = {name for name, side in pairs if side == "row"}
        on_both &= {name for name, side in pairs if side == "col"}
        return tuple(f"{side}:{name}" if name in on_both else name for name, side in pairs)

    def amount(self, knob: int) -> Any:
        """A knob in the designer's units, as a `Linear` or a `Factor` in its level."""
        if self.todays is not None:
            return Linear({knob: -self.units.unit}, float(self.todays[knob]))
        return Factor(Linear({knob: 1})) if self.units.ratio else Linear({knob: self.units.unit})

    def matchup_constraints(self, low: float, high: float) -> Iterable[Constraint]:
        """The constraints that keep every matchup in a range. Knobs of a chart override it."""
        raise InputError("These variables affect no chart. Leave the matchup range out.")

    def on(self, side: str | None) -> list[int]:
        if side is not None:
            position(side, SIDES, "side")
        return [k for k, own in enumerate(self.sides) if side is None or own in (side, "both")]

    def find(self, name: str, side: str | None = None) -> list[int]:
        """The knobs of a name, which may begin with "row:" or "col:". Each side may have one."""
        prefix, _, rest = str(name).partition(":")
        if prefix in SIDES and name not in self.names:
            name, side = rest, prefix
        knobs = self.on(side)
        known = list(dict.fromkeys(self.names[k] for k in knobs))
        position(name, known, f"{side or ''} {self.noun}".strip())
        return [k for k in knobs if self.names[k] == name]

    def find_one(self, name: str, side: str | None = None) -> int:
        found = self.find(name, side)
        if len(found) > 1:
            raise InputError(f"{name} is a row and a column. Write row:{name} or col:{name}.")
        return found[0]

    def chosen(self, names: Any, side: str | None) -> list[int]:
        """The knobs of one name or of several. None is all of them."""
        if names is None:
            return self.on(side)
        names = [names] if isinstance(names, str) or not np.iterable(names) else list(names)
        if not names:
            raise InputError(
                "A limit has an empty list of names. Name someone, or leave names out."
            )
        return [knob for name in names for knob in self.find(name, side)]

    def pairs(self, first: str, second: str, side: str | None) -> list[tuple[int, int]]:
        """Pair the names on each side that has both, or else across the sides."""
        pairs = [(a, b) for a in self.find(first, side) for b in self.find(second, side) if a != b]
        if first == second or not pairs:
            raise InputError(
                f"A limit compares {first} with itself. Name two different strategies."
            )
        return [(a, b) for a, b in pairs if self.sides[a] == self.sides[b]] or pairs
