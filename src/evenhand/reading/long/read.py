"""Charts with a line for each matchup, and logs with a line for each set or game."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.matches import Matches
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Ints
from evenhand.problems.options import option
from evenhand.reading.layout.chart import Chart
from evenhand.reading.long import body, patches, skill, tally, versus, where
from evenhand.reading.long.figures import Figures, GameCounts
from evenhand.reading.long.headings import Headings
from evenhand.reading.long.points import games_by_points, has_points
from evenhand.reading.long.table import LongTable, first_entries
from evenhand.reading.options import Options
from evenhand.reading.text.cells import decimal_mark, score
from evenhand.reading.text.grid import TEXT, Texts, shorten
from evenhand.reading.text.vocabulary import is_rate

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
# Where a line is not a game between two strategies.
_BY_LINES = {
    "match": {
        "row": "the first team",
        "col": "the second team",
        "signs": "the strategies, with 1 for the first team",
        "result": "the first team's results",
        "their_result": "the second team's results",
    },
    "side": {
        "row": "the strategies",
        "match": "the match",
        "side": "the side",
        "ban": "the marks of bans",
        "result": "the results",
        "row_player": "the players",
        "row_rating": "their ratings",
    },
    "record": {
        "row": "the strategies",
        "won": "their wins",
        "lost": "their losses",
        "value": "their win rates",
        "picked": "their pick rates",
    },
}
_POINTS = {"won": "the rows' points", "lost": "their opponents' points"}


def wanted_columns(headings: Headings, options: Options) -> list[int]:
    """The columns of the file that its table needs."""
    wanted = {*headings.used, *_conditions(headings, options), *body.overflow_columns(headings)}
    if options.by is not None:
        wanted.add(headings.place(options.by, "by"))
    if headings.lines == "match":
        for ours, theirs in skill.columns_in_use(headings, options).values():
            wanted.update(ours, theirs)
    if headings.versus is not None:
        wanted = wanted - {*headings.sides} | {headings.versus}
    return sorted(wanted.union(patches.column_of(headings, options)))


def read(table: LongTable, headings: Headings, options: Options, notes: list[str]) -> Chart:
    """The chart, with its matches if the table counts games."""
    skipped: list[str] = []
    table = versus.split(table, headings, notes)
    table = body.without_margins(table, headings, skipped)
    mark = options.decimal or decimal_mark_of(table, headings)
    table = filtered(table, headings, options, mark, skipped)
    if "value" not in headings.roles or _has_scores(table, headings):
        table = _nonempty(body.without_byes(table, headings, options, skipped))
    if not options.roles:
        headings = _with_value_or_result(Figures(table, headings, mark, options))
    is_log = headings.roles.keys().isdisjoint(("won", "value"))
    is_log |= has_points(Figures(table, headings, mark, options))
    table = body.with_both_names(table, headings, is_log, skipped)
    if not is_log or options.totals:
        table = body.without_totals(table, headings, options.totals, skipped)
    figures = Figures(_nonempty(table), headings, mark, options)
    note_columns(headings, options, notes, _POINTS if has_points(figures) else {})
    notes += skipped
    chart = _chart(figures, notes)
    if mark == "," and options.decimal is None:
        chart = replace(chart, form=f"{chart.form}, decimal commas")
    return replace(chart, layout=headings.as_layout(options.cells))


def filtered(
    table: LongTable, headings: Headings, options: Options, mark: str, notes: list[str]
) -> LongTable:
    return where.filtered(table, _conditions(headings, options), mark, notes)


def _has_scores(table: LongTable, headings: Headings) -> bool:
    return any(map(score, table.columns[headings.roles["value"]].texts[:100]))


def _conditions(headings: Headings, options: Options) -> dict[int, list[where.Condition]]:
    by_column = defaultdict(list)
    for condition in where.conditions(options.where):
        by_column[headings.place(condition.heading, "where")].append(condition)
    return by_column


def _nonempty(table: LongTable) -> LongTable:
    if not table.size:
        raise InputError("No line has two names and a result. Fill them in.")
    return table


def decimal_mark_of(table: LongTable, headings: Headings) -> str:
    """Find the decimal mark. Unread columns may settle it, but never cause an error."""
    texts, lines = [], []
    names = {*headings.sides}.union(
        *(own for x, own in headings.slots.items() if "rating" not in x)
    )
    names.update(j for role, j in headings.roles.items() if role.endswith("player"))
    for j, column in table.columns.items():
        if j not in names:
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


def note_columns(
    headings: Headings, options: Options, notes: list[str], meanings: Mapping[str, str] = {}
) -> None:
    roles = {role: headings.columns(role) for role in (*headings.roles, *headings.slots)}
    for keyword, pair in skill.skill_columns(headings, options).items():
        roles[f"row_{keyword[:-1]}"], roles[f"col_{keyword[:-1]}"] = pair[:1], pair[1:]
    meanings = {
        **_MEANINGS,
        **_BY_LINES.get("" if headings.is_of_matchups else headings.lines, {}),
        **meanings,
    }
    taken = []
    for role, (first, *others) in roles.items():
        label = headings.label(first)
        if others:
            label += f" {'to' if len(others) > 1 else 'and'} {headings.label(others[-1])}"
        taken.append(f"{label} as {meanings[role]}")
    used = {headings.versus, *_conditions(headings, options)}.union(*roles.values())
    used.update(patches.column_of(headings, options))
    unused = [shorten(x) for j, x in enumerate(headings.header) if x and j not in used]
    ignored = f", and ignored {listing(unused)}" if unused else ""
    keyword = "columns" if headings.is_of_matchups and not options.roles else "roles"
    notes.append(f"Took {listing(taken, 12)}{ignored}; {option(keyword)} overrides that.")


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
    matches = _behind_rates(figures, matchups, chart) if "games" in figures.roles else None
    if matches is None and "games" in figures.roles:
        notes.append(
            f"Took the values as they are; {option('cells', 'counts')} takes them as win rates in "
            "so many games."
        )
    return replace(tally.payoff_chart(matchups, chart, notes), matches=matches)


def _behind_rates(figures: Figures, matchups: tally.Matchups, chart: Chart) -> Matches | None:
    """Return the games behind a column of win rates, or None if it may hold something else."""
    options, heading = figures.options, figures.headings.header[figures.roles["value"]]
    if options.cells or options.transpose or not (is_rate(heading) or chart.hint == "percents"):
        return None
    try:
        results = figures.shares_of_games(chart.cells)
    except InputError:
        return None
    # A matchup that is listed from both sides, with one number of games, holds those games twice.
    games = np.zeros((len(matchups.roster),) * 2)
    first, second = matchups.first, matchups.second
    games[first, second] = results.sum(axis=1)
    if options.symmetric is not False:
        results[games[first, second] == games[second, first]] /= 2
    members = np.c_[first, second][:, :, None]
    found = Matches(
        names=tuple(matchups.roster), members=members, results=results, is_ordered=False
    )
    return found.only((first != second) | (options.symmetric is False)) if results.any() else None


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
    if not (options.transpose or options.average):
        chart = replace(chart, matches=skill.matches(matchups, games, figures, is_twice, notes))
    if options.ratings or options.players:
        options.refuse("A fit of skill takes the log's lines as they are", ["transpose", "average"])
    skill.note_unused(headings, notes)
    return chart
