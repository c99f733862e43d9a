"""The steps from a file to a `Game`."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.game import (
    Game,
    default_names,
    has_games,
    matches_of,
    with_log,
    with_reading,
)
from evenhand.problems.matches import Matches
from evenhand.problems.messages import AboutLastPatch, AboutObserved, counted, with_sides
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.problems.provenance import made_from, remembers_inputs
from evenhand.problems.symmetry import is_symmetric
from evenhand.reading import layouts
from evenhand.reading.formats import round_trip
from evenhand.reading.formats.arrays import from_array
from evenhand.reading.formats.load import Source, errors_naming, load, read_if_pipe
from evenhand.reading.guess.doubts import Unsettled
from evenhand.reading.guess.find import find_headings, long_from_the_start
from evenhand.reading.large.find import large_table
from evenhand.reading.layout import wide
from evenhand.reading.layout.chart import Chart
from evenhand.reading.layout.stat_sheets import refuse_stat_sheet
from evenhand.reading.long import read as long
from evenhand.reading.long.headings import Headings
from evenhand.reading.long.table import LongTable
from evenhand.reading.long.where import conditions, version
from evenhand.reading.options import FIT_OPTIONS, Options, Where
from evenhand.reading.reconcile.game import game_of
from evenhand.reading.reconcile.names import with_matched_names
from evenhand.reading.tables import only_table
from evenhand.reading.teams import read as teams
from evenhand.reading.text.cells import classify, decimal_mark
from evenhand.reading.text.grid import TextGrid

_MOST_PARTS = 12


@remembers_inputs
def read_game(
    path: Source,
    *,
    out_of: float | None = None,
    symmetric: bool | None = None,
    average: bool = False,
    gaps: str | None = None,
    min_games: float | None = None,
    prior: float | None = None,
    cells: str | None = None,
    rename: Mapping[str, str] | None = None,
    transpose: bool = False,
    layout: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    names: str | None = None,
    columns: Sequence[str] | None = None,
    roles: Mapping[str, str | Sequence[str]] | None = None,
    where: Where | None = None,
    ratings: Sequence[str] | None = None,
    players: Sequence[str] | None = None,
    solver: str = "auto",
    modeler: str | None = None,
    totals: bool | None = None,
    sheet: str | int | None = None,
    range: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Game:
    r"""Read a chart as it was saved.

    The game's `notes` say what was guessed, and each option takes the place of one guess.

    Args:
        path: A CSV, TSV, xlsx, ods, xls, Markdown, HTML, JSON, Parquet, PGN, .npy or .nfg file,
            perhaps packed with gzip; "-" for standard input; or a DataFrame.
        out_of: The top of the scale if the cells are win rates.
        symmetric: Whether one roster plays itself, so that opposite cells must agree.
        average: Average opposite cells that contradict each other, instead of refusing them.
        gaps: For missing matchups: "even", "estimate" or "drop". The default refuses them.
        min_games: A matchup with fewer games counts as missing.
        prior: The even games that are added to each matchup's counts. The default is 2.
        cells: "ratios" or "counts" for cells such as 6-4, "pairs" for two payoffs such as 3,7,
            "signed" for scores around 0, "wins" if each cell is a number of games won, or
            "payoffs" for a game that looks like a sheet of stats. "results" if each cell or line
            has games of its own, "points" if a log's line is one game that the higher score wins,
            "sides" if a log's winner is a side's number, and "multipliers" if a blank means 1.
        rename: New names by old ones. Strategies that come to share a name are merged.
        transpose: The cells are the payoffs of the columns' strategies.
        layout: "wide" for a column an opponent, or "long" for a line a matchup. Or the `layout`
            of a `ReadResult`, or a JSON file that holds one.
        names: Which sides of a wide chart have names: "both", "rows", "columns" or "none".
            With `columns` by number, "columns" if there is a header and "none" if not.
        columns: A long table's headings, or numbers from 1: (winner, loser), (row, column, value),
            or (row, column, won, lost) and perhaps drawn.
        roles: In place of `columns`, the columns of each role, such as `{"row": ["a1", "a2"],
            "col": "b1..b2", "winner": "won by"}`. They also correct those of a saved layout.
        where: The lines of a long table to keep, such as `{"patch": "1.2", "rank": ["Gold",
            "Silver"], "date": "2026-03-01..2026-03-15"}`, or `["rating>=1500", "mode!=casual"]`.
        ratings: A log's two columns of ratings. The chart is then fitted at equal skill.
        players: A log's two columns of players, for the same fit.
        solver: Who finds that fit: "newton", which "auto" picks, or a solver for its declared
            model, such as "clarabel" or "ipopt". Naming one fits any chart that has games.
        modeler: That model's language, "cvxpy" or "pyomo".
        totals: Whether a chart has rows or columns of totals.
        sheet: A workbook's sheet or a page's table, by name or by number from 1.
        range: The part of a sheet or a CSV file to read, such as "A1:D9".
        separator: What stands between a text file's cells: one character, "tab" or "space".
        decimal: The decimal mark, "." or ",".
        encoding: A text file's encoding, such as "cp1252".

    Returns:
        The game. It has `counts` if the file gives numbers of games.

    Raises:
        InputError: The file is unreadable, ambiguous, contradictory or incomplete.

    Example:
        Half a chart is enough, since opposite cells of win rates sum to the top of the scale.

        >>> import evenhand as eh
        >>> from pathlib import Path
        >>> _ = Path("chart.csv").write_text(",Ax,Bow,Club\nAx,5,6,3\nBow,,5,7\nClub,,,5")
        >>> game = eh.read_game("chart.csv")
        >>> game.payoffs
        array([[5., 6., 3.],
               [4., 5., 7.],
               [7., 3., 5.]])
        >>> game.notes[0]
        'Read 3 strategies, symmetric, win rates from 0 to 10.'
    """
    arguments = dict(locals())
    options = Options(**{name: value for name, value in arguments.items() if name != "path"})
    with errors_naming(path), np.errstate(all="ignore"):
        game = with_reading(_observed(path, options), arguments)
        if not options.asks_for_fit:
            return game
        from evenhand.reading.fitting import fitted_game  # It loads SciPy.

        if not has_games(game):
            options.refuse("Nothing is fitted without counts of games", FIT_OPTIONS)
        return fitted_game(game, options)


def parts_of_log(game: Game, column: str) -> dict[str, Callable[[], Game]]:
    """Return for each value in a column of the game's log a function that reads those lines."""
    arguments = dict(game._reading or {})
    path, matches = arguments.pop("path", None), matches_of(game)
    is_text = isinstance(path, str | os.PathLike)
    if matches is None or (is_text and not Path(path).is_file()):
        raise InputError(f"{option('by')} needs a log of games, in a file or a DataFrame.")
    given = conditions(arguments["where"])
    del arguments["where"]
    options = Options(**arguments, where=list(map(str, given)), by=column)
    with errors_naming(path):
        found = large_table(path, options, []) or load(path, options, [])
        assert not isinstance(found, Game)
        log = found if isinstance(found, tuple) else _long_table(found, options, [])[0]
        assert log is not None
        table, headings = log
        place = headings.place(column, "by")
        table = long.filtered(table, headings, Options(where=list(map(str, given))), ".", [])
    values = sorted({x.strip() for x in table.columns[place].present()} - {""}, key=_in_order)
    if len(values) > _MOST_PARTS:
        raise InputError(
            f"{option('by')} shows up to {_MOST_PARTS} parts, and {column} has {len(values):,} "
            f"values. Keep some with {option('where')}."
        )
    others = [str(one) for one in given if headings.place(one.heading, "where") != place]
    if game.counts is not None:  # A part may lack matchups that the whole has.
        arguments["gaps"] = arguments["gaps"] or "estimate"
    return {
        value: partial(read_game, path, **arguments, where=[*others, f"{column}={value}"])
        for value in values
    }


