"""Charts with a line for each matchup, and logs with a line for each game."""

from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.options import as_typed
from evenhand.problems.symmetry import USUAL_SCALES
from evenhand.reading.layout.chart import Chart, parse_cells, places
from evenhand.reading.long import outcomes
from evenhand.reading.long.headings import Headings
from evenhand.reading.options import Options
from evenhand.reading.text.cells import Cells, Kind
from evenhand.reading.text.grid import TextGrid, check_overflow, check_spread, counted, shorten
from evenhand.reading.text.labels import is_total, spellings

_MEANINGS = {
    "row": "the rows",
    "col": "their opponents",
    "winner": "the winners",
    "loser": "the losers",
    "value": "the rows' payoffs",
    "result": "the rows' results",
    "won": "the rows' wins",
    "lost": "the rows' losses",
    "drawn": "the draws",
    "games": "the numbers of games",
}


def read(
    grid: TextGrid, cells: Cells, headings: Headings, options: Options, notes: list[str]
) -> Chart:
    roles = headings.roles
    sides = [roles["row"], roles["col"]] if "row" in roles else [roles["winner"], roles["loser"]]
    body = _body(grid, cells, headings, sides, notes)
    lines = grid.lines[body]
    first, second = (grid.column(j, body) for j in sides)
    name = spellings([*first, *second], options.rename, notes)
    ones, others = [name[cell] for cell in first], [name[cell] for cell in second]
    pairs = list(zip(ones, others, strict=True))
    roles = _with_value_or_result(roles, cells, body, pairs, options)
    _note_columns(grid, replace(headings, roles=roles), notes)
    is_log = "winner" in roles or "result" in roles
    if "value" in roles:
        chart = _values(cells.part(body, [roles["value"]]), pairs, lines, options)
    else:
        if "result" in roles:
            entries = outcomes.results(cells.part(body, [roles["result"]]), first, second, lines)
        elif is_log:
            entries = outcomes.winners(grid.column(roles["winner"], body), first, second, lines)
        else:
            entries = _counts(grid, cells, body, roles)
        if is_log and "games" in roles:
            entries *= _repeat_counts(grid, cells, body, roles["games"])[:, None]
        chart = Chart([], [], entries, out_of=options.out_of)
    entries = chart.cells
    rows, cols = list(dict.fromkeys(ones)), list(dict.fromkeys(others))
    roster = list(dict.fromkeys(name for pair in pairs for name in pair))
    if "loser" in roles:
        rows = cols = roster
    is_roster = options.symmetric or not (set(rows).isdisjoint(cols) or options.symmetric is False)
    is_roster = is_roster and len(body) < len(rows) * len(cols)
    check_spread(len(roster) ** 2 if is_roster else len(rows) * len(cols), len(body))
    form = "one line a game" if is_log and "games" not in roles else "one line a matchup"
    chart = replace(chart, rows=rows, cols=cols, form=", ".join(filter(None, [form, chart.form])))
    spots = places(ones, rows) * len(cols) + places(others, cols)
    if entries.ndim == 1 and options.cells == "wins" and not (entries < 0).any():
        wins = replace(chart, cells=_summed(chart, spots, entries[:, None], notes)[..., 0])
        # One who never won has no line, and so no row.
        return wins if set(rows).isdisjoint(cols) else wins.arranged(roster, roster)
    if entries.ndim == 1:
        return replace(chart, cells=_placed(chart, spots, entries, lines, notes))
    counts = _summed(chart, spots, entries, [] if is_log else notes)
    if "loser" in roles:  # Each game is on one line only, so the loser's side is added here.
        counts[..., 1] = counts[..., 0].T
    elif is_log:
        may_be_listed_twice = "result" in roles and options.cells is None
        return outcomes.pooled_sides(
            replace(chart, cells=counts), may_be_listed_twice, options, notes
        )
    return replace(chart, cells=counts)


def _with_value_or_result(
    roles: dict[str, int],
    cells: Cells,
    body: list[int],
    pairs: list[tuple[str, str]],
    options: Options,
) -> dict[str, int]:
    """The roles, with "result" only for single games and "value" for all other cells."""
    j = roles.get("result", roles.get("value"))
    if j is None:
        return roles
    sides = {"row": roles["row"], "col": roles["col"]}
    if outcomes.is_log(cells.part(body, [j]), pairs, "result" in roles, options):
        return sides | {"result": j} | ({"games": roles["games"]} if "games" in roles else {})
    return sides | {"value": j}


def _note_columns(grid: TextGrid, headings: Headings, notes: list[str]) -> None:
    header = grid.line(headings.top - 1) if headings.has_header else []
    taken = [
        f"{shorten(header[j]) if header and header[j] else f'column {j + 1}'} as {_MEANINGS[role]}"
        for role, j in headings.roles.items()
    ]
    others = [shorten(x) for j, x in enumerate(header) if x and j not in headings.roles.values()]
    ignored = f", and ignored {listing(others)}" if others else ""
    notes.append(f"Took {listing(taken)}{ignored}; --columns overrides that.")


