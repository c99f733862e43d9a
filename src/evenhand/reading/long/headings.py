"""Whether a table has a line for each matchup or game, and which column holds what.

That is settled on the first lines, so that a large file need not be parsed to know what to parse.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key, suggestion
from evenhand.problems.options import Placeholder, option
from evenhand.reading.layout.wide_headers import TITLE_LINES
from evenhand.reading.long.outcomes import is_draw, is_outcome
from evenhand.reading.long.roles import (
    Roles,
    by_headings,
    with_figures,
    with_players,
    without_false_count,
)
from evenhand.reading.long.sides import BY_RESULT, marks_of
from evenhand.reading.options import Options
from evenhand.reading.text.cells import Cells, Kind, classify, decimal_mark
from evenhand.reading.text.grid import TextGrid, check_header, shorten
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

SAMPLE_LINES = 1000
# A wide chart may have thousands of columns. A long table has a few, or else headings that tell.
_MOST_COLUMNS, MOST_HEADED_COLUMNS = 50, 300
_PLAYER = rf"(?:{PERSON})(?:_(?:id|name))?|name"
_BY_COUNT = {
    2: ("winner", "loser"),
    3: ("row", "col", "value"),
    4: ("row", "col", "won", "lost"),
    5: ("row", "col", "won", "lost", "drawn"),
}


@dataclass(frozen=True)
class Headings:
    """A long table's first lines, and what they show.

    Attributes:
        top: The place in `sample` of the first line of data.
        header: The line above it, or blanks if there is no header.
        roles: The column of each role.
    """

    sample: TextGrid
    top: int
    header: list[str]
    roles: Roles

    @property
    def sides(self) -> tuple[int, int]:
        """The two columns that name strategies."""
        first, second = ("row", "col") if "row" in self.roles else ("winner", "loser")
        return self.roles[first], self.roles[second]

    @property
    def is_by_result(self) -> bool:
        """Whether those columns are the winners and the losers, and so no two sides."""
        marks = marks_of(*(self.header[j] for j in self.sides))
        return "loser" in self.roles or (marks is not None and marks[0] == BY_RESULT)

    def label(self, j: int) -> str:
        return shorten(self.header[j]) if self.header[j] else f"column {j + 1}"

    def as_option(self, keyword: str, columns: Iterable[int]) -> str:
        """Spell an option that names these columns, by heading or else by number."""
        names = []
        for j in columns:
            is_typable = heading_key(self.header[j]) and "," not in self.header[j]
            names.append(self.header[j] if is_typable else str(j + 1))
        return option(keyword, names)

    def place(self, column: object, keyword: str) -> int:
        """The column that an option names, by its heading or by its number from 1."""
        name, numbers = str(column).strip(), [str(j + 1) for j in range(len(self.header))]
        for key in (str, heading_key):
            places = [j for j, x in enumerate(self.header) if key(x) == key(name) != ""]
            if len(places) > 1:
                raise InputError(
                    f"More than one column is called {shorten(name)}. Give {option(keyword)} the "
                    f"number {listing((numbers[j] for j in places), last='or')}."
                )
            if places:
                return places[0]
        if name in numbers:
            return numbers.index(name)
        known = listing(map(shorten, filter(None, self.header)), 20, "or")
        choices = f"{known}, or a column's number" if known else "a column's number"
        raise InputError(
            f"There is no column called {shorten(name)}.{suggestion(name, self.header)} Give "
            f"{option(keyword)} {choices} from 1."
        )


def find_headings(grid: TextGrid, options: Options) -> Headings | None:
    """Find a long table's header and the roles of its columns. Return None for a wide chart."""
    is_long = options.layout == "long" or options.columns is not None
    if options.layout == "wide":
        options.refuse(f"{option('layout', 'wide')} reads a column for each opponent", ["columns"])
        return None
    if options.names in ("rows", "both") and is_long:
        options.refuse("A long table has a header or none, and no names for its lines", ["names"])
    if options.names not in (None, "columns") and not is_long:
        return None
    if grid.text.shape[1] > MOST_HEADED_COLUMNS and not is_long:
        return None
    found = _find(grid.head(SAMPLE_LINES), options)
    # In a table that is sorted by its rows, the first lines may all have the same one.
    if found is None and len(grid.lines) > SAMPLE_LINES and grid.text.shape[1] <= _MOST_COLUMNS:
        found = _find(grid, options)
    return found


