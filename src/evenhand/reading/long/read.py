"""Charts with a line for each matchup, and logs with a line for each set or game."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Ints
from evenhand.problems.options import option
from evenhand.reading.layout.chart import Chart
from evenhand.reading.long import body, skill, tally, where
from evenhand.reading.long.figures import Figures, GameCounts
from evenhand.reading.long.headings import Headings
from evenhand.reading.long.points import games_by_points, has_points
from evenhand.reading.long.table import LongTable, first_entries
from evenhand.reading.options import Options
from evenhand.reading.text.cells import decimal_mark
from evenhand.reading.text.grid import TEXT, Texts, shorten

_MEANINGS = {
    "row": "the rows",
    "col": "their opponents",
    "winner": "the winners",
    "loser": "the losers",
    "beaten": "the losers",
    "value": "the rows' payoffs",
    "result": "the rows' results",
    "won": "the rows' wins",
    "lost": "the rows' losses",
    "drawn": "the draws",
    "also_drawn": "more draws",
    "games": "the numbers of games",
    "row_player": "the rows' players",
    "col_player": "their opponents' players",
    "row_rating": "the rows' ratings",
    "col_rating": "their opponents' ratings",
}
_POINTS = {"won": "the rows' points", "lost": "their opponents' points"}


def wanted_columns(headings: Headings, options: Options) -> list[int]:
    """The columns that `read` needs in its table."""
    pairs = skill.skill_columns(headings, options).values()
    wanted = {*headings.roles.values(), *_conditions(headings, options)}
    return sorted(wanted.union(body.overflow_columns(headings), *pairs))


def read(table: LongTable, headings: Headings, options: Options, notes: list[str]) -> Chart:
    """The chart, with a log of its games if the options name ratings or players."""
    skipped: list[str] = []
    table = body.without_margins(table, headings, skipped)
    mark = options.decimal or _decimal_mark(table, headings)
    table = where.filtered(table, _conditions(headings, options), mark, skipped)
    headings = _with_value_or_result(Figures(table, headings, mark, options))
    is_log = headings.roles.keys().isdisjoint(("won", "value"))
    is_log |= has_points(Figures(table, headings, mark, options))
    table = body.with_both_names(table, headings, is_log, skipped)
    if not is_log or options.totals:
        table = body.without_totals(table, headings, options.totals, skipped)
    figures = Figures(_nonempty(table), headings, mark, options)
    _note_columns(figures, notes)
    notes += skipped
    chart = _chart(figures, notes)
    if mark == "," and options.decimal is None:
        chart = replace(chart, form=f"{chart.form}, decimal commas")
    return chart


def _conditions(headings: Headings, options: Options) -> dict[int, list[where.Condition]]:
    by_column = defaultdict(list)
    for condition in where.conditions(options.where):
        by_column[headings.place(condition.heading, "where")].append(condition)
    return by_column


def _nonempty(table: LongTable) -> LongTable:
    if not table.size:
        raise InputError("No line has two names and a result. Fill them in.")
    return table


def _decimal_mark(table: LongTable, headings: Headings) -> str:
    """Find the decimal mark. Unread columns may settle it, but never cause an error."""
    texts, lines = [], []
    for j, column in table.columns.items():
        if j not in headings.sides:
            firsts = first_entries(column.codes, len(column.texts))
            texts.append(np.array(column.texts, TEXT)[column.codes[firsts]])
            lines.append(table.lines[firsts])
    if not texts:
        return "."
    sample = headings.sample

    def mark_of(texts: list[Texts], lines: list[Ints]) -> str:
        grid = replace(sample, text=np.concatenate(texts)[:, None], lines=np.concatenate(lines))
        advice = f"Give {option('decimal', ',')} or {option('decimal', '.')} to say which."
        return decimal_mark(grid, advice)

    with suppress(InputError):
        sample_lines = sample.lines.repeat(len(headings.header))
        return mark_of([*texts, sample.text.ravel()], [*lines, sample_lines])
    return mark_of(texts, lines)


def _with_value_or_result(figures: Figures) -> Headings:
    """The headings, with "result" only for single games and "value" for all other cells."""
    headings, roles = figures.headings, figures.roles
    if roles.keys() & {"won", "winner", "beaten"}:
        return headings
    names = dict.fromkeys(("value", "result"), "result" if figures.holds_results() else "value")
    return replace(headings, roles={names.get(role, role): j for role, j in roles.items()})


def _note_columns(figures: Figures, notes: list[str]) -> None:
    headings, options = figures.headings, figures.options
    roles = dict(headings.roles)
    for keyword, pair in skill.skill_columns(headings, options).items():
        roles |= zip((f"row_{keyword[:-1]}", f"col_{keyword[:-1]}"), pair, strict=True)
    meanings = _MEANINGS | (_POINTS if has_points(figures) else {})
    taken = [f"{headings.label(j)} as {meanings[role]}" for role, j in roles.items()]
    used = {*roles.values(), *_conditions(headings, options)}
    others = [shorten(x) for j, x in enumerate(headings.header) if x and j not in used]
    ignored = f", and ignored {listing(others)}" if others else ""
    notes.append(f"Took {listing(taken, 12)}{ignored}; {option('columns')} overrides that.")


def _chart(figures: Figures, notes: list[str]) -> Chart:
    if has_points(figures):
        return _of_games(figures, games_by_points(figures, notes), notes)
    if "value" not in figures.roles:
        return _of_games(figures, figures.games(), notes)
    values = figures.values()
    if values.cells.ndim == 1:
        chart = _of_payoffs(figures, values, notes)
    else:
        are_sets = values.hint is None and figures.pairs_recur(in_any_order=figures.has_seats)
        if are_sets and figures.options.cells is None:
            notes.append(
                "Took such a score as 3-1 as four games; if it is one game's points, give "
                f"{option('cells', 'points')}."
            )
        chart = _of_games(figures, GameCounts(np.nan_to_num(values.cells)), notes)
    return replace(chart, form=", ".join(filter(None, ["one line a matchup", values.form])))


def _of_payoffs(figures: Figures, chart: Chart, notes: list[str]) -> Chart:
    options = figures.options
    options.refuse("The lines have payoffs, and no games to fit skill to", ["ratings", "players"])
    matchups = tally.Matchups.of(figures.table, figures.headings, options, notes)
    matchups.check_spread(options.symmetric)
    if options.cells == "wins" and not (chart.cells < 0).any():
        # One who never won has no line, and so no row.
        rows, cols = matchups.rows, matchups.cols
        if matchups.is_one_roster(None):
            rows = cols = matchups.roster

        matchups.note_repeats(notes)
        wins = matchups.summed(chart.cells[:, None], rows, cols)[..., 0]
        return replace(chart, rows=rows, cols=cols, cells=wins)
    if "games" in figures.roles:
        notes.append(
            f"Took the win rates as they are; {option('cells', 'counts')} weighs them by their "
            "games."
        )
    return tally.payoff_chart(matchups, chart, notes)


def _of_games(figures: Figures, games: GameCounts, notes: list[str]) -> Chart:
    table, headings, options = figures.table, figures.headings, figures.options
    if headings.is_by_result and options.symmetric is False:
        options.refuse("Winners and losers are not two sides", ["symmetric"])
    if games.spelling.startswith("side"):
        notes.append(f"Took the winner as a {games.spelling}.")
    is_empty = np.equal(games.counts.sum(axis=1), 0)
    if games.are_single:
        table = _nonempty(table.without(is_empty, "without a result", notes))
        games = replace(games, counts=games.counts[~is_empty])
    else:  # The names stay, so that a matchup without games is a gap.
        table.without(is_empty & np.not_equal(*figures.names), "without games", notes)
    matchups = tally.Matchups.of(table, headings, options, notes)
    matchups.check_spread("loser" in headings.roles or options.symmetric)
    if not games.are_single:
        matchups.note_repeats(notes)
    chart, is_twice = tally.counted_once(matchups, games, headings, options, notes)
    form = "a game" if games.are_single and "games" not in headings.roles else "a matchup"
    chart = replace(chart, form=f"one line {form}", out_of=options.out_of)
    if options.ratings or options.players:
        return replace(chart, log=skill.match_log(matchups, games, figures, is_twice, notes))
    skill.note_unused(headings, notes)
    return chart