def _values(column: Cells, pairs: list[tuple[str, str]], lines: Ints, options: Options) -> Chart:
    """A chart without names whose cells are those of the lines."""

    def where(i: int, _: int) -> str:
        return f"The value of {'–'.join(pairs[i])} (line {lines[i]})"

    mirrors = np.array([[one == other] for one, other in pairs])
    chart = parse_cells(column, mirrors, where, options)
    are_scores = np.equal(column.kinds, Kind.SCORE).any() and options.cells is None
    if are_scores and len(set(pairs)) < len(pairs) and chart.out_of not in USUAL_SCALES:
        # Such scores as 2-1 are matches played again, though they share a total.
        chart = parse_cells(column, mirrors, where, replace(options, cells="counts"))
    return replace(chart, cells=chart.cells[:, 0])


def _body(
    grid: TextGrid, cells: Cells, headings: Headings, sides: list[int], notes: list[str]
) -> list[int]:
    """The lines that hold matchups."""
    top, used = headings.top, list(headings.roles.values())
    named = cells.filled[:, sides[0]] & cells.filled[:, sides[1]]
    figures = [j for j in used if j not in sides]
    skipped = set(range(top - headings.has_header))
    last = int(np.flatnonzero(named).max(initial=0))
    for i in (top + np.flatnonzero(~named[top:])).tolist():
        line = grid.line(i)
        is_remark = not cells.values[i, figures].any() and (
            i > last or not any(line[j] for j in sides)
        )
        if not is_remark and not any(map(is_total, line)):
            raise InputError(f"Line {grid.lines[i]} lacks a name. Give it both, or delete it.")
        skipped.add(i)
    if headings.has_header:
        header = grid.line(top - 1)
        again = (grid.text[top:, used] == grid.text[top - 1, used]).all(axis=1)
        skipped.update((top + np.flatnonzero(again)).tolist())
        check_overflow(header, lambda j: grid.lines[top:][cells.values[top:, j]])
    grid.note_skipped(sorted(skipped), notes)
    body = [i for i in range(top, len(named)) if i not in skipped]
    if not body:
        raise InputError("There is nothing under the header. Add a line for each matchup.")
    return body


def _numbers_of_games(grid: TextGrid, cells: Cells, body: list[int], j: int) -> Floats:
    part = cells.part(body, [j])
    kinds, numbers = part.kinds[:, 0], part.numbers[:, 0]
    # Some records count a draw as half a win.
    is_count = (kinds == Kind.NUMBER) & (numbers >= 0) & (numbers % 0.5 == 0)
    for i in np.flatnonzero((kinds > Kind.GAP) & ~is_count)[:1]:
        columns = as_typed("columns=[ROW, COLUMN, VALUE]", "--columns ROW,COLUMN,VALUE")
        raise InputError(
            f"Line {grid.lines[body[i]]} has {shorten(part.text[i, 0])} for a number of "
            f"games. Give a count. For a column of win rates, use {columns}."
        )
    return numbers


def _repeat_counts(grid: TextGrid, cells: Cells, body: list[int], j: int) -> Floats:
    numbers = _numbers_of_games(grid, cells, body, j)
    for i in np.flatnonzero(np.isnan(numbers))[:1]:
        raise InputError(f"Line {grid.lines[body[i]]} lacks its number of games. Fill it in.")
    return numbers


def _counts(grid: TextGrid, cells: Cells, body: list[int], roles: dict[str, int]) -> Floats:
    figures = (role for role in ("won", "lost", "drawn", "games") if role in roles)
    found = {role: _numbers_of_games(grid, cells, body, roles[role]) for role in figures}
    won, drawn = found["won"], np.nan_to_num(found.get("drawn", np.zeros(len(body))))
    lost = found["lost"] if "lost" in found else found["games"] - won - drawn
    for i in np.flatnonzero((np.isnan(won) != np.isnan(lost)) | (lost < 0))[:1]:
        raise InputError(
            f"The games on line {grid.lines[body[i]]} are incomplete or don't add up. Give both "
            "those won and those lost."
        )
    counts: Floats = np.nan_to_num(np.column_stack([won, lost, drawn]))
    return counts


def _summed(chart: Chart, spots: Ints, entries: Floats, notes: list[str]) -> Floats:
    if repeats := len(spots) - len(np.unique(spots)):
        notes.append(f"Added the games on {counted(repeats, 'line')} to those of an earlier line.")
    counts = np.zeros((len(chart.rows) * len(chart.cols), entries.shape[1]))
    np.add.at(counts, spots, np.nan_to_num(entries))
    return counts.reshape(len(chart.rows), len(chart.cols), -1)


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