def _find(grid: TextGrid, options: Options) -> Headings | None:
    mark = "."
    with suppress(InputError):  # It matters only if it is unclear in the columns that are read.
        mark = options.decimal or decimal_mark(grid, "")
    cells = classify(grid, mark)
    found: Headings | None
    if options.columns is not None:
        found = _by_columns_option(grid, cells, list(map(str, options.columns)), options.names)
    elif options.names and options.layout is None:  # A log has such a header too.
        found = _by_header(grid, cells, options)
    else:
        found = _by_header(grid, cells, options) or _by_content(grid, cells, options)
    if found is None:
        return None
    if options.names and any(found.header) != (options.names == "columns"):
        state = "has a header" if any(found.header) else "has no header"
        raise InputError(
            f"The table seems to be a long one that {state}. Leave out {option('names')}, or "
            f"give {option('columns')} the numbers of its columns, from 1."
        )
    body = _below(cells, found.top)
    roles = found.roles if options.columns else without_false_count(found.roles, body)
    return replace(found, roles=with_players(roles, found.header, body))


def _below(cells: Cells, top: int) -> Cells:
    height, width = cells.text.shape
    return cells.part(list(range(top, height)), list(range(width)))


def _headings(grid: TextGrid, top: int, has_header: bool, roles: Roles) -> Headings:
    if has_header:
        check_header(grid, top - 1)
    header = grid.line(top - 1) if has_header else [""] * grid.text.shape[1]
    return Headings(grid, top, header, roles)


def _by_header(grid: TextGrid, cells: Cells, options: Options) -> Headings | None:
    for i in range(min(_first_full_line(cells) + 3, len(grid.text) - 1)):
        if cells.words[i].sum() < 2 or (not options.layout and _names_rows(grid, i)):
            continue
        if roles := by_headings(grid.line(i), _below(cells, i + 1), options):
            return _headings(grid, i + 1, True, roles)
    return None


def columns_form(*roles: str) -> str:
    """Spell the option `columns` with a placeholder for each role."""
    return option("columns", list(map(Placeholder, roles)))


def _columns_advice() -> str:
    return (
        f"Name them with {columns_form('ROW', 'COLUMN', 'VALUE')} or "
        f"{columns_form('ROW', 'COLUMN', 'WON', 'LOST')} or {columns_form('WINNER', 'LOSER')}. "
        f"If WON and LOST are one game's points, add {option('cells', 'points')}. If each column "
        f"is an opponent, give {option('layout', 'wide')}."
    )


