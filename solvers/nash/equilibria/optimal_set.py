"""One side's *safe* mixes, which guarantee a floor, and the certificates of claims on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.problems.numeric import EPSILON, Floats, Mask
from evenhand.solvers.nash.certificate import GAP_TOLERANCE, Equilibrium

# A balanced chart is balanced only to its last digit, and in exact arithmetic that digit would pick
# one of its equilibria. So a mix may fall below the floor by this share of the stakes.
SLACK = 1e-8
# What a certificate allows: of the stakes for a guarantee, and absolutely for a play rate.
RATE_TOLERANCE = 1e-7
_CLEAR_MARGIN = 1e-4  # Of the stakes. A smaller loss or gain may be a solver's error.
_NEGLIGIBLE_SHARE = 1e-12


@dataclass(frozen=True, eq=False)
class OptimalSet:
    """The mixes of the rows that earn at least the value less `concession` against every column."""

    leads: Floats  # The chart less its value.
    mix: Floats  # An optimal mix of the rows,
    reply: Floats  # and one of the columns.
    concession: float = 0.0

    @cached_property
    def surplus(self) -> Floats:
        """The chart less the floor."""
        return self.leads + self.concession

    @cached_property
    def stakes(self) -> Floats:
        """For each column, how far from the floor a game with the optimal mix ends on average."""
        return self.mix @ np.abs(self.surplus)

    @cached_property
    def slack(self) -> Floats:
        return SLACK * self.stakes - np.minimum(self.mix @ self.surplus, 0)

    @cached_property
    def units(self) -> Floats:
        """A bound on each play rate, from what the row loses to the optimal reply.

        It is 0 for a row that no safe mix plays, and tiny for one that holds a huge loss.
        """
        loss, stakes = -self.leads @ self.reply, float(self.stakes @ self.reply)
        is_worse = loss > _CLEAR_MARGIN * np.maximum(np.abs(self.leads) @ self.reply, stakes)
        # A tiny share is still needed if its row has a huge gain against some column.
        gains = self.mix[:, None] * self.surplus
        is_needed = (gains > _CLEAR_MARGIN * np.maximum(self.stakes, stakes)).any(axis=1)
        affordable = np.where(is_needed | bool(self.concession), self.concession + stakes, 0)
        return np.where(is_worse, np.minimum(affordable / loss, 1), 1.0)

    @property
    def candidates(self) -> Mask:
        return self.units > 0

    def admits(self, x: Floats) -> bool:
        """The primal certificate: the mix x guarantees the floor."""
        allowed = RATE_TOLERANCE * np.maximum(self.stakes, x @ np.abs(self.surplus))
        return bool((x @ self.surplus >= -np.maximum(allowed, 2 * self.slack)).all())

    def bound(self, c: Floats, multipliers: Floats) -> float:
        """The dual certificate: no safe mix has a larger c·x, for any multipliers ≥ 0."""
        worth = c + self.surplus @ np.maximum(multipliers, 0)
        level = worth[self.units == self.units.max()].max()
        return float(min(worth.max(), level + self.units @ np.maximum(worth - level, 0)))


def both_sides(a: Floats, found: Equilibrium) -> tuple[OptimalSet, OptimalSet]:
    """Return the optimal mixes of the rows, and those of the columns."""
    x, y = found.x, found.y
    leads = a - a[x.argmax(), y.argmax()]  # This removes any offset without losing digits.
    leads -= x @ leads @ y
    last_digit = rounding(a, found.value)
    x, y = _trimmed(x, leads, last_digit), _trimmed(y, leads.T, last_digit)
    stakes = float(x @ np.abs(leads) @ y)
    noise = last_digit if stakes <= last_digit else GAP_TOLERANCE * stakes
    leads[np.abs(leads) <= noise] = 0
    return OptimalSet(leads, x, y), OptimalSet(-leads.T, y, x)


def _trimmed(mix: Floats, leads: Floats, last_digit: Floats | float) -> Floats:
    """Drop shares that only make up for rounding. Among ties they would set the stakes."""
    is_negligible = (mix < _NEGLIGIBLE_SHARE) & (
        mix * np.abs(leads).max(axis=1) <= _NEGLIGIBLE_SHARE / EPSILON * last_digit
    )
    return np.where(is_negligible, 0.0, mix)


def rounding(a: Floats, size: Floats | float) -> Floats | float:
    """Return the error that arithmetic leaves in cells of this size. Whole numbers have none."""
    return 0.0 if (a == np.round(a)).all() else 4 * EPSILON * np.abs(size)
