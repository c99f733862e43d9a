"""The knobs that a designer turns: one for each strategy, or for each element of the strategies."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, position
from evenhand.problems.numeric import Floats

SIDES = ("row", "col")


@dataclass(frozen=True, eq=False)
class Knobs:
    problem: BalanceProblem
    names: tuple[str, ...]
    sides: tuple[str, ...]  # "row", "col", or in a symmetric game "both".
    counts: Floats | None = None  # How often each slot holds each knob. None is one knob a slot.
    todays: Floats | None = None  # If limits speak of an amount that handicaps are taken from.

    @classmethod
    def of_strategies(cls, problem: BalanceProblem) -> Self:
        rows, cols = problem.game.rows, problem.game.cols
        if problem.symmetric:
            return cls(problem, rows, ("both",) * len(rows))
        return cls(problem, rows + cols, ("row",) * len(rows) + ("col",) * len(cols))

    @classmethod
    def of_elements(
        cls, problem: BalanceProblem, table: Mapping[str, Mapping[str, float]], side: str | None
    ) -> Self:
        """The table serves each side that it covers. A strategy may be one element of its name."""
        plain = cls.of_strategies(problem)
        for strategy in table:
            position(strategy, plain.names, "strategy")
        known = table.keys() | {element for parts in table.values() for element in parts}
        missing = {
            one: [plain.names[slot] for slot in plain.on(one) if plain.names[slot] not in known]
            for one in ([side] if side else SIDES)
        }
        covered = {slot for one, names in missing.items() if not names for slot in plain.on(one)}
        if not covered:
            fewest: list[str] = min(missing.values(), key=len)
            raise InputError(
                f"The elements table leaves out {listing(fewest)}. Say "
                "what every strategy of the side is made of."
            )
        made_of = [
            {(part, plain.sides[slot]): count for part, count in table[name].items()}
            if slot in covered and name in table
            else {(name, plain.sides[slot]): 1.0}
            for slot, name in enumerate(plain.names)
        ]
        keys = list(dict.fromkeys(key for parts in made_of for key in parts))
        counts = np.array([[parts.get(key, 0.0) for key in keys] for parts in made_of])
        names, sides = zip(*keys, strict=True)
        return cls(problem, names, sides, counts)

    @property
    def size(self) -> int:
        return len(self.names)

    @property
    def origin(self) -> float:
        """The level of a knob that is not turned."""
        return float(self.problem.unchanged[0])

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The names, with the side where both sides have one of that name."""
        pairs = list(zip(self.names, self.sides, strict=True))
        on_both = {name for name, side in pairs if side == "row"}
        on_both &= {name for name, side in pairs if side == "col"}
        return tuple(f"{side}:{name}" if name in on_both else name for name, side in pairs)

    @cached_property
    def matrix(self) -> Floats:
        return np.eye(self.size) if self.counts is None else self.counts

    @cached_property
    def free_moves(self) -> Floats:
        """An orthonormal basis of the ways to turn the knobs that change no payoff."""
        problem = self.problem
        if not problem.function.one_parameter:
            return np.zeros((self.size, 0))
        members: Floats = 1.0 * (problem.blocks[:, None] == np.arange(problem.blocks.max() + 1))
        members /= np.sqrt(members.sum(axis=0))
        if self.counts is None:
            return members
        from scipy.linalg import null_space

        return np.asarray(
            null_space(self.counts - members @ (members.T @ self.counts), 1e-10), float
        )

    def levels(self, knobs: Any) -> Any:
        """The strategies' levels, to which the changes of their elements add up."""
        if self.counts is None:
            return knobs
        return self.origin + (knobs - self.origin) @ self.counts.T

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
        kind = "strategy" if self.counts is None else "element"
        position(
            name, list(dict.fromkeys(self.names[k] for k in knobs)), f"{side or ''} {kind}".strip()
        )
        return [k for k in knobs if self.names[k] == name]

    def find_one(self, name: str, side: str | None = None) -> int:
        found = self.find(name, side)
        if len(found) > 1:
            raise InputError(
                f'{name} is a row and a column. Say side="row" or side="col", or write row:{name} '
                f"or col:{name}."
            )
        return found[0]
