"""Linear constraints on how often each side plays its strategies."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import Stated, position
from evenhand.problems.numeric import EPSILON, Floats, to_amount
from evenhand.problems.options import option

Side: TypeAlias = Literal["row", "col"]
Names: TypeAlias = Mapping[Side, Sequence[str]]
Rates: TypeAlias = (
    Mapping[str, tuple[float | None, float | None]]
    | Iterable[tuple[str, float | None, float | None]]
)

SIDES: tuple[Side, Side] = ("row", "col")
SIDE_WORDS = {"row": "row", "col": "column"}
_TOLERANCE = 1e-9
_MOST_TERMS_SHOWN = 6


@dataclass(frozen=True)
class PlayConstraint:
    """low ≤ Σ coefficient·rate ≤ high, over one side's strategies."""

    side: Side
    terms: tuple[tuple[str, float], ...]  # Names and coefficients.
    low: float
    high: float
    rate: tuple[Any, ...] | None = field(default=None, compare=False)  # The one that it states.

    @property
    def words(self) -> str:
        return Stated(str(self), self.rate)

    def __str__(self) -> str:
        words = []
        for name, factor in self.terms:
            size = "" if abs(factor) == 1 else f"{abs(factor):.12g} "
            words.append(f"{'-' if factor < 0 else '+'} {size}{self.side}:{name}")

        if len(words) > _MOST_TERMS_SHOWN:
            words[_MOST_TERMS_SHOWN - 1 :] = [f"+ {len(words) - _MOST_TERMS_SHOWN + 1} more terms"]
        total = " ".join(words).removeprefix("+ ") or "0"
        if self.low == self.high:
            return f"{total} = {self.low:z.12g}"
        if self.high == math.inf:
            return f"{total} >= {self.low:z.12g}"
        if self.low == -math.inf:
            return f"{total} <= {self.high:z.12g}"
        return f"{self.low:z.12g} <= {total} <= {self.high:z.12g}"

    def without(self, names: Sequence[str]) -> "PlayConstraint":
        """What is left of it when these strategies are never played."""
        return replace(self, terms=tuple(term for term in self.terms if term[0] not in names))


def one_sided(
    terms: Iterable[tuple[Side, str, float]], low: float, high: float, label: str
) -> PlayConstraint:
    """Check a linear constraint that was read from a model. `label` is what errors call it."""
    used = [(side, name, float(factor)) for side, name, factor in terms if factor != 0]
    if not (low < math.inf and high > -math.inf and all(math.isfinite(term[2]) for term in used)):
        raise InputError(f"{label} has a number that is not finite. Give finite numbers.")
    if len({side for side, _, _ in used}) > 1:
        raise InputError(
            f"{label} joins the row's mix and the column's. What one player may do would depend "
            "on the other, and such a game has no value. Constrain each side by itself."
        )
    sign = -1 if used and all(factor < 0 for _, _, factor in used) else 1
    low, high = (low, high) if sign > 0 else (-high, -low)
    named = tuple((name, sign * factor) for _, name, factor in used)
    return PlayConstraint(used[0][0] if used else "row", named, float(low), float(high))


def rate_bounds(rates: Rates | None, names: Names) -> list[PlayConstraint]:
    """Turn `rates` into constraints. A name without "row:" or "col:" means each side with it."""
    bounds = []
    for name, *ends in _triples(rates):
        low, high = (
            default if end is None else to_amount(end, f"A bound on the play rate of {name}")
            for end, default in zip(ends, (0.0, 1.0), strict=True)
        )
        if not 0 <= low <= high <= 1:
            raise InputError(
                f"{option('rates')} bounds {name} from {low:g} to "
                f"{high:g}. Give shares from 0 to 1, the lower first: 0.2 is 20%."
            )
        # Drop an end that every mix meets, but keep at least one.
        if low == 0 < high:
            low = -math.inf
        elif low < high == 1:
            high = math.inf
        for side, found in _find(name, names):
            bounds.append(PlayConstraint(side, ((found, 1.0),), low, high, (name, *ends)))
    return bounds


def _triples(rates: Any) -> list[tuple[Any, Any, Any]]:
    try:
        if isinstance(rates, Mapping):
            return [(name, low, high) for name, (low, high) in rates.items()]
        return [(name, low, high) for name, low, high in (() if rates is None else rates)]
    except (TypeError, ValueError):
        raise InputError(
            f"{option('rates')} is {rates!r}. Give each name its lowest and highest play rate, "
            'such as {"row:Boxer": (0, 0.2)}.'
        ) from None


def _find(name: str, names: Names) -> Iterator[tuple[Side, str]]:
    known = list(dict.fromkeys([*names["row"], *names["col"]]))
    prefix, _, rest = str(name).partition(":")
    for side in SIDES:
        if prefix == side and name not in known:
            position(rest, names[side], SIDE_WORDS[side])
            return iter([(side, rest)])
    position(name, known, "strategy")
    return ((side, name) for side in SIDES if name in names[side])


@dataclass(frozen=True, eq=False)
class AllowedMixes:
    """The mixes of one side that meet its constraints: those with `matrix @ mix ≤ 0`.

    A mix sums to 1, so g·mix ≤ b is the row g − b. Each row is scaled to a largest entry of 1.
    """

    matrix: Floats
    sizes: Floats  # Of the numbers that each entry was made from, which set its rounding.
    owners: tuple[PlayConstraint | None, ...]  # Each row's constraint.
    low: Floats  # The bounds that constraints put on single strategies.
    high: Floats
    scales: Floats  # What each g − b was divided by. It is negative for a lower bound.

    @classmethod
    def of(cls, side: Side, names: Names, constraints: Iterable[PlayConstraint]) -> "AllowedMixes":
        index, count = {name: k for k, name in enumerate(names[side])}, len(names[side])
        rows, sizes, owners, scales = [], [], [], []
        low, high = np.zeros(count), np.ones(count)
        for one in (one for one in constraints if one.side == side):
            g = np.zeros(count)
            g[[index[name] for name, _ in one.terms]] = [factor for _, factor in one.terms]
            if len(one.terms) == 1 and g.max() > 0:
                k = g.argmax()
                low[k], high[k] = max(low[k], one.low / g[k]), min(high[k], one.high / g[k])
            for sign, bound in ((1, one.high), (-1, one.low)):
                row = sign * (g - bound)
                size = np.abs(g) + abs(bound)
                row[np.abs(row) < 2 * EPSILON * size] = 0  # Scaling would magnify the rounding.
                if row.max() > 0:  # Otherwise every mix meets it.
                    largest = np.abs(row).max()
                    rows.append(row / largest)
                    sizes.append(np.where(row != 0, size, 0) / largest)
                    owners.append(one)
                    scales.append(sign * largest)
        if not rows:  # A row that always holds spares the models a special case.
            return cls(-np.ones((1, count)), np.zeros((1, count)), (None,), low, high, np.ones(1))
        return cls(np.array(rows), np.array(sizes), tuple(owners), low, high, np.array(scales))

    @cached_property
    def loosened(self) -> Floats:
        """The matrix less its rounding error. As floats, 0.1, 0.2 and 0.7 don't sum to 1."""
        return self.matrix - 2 * EPSILON * self.sizes

    def admits(self, mix: Floats) -> bool:
        return bool((self.matrix @ mix <= _TOLERANCE * (self.sizes @ mix)).all())


def both_sides(
    names: Names, constraints: Sequence[PlayConstraint]
) -> tuple[AllowedMixes, AllowedMixes]:
    return AllowedMixes.of("row", names, constraints), AllowedMixes.of("col", names, constraints)
