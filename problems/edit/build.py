"""From a user's arguments to a checked `EditProblem`."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from evenhand.problems.edit.problem import EditProblem
from evenhand.problems.errors import InputError, NoSolutionError
from evenhand.problems.game import Game, cell_name, extremes
from evenhand.problems.messages import position, span
from evenhand.problems.numeric import Floats, Ints, power_of_two, to_amount, to_positive
from evenhand.problems.options import option
from evenhand.problems.provenance import made_from
from evenhand.problems.symmetry import check_spelling, is_symmetric, mirror_of, rows_of_cols
from evenhand.problems.weights import Weights, target_mix

# By (row, column), or as entries that begin with those two names.
ByCell: TypeAlias = Mapping[tuple[str, str], Any] | Iterable[Iterable[Any]]

MOST_CELLS, MOST_CELLS_WITH_LEVELS = 250_000, 10_000


@dataclass(frozen=True)
class CellRules:
    keep: Iterable[Iterable[str]]
    keep_immunities: bool
    bounds: Iterable[Any] | None
    cell_bounds: ByCell
    prices: ByCell


def build_edit(
    game: Game,
    value: float | str | None,
    levels: Iterable[float | str] | None,
    weights: tuple[Weights | None, Weights | None],
    rules: CellRules,
    *,
    unique: bool,
    margin: float | str | None,
    symmetric: bool | None,
) -> EditProblem:
    """Check the arguments of `edit`, and return the problem that they state."""
    if game.payoffs.size > (most := MOST_CELLS if levels is None else MOST_CELLS_WITH_LEVELS):
        condition = "" if levels is None else " with levels"
        raise InputError(
            f"The chart has {game.payoffs.size:,} cells, and edit takes up to {most:,}"
            f"{condition}. Use balance, which takes far more."
        )
    notes = list(game.notes)
    value = None if value is None else to_amount(value, "The value", game.out_of)
    x, y = target_mix(weights[0], game.rows, "row"), target_mix(weights[1], game.cols, "column")
    opposite, top = None, game.out_of
    if (rows := _shared_roster(game, symmetric, notes)) is not None:
        cols = np.argsort(rows)
        opposite = rows * len(rows) + cols[:, None]
        if (mirror := mirror_of(game)) and mirror.has_rounding:
            notes.append("Opposite cells disagreed by rounding, and were averaged.")
            averaged = Game(mirror.averaged()[:, rows], game.rows, game.cols, out_of=top)
            game = made_from(averaged, game)
        value = _even_value(float(np.median(game.payoffs[:, cols].diagonal())), value)
        if top is None and rules.bounds is None and extremes(game)[0] >= 0 and value > 0:
            top = 2 * value
        if (weights[0] is None) != (weights[1] is None):
            notes.append("The game is symmetric, so the weights given for one side serve both.")
            x, y = (x, x[rows]) if weights[1] is None else (y[cols], y)
    if top:
        notes.append(f"The cells are win rates, so they stay {span(0, top)}.")
    low, high = _ranges(game, rules, top, opposite)
    prices = np.ones(game.payoffs.shape)
    for cells, (price,) in _entries(game, rules.prices, "price", 1, opposite):
        prices.flat[cells] = to_positive(price, "A price")
    allowed = None if levels is None else _levels(levels, top)
    unit = _unit(game, value, allowed)
    if margin is not None:
        margin = to_positive(to_amount(margin, "The margin", top), "The margin")
    return EditProblem(
        game=game,
        row_weights=x,
        col_weights=y,
        value=value,
        opposite=opposite,
        low=low,
        high=high,
        prices=prices,
        levels=allowed,
        unique=bool(unique),
        margin=margin or (_default_margin(unit, allowed is not None) if unique else 0.0),
        is_margin_stated=margin is not None,
        are_bounds_stated=rules.bounds is not None,
        unit=unit,
        notes=tuple(notes),
    )


def _default_margin(unit: float, has_levels: bool) -> float:
    """Return a power of 10 near 1% of the unit.

    With levels it is 100 times less, since any margin above the tolerances finds the same charts.
    """
    return 10.0 ** (math.floor(math.log10(2 * unit)) - (4 if has_levels else 2))


def _shared_roster(game: Game, symmetric: bool | None, notes: list[str]) -> Ints | None:
    """Return each column's row, if the game is to stay symmetric."""
    stays_symmetric = not game.sides_differ if symmetric is None else symmetric
    if not stays_symmetric:
        return None
    check_spelling(game)
    mirror = mirror_of(game)
    if mirror and mirror.holds:
        return rows_of_cols(game)
    if not symmetric and is_symmetric(game):
        notes.append("Opposite cells multiply to 1, but each is edited on its own.")
    elif mirror and (symmetric or mirror.has_typos):
        raise mirror.complaint(game.rows)
    elif symmetric:
        raise InputError("A symmetric game has the same names on both sides. Rename them.")
    return None


def _even_value(even: float, value: float | None) -> float:
    if value is not None and not math.isclose(value, even):
        raise NoSolutionError(
            f"A symmetric game always has the value {even:g}, and never {value:g}. Leave out "
            f"{option('value')}, or let the sides differ with {option('symmetric', False)}."
        )
    return even


