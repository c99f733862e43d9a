"""A two-player zero-sum game in matrix form."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.fitted import Fit
from evenhand.problems.matches import Matches
from evenhand.problems.messages import listing, printable
from evenhand.problems.numeric import Floats, number_or_none, read_only, to_number, to_positive
from evenhand.problems.options import option_name


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Game:
    """A chart of payoffs: the row player wants each cell high, the column player low.

    Args:
        payoffs: A two-dimensional array, nested lists or a pandas DataFrame.
        rows, cols: The strategies' names. They default to a DataFrame's labels. The sides of a
            square chart share their names unless both are given.
        out_of: The top of the scale if the cells are win rates, such as 10 for wins out of 10.
        counts: For each cell, the games that its row won, lost and drew, along a third axis.
        notes: How the chart was read. Results repeat them.
        sides_differ: The sides are never taken for one roster, whatever the cells look like.

    Attributes:
        payoffs, counts: Read-only NumPy arrays. `counts` is None unless it was given.
        rows, cols, notes: Tuples of strings.
        out_of, sides_differ: As given.

    Raises:
        InputError: A cell is not a finite number, or the names or counts don't fit the chart.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[5, 8], [2, 5]], ["Knight", "Archer"], out_of=10)
        >>> print(game)
                Knight  Archer
        Knight       5       8
        Archer       2       5
        >>> game.cols, game.payoffs.shape
        (('Knight', 'Archer'), (2, 2))
    """

    payoffs: Floats
    rows: tuple[str, ...]
    cols: tuple[str, ...]
    out_of: float | None
    counts: Floats | None
    notes: tuple[str, ...]
    sides_differ: bool = False
    _fit: Fit | None = None
    _matches: Matches | None = None
    _layout: dict[str, Any] | None = None
    _reading: dict[str, Any] | None = None  # The arguments of `read_game`, if it has games.

    def __init__(
        self,
        payoffs: Any,
        rows: Iterable[object] | None = None,
        cols: Iterable[object] | None = None,
        *,
        out_of: float | None = None,
        counts: Any = None,
        notes: Iterable[str] = (),
        sides_differ: bool = False,
    ) -> None:
        if hasattr(payoffs, "columns") and hasattr(payoffs, "index"):
            rows = payoffs.index if rows is None else rows
            cols = payoffs.columns if cols is None else cols
        grid = _grid(payoffs)
        height, width = grid.shape
        row_names, col_names = _names(rows, height, "row"), _names(cols, width, "column")
        row_names, col_names = default_names(row_names, col_names, (height, width))
        vars(self).update(rows=row_names, cols=col_names, payoffs=read_only(_numbers(grid)))
        if not np.isfinite(self._extremes).all():
            i, j = np.argwhere(~np.isfinite(self.payoffs))[0]
            to_number(grid.item(i, j), cell_name(self, i, j))  # It raises.
        if out_of is not None:
            out_of = to_positive(out_of, option_name("out_of"))
        if counts is not None:
            counts = _counts(counts, (height, width, 3))
        notes = (notes,) if isinstance(notes, str) else tuple(notes)
        vars(self).update(
            out_of=out_of, counts=counts, notes=notes, sides_differ=bool(sides_differ)
        )

    def __str__(self) -> str:
        cells = [[f"{cell:.10g}" for cell in row] for row in self.payoffs]
        lines = [["", *map(printable, self.cols)]]
        lines += [[printable(name), *row] for name, row in zip(self.rows, cells, strict=True)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.rjust, line, widths)) for line in lines)

    def __repr__(self) -> str:
        return printable(f"<Game: {listing(self.rows, 4)} against {listing(self.cols, 4)}>")

    @cached_property
    def _extremes(self) -> tuple[float, float]:
        return float(self.payoffs.min()), float(self.payoffs.max())


def extremes(game: Game) -> tuple[float, float]:
    """The lowest and the highest cell, cached so that range checks need not scan the chart."""
    return game._extremes


def matches_of(game: Game) -> Matches | None:
    """The matches of the last patch, if the chart was read from a log."""
    return game._matches and game._matches.latest


def all_matches_of(game: Game) -> Matches | None:
    """The matches of every patch, if the chart was read from a log."""
    return game._matches


def with_log(game: Game, layout: dict[str, Any] | None, matches: Matches | None) -> Game:
    """Attach to a game that has just been read how its file was laid out, and its matches."""
    vars(game)["_layout"] = layout
    return with_matches(game, matches)


def with_matches(game: Game, matches: Matches | None) -> Game:
    """Attach the matches to a game that has just been made, and return it."""
    vars(game)["_matches"] = matches
    return game


def fit_of(game: Game) -> Fit | None:
    """The details of the fit, if the chart was fitted to games."""
    return game._fit


def has_games(game: Game) -> bool:
    """Whether games that were played are behind the chart, so that its cells are not exact."""
    return game.counts is not None or game._matches is not None or game._fit is not None


def with_reading(game: Game, arguments: dict[str, Any]) -> Game:
    """Attach how a game was read: for a later fit, and to read parts of its log again."""
    if has_games(game):
        vars(game)["_reading"] = arguments
    return game


def with_fit(game: Game, payoffs: Floats, fit: Fit, notes: Iterable[str]) -> Game:
    """The game of the same log, with the payoffs of a fit."""
    fitted = Game(
        payoffs,
        game.rows,
        game.cols,
        out_of=game.out_of or 1.0,
        counts=game.counts,
        notes=notes,
        sides_differ=game.sides_differ,
    )
    vars(fitted).update(
        _fit=fit, _matches=game._matches, _layout=game._layout, _reading=game._reading
    )
    return fitted


def cell_name(game: Game, i: int, j: int) -> str:
    return f"The cell in row {game.rows[i]}, column {game.cols[j]}"


def as_game(game: Any) -> Game:
    """Return a game as it is, or make one from anything that `Game` takes."""
    return game if isinstance(game, Game) else Game(game)


def default_names(
    rows: tuple[str, ...], cols: tuple[str, ...], shape: tuple[int, int]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Names for a side that has none: the other side's in a square chart, or else numbers."""
    height, width = shape
    if height == width:
        rows = rows or cols or _numbered("S", height)
        return rows, cols or rows
    return rows or _numbered("R", height), cols or _numbered("C", width)


