"""Logs: long tables with a line for each game, or for several games with the same result."""

from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import name_key
from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.options import option
from evenhand.reading.layout.chart import Chart
from evenhand.reading.options import Options
from evenhand.reading.text.cells import Cells, Kind
from evenhand.reading.text.grid import shorten

_WON, _LOST, _DRAWN, _UNPLAYED = range(4)
_DRAWS = ("draw", "tie", "drawn", "tied")
_WORDS = (
    dict.fromkeys(("w", "win", "won", "victory", "true", "yes", "1-0", "1:0"), _WON)
    | dict.fromkeys(("l", "loss", "lose", "lost", "defeat", "false", "no", "0-1", "0:1"), _LOST)
    | dict.fromkeys((*_DRAWS, "d", "t", "0.5-0.5", name_key("½-½"), "1/2-1/2"), _DRAWN)
)
# A log that has -1 for a loss has 0 for a draw.
_POINTS: tuple[dict[float, int], ...] = (
    {1: _WON, 0: _LOST, 0.5: _DRAWN},
    {1: _WON, -1: _LOST, 0: _DRAWN},
)


def is_outcome(cell: str) -> bool:
    return _key(cell) in _WORDS


def _key(cell: str) -> str:
    return name_key(cell).replace("–", "-")


def is_log(column: Cells, pairs: list[tuple[str, str]], is_result: bool, options: Options) -> bool:
    """Whether a column of values holds the results of single games. `is_result` if headed so."""
    if options.cells is not None:
        return options.cells == "results"
    given = column.kinds[:, 0] > Kind.MIRROR
    if not given.any():
        return False
    if 2 * column.words.sum() > given.sum():
        return is_result or all(map(is_outcome, column.text[column.words].tolist()))
    has_repeats = len(set(pairs)) < len(pairs)
    if np.equal(column.kinds, Kind.SCORE).any():
        return is_result and all(map(is_outcome, column.text[given, 0].tolist()))
    points = _points(column)
    if has_repeats and (points is None) == is_result:
        raise InputError(
            "A matchup is on several lines, which may be games or copies. Give "
            f"{option('cells', 'results')} if each line is a game, with 1 for a win, or "
            f"{option('cells', 'payoffs')} if it is not."
        )
    if points is None or not is_result:
        return False
    # With one line a pair, it is a table of payoffs if it has signs, mirrors or different sides.
    ones, others = map(set, zip(*pairs, strict=True))
    is_table = -1 in points or ones.isdisjoint(others) or any(a == b for a, b in pairs)
    return has_repeats or not is_table


def _points(column: Cells) -> dict[float, int] | None:
    numbers = set(column.numbers[column.values].tolist())
    return next((points for points in _POINTS if numbers <= points.keys()), None)


def results(column: Cells, first: list[str], second: list[str], lines: Ints) -> Floats:
    """One game a line, as won, lost or drawn by the first of its two names."""
    points, outcomes = _POINTS[bool((column.numbers == -1).any())], []
    cells = zip(column.text[:, 0].tolist(), column.numbers[:, 0].tolist(), strict=True)
    for k, (cell, number) in enumerate(cells):
        outcome = _WORDS.get(_key(cell), points.get(number))
        if column.words[k, 0] and _key(cell) in (players := [_key(first[k]), _key(second[k])]):
            outcome = players.index(_key(cell))
        if outcome is None and column.kinds[k, 0] > Kind.MIRROR:
            raise InputError(
                f"The result on line {lines[k]} is {shorten(cell)}. Give win, loss or draw, or 1, "
                f"0 or 0.5, or the winner's name. To read another column, give {option('columns')}."
            )
        outcomes.append(_UNPLAYED if outcome is None else outcome)
    return np.eye(4, 3)[outcomes]


def winners(names: list[str], first: list[str], second: list[str], lines: Ints) -> Floats:
    """As `results`, from a column that names each game's winner."""
    outcomes = []
    for line, *cells in zip(lines, names, first, second, strict=True):
        winner, *players = map(name_key, cells)
        if winner not in players and winner not in _DRAWS:
            raise InputError(
                f"The winner on line {line} is {shorten(cells[0])}. Give one of that line's two "
                "names, or 'draw'."
            )
        outcomes.append(players.index(winner) if winner in players else _DRAWN)
    return np.eye(3)[outcomes]


def pooled_sides(
    chart: Chart, may_be_listed_twice: bool, options: Options, notes: list[str]
) -> Chart:
    """Add A against B to B against A, unless the log lists each game once for each side."""
    if options.symmetric is False or set(chart.rows).isdisjoint(chart.cols):
        return chart
    roster = list(dict.fromkeys([*chart.rows, *chart.cols]))
    chart = chart.arranged(roster, roster)
    ours = np.nan_to_num(chart.cells)
    theirs = ours.swapaxes(0, 1)[..., [1, 0, 2]]
    if may_be_listed_twice and (ours == theirs).all():
        notes.append(
            "Counted each game once, as both its sides have a line; --cells results overrides that."
        )
        return replace(chart, cells=ours)
    return replace(chart, cells=ours + theirs)
