"""The roles that the user states, with the options `columns` and `roles`."""

from collections.abc import Sequence
from dataclasses import replace

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key
from evenhand.problems.options import job_name, option, option_name
from evenhand.reading.guess.duels import columns_advice
from evenhand.reading.guess.sample import below, first_full_line, headed, without_roles
from evenhand.reading.guess.teams import result_roles, with_lists
from evenhand.reading.layout.wide_headers import TITLE_LINES
from evenhand.reading.layouts import PER_SLOT, RESULTS
from evenhand.reading.long import versus
from evenhand.reading.long.headings import Headings, Roles, Slots
from evenhand.reading.long.outcomes import is_outcome
from evenhand.reading.options import Options
from evenhand.reading.text.cells import Cells, classify
from evenhand.reading.text.grid import TextGrid
from evenhand.reading.text.labels import heading_key
from evenhand.reading.text.vocabulary import (
    figure_role,
    is_all_games,
    name_role,
    sided_role,
)

# For each kind of line, the roles that can give its result, and the others that it may have.
_BY_LINES: dict[str, tuple[list[tuple[str, ...]], tuple[str, ...]]] = {
    "match": (
        [
            ("winner",),
            ("beaten",),
            ("result",),
            ("their_result",),
            ("value",),
            ("won", "lost"),
            ("won", "games"),
        ],
        ("row", "col", "signs", "loser", "drawn", "also_drawn", *PER_SLOT),
    ),
    "side": (
        [("result",), ("winner",)],
        ("row", "match", "side", "ban", "row_player", "row_rating"),
    ),
    "record": ([("won", "lost"), ("won", "games"), ("value",)], ("row", "drawn", "picked")),
}
_BY_COUNT = {
    2: ("winner", "loser"),
    3: ("row", "col", "value"),
    4: ("row", "col", "won", "lost"),
    5: ("row", "col", "won", "lost", "drawn"),
}


def by_columns_option(
    grid: TextGrid, cells: Cells, columns: list[str], names: str | None
) -> Headings:
    if len(columns) not in _BY_COUNT or len(set(map(heading_key, columns))) < len(columns):
        raise InputError(
            f"{option('columns')} needs two to five different columns. {columns_advice()}"
        )
    roles, wanted = _BY_COUNT[len(columns)], [heading_key(column) for column in columns]
    top = first_full_line(cells)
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
    found = headed(grid, top, has_header, places)
    if len(places) == 2:
        return found
    row, col, *figures = places.values()
    header, sides = found.header, {"row": row, "col": col}
    named = [sided_role(header[j], header[row], header[col]) for j in figures]
    if len(figures) > 1 and is_all_games(header[figures[1]]):
        places = {"games" if role == "lost" else role: j for role, j in places.items()}
    elif named == ["games"] and name_role(header[row]) == "winner":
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
    later = set(map(name_key, grid.text[top + 1 :, sides].ravel().tolist()))
    if not later or any(name_key(line[j]) in later for j in sides):
        return False
    is_over_ids = cells.words[top, sides].all() and not cells.words[top + 1 :, sides].any()
    if is_over_ids or all(name_role(line[j]) for j in sides):
        return True
    raise InputError(
        f"Line {grid.lines[top]} may be a header, or a game between two that play no other. Give "
        f"{option('names', 'columns')} if it is a header, or {option('names', 'none')}."
    )


