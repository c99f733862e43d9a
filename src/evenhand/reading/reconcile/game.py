"""From a chart whose names are matched to its `Game`, by the other steps of this folder."""

from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.messages import counted
from evenhand.problems.options import option
from evenhand.reading.layout.chart import Chart
from evenhand.reading.options import Options
from evenhand.reading.reconcile import counts, diagonal, opposites
from evenhand.reading.reconcile.gaps import without_gaps
from evenhand.reading.reconcile.multipliers import with_blanks_as_one
from evenhand.reading.reconcile.scale import find_rule


def game_of(chart: Chart, is_wide: bool, options: Options, notes: list[str]) -> Game:
    order = chart.cols
    is_roster = options.symmetric is not False and set(chart.rows) == set(chart.cols)
    if is_roster:
        chart = chart.arranged(chart.rows, chart.rows)
    if is_roster and chart.is_counts and chart.hint == "rates":
        chart = opposites.evened_rates(chart)
    if is_wide and is_roster and chart.is_counts and chart.hint is None:
        chart = counts.with_draws_last(chart, notes)
    if chart.hint == "results":
        chart = counts.added_up(chart, is_roster)
    if options.cells == "wins":
        chart = counts.from_wins(chart, is_roster)
    record = None
    if chart.is_counts:
        pooled = counts.pooled(chart, options.average, notes) if is_roster else chart.cells
        record = replace(chart, cells=np.nan_to_num(pooled))
        chart, symmetric, kind = _from_counts(record, is_roster, options, notes)
    else:
        chart = with_blanks_as_one(chart, options, notes)
        if is_roster and options.cells is None:
            chart = diagonal.without_marker(chart, notes)
        if set(chart.rows) == set(chart.cols) and options.cells is None:
            chart = chart.arranged(chart.rows, chart.rows)
            chart, sides = diagonal.with_edge(chart, options, notes)
            options, is_roster = replace(options, symmetric=sides), sides is not False
        chart, symmetric, kind = _from_payoffs(chart, is_roster, options, notes)
    if is_wide and not symmetric:
        options.refuse("It was not read as one roster that plays itself", ["average"])
    kept = set(chart.cols)
    chart = chart.arranged(chart.rows, [name for name in order if name in kept])
    return Game(
        chart.cells,
        chart.rows,
        chart.cols,
        out_of=chart.out_of,
        counts=record and record.arranged(chart.rows, chart.cols).cells,
        notes=[_summary(chart, symmetric, kind), *notes],
        sides_differ=options.symmetric is False,
    )


def _from_counts(
    record: Chart, is_roster: bool, options: Options, notes: list[str]
) -> tuple[Chart, bool, str]:
    prior = counts.DEFAULT_PRIOR if options.prior is None else options.prior
    out_of, games = record.out_of or 1.0, record.cells.sum(axis=2)
    if not np.isfinite(games.sum()):
        raise InputError("The numbers of games are too large to add up. Check them.")
    rates = counts.win_rates(record.cells, prior, notes)
    rates[games < (options.min_games or 0)] = np.nan
    if is_roster:
        np.fill_diagonal(rates, 0.5)
    chart = replace(record, cells=out_of * rates, out_of=out_of)
    chart = without_gaps(chart, games + prior, out_of / 2, is_roster, options, notes)
    played = record.arranged(chart.rows, chart.cols).cells.sum() / (2 if is_roster else 1)

    return chart, is_roster, f"win rates from 0 to {out_of:g} in {counted(round(played), 'game')}"


def _from_payoffs(
    chart: Chart, is_roster: bool, options: Options, notes: list[str]
) -> tuple[Chart, bool, str]:
    if options.prior is not None or options.min_games is not None:
        raise InputError(
            f"{option('prior')} and {option('min_games')} need counts of games, and these cells "
            f"are not. Leave them out, or give {option('cells', 'counts')} or "
            f"{option('cells', 'wins')}."
        )
    rule = find_rule(chart, options) if is_roster else None
    if rule is not None:
        cells = opposites.reconciled(chart, rule, options.average, notes)
        chart = replace(chart, cells=cells, out_of=rule.total if rule.is_rates else chart.out_of)
    low, high = chart.span
    # Percentages of damage reach 100%, and win rates hardly ever do.
    if rule is None and chart.out_of is None and chart.hint == "percents" and 0 <= low <= high < 1:
        chart = replace(chart, out_of=1.0)
    even: float | None
    if chart.out_of is not None:
        opposites.check_range(chart, chart.out_of)
        kind, even = f"win rates from 0 to {chart.out_of:g}", chart.out_of / 2
    elif rule is not None and rule.in_logs:
        kind, even = "strength ratios", 1.0
    else:
        is_signed = low < 0 or options.cells == "signed"
        noun = "multipliers" if chart.hint == "multiples" else "payoffs"
        kind = f"{'signed scores' if is_signed else noun} from {low:g} to {high:g}"
        even = 0.0 if is_signed else None
        if rule:
            even = rule.even
        elif chart.hint == "multiples":
            even = 1.0
    chart = without_gaps(chart, None, even, rule is not None, options, notes)
    return chart, rule is not None, kind


def _summary(chart: Chart, symmetric: bool, kind: str) -> str:
    size = f"{counted(len(chart.rows), 'row')} against {counted(len(chart.cols), 'column')}"
    if set(chart.rows) == set(chart.cols):
        size = counted(len(chart.rows), "strategy", "strategies")
        size += ", symmetric" if symmetric else ", not symmetric"
    return f"Read {', '.join(filter(None, [size, kind, chart.form]))}."
