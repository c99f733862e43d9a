"""Whether a table has a line for each matchup or game, and which column holds what."""

from dataclasses import dataclass

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key
from evenhand.problems.options import as_typed, option
from evenhand.reading.layout.wide_headers import TITLE_LINES
from evenhand.reading.long.outcomes import is_outcome
from evenhand.reading.long.vocabulary import (
    figure_role,
    is_label,
    is_opponent_first,
    is_rate,
    name_role,
    reversed_roles,
    sided_role,
    unique,
)
from evenhand.reading.options import Options, columns_option
from evenhand.reading.text.cells import Cells, Kind
from evenhand.reading.text.grid import TextGrid, shorten
from evenhand.reading.text.labels import heading_key

# The roles that make each kind of long table, and those that it may have besides.
_KINDS = (
    (("row", "col", "won", "lost"), ("drawn",)),
    (("row", "col", "won", "games"), ("drawn",)),
    (("row", "col", "value"), ("games",)),
    (("row", "col", "result"), ("games",)),
    (("row", "col", "winner"), ("games",)),
)
_BY_COUNT = {
    2: ("winner", "loser"),
    3: ("row", "col", "value"),
    4: ("row", "col", "won", "lost"),
    5: ("row", "col", "won", "lost", "drawn"),
}


@dataclass(frozen=True)
class Headings:
    """The first line of data, whether a header is just above it, and each role's column."""

    top: int
    has_header: bool
    roles: dict[str, int]


def find_headings(grid: TextGrid, cells: Cells, options: Options) -> Headings | None:
    """None if the table is a wide chart."""
    if options.layout == "wide" or (options.names and not (options.layout or options.columns)):
        return None
    if options.columns is not None:
        return _by_columns_option(
            grid, cells, [str(column) for column in options.columns], options.names
        )
    # A wide chart may have thousands of columns. A long table has a few.
    if grid.text.shape[1] > 50 and options.layout is None:
        return None
    top = _first_full_line(cells)
    for i in range(min(top + 3, len(grid.text) - 1)):
        roles = _by_headings(grid.line(i), cells, i + 1, options)
        if roles and (options.layout or not _names_rows(grid, i)):
            if "loser" in roles:
                _check_no_draws(grid, cells, i)
            if "loser" in roles and "games" not in roles:
                _check_no_count_column(grid, cells, i, roles)
            return Headings(i + 1, True, roles)
    return _by_content(grid, cells, top, options)


def _columns_advice() -> str:
    forms = as_typed(
        "[ROW, COLUMN, VALUE] or [ROW, COLUMN, WON, LOST] or [WINNER, LOSER]",
        "ROW,COLUMN,VALUE or ROW,COLUMN,WON,LOST or WINNER,LOSER",
    )
    return (
        f"Name them with {option('columns')}, as {forms}. If each column is an opponent, give "
        f"{option('layout', 'wide')}."
    )


