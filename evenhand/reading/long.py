"""Charts with a line for each matchup, and logs with a line for each game."""

from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.names import listing, name_key
from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.reading.cells import Cells, Kind
from evenhand.reading.chart import Chart, contents, places
from evenhand.reading.headings import Headings
from evenhand.reading.labels import is_total, spellings
from evenhand.reading.options import Options
from evenhand.reading.table import Table, check_spread, counted, shorten

_DRAWS = {"draw", "tie", "drawn", "tied"}


def read(
    table: Table, cells: Cells, headings: Headings, options: Options, notes: list[str]
) -> Chart:
    roles = headings.roles
    sides = [roles["row"], roles["col"]] if "row" in roles else [roles["winner"], roles["loser"]]
    body = _body(table, cells, headings, sides, notes)
    lines = table.lines[body]
    first, second = (table.column(j, body) for j in sides)
    name = spellings([*first, *second], options.rename, notes)
    ones, others = [name[cell] for cell in first], [name[cell] for cell in second]
    if "value" in roles:

        def where(i: int, _: int) -> str:
            return f"The value of {ones[i]}–{others[i]} (line {lines[i]})"

        mirrors = np.array([[one == other] for one, other in zip(ones, others, strict=True)])
        chart = contents(cells.part(body, [roles["value"]]), mirrors, where, options)
        entries = chart.cells[:, 0]
    else:
        if "winner" in roles:
            entries = _results(table.column(roles["winner"], body), first, second, lines)
        else:
            entries = _counts(table, cells, body, roles)
        chart = Chart([], [], entries, out_of=options.out_of)
    rows, cols = list(dict.fromkeys(ones)), list(dict.fromkeys(others))
    if "loser" in roles:
        rows = cols = list(
            dict.fromkeys(name for x in zip(ones, others, strict=True) for name in x)
        )
    is_roster = options.symmetric or not (set(rows).isdisjoint(cols) or options.symmetric is False)
    is_roster = is_roster and len(body) < len(rows) * len(cols)
    check_spread(len({*rows, *cols}) ** 2 if is_roster else len(rows) * len(cols), len(body))
    form = "one line a game" if "winner" in roles else "one line a matchup"
    chart = replace(chart, rows=rows, cols=cols, form=", ".join(filter(None, [form, chart.form])))
    spots = places(ones, rows) * len(cols) + places(others, cols)
    if entries.ndim == 1:
        return replace(chart, cells=_placed(chart, spots, entries, lines, notes))
    counts = _summed(chart, spots, entries)
    if "loser" in roles:  # Each game is on one line only, so the loser's side is added here.
        counts[..., 1] = counts[..., 0].T
    elif "winner" in roles:
        return _from_both_seats(replace(chart, cells=counts), options)
    elif repeats := len(spots) - len(np.unique(spots)):
        notes.append(f"Added the games on {counted(repeats, 'line')} to those of an earlier line.")
    return replace(chart, cells=counts)


def _body(
    table: Table, cells: Cells, headings: Headings, sides: list[int], notes: list[str]
) -> list[int]:
    """The lines that hold matchups."""
    top, used = headings.top, list(headings.roles.values())
    named = cells.filled[:, sides[0]] & cells.filled[:, sides[1]]
    figures = [j for j in used if j not in sides]
    skipped = set(range(top - headings.has_header))
    last = int(np.flatnonzero(named).max(initial=0))
    for i in (top + np.flatnonzero(~named[top:])).tolist():
        line = table.line(i)
        is_remark = not cells.values[i, figures].any() and (
            i > last or not any(line[j] for j in sides)
        )
        if not is_remark and not any(map(is_total, line)):
            raise InputError(f"Line {table.lines[i]} lacks a name. Give it both, or delete it.")
        skipped.add(i)
    if headings.has_header:
        header = table.line(top - 1)
        again = (table.text[top:, used] == table.text[top - 1, used]).all(axis=1)
        skipped.update((top + np.flatnonzero(again)).tolist())
        _check_overflow(table, cells.values, top, header)
        if others := [shorten(x) for j, x in enumerate(header) if x and j not in used]:
            notes.append(f"Ignored these columns: {listing(others)}; --columns overrides that.")
    table.note_skipped(sorted(skipped), notes)
    body = [i for i in range(top, len(named)) if i not in skipped]
    if not body:
        raise InputError("There is nothing under the header. Add a line for each matchup.")
    return body