def _in_order(value: str) -> tuple[tuple[Any, ...], str]:
    return version(value) or (), value


def read_log(path: Source, options: Options) -> tuple[Matches, list[str]]:
    """The matches of a log, with only the ratings and players that the options name, and notes."""
    with errors_naming(path), np.errstate(all="ignore"):
        game = _observed(path, options)
    matches = matches_of(game)
    assert matches is not None  # Any other file refuses those options.
    unnamed: dict[str, Any] = {x: None for x in ("ratings", "players") if not getattr(options, x)}
    notes = [note for note in game.notes if not isinstance(note, AboutObserved)]
    return replace(matches, **unnamed), notes


@remembers_inputs
def read_past_patches(path: Source, options: Options) -> Game:
    """Read a log in which strategies come and go, so that some have never met."""
    with errors_naming(path), np.errstate(all="ignore"):
        return _observed(path, options, gaps="estimate")


def _observed(path: Source, options: Options, gaps: str | None = None) -> Game:
    """The chart as the file has it, with any matches behind it."""
    notes: list[str] = []
    source = read_if_pipe(path)
    try:
        found = large_table(source, options, notes) or load(source, options, notes)
        del source
        if isinstance(found, Game):
            return as_given(found, "This game", options, ["encoding"], notes)
        if exact := round_trip.exact_game(found, options, notes):
            return exact
        chart, is_wide = _chart(found, options, notes)
    except Unsettled as doubt:
        raise _question(doubt, options) from None
    del found  # The text of a large chart outweighs its numbers.
    if chart.matches and (patches := chart.matches.patch_names):
        notes.append(
            AboutLastPatch(
                f"The log has {len(patches)} patches. Advice rests on the last, {patches[-1]}, "
                f"alone; {option('where')} chooses others."
            )
        )
    if chart.matches and not chart.matches.is_of_duels:
        return _of_teams(chart, chart.matches, notes)
    if not chart.known.any():
        raise InputError("The chart has names but no cells. Fill it in.")
    chart = chart.transposed() if options.transpose else chart
    if not is_wide and set(chart.rows) == set(chart.cols):
        chart = chart.arranged(chart.rows, chart.rows)
    if options.cells != "payoffs":
        refuse_stat_sheet(chart)
    matched = with_matched_names(chart, is_wide, options, notes)
    game = game_of(matched, is_wide, replace(options, gaps=options.gaps or gaps), notes)
    matches = _on_chart(chart.matches, game) if chart.matches and game.out_of else None
    layout = chart.layout or layouts.WIDE | ({"cells": options.cells} if options.cells else {})
    return with_log(game, layout, matches)


