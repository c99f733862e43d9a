"""The matches of a table that does not name just two strategies on each line."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.matches import NOBODY, Matches
from evenhand.problems.messages import counted
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.reading.layout.chart import Chart
from evenhand.reading.long import body, patches, skill, versus
from evenhand.reading.long import read as long
from evenhand.reading.long.figures import Figures, GameCounts
from evenhand.reading.long.headings import Headings
from evenhand.reading.long.points import games_by_points, has_points
from evenhand.reading.long.table import LongTable, are_used
from evenhand.reading.options import Options
from evenhand.reading.teams import chart, field, joined, members
from evenhand.reading.text.labels import is_total

_MOST_LABELS = 10_000  # A column with more has ids of matches or players.


def read(table: LongTable, headings: Headings, options: Options, notes: list[str]) -> Chart:
    """Return the raw chart, which holds the matches."""
    options.refuse("The lines are matches or records, and no chart", ["transpose", "totals"])
    skipped: list[str] = []
    table = versus.split(table, headings, notes)
    table = body.without_repeated_headers(table, headings, skipped)
    are_totals = np.zeros(len(table.lines), bool)
    for column in map(table.columns.__getitem__, headings.used):
        if len(column.texts) < _MOST_LABELS:
            are_totals |= column.meets(is_total)
    table = table.without(are_totals, "of totals", skipped)
    mark = options.decimal or long.decimal_mark_of(table, headings)
    if headings.lines == "match":
        table = long.filtered(table, headings, options, mark, skipped)
        matches = _of_whole_lines(table, headings, mark, options, skipped)
    else:
        reason = "Each line has only one side, whose player and rating are found by their roles"
        options.refuse(reason, ["ratings", "players"])
        reader = joined.read if headings.lines == "side" else field.read
        matches = reader(table, headings, mark, options, skipped)
    long.note_columns(headings, options, notes)
    notes += skipped
    matches = _complete(matches, notes)
    form = {"match": "a match", "side": "a side or player", "record": "a record"}[headings.lines]
    raw = chart.raw_chart(matches, options, notes)
    return replace(raw, form=f"one line {form}", layout=headings.as_layout(options.cells))


def _of_whole_lines(
    table: LongTable, headings: Headings, mark: str, options: Options, notes: list[str]
) -> Matches:
    roles = ("row", "col") if "row" in headings.roles else ("winner", "loser")
    if "signs" in headings.roles:
        names, sides = members.by_signs(table, headings, options, notes)
    elif all(members.are_flags(headings, headings.slots[x]) for x in roles):
        flags = [headings.slots[x] for x in roles]
        names, sides = members.by_flags(table, headings, flags, options, notes)
    else:
        columns = [members.slot_columns(table, headings, headings.slots[x]) for x in roles]
        names, sides = members.strategies(columns, options, notes)
    if not options.roles and not options.columns and headings.has_unmarked_sides:
        notes.append(
            "No heading tells the teams apart, so the first half is taken as the first team."
        )
    size = max(side.shape[1] for side in sides)
    paired = _paired(sides, size, NOBODY)
    if paired.min(initial=0) < 0:
        has_both = (paired != NOBODY).any(axis=2).all(axis=1)
        has_unknown = (paired == members.UNKNOWN).any(axis=(1, 2))
        table.without(has_both & has_unknown, body.unknown_reason(), notes)
        table.without(~has_both, "with only one side", notes)
        table, paired = table.only(has_both & ~has_unknown), paired[has_both & ~has_unknown]
    if not table.size:
        raise InputError("No line has two teams. Fill them in.")
    try:
        games = _results(Figures(table, headings.by_sides(), mark, options), notes)
    except InputError as error:
        raise InputError(f"It seems to be a log of teams of {size}. {error}") from None
    table.without(games @ np.ones(3) == 0, "without a result", notes)
    found: dict[str, Any] = {}
    for what, pair in skill.columns_in_use(headings, options).items():
        columns = [members.slot_columns(table, headings, side) for side in pair]
        if what == "players":
            found[what] = _paired(members.players(columns), size, NOBODY)
        else:  # One rating for a side is that of each of its members.
            own = members.ratings(columns, mark)
            own = [x.repeat(size, axis=1) if x.shape[1] == 1 else x for x in own]
            found[what] = _paired(own, size, np.nan)
    return Matches(
        names=tuple(names),
        members=paired,
        results=games * table.repeats[:, None],
        is_ordered=bool(games[:, 0].any() and games[:, 1].any()),
        **found,
        **patches.of(table, headings, options),
    )


def _results(figures: Figures, notes: list[str]) -> Floats:
    """Return the games that each entry's first side won, lost and drew."""
    roles = figures.roles
    theirs = {"their_result"} if "won" in roles else {"their_result", "lost"}
    if is_reversed := not theirs.isdisjoint(roles):
        roles = {"result" if role in theirs else role: j for role, j in roles.items()}
        figures = replace(figures, headings=replace(figures.headings, roles=roles))
    if has_points(figures):
        options = replace(figures.options, cells="points")
        games = games_by_points(replace(figures, options=options), notes)
    elif "value" in roles:
        scores = replace(figures, options=replace(figures.options, cells="counts")).values().cells
        games = GameCounts(np.nan_to_num(scores))
    else:
        games = figures.games()
    if games.spelling.startswith("side"):
        notes.append(f"Took the winner as a {games.spelling}.")
    return games.counts[:, [1, 0, 2]] if is_reversed else games.counts


def _paired(sides: list[Any], size: int, blank: float) -> Any:
    """Return both sides' slots as one array, with blanks where a side has fewer."""
    paired = np.full((len(sides[0]), 2, size), blank, sides[0].dtype)
    for k, side in enumerate(sides):
        paired[:, k, : side.shape[1]] = side[:, :size]
    return paired


def _complete(matches: Matches, notes: list[str]) -> Matches:
    """Drop the entries without games, the strategies that never play, and the unused slots."""
    matches = matches.only(matches.results @ np.ones(3) > 0)
    if not len(matches.results):
        raise InputError("No line has a result. Fill them in.")
    has_empty_slots = matches.members.min() == NOBODY  # They then take the last place.
    is_played = are_used(matches.members, len(matches.names) + has_empty_slots)
    if len(played := list(compress(matches.names, is_played))) < len(matches.names):
        count = counted(len(matches.names) - len(played), "strategy", "strategies")
        notes.append(f"Left out {count} without a match.")
        matches = matches.among(played)
    if len(matches.names) < 2:
        raise InputError(f"It has only one strategy. Check the columns, or give {option('roles')}.")
    if has_empty_slots and not matches.is_of_records:
        first, second = (matches.members != NOBODY).sum(axis=2).T
        if uneven := round(matches.results[first != second].sum()):
            notes.append(f"The two sides differ in size in {counted(uneven, 'game')}.")
    return replace(matches, members=matches.members.astype(np.int32)).packed()
