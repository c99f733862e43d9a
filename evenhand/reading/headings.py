"""Whether a table has a line for each matchup or game, and which column holds what."""

import re
from dataclasses import dataclass

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.names import listing, name_key
from evenhand.reading.cells import Cells, Kind
from evenhand.reading.frame import TITLE_LINES
from evenhand.reading.labels import heading_key
from evenhand.reading.options import Options
from evenhand.reading.table import Table

_SIDE = "(?:player|character|char|deck|hero|team|fighter|unit|strategy|name|p)"
_ROLES = {
    "winner": r"winner|winning_[a-z]+|winner_[a-z]+",
    "loser": r"loser|losing_[a-z]+|loser_[a-z]+",
    "col": rf"(?:col|column|opp|opponent|opposition|versus|vs|against|enemy|defender|defending"
    rf"|{_SIDE}_?[2b])(?:_(?:id|{_SIDE}))?|j",
    "row": rf"(?:row|attacker|attacking|{_SIDE}(?:_?[1a])?)(?:_(?:id|{_SIDE}))?|i",
    "won": r"won|wins|win|w|games_won",
    "lost": r"lost|losses|loss|l|games_lost",
    "drawn": r"drawn|draws|draw|ties|tied|d",
    "games": r"games|matches|played|games_played",
    "value": r"value|payoff|score|result|win_?rate|wr|rate|evaluation|matchup|multiplier",
}
_BY_COUNT = {
    2: ("winner", "loser"),
    3: ("row", "col", "value"),
    4: ("row", "col", "won", "lost"),
    5: ("row", "col", "won", "lost", "drawn"),
}
_MEND = (
    "Name them with --columns, as ROW,COLUMN,VALUE or ROW,COLUMN,WON,LOST or WINNER,LOSER. If "
    "each column is an opponent, give --layout wide."
)


@dataclass(frozen=True)
class Headings:
    """The first line of data, whether a header is just above it, and each role's column."""

    top: int
    has_header: bool
    roles: dict[str, int]


def find_headings(table: Table, cells: Cells, options: Options) -> Headings | None:
    """None if the table is a wide chart."""
    if options.layout == "wide" or (options.names and options.layout is None):
        return None
    if options.columns is not None:
        return _as_asked(table, cells, [str(column) for column in options.columns])
    # A wide chart may have thousands of columns. A long table has a few.
    if table.text.shape[1] > 50 and options.layout is None:
        return None
    top = _first_full_line(cells)
    for i in range(min(top + 3, len(table.text) - 1)):
        roles = _roles(table.line(i))
        if _is_complete(roles) and (options.layout or not _names_rows(table, i)):
            return Headings(i + 1, True, _needed(roles))
    return _by_content(table, cells, top, options.layout == "long")