def _counts(given: Any, shape: tuple[int, int, int]) -> Floats:
    try:
        counts = np.array(given, float)
    except (TypeError, ValueError):
        counts = np.empty(0)
    if counts.shape != shape or not (np.isfinite(counts) & (counts >= 0)).all():
        raise InputError(
            f"The counts don't fit the chart. Give the games won, lost and drawn, each 0 or more, "
            f"in the shape {shape}."
        )
    return read_only(counts)


def _grid(payoffs: Any) -> Any:
    if isinstance(payoffs, str) or hasattr(payoffs, "__fspath__"):
        raise InputError(
            f"{str(payoffs)!r} is not a table of payoffs. Open a file with read_game(), or a "
            "built-in game with example()."
        )
    if np.ma.isMaskedArray(payoffs):
        payoffs = np.ma.filled(payoffs.astype(float), np.nan)
    try:
        grid = np.asarray(payoffs)
    except ValueError:
        lengths = [len(row) if hasattr(row, "__len__") else 1 for row in payoffs]
        odd = next((i for i, length in enumerate(lengths) if length != lengths[0]), None)
        if odd is None:
            raise InputError("Some cells of the payoffs are lists. Give one number each.") from None
        raise InputError(
            f"Row {odd + 1} of the payoffs has {lengths[odd]} cells, but row 1 has {lengths[0]}. "
            "Give every row one cell for each column."
        ) from None
    if grid.ndim != 2 or grid.size == 0:
        raise InputError(
            f"The payoffs have shape {grid.shape}. Give a table with at least one row and one "
            "column, such as [[0, 1], [-1, 0]]."
        )
    return grid


def _numbers(grid: Any) -> Floats:
    if grid.dtype.kind in "biuf":
        return np.array(grid, float, order="C")
    return np.array([[number_or_none(cell) for cell in row] for row in grid], float)


def _names(given: Iterable[object] | None, count: int, side: str) -> tuple[str, ...]:
    if given is None:
        return ()
    if not isinstance(given, Iterable):
        raise InputError(f"The {side} names are {given!r}. Give a list with one for each {side}.")
    names = tuple(str(name) for name in given)
    if len(names) != count:
        raise InputError(f"There are {len(names)} {side} names for {count} {side}s. Give one each.")
    for index, name in enumerate(names):
        if not name.strip():
            raise InputError(f"{side.capitalize()} {index + 1} has no name. Give it one.")
    if repeated := [repr(name) for name, uses in Counter(names).items() if uses > 1]:
        raise InputError(f"More than one {side} is called {listing(repeated)}. Rename one.")
    return names


def _numbered(prefix: str, count: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{number}" for number in range(1, count + 1))