def by_roles_option(grid: TextGrid, cells: Cells, options: Options) -> Headings:
    """Return the headings that the option `roles` states. Only a missing result is guessed."""
    assert options.roles
    table = _with_header(grid, cells, options)
    slots = {role: _places(table, columns) for role, columns in options.roles.items()}
    used = [j for columns in slots.values() for j in columns]
    if twice := [j for j in used if used.count(j) > 1]:
        raise InputError(
            f"{option_name('roles')} gives {table.label(twice[0])} two roles. Keep one."
        )
    if "matchup" in slots:
        table = versus.with_halves(table, slots.pop("matchup")[0])
        slots = {"row": (len(table.header) - 2,), "col": (len(table.header) - 1,)} | slots
    if "row" in slots and "loser" in slots:
        slots["beaten"] = slots.pop("loser")
    if len(slots.get("drawn", ())) == 2:
        slots["drawn"], slots["also_drawn"] = slots["drawn"][:1], slots["drawn"][1:]
    found = _with_slots(table, slots)
    if found.lines == "match" and found.roles.keys().isdisjoint((*RESULTS, "loser")):
        body = below(classify(found.sample, options.decimal or "."), found.top)
        found = replace(found, roles=found.roles | result_roles(found, body, options))
    check_roles(found)
    return found


def _with_header(grid: TextGrid, cells: Cells, options: Options) -> Headings:
    """The header is the first line that has the stated headings, unless all are numbers."""
    assert options.roles
    ends = [end for own in options.roles.values() for name in own for end in name.split("..")]
    wanted = {heading_key(end) for end in ends if not end.lstrip("#").isdigit()}
    for i in range(min(TITLE_LINES, len(grid.text))):
        if wanted and wanted <= set(map(heading_key, grid.line(i))):
            return headed(grid, i + 1, True, {})
    return without_roles(grid, cells, options.names)


def _places(table: Headings, columns: Sequence[str]) -> tuple[int, ...]:
    """Return the columns of one role. FIRST..LAST is those two and all between."""
    places: list[int] = []
    for name in columns:
        ends = [table.place(end, "roles") for end in name.split("..", 1)]
        places += range(min(ends), max(ends) + 1)
    return tuple(places)


def _with_slots(table: Headings, slots: Slots) -> Headings:
    found = replace(table, roles={role: columns[0] for role, columns in slots.items()})
    if found.roles.keys().isdisjoint(("row", "signs")) and not slots.keys() >= {"winner", "loser"}:
        raise InputError(
            f"{option_name('roles')} names no strategies. Give row and col, winner and loser, "
            f"matchup, or signs. {job_name('read')} shows the roles that a file gets."
        )
    if "col" in slots and "row" not in slots:
        raise InputError(f"{option_name('roles')} has col without row. Give both.")
    members = {role: own for role, own in slots.items() if own[0] in found.sides}
    several = {role for role, own in slots.items() if len(own) > 1}
    is_duel = found.lines == "match" and "signs" not in slots and several.isdisjoint(members)
    is_duel = is_duel and with_lists(found).is_of_matchups
    if extra := several if is_duel else several - members.keys() - PER_SLOT:
        raise InputError(f"The role {min(extra)} takes one column. Give {option('roles')} one.")
    by_slot = {role: own for role, own in slots.items() if role in PER_SLOT}
    if found.lines == "match":
        found = replace(found, roles={x: j for x, j in found.roles.items() if x not in by_slot})
    return replace(found, slots=by_slot if is_duel else members | by_slot)


def check_roles(found: Headings) -> None:
    """Refuse roles that give no result, or that this kind of line would not use."""
    roles = found.roles.keys() | found.slots.keys()
    needed, allowed = _BY_LINES[found.lines]
    if not any(roles >= set(some) for some in needed):
        choices = listing((" and ".join(some) for some in needed), last="or")
        raise InputError(f"No column has the results. Give {option('roles')} also {choices}.")
    if unused := roles - {role for some in needed for role in some} - set(allowed):
        raise InputError(f"The role {min(unused)} does not go with the others. Leave it out.")
    if "their_result" in roles and found.is_of_matchups:
        raise InputError("The role their_result is for teams. Swap row and col, and give result.")
    for what in ("player", "rating"):
        if found.lines == "match" and len(roles & {f"row_{what}", f"col_{what}"}) == 1:
            raise InputError(f"Only one side has a {what}. Give both row_{what} and col_{what}.")