def _check_overflow(table: Table, values: Mask, top: int, header: list[str]) -> None:
    end = max((j for j, cell in enumerate(header) if cell), default=0) + 1
    for i in np.flatnonzero(values[top:, end : end + 1])[:1]:
        raise InputError(
            f"Line {table.lines[top + i]} has a number under no heading. Look for a stray cell, "
            "or a decimal comma without quotation marks."
        )


def _counts(table: Table, cells: Cells, body: list[int], roles: dict[str, int]) -> Floats:
    found = {"drawn": np.zeros(len(body))}
    for role in ("won", "lost", "drawn", "games"):
        if role not in roles:
            continue
        part = cells.part(body, [roles[role]])
        kinds, numbers = part.kinds[:, 0], part.numbers[:, 0]
        # Some records count a draw as half a win.
        is_count = (kinds == Kind.NUMBER) & (numbers >= 0) & (numbers % 0.5 == 0)
        for i in np.flatnonzero((kinds > Kind.GAP) & ~is_count)[:1]:
            raise InputError(
                f"Line {table.lines[body[i]]} has {shorten(part.text[i, 0])} for a number of "
                "games. Give a count. For a column of win rates, use --columns ROW,COLUMN,VALUE."
            )
        found[role] = np.nan_to_num(numbers) if role == "drawn" else numbers
    won, drawn = found["won"], found["drawn"]
    lost = found["lost"] if "lost" in found else found["games"] - won - drawn
    for i in np.flatnonzero((np.isnan(won) != np.isnan(lost)) | (lost < 0))[:1]:
        raise InputError(
            f"The games on line {table.lines[body[i]]} are incomplete or don't add up. Give both "
            "those won and those lost."
        )
    counts: Floats = np.nan_to_num(np.column_stack([won, lost, drawn]))
    return counts


def _results(winners: list[str], first: list[str], second: list[str], lines: Ints) -> Floats:
    """One game a line, as won, lost or drawn by the first of its two names."""
    outcomes = []
    for line, *names in zip(lines, winners, first, second, strict=True):
        winner, *players = map(name_key, names)
        if winner not in players and winner not in _DRAWS:
            raise InputError(
                f"The winner on line {line} is {shorten(names[0])}. Give one of that line's two "
                "names, or 'draw'."
            )
        outcomes.append(players.index(winner) if winner in players else 2)
    return np.eye(3)[outcomes]


def _from_both_seats(chart: Chart, options: Options) -> Chart:
    """In a log, A against B and B against A are different games, which add up."""
    if options.symmetric is False or set(chart.rows).isdisjoint(chart.cols):
        return chart
    roster = list(dict.fromkeys([*chart.rows, *chart.cols]))
    chart = chart.arranged(roster, roster)
    counts = np.nan_to_num(chart.cells)
    return replace(chart, cells=counts + counts.swapaxes(0, 1)[..., [1, 0, 2]])


def _summed(chart: Chart, spots: Ints, entries: Floats) -> Floats:
    counts = np.zeros((len(chart.rows) * len(chart.cols), 3))
    np.add.at(counts, spots, np.nan_to_num(entries))
    return counts.reshape(len(chart.rows), len(chart.cols), 3)


def _placed(chart: Chart, spots: Ints, values: Floats, lines: Ints, notes: list[str]) -> Floats:
    known = ~np.isnan(values)
    spots, values, lines = spots[known], values[known], lines[known]
    cells = np.full((len(chart.rows), len(chart.cols)), np.nan)
    cells.flat[spots] = values
    for k in np.flatnonzero(cells.flat[spots] != values)[:1]:
        i, j = divmod(int(spots[k]), len(chart.cols))
        raise InputError(
            f"{chart.rows[i]}–{chart.cols[j]} has different values on lines "
            f"{listing(map(str, lines[spots == spots[k]]))}. Keep one."
        )
    if repeats := len(spots) - np.count_nonzero(~np.isnan(cells)):
        notes.append(f"Ignored {counted(int(repeats), 'line')} that only repeated an earlier one.")
    return cells