def _first_full_line(cells: Cells) -> int:
    widths = cells.filled[: 10 * TITLE_LINES].sum(axis=1)
    return int((widths >= min(3, np.median(widths[len(widths) // 2 :]))).argmax())


def _names_rows(grid: TextGrid, header: int) -> bool:
    """Whether the headings recur down the first columns, as a wide chart's do."""
    keys = list(map(name_key, grid.line(header)))
    headings, whole = set(keys[1:]) - {""}, set(keys) - {""}
    below: set[str] = set()
    for line in grid.text[header + 1 : header + 200, :3].tolist():
        cells = {name_key(cell.lstrip("\ufeff")) for cell in line}
        if len(cells) < 2 or not cells <= whole:  # Files that were joined repeat their header.
            below |= cells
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
        return _with_named_figures(grid, top + has_header, has_header, places)
    for i in range(min(TITLE_LINES, len(grid.text))):
        keys = [heading_key(cell) for cell in grid.line(i)]
        if set(wanted) <= set(keys):
            places = dict(zip(roles, map(keys.index, wanted), strict=True))
            return _with_named_figures(grid, i + 1, True, places)
    raise InputError(
        f"No line has the headings {listing(map(repr, columns))}. Give {option('columns')} some of "
        f"{listing(map(repr, filter(None, grid.line(top))))}, or their numbers from 1."
    )


def _with_named_figures(grid: TextGrid, top: int, has_header: bool, places: Roles) -> Headings:
    """Refine the roles that the number of `columns` gives, by the headings of the figures."""
    found = _headings(grid, top, has_header, places)
    if len(places) == 2:
        return found
    row, col, *figures = places.values()
    header, sides = found.header, {"row": row, "col": col}
    named = [sided_role(header[j], header[row], header[col]) for j in figures]
    if named == ["games"] and name_role(header[row]) == "winner":
        places = {"winner": row, "loser": col, "games": figures[0]}
    elif named[0] in ("result", "winner", "beaten", "value") and named[1:] in ([], ["games"]):
        places = sides | dict(zip(map(str, named), figures, strict=True))
    elif named[1:2] == ["games"] and figure_role(header[figures[1]]) and named[0] != "games":
        places = {"games" if role == "lost" else role: j for role, j in places.items()}
    return replace(found, roles=places)


def _is_header(grid: TextGrid, cells: Cells, top: int, places: dict[str, int]) -> bool:
    """Whether the first line heads columns that were asked for by number."""
    line, (*sides, last) = grid.line(top), list(places.values())[:3]
    if all(name_role(line[j]) for j in sides) and figure_role(line[last]):
        return True
    if len(places) > 2:
        names = set(map(name_key, grid.text[top + 1 :, sides].ravel().tolist()))
        first_names = [name_key(line[j]) for j in sides]
        is_game = is_outcome(line[last]) or name_key(line[last]) in first_names
        is_game |= name_key(line[sides[0]]) in names and not name_role(line[sides[0]])
        return bool(cells.words[top, last]) and not is_game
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


def _by_content(grid: TextGrid, cells: Cells, options: Options) -> Headings | None:
    """Find two columns of names that recur, and the values beside them."""
    is_long, top = options.layout == "long", _first_full_line(cells)
    if grid.text.shape[1] > _MOST_COLUMNS and not is_long:
        return None
    if log := _by_winners(grid, cells, top):
        return log
    has_figures = cells.values[top + 1 :].any() or any(map(figure_role, grid.line(top)))
    has_header = not cells.values[top].any() and bool(has_figures)
    start = top + has_header
    # In a sparse chart the first full line may be a title, with the header just below.
    below = (i for i in range(start, min(top + 3, len(grid.text))) if cells.filled[i].sum() > 2)
    headers = [i for i in (top, *below) if not cells.values[i].any()]
    has_results = bool({"winner", "result"} & set(map(figure_role, grid.line(top))))
    headers = headers if cells.values.any() and not has_results else headers[:1]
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
        is_id = len(numeric) == 1 and words_of(header[numeric[0]])[-1:] == ["id"]
        value = numeric[0] if len(numeric) == 1 and not is_id else None
        if roles := with_figures(header, row, col, _below(cells, start), options, value):
            if "value" not in roles:
                _check_has_opponents(header[row], header[col])
            return _headings(grid, start, has_header, roles)
    raise InputError(
        f"Each line seems to be a matchup, but its columns are unclear. {_columns_advice()}"
    )


def _check_has_opponents(one: str, other: str) -> None:
    """Refuse two columns that hold a player and that player's own character."""
    for person, pick in ((one, other), (other, one)):
        is_pick = re.fullmatch(STRATEGY, heading_key(pick))
        if is_pick and re.fullmatch(_PLAYER, heading_key(person)):
            raise InputError(
                f"Each line seems to be one player's result with a {shorten(pick)}, and names no "
                f"opponent. Add a column called {shorten(f'opponent {pick}')}."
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
    found = _headings(grid, top + has_header, has_header, roles)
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