def _question(doubt: Unsettled, options: Options) -> InputError:
    """Ask which reading is meant. One that fails on the file's first lines is not offered."""
    advice, errors = [], []
    for reading in doubt.readings:
        wanted = long.wanted_columns(reading, options)
        try:
            _long_chart(
                LongTable.of_grid(reading.sample, reading.top, wanted), reading, options, []
            )
        except InputError as error:
            errors.append(error)
        else:
            advice.append(option("roles", reading.as_roles()))
    if not advice:
        return InputError(f"{doubt} {errors[0]}")
    return InputError(f"{doubt} Give {', or else '.join(advice)}.")


def _long_chart(table: LongTable, headings: Headings, options: Options, notes: list[str]) -> Chart:
    read = long.read if headings.is_of_matchups else teams.read
    return read(table, headings, options, notes)


def _of_teams(chart: Chart, matches: Matches, notes: list[str]) -> Game:
    kind = "records against the field" if matches.is_of_records else f"teams of {matches.team_size}"
    if not matches.has_assumed_games:
        kind += f" in {counted(round(matches.results.sum()), 'game')}"
    size = counted(len(chart.rows), "strategy", "strategies")
    notes = [f"Read {size}, {kind}, {chart.form}.", *notes]
    game = Game(chart.cells, chart.rows, chart.cols, out_of=chart.out_of, notes=notes)
    return with_log(game, chart.layout, matches)


