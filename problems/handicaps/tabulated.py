"""A handicap function that is given as tables, from a duel solver or a user's own simulator."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from evenhand.problems.errors import InputError, errors_about
from evenhand.problems.game import Game
from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats, Ints, power_of_two, to_number
from evenhand.problems.options import option

MOST_ENTRIES = 100_000_000
_SLOPE_REACH = 0.125  # In levels. Tables have flat stretches, so slopes are taken over a distance.


class Tabulated(HandicapFunction):
    """Payoffs that were measured at some handicaps. Only those handicaps are ever chosen.

    Balance it with `balance(tables.game, tables)`.

    Args:
        tables: For each `(row, column)` pair of names, an array of payoffs, with a row for each of
            the row's handicaps and a column for each of the column's.
        handicaps: The handicaps that were tried, as one list for all or a dict by name. They must
            rise evenly and include 0, which is today's game. A higher one is a nerf.
        total: For a roster that plays itself, the sum of the two sides' payoffs, such as 1 for win
            rates. Each pair then needs only one table, and mirror matches none.

    Attributes:
        game: The chart at handicap 0.

    Raises:
        InputError: A table is missing or has the wrong shape, two tables contradict `total`, or
            the handicaps don't rise evenly through 0.

    Example:
        >>> import evenhand as eh
        >>> wins = [[0.7, 0.8], [0.5, 0.6]]  # A row for each of Tank's handicaps.
        >>> tables = eh.Tabulated({("Tank", "Scout"): wins}, handicaps=[0, 10], total=1)
        >>> tables.game.payoffs.round(3).tolist()
        [[0.5, 0.7], [0.3, 0.5]]
        >>> result = eh.balance(tables.game, tables)
        >>> result.status, result.row_handicaps.round(3).tolist()
        ('balanced', [10.0, 0.0])
    """

    name = "tabulated"
    one_parameter = False
    has_exact_formulas = False
    is_continuous = False

    def __init__(
        self,
        tables: Mapping[tuple[str, str], Any],
        handicaps: Sequence[float] | Mapping[str, Sequence[float]],
        *,
        total: float | None = None,
    ) -> None:
        is_dict = isinstance(tables, Mapping) and bool(tables)
        if not is_dict or any(np.shape(key) != (2,) for key in tables):
            raise InputError("Give the tables as a dict from (row, column) to an array of payoffs.")
        self.total = None if total is None else to_number(total, "total")
        rows, cols = (list(dict.fromkeys(pair[side] for pair in tables)) for side in (0, 1))
        if total is not None:
            named = handicaps if isinstance(handicaps, Mapping) else ()
            rows = cols = list(dict.fromkeys([*named, *rows, *cols]))
        self._tried = {str(name): _even_steps(name, handicaps) for name in [*rows, *cols]}
        self.unit = power_of_two(max(np.abs(tried).max() for tried in self._tried.values()))
        self._rows = _Axis([self._tried[str(name)] for name in rows], self.unit)
        self._cols = _Axis([self._tried[str(name)] for name in cols], self.unit)
        shape = (len(rows) * len(cols), self._rows.last.max() + 2, self._cols.last.max() + 2)
        if (entries := shape[0] * max(shape[1:]) ** 2) > MOST_ENTRIES:
            raise InputError(
                f"The tables would hold {entries:,} payoffs, and the limit is "
                f"{MOST_ENTRIES:,}. Take larger steps, or narrower ranges."
            )
        self._tables = np.empty(shape)
        for cell, (row, col) in enumerate((row, col) for row in rows for col in cols):
            table = self._table_of(tables, row, col)
            padding = [(0, most - size) for most, size in zip(shape[1:], table.shape, strict=True)]
            self._tables[cell] = np.pad(table, padding, "edge")
        # The "cell" that this function is given is the number of its table.
        self.cells = Game(np.arange(shape[0]).reshape(len(rows), -1), rows, cols)
        self.game = Game(self.payoff(self.cells.payoffs, 0.0, 0.0), rows, cols)

    def _table_of(self, tables: Mapping[tuple[str, str], Any], row: str, col: str) -> Floats:
        shape = (len(self._tried[str(row)]), len(self._tried[str(col)]))
        found = [_checked(tables[row, col], shape, row, col)] if (row, col) in tables else []
        if self.total is not None:
            if row == col:
                return np.full(shape, self.total / 2)
            if (col, row) in tables:
                found.append(self.total - _checked(tables[col, row], shape[::-1], col, row).T)
        if not found:
            raise InputError(f"There is no table for {row} against {col}. Add one.")
        if not np.allclose(found[0], found[-1], rtol=0, atol=1e-12 * np.abs(found[0]).max()):
            raise InputError(
                f"The tables for {row} against {col} and for {col} against {row} do not sum to "
                f"{self.total:g}. Average them, or give only one."
            )
        return found[0]

    @cached_property
    def reversed_pairs(self) -> list[str]:
        noise = 1e-9 * np.ptp(self._tables)
        pairs = (f"{row} against {col}" for row in self.game.rows for col in self.game.cols)
        return [
            pair
            for pair, table in zip(pairs, self._tables, strict=True)
            if np.diff(table, axis=0).max() > noise or np.diff(table, axis=1).min() < -noise
        ]

    def fitted(self, game: Game, value: float | None) -> Self:
        is_same = (game.rows, game.cols) == (self.game.rows, self.game.cols)
        if not is_same or not np.allclose(game.payoffs, self.game.payoffs):
            raise InputError("These tables describe another game. Balance their own: tables.game.")
        return self

    def chart_for(self, game: Game) -> Game:
        return self.cells

    def sharing(self, symmetric: bool | None) -> bool:
        if symmetric not in (None, self.total is not None):
            raise InputError(
                f"Tables are symmetric if they have a total. Leave out {option('symmetric')}."
            )
        return self.total is not None

    def allowed(self, strategy: str) -> Floats:
        return self._tried[strategy]

    def plateaus(self, strategy: str, handicaps: Floats) -> Ints:
        tried, cells = self._tried[strategy], self.cells
        differs = np.zeros(len(tried), bool)  # From the handicap before.
        for (row, col), cell in np.ndenumerate(cells.payoffs):
            table = self._tables[int(cell)]
            for name, own in ((cells.rows[row], table), (cells.cols[col], table.T)):
                if name == strategy:
                    differs[1:] |= (own[1 : len(tried)] != own[: len(tried) - 1]).any(axis=1)
        nearest = np.searchsorted((tried[1:] + tried[:-1]) / 2, handicaps)
        return np.asarray(differs.cumsum()[nearest])

    def payoff(self, a: Any, r: Any, c: Any) -> Any:
        """Interpolate between the handicaps that were tried, so a search can start anywhere."""
        cell = np.asarray(a).astype(np.intp)
        row, col = np.divmod(cell, len(self._cols.last))
        (i, down), (j, across) = self._rows.place(row, r), self._cols.place(col, c)
        if not down.any() and not across.any():
            return self._tables[cell, i, j]
        tables = self._tables
        upper = (1 - across) * tables[cell, i, j] + across * tables[cell, i, j + 1]
        lower = (1 - across) * tables[cell, i + 1, j] + across * tables[cell, i + 1, j + 1]
        return (1 - down) * upper + down * lower

    def slopes(self, a: Floats, r: Floats, c: Floats, payoff: Floats) -> tuple[Floats, Floats]:
        reach = _SLOPE_REACH
        fall = self.payoff(a, r - reach, c) - self.payoff(a, r + reach, c)
        rise = self.payoff(a, r, c + reach) - self.payoff(a, r, c - reach)
        return fall / (2 * reach), rise / (2 * reach)

    def reach(self, a: Floats) -> tuple[Floats, Floats]:
        cells = a.astype(np.intp)
        return self._tables.min(axis=(1, 2))[cells], self._tables.max(axis=(1, 2))[cells]

    def scale(self, a: Floats, value: float) -> float:
        return abs(self.total or 0) or float(np.ptp(self._tables)) or 1.0


class _Axis:
    """Where levels fall among the handicaps that one side's strategies have tried."""

    def __init__(self, tried: list[Floats], unit: float) -> None:
        self.last = np.array([len(some) - 1 for some in tried])
        self._first = np.array([some[0] for some in tried]) / unit
        spans = np.array([np.ptp(some) or 1 for some in tried])
        self._spacing = spans / np.maximum(self.last, 1) / unit

    def place(self, strategy: Any, level: Any) -> tuple[Any, Any]:
        """The index below, and the share of the way to the next."""
        steps = np.nan_to_num((level - self._first[strategy]) / self._spacing[strategy])
        steps = np.clip(steps, 0, self.last[strategy])
        index = (steps + 1e-9).astype(np.intp)
        return index, np.where(steps - index > 1e-9, steps - index, 0)


def _even_steps(name: str, handicaps: Any) -> Floats:
    given = handicaps.get(name) if isinstance(handicaps, Mapping) else handicaps
    if not isinstance(given, Iterable):
        raise InputError(f"There is no list of handicaps for {name}. Give those that were tried.")
    tried = np.array([to_number(one, f"A handicap of {name}") for one in given])
    steps, noise = np.diff(tried), 1e-9 * np.abs(tried).max(initial=0)
    is_even = not steps.size or (steps.min() > 0 and np.ptp(steps) <= noise)
    if not is_even or not (np.abs(tried) <= noise).any():
        raise InputError(
            f"The handicaps of {name} are {listing(f'{one:g}' for one in tried)}. Give ones that "
            "rise in even steps and include 0."
        )
    return tried


def _checked(table: Any, shape: tuple[int, int], row: str, col: str) -> Floats:
    with errors_about(f"The table for {row} against {col}"):
        payoffs = Game(table).payoffs
    if payoffs.shape != shape:
        raise InputError(
            f"The table for {row} against {col} has shape {payoffs.shape}. Their handicaps call "
            f"for {shape}."
        )
    return payoffs
