"""Guessing the columns of a table in which each line names two strategies."""

import re
from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import name_key
from evenhand.problems.options import option
from evenhand.reading.guess.roles import (
    by_headings,
    with_figures,
)
from evenhand.reading.guess.sample import MOST_COLUMNS, below, first_full_line, headed, names_rows
from evenhand.reading.long.headings import Headings, columns_form
from evenhand.reading.long.outcomes import is_draw, is_outcome
from evenhand.reading.options import Options
from evenhand.reading.text.cells import Cells, Kind
from evenhand.reading.text.grid import TextGrid, shorten
from evenhand.reading.text.labels import heading_key
from evenhand.reading.text.vocabulary import (
    PERSON,
    STRATEGY,
    figure_role,
    is_opponent_first,
    name_role,
    sided_role,
    words_of,
)

_PLAYER = rf"(?:{PERSON})(?:_(?:id|name))?|name"


def by_header(grid: TextGrid, cells: Cells, options: Options) -> Headings | None:
    for i in range(min(first_full_line(cells) + 3, len(grid.text) - 1)):
        if cells.words[i].sum() < 2 or (not options.layout and names_rows(grid, i)):
            continue
        if roles := by_headings(grid.line(i), below(cells, i + 1), options):
            return headed(grid, i + 1, True, roles)
    return None


def columns_advice() -> str:
    return (
        f"Name them with {columns_form('ROW', 'COLUMN', 'VALUE')} or "
        f"{columns_form('ROW', 'COLUMN', 'WON', 'LOST')} or {columns_form('WINNER', 'LOSER')}. "
        f"If WON and LOST are one game's points, add {option('cells', 'points')}. If each column "
        f"is an opponent, give {option('layout', 'wide')}."
    )


def by_content(grid: TextGrid, cells: Cells, options: Options) -> Headings | None:
    """Find two columns of names that recur, and the values beside them."""
    is_long, top = options.layout == "long", first_full_line(cells)
    if grid.text.shape[1] > MOST_COLUMNS and not is_long:
        return None
    if log := _by_winners(grid, cells, top):
        return log
    has_figures = cells.values[top + 1 :].any() or any(map(figure_role, grid.line(top)))
    has_header = not cells.values[top].any() and bool(has_figures)
    start = top + has_header
    # In a sparse chart the first full line may be a title, with the header just below.
    just_below = (
        i for i in range(start, min(top + 3, len(grid.text))) if cells.filled[i].sum() > 2
    )
    headers = [i for i in (top, *just_below) if not cells.values[i].any()]
    has_results = bool({"winner", "result"} & set(map(figure_role, grid.line(top))))
    headers = headers if cells.values.any() and not has_results else headers[:1]
    if has_header and not is_long and any(names_rows(grid, i) for i in headers):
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
        is_id = len(numeric) == 1 and words_of(header[numeric[0]])[-1:] == ["id"]
        value = numeric[0] if len(numeric) == 1 and not is_id else None
        if roles := with_figures(header, row, col, below(cells, start), options, value):
            if "value" not in roles:
                _check_has_opponents(header[row], header[col])
            return headed(grid, start, has_header, roles)
    raise InputError(
        f"Each line seems to be a matchup, but its columns are unclear. {columns_advice()} If the "
        f"sides are teams, name their columns with {option('roles')}."
    )


def _check_has_opponents(one: str, other: str) -> None:
    """Refuse two columns that hold a player and that player's own character."""
    for person, pick in ((one, other), (other, one)):
        is_pick = re.fullmatch(STRATEGY, heading_key(pick))
        if is_pick and re.fullmatch(_PLAYER, heading_key(person)):
            raise InputError(
                f"Each line seems to be one player's result with a {shorten(pick)}, and names no "
                f"opponent. Add a column called {shorten(f'opponent {pick}')}, or one called "
                "'match' with each match's id."
            )


def _by_winners(grid: TextGrid, cells: Cells, top: int) -> Headings | None:
    """Find a log in three columns of words, under any headings, if the last tells who won."""
    worded = np.flatnonzero(2 * cells.words[top:].sum(axis=0) > len(grid.text) - top).tolist()
    if len(worded) != 3 or cells.values[top + 1 :, worded].any():
        return None
    lines = [list(map(name_key, line)) for line in grid.text[top:, worded].tolist()]
    has_header = not (lines[0][2] in lines[0][:2] or is_outcome(lines[0][2]))
    if lines[0][2] in ("win", "won"):
        has_header |= any(re.fullmatch(STRATEGY, x) for x in lines[0][:2])

    # Under an unknown heading, a win may be either side's.
    is_result = is_draw if has_header else is_outcome
    games = lines[1:] if has_header else lines
    are_games = all(last in (a, b, "") or is_result(last) for a, b, last in games)
    if not are_games or all(is_outcome(b) or not b for _, b, _ in games):
        return None
    roles = dict(zip(("row", "col", "result"), worded, strict=True))
    found = headed(grid, top + has_header, has_header, roles)
    row, col, last = (found.header[j] for j in worded)
    role = sided_role(last, row, col)
    if role == "beaten":
        return replace(found, roles={"row": worded[0], "col": worded[1], role: worded[2]})
    if has_header and role is None and name_role(last) != "winner":
        raise InputError(
            f"The names under {found.label(worded[2])} may be the winners or the losers, or "
            f"neither. Give {found.as_option('columns', worded)} if they are the winners, "
            "or call the column loser."
        )
    return found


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