def _on_chart(matches: Matches, game: Game) -> Matches:
    """Number a duel's strategies as the game does: its rows, and then any other columns."""
    if is_symmetric(game):
        return matches.among(game.rows)
    return matches.between(game.rows, game.cols, tuple(with_sides(game.rows, game.cols)))


def as_given(
    game: Game, what: str, options: Options, used: Collection[str] = (), notes: Sequence[str] = ()
) -> Game:
    """Apply `out_of` and `symmetric` to a ready-made game, which leaves nothing to guess.

    `used` are the options that have already served to find it. All others are refused.
    """
    options.refuse(f"{what} is read as it is", {*options.given()} - {"out_of", "symmetric", *used})
    if options.out_of is None and options.symmetric is None and not notes:
        return game
    if game.counts is not None:
        options.refuse("The counts have set the scale and the sides", ["out_of", "symmetric"])
    stated = Game(
        game.payoffs,
        game.rows,
        game.cols,
        out_of=options.out_of or game.out_of,
        counts=game.counts,
        notes=[*game.notes, *notes],
        sides_differ=game.sides_differ if options.symmetric is None else not options.symmetric,
    )
    if options.symmetric and not is_symmetric(stated):
        options.refuse("The game is not symmetric", ["symmetric"])
    return made_from(stated, game)


def _chart(
    found: TextGrid | Floats | tuple[LongTable, Headings], options: Options, notes: list[str]
) -> tuple[Chart, bool]:
    """The chart in a container, and whether it is wide."""
    if isinstance(found, tuple):
        return _long_chart(*found, options, notes), False
    log, found = _long_table(found, options, notes)
    if log:
        return _long_chart(*log, options, notes), False
    reason = "It was taken as a chart with a column for each opponent, and not as a log"
    options.refuse(reason, ["where", "ratings", "players"])
    if not isinstance(found, TextGrid):
        rows, cols = default_names((), (), (found.shape[0], found.shape[1]))
        return Chart(list(rows), list(cols), found, "no names", options.out_of), True
    mark = options.decimal or decimal_mark(
        found, f"Give {option('decimal', ',')} or {option('decimal', '.')} to say which."
    )
    chart = wide.read(found, classify(found, mark), options, notes)
    if mark == "," and options.decimal is None:
        chart = replace(chart, form=", ".join(filter(None, [chart.form, "decimal commas"])))
    return chart, True


def _long_table(
    found: TextGrid | Floats, options: Options, notes: list[str]
) -> tuple[tuple[LongTable, Headings] | None, TextGrid | Floats]:
    """Return the long table in a container if it has one, and the part of it that is to be read."""
    if not isinstance(found, TextGrid):
        found = _array_or_grid(found, options)
    if not isinstance(found, TextGrid):
        return None, found
    if not (headings := long_from_the_start(found, options)):
        found = found if options.range else only_table(found, notes)
        headings = find_headings(found, options)
    if not headings:
        return None, found
    table = LongTable.of_grid(found, headings.top, long.wanted_columns(headings, options))
    return (table, headings), found


def _array_or_grid(cells: Floats, options: Options) -> TextGrid | Floats:
    """Keep an array of payoffs, or turn it into text if an option needs it to be parsed."""
    options.refuse("It holds numbers, and no text", ["decimal"])
    if np.isinf(cells).any():
        raise InputError("A cell is infinite. Give finite numbers, and NaN for a gap.")
    if options.names or options.columns or options.roles or options.layout == "long":
        return from_array(cells)
    if options.totals or options.rename or options.cells not in (None, "signed", "wins", "payoffs"):
        return replace(from_array(cells), names="none")
    return cells