def _first_full_line(cells: Cells) -> int:
    widths = cells.filled[: 10 * TITLE_LINES].sum(axis=1)
    return int((widths >= min(3, np.median(widths[len(widths) // 2 :]))).argmax())


def _roles(header: list[str]) -> dict[str, int]:
    roles: dict[str, int] = {}
    for j, key in enumerate(heading_key(cell.replace("%", " rate")) for cell in header):
        role = next((role for role, words in _ROLES.items() if re.fullmatch(words, key)), None)
        if role in roles and role not in ("games", "drawn"):
            roles[role] = -1
        elif role:
            roles[role] = j
    return {role: j for role, j in roles.items() if j >= 0}


def _needed(roles: dict[str, int]) -> dict[str, int]:
    """The roles that make one kind of long table, or none."""
    for kind in (
        ("winner", "loser"),
        ("row", "col", "won", "lost", "drawn"),
        ("row", "col", "won", "lost"),
        ("row", "col", "won", "games", "drawn"),
        ("row", "col", "won", "games"),
        ("row", "col", "value"),
        ("row", "col", "winner"),
    ):
        if roles.keys() >= set(kind):
            return {role: roles[role] for role in kind}
    return {}


def _is_complete(roles: dict[str, int]) -> bool:
    return bool(_needed(roles))


def _names_rows(table: Table, header: int) -> bool:
    """Whether the headings recur down the first columns, as a wide chart's do."""
    headings = set(map(name_key, table.line(header)[1:])) - {""}
    below = set(map(name_key, table.text[header + 1 : header + 200, :3].ravel().tolist()))
    return 2 * len(headings & below) > len(headings)


def _as_asked(table: Table, cells: Cells, columns: list[str]) -> Headings:
    if len(columns) not in _BY_COUNT or len(set(map(heading_key, columns))) < len(columns):
        raise InputError(f"--columns needs two to five different columns. {_MEND}")
    roles, wanted = _BY_COUNT[len(columns)], [heading_key(column) for column in columns]
    top = _first_full_line(cells)
    numbers = [str(j + 1) for j in range(table.text.shape[1])]
    if set(wanted) <= set(numbers):
        places = dict(zip(roles, map(numbers.index, wanted), strict=True))
        has_header = len(columns) > 2 and bool(cells.words[top, places[roles[2]]])
        return Headings(top + has_header, has_header, places)
    for i in range(min(TITLE_LINES, len(table.text))):
        keys = [heading_key(cell) for cell in table.line(i)]
        if set(wanted) <= set(keys):
            return Headings(i + 1, True, dict(zip(roles, map(keys.index, wanted), strict=True)))
    raise InputError(
        f"No line has the headings {listing(map(repr, columns))}. Give --columns some of "
        f"{listing(map(repr, filter(None, table.line(top))))}, or their numbers from 1."
    )


def _by_content(table: Table, cells: Cells, top: int, is_long: bool) -> Headings | None:
    """Find two columns of names that recur, and the values beside them."""
    has_header = not cells.values[top].any() and bool(cells.values[top + 1 :].any())
    start = top + has_header
    # In a sparse chart the first full line may be a title, with the header just below.
    below = (i for i in range(start, min(top + 3, len(table.text))) if cells.filled[i].sum() > 2)
    headers = [i for i in (top, *below) if not cells.values[i].any()]
    if has_header and not is_long and any(_names_rows(table, i) for i in headers):
        return None
    words, values = cells.words[start:].sum(axis=0), cells.values[start:].sum(axis=0)
    dates = np.equal(cells.kinds[start:], Kind.DATE).sum(axis=0)
    sides = np.flatnonzero(words > values).tolist()
    numeric = np.flatnonzero((values >= words) & (values > dates)).tolist()
    if not sides and len(numeric) == 3 and (is_long or _are_ids(cells, start, numeric)):
        if not has_header and not is_long:
            raise InputError(
                "The three columns of numbers may be payoffs, or a row, a column and a value. "
                "Give --layout wide or --layout long."
            )
        sides, numeric = numeric[:2], numeric[2:]
    elif not is_long and (len(sides) < 2 or not _recur(table, start, sides)):
        return None
    roles = _roles(table.line(top)) if has_header else {}
    if len(sides) == 2:
        if roles.get("col") == sides[0] or roles.get("row") == sides[1]:
            sides.reverse()
        roles = {role: j for role, j in roles.items() if j not in sides}
        roles |= {"row": sides[0], "col": sides[1]}
        if len(numeric) == 1 and not roles.keys() & {"won", "lost", "games"}:
            roles["value"] = numeric[0]
        if _is_complete(roles):
            return Headings(start, has_header, _needed(roles))
    raise InputError(f"Each line seems to be a matchup, but its columns are unclear. {_MEND}")


def _recur(table: Table, start: int, sides: list[int]) -> bool:
    """Whether the columns of words pair strategies up. A wide chart names each row once."""
    columns = [list(filter(None, map(name_key, table.text[start:, j].tolist()))) for j in sides[:4]]
    shared = sum(map(len, map(set, columns))) - len(set().union(*columns))
    return len(set(columns[0])) < len(columns[0]) or (shared > 0 and table.text.shape[1] < 5)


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