def _ranges(
    game: Game, rules: CellRules, top: float | None, opposite: Ints | None
) -> tuple[Floats, Floats]:
    """Return each cell's bounds. A kept cell is free of the common ones, but not of its own."""
    cells = game.payoffs
    low, high = (np.full(cells.shape, end) for end in _ends(rules.bounds, "The bounds", top))
    is_kept = (cells == 0) & bool(rules.keep_immunities)
    for chosen, _ in _entries(game, rules.keep, "kept cell", 0, opposite):
        is_kept.flat[chosen] = True
    if opposite is not None:
        is_kept |= is_kept.flat[opposite] | (opposite == np.arange(cells.size).reshape(cells.shape))
    own_low, own_high = np.full(cells.shape, -np.inf), np.full(cells.shape, np.inf)
    for chosen, ends in _entries(game, rules.cell_bounds, "cell's bound", 2, None):
        own_low.flat[chosen], own_high.flat[chosen] = _ends(ends, "A cell's bounds", top)
    if top:
        low, high = low.clip(min=0), high.clip(max=top)
    low = np.maximum(np.where(is_kept, cells, low), own_low)
    high = np.minimum(np.where(is_kept, cells, high), own_high)
    if opposite is not None and (low <= high).all():  # Or the error would quote mirrored ends.
        total = cells + cells.flat[opposite]
        mirrored = total - high.flat[opposite], total - low.flat[opposite]
        low = np.where(is_kept, low, np.maximum(low, mirrored[0]))
        high = np.where(is_kept, high, np.minimum(high, mirrored[1]))
    crossing = low > high + 1e-12 * np.abs(cells).max()
    if crossing.any():
        i, j = np.argwhere(crossing)[0]
        why = "it is kept" if is_kept[i, j] else "of its scale and all bounds"
        if opposite is not None:
            why += ", on its opposite too"
        raise NoSolutionError(
            f"{cell_name(game, i, j)} would have to be at least {low[i, j]:g} and at most "
            f"{high[i, j]:g}, because {why}. "
            "Loosen a bound.",
            [game.rows[i]],
            [game.cols[j]],
        )
    return np.minimum(low, high), high


def _ends(given: Any, what: str, top: float | None) -> tuple[float, float]:
    ends = [None, None] if given is None else list(given) if _is_list(given) else []
    if len(ends) != 2:
        raise InputError(f"{what} are {given!r}. Give the lowest and the highest payoff.")
    low, high = (
        far if end is None or str(end) == str(far) else to_amount(end, "A bound", top)
        for end, far in zip(ends, (-math.inf, math.inf), strict=True)
    )
    if low > high:
        raise InputError(f"{what} are {low:g} and {high:g}. Give the lower one first.")
    _check_scale(low, high, what, top)
    return low, high


def _check_scale(low: float, high: float, what: str, top: float | None) -> None:
    if top and (low > top or high < 0):
        raise InputError(
            f"{what} are {span(low, high)}, but the cells are win rates {span(0, top)}. Give "
            "numbers on that scale, or percentages such as 55%."
        )


def _entries(
    game: Game, given: ByCell, what: str, count: int, opposite: Ints | None
) -> Iterator[tuple[Ints, list[Any]]]:
    """Yield the flat indices of each entry's cells and their opposites, and its numbers."""
    if isinstance(given, Mapping):
        given = [[*_listed(cell), *_listed(numbers)] for cell, numbers in given.items()]
    for entry in _listed(given):
        if len(words := _listed(entry)) != 2 + count:
            numbers = ("", ", and then a number", ", and then two numbers")[count]
            raise InputError(f"A {what} is {entry!r}. Give each a row and a column{numbers}.")
        rows, cols = _named(words[0], game.rows, "row"), _named(words[1], game.cols, "column")
        cells = (rows[:, None] * len(game.cols) + cols).ravel()
        yield cells if opposite is None else np.append(cells, opposite.flat[cells]), words[2:]


def _named(name: object, names: tuple[str, ...], side: str) -> Ints:
    is_all = name == "*" and name not in names
    return np.arange(len(names)) if is_all else np.array([position(str(name), names, side)])


def _is_list(given: Any) -> bool:
    return np.iterable(given) and not isinstance(given, str | bytes)


def _listed(given: Any) -> list[Any]:
    return list(given) if _is_list(given) else [given]


def _levels(given: Any, top: float | None) -> Floats:
    levels = [to_amount(level, "A level", top) for level in given] if _is_list(given) else []
    if not levels:
        raise InputError(f"The levels are {given!r}. Give a list of payoffs, such as [0, 0.5, 1].")
    _check_scale(min(levels), max(levels), "The levels", top)
    return np.unique(levels)


def _unit(game: Game, value: float | None, levels: Floats | None) -> float:
    """Return a usual distance between payoffs: a median, which one huge cell can't sway."""
    numbers = np.append(game.payoffs, [] if value is None else value)
    numbers = numbers if levels is None else np.append(numbers, levels)
    distances = np.abs(numbers - np.median(numbers))
    distances = distances[distances > 1e-14 * np.abs(numbers)]
    return power_of_two(float(np.median(distances) if distances.size else abs(numbers[0])))