def _first_full_line(cells: Cells) -> int:
    widths = cells.filled[: 10 * TITLE_LINES].sum(axis=1)
    return int((widths >= min(3, np.median(widths[len(widths) // 2 :]))).argmax())


def _by_headings(header: list[str], cells: Cells, start: int, options: Options) -> dict[str, int]:
    claims = {j: role for j, cell in enumerate(header) if (role := name_role(cell))}
    # Of winner_name and winner_rank, the column that holds words has the names.
    worded = {j: role for j, role in claims.items() if cells.words[start:, j].any()}
    names = unique(claims) | unique(worded)
    if "winner" in names and "loser" in names:
        figures = unique(dict(enumerate(map(figure_role, header))))
        if "won" in figures and figures.keys() & {"lost", "games"}:
            return _with_figures(header, names["winner"], names["loser"], cells, start, options)
        count = figures.get("games", figures.get("won"))
        sides = {"winner": names["winner"], "loser": names["loser"]}
        return sides if count is None else sides | {"games": count}
    if "row" in names and "col" in names:
        return _with_figures(header, names["row"], names["col"], cells, start, options)
    return {}


def _with_figures(
    header: list[str],
    row: int,
    col: int,
    cells: Cells,
    start: int,
    options: Options,
    value: int | None = None,
) -> dict[str, int]:
    """The roles of one kind of table, or none. Column `value` may have any heading."""
    claims = {
        j: sided_role(cell, header[row], header[col], "value" if j == value else None)
        for j, cell in enumerate(header)
        if j not in (row, col)
    }
    roles = unique(claims) | {"row": row, "col": col}
    if "value" in roles and "their_value" in roles:
        # "p1 score" and "p2 score" are two halves of a result, and neither is the payoff.
        heading = header[roles["value"]]
        if not figure_role(heading) and not is_rate(heading):
            del roles["value"], roles["their_value"]
    if "result" in roles and "value" in roles and not is_rate(header[roles["value"]]):
        del roles["value"]  # Beside a result, a score is one game's.
    views = roles, reversed_roles(roles)
    for needed, optional in _KINDS:
        for view in views:
            if view.keys() >= set(needed):
                return {role: view[role] for role in (*needed, *optional) if role in view}
    for view in views:
        if "won" in view and (options.cells == "wins" or _are_yes_or_no(cells, start, view["won"])):
            return {"row": view["row"], "col": view["col"], "result": view["won"]}
    return {}


def _are_yes_or_no(cells: Cells, start: int, j: int) -> bool:
    is_binary = np.isin(cells.numbers[start:, j][cells.values[start:, j]], (0, 1)).all()
    words = cells.text[start:, j][cells.words[start:, j]].tolist()
    return bool(is_binary and cells.filled[start:, j].any()) and all(map(is_outcome, words))


def _check_no_draws(grid: TextGrid, cells: Cells, header: int) -> None:
    """A column of draws beside a winner and a loser would be ignored, and each draw be a win."""
    for j, heading in enumerate(grid.line(header)):
        if figure_role(heading) != "drawn":
            continue
        is_yes = np.isin(np.strings.lower(grid.text[:, j]).tolist(), ("true", "yes", "y", "x"))
        for i in np.flatnonzero(is_yes | (cells.numbers[:, j] > 0))[:1]:
            raise InputError(
                f"Line {grid.lines[i]} has both a winner and a draw. Head the names player and "
                "opponent, and add a column called result with win or draw."
            )


def _check_no_count_column(
    grid: TextGrid, cells: Cells, header: int, roles: dict[str, int]
) -> None:
    """Refuse to count each line as one game if another column may say how many there were."""
    pairs = grid.text[header + 1 :, list(roles.values())].tolist()
    if len(set(map(tuple, pairs))) < len(pairs):
        return
    line = grid.line(header)
    for j, heading in enumerate(line):
        numbers = cells.numbers[header + 1 :, j][cells.values[header + 1 :, j]]
        are_counts = numbers.size and ((numbers >= 0) & (numbers % 1 == 0)).all()
        if are_counts and not is_label(heading) and not name_role(heading):
            columns = columns_option(*(line[k] for k in roles.values()))
            raise InputError(
                f"No winner and loser recur, so {shorten(heading)} may be their number of games. "
                f"If so, call it count. If each line is one game, give {columns}."
            )


def _names_rows(grid: TextGrid, header: int) -> bool:
    """Whether the headings recur down the first columns, as a wide chart's do."""
    headings = set(map(name_key, grid.line(header)[1:])) - {""}
    below = set(map(name_key, grid.text[header + 1 : header + 200, :3].ravel().tolist()))
    return 2 * len(headings & below) > len(headings)


def _by_columns_option(
    grid: TextGrid, cells: Cells, columns: list[str], names: str | None
) -> Headings:
    if len(columns) not in _BY_COUNT or len(set(map(heading_key, columns))) < len(columns):
        raise InputError(
            f"{option('columns')} needs two to five different columns. {_columns_advice()}"
        )
    roles, wanted = _BY_COUNT[len(columns)], [heading_key(column) for column in columns]
    top = _first_full_line(cells)
    numbers = [str(j + 1) for j in range(grid.text.shape[1])]
    if set(wanted) <= set(numbers):
        places = dict(zip(roles, map(numbers.index, wanted), strict=True))
        has_header = names in ("columns", "both") if names else _is_header(grid, cells, top, places)
        return _with_third_role(grid, top + has_header, has_header, places)
    for i in range(min(TITLE_LINES, len(grid.text))):
        keys = [heading_key(cell) for cell in grid.line(i)]
        if set(wanted) <= set(keys):
            return _with_third_role(
                grid, i + 1, True, dict(zip(roles, map(keys.index, wanted), strict=True))
            )
    raise InputError(
        f"No line has the headings {listing(map(repr, columns))}. Give {option('columns')} some of "
        f"{listing(map(repr, filter(None, grid.line(top))))}, or their numbers from 1."
    )


def _with_third_role(
    grid: TextGrid, top: int, has_header: bool, places: dict[str, int]
) -> Headings:
    """Three columns are a row, a column and a value, but their headings may say more."""
    if has_header and len(places) == 3:
        row, col, value = places.values()
        header = grid.line(top - 1)
        role = figure_role(header[value])
        if role == "games" and name_role(header[row]) == "winner":
            places = {"winner": row, "loser": col, "games": value}
        elif role in ("result", "winner"):
            places = {"row": row, "col": col, role: value}
    return Headings(top, has_header, places)


def _is_header(grid: TextGrid, cells: Cells, top: int, places: dict[str, int]) -> bool:
    """Whether the first line heads columns that were asked for by number."""
    line, (*sides, last) = grid.line(top), list(places.values())[:3]
    if len(places) > 2:
        is_winner = name_key(line[last]) in (name_key(line[j]) for j in sides)
        return bool(cells.words[top, last]) and not is_outcome(line[last]) and not is_winner
    sides.append(last)
    below = set(map(name_key, grid.text[top + 1 :, sides].ravel().tolist()))
    if not below or any(name_key(line[j]) in below for j in sides):
        return False
    is_over_ids = cells.words[top, sides].all() and not cells.words[top + 1 :, sides].any()
    if is_over_ids or all(name_role(line[j]) for j in sides):
        return True
    raise InputError(
        f"Line {grid.lines[top]} may be a header, or a game between two that play no other. Give "
        f"{option('names', 'columns')} if it is a header, or {option('names', 'none')}."
    )


def _by_content(grid: TextGrid, cells: Cells, top: int, options: Options) -> Headings | None:
    """Find two columns of names that recur, and the values beside them."""
    is_long = options.layout == "long"
    has_figures = cells.values[top + 1 :].any() or any(map(figure_role, grid.line(top)))
    has_header = not cells.values[top].any() and bool(has_figures)
    start = top + has_header
    # In a sparse chart the first full line may be a title, with the header just below.
    below = (i for i in range(start, min(top + 3, len(grid.text))) if cells.filled[i].sum() > 2)
    headers = [i for i in (top, *below) if not cells.values[i].any()]
    headers = headers if cells.values.any() else headers[:1]
    if has_header and not is_long and any(_names_rows(grid, i) for i in headers):
        return None
    words, values = cells.words[start:].sum(axis=0), cells.values[start:].sum(axis=0)
    dates = np.equal(cells.kinds[start:], Kind.DATE).sum(axis=0)
    sides = np.flatnonzero(words > values).tolist()
    numeric = np.flatnonzero((values >= words) & (values > dates)).tolist()
    has_counts = has_header and {"won", "lost"} <= set(map(figure_role, grid.line(top)))
    if not sides and len(numeric) == 3 and (is_long or _are_ids(cells, start, numeric)):
        if not has_header and not is_long:
            raise InputError(
                "The three columns of numbers may be payoffs, or a row, a column and a value. "
                f"Give {option('layout', 'wide')} or {option('layout', 'long')}."
            )
        sides, numeric = numeric[:2], numeric[2:]
    elif not is_long and (len(sides) < 2 or not (has_counts or _recur(grid, start, sides))):
        return None
    header = grid.line(top) if has_header else [""] * grid.text.shape[1]
    sides = [j for j in sides if len(sides) == 2 or not figure_role(header[j])]
    if len(sides) == 2:
        row, col = sides[::-1] if is_opponent_first(*(header[j] for j in sides)) else sides
        value = numeric[0] if len(numeric) == 1 else None
        if roles := _with_figures(header, row, col, cells, start, options, value):
            return Headings(start, has_header, roles)
    raise InputError(
        f"Each line seems to be a matchup, but its columns are unclear. {_columns_advice()}"
    )


def _recur(grid: TextGrid, start: int, sides: list[int]) -> bool:
    """Whether the columns of words pair strategies up. A wide chart names each row once."""
    columns = [list(filter(None, map(name_key, grid.text[start:, j].tolist()))) for j in sides[:4]]
    shared = sum(map(len, map(set, columns))) - len(set().union(*columns))
    return len(set(columns[0])) < len(columns[0]) or (shared > 0 and grid.text.shape[1] < 5)


def _are_ids(cells: Cells, start: int, columns: list[int]) -> bool:
    """Whether the first two of three columns of numbers list pairs of strategies, once each."""
    pairs, values = cells.numbers[start:, columns[:2]], cells.numbers[start:, columns[2]]
    if len(pairs) < 3 or not ((pairs >= 0) & (pairs == np.round(pairs))).all():
        return False
    height, width = (len(np.unique(side)) for side in pairs.T)
    distinct = np.unique(pairs, axis=0)
    if len(distinct) < len(pairs) or max(height, width) == len(pairs):
        return False
    if (values != np.round(values)).any():
        return True
    # A small game of whole numbers can pass for ids by chance, but seldom for ids in order.
    is_listed = len(pairs) > 8 or (len(pairs) > 3 and bool((distinct == pairs).all()))
    return is_listed and height * width <= 2 * len(pairs)
