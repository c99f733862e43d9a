"""How tuned stats are shown."""

from dataclasses import replace

import numpy as np

from evenhand.jobs.tune.prediction import TunePrediction
from evenhand.jobs.tune.result import TuneResult, change_in_words
from evenhand.reports.figures.drawing import BLUE, GREY, Drawing
from evenhand.reports.figures.shifts import StatChanges, WinRates
from evenhand.reports.figures.strategy_bars import Series
from evenhand.reports.view import Charts, Figures, Standings, View
from evenhand.results.tables import Column, Table


class TuneView(View[TuneResult]):
    title = "Tuning report"
    heading = "The patch"

    def _advice(self) -> list[str]:
        return [self.result._headline(), *self.result._premise(), *self.result._findings()]

    def _tables(self) -> dict[str, Table]:
        result = self.result
        notes = [
            Column(key.title(), [one[key] for one in result.changes], spec)
            for key, spec in (("name", None), ("stat", None), ("before", ".13g"), ("after", ".13g"))
        ]
        return {
            **({"Patch notes": Table(notes)} if result.changes else {}),
            "Win rates": result._win_rate_table(),
            **({"Challengers": result._challenger_table()} if result.challengers else {}),
            **({"Fewer changes": result._partial_table()} if result.partial_patches else {}),
            **({"Worth": result._worth_table()} if result.worth else {}),
        }

    def sheets(self) -> dict[str, Table]:
        header, *lines = self.result._table.lines_with(self.result.stats)
        columns = zip(map(str, header), zip(*lines, strict=True), strict=True)
        stats = [Column(name, [None if x == "" else x for x in cells]) for name, cells in columns]
        return {"Stats": Table(stats), **self.tables()}

    def standings(self) -> Standings:
        result = self.result
        changes: dict[str, list[str]] = {name: [] for name in result.rows}
        for one in result.changes:
            changes.get(one["name"], []).append(f"{one['stat']} {change_in_words(one)}")
        words = [", ".join(own) for own in changes.values()]
        rates = result.win_rates_before, result.win_rates
        return replace(
            Standings.of_win_rates(result.rows, *rates, words),
            intervals=None if result.exact else result.win_rate_intervals_before - 0.5,
            lock_names=result.rows if set(result.rows) <= set(result.stats) else None,
        )

    def charts(self) -> Charts:
        result = self.result
        charts = Charts.of_win_rates(result.rows, result.chart_before, result.chart)
        if isinstance(result, TunePrediction):
            before, after = charts.games.values()
            return replace(charts, games={"Today": before, "Predicted": after})
        if result.outside is None:
            return charts
        return replace(charts, games={"Today": charts.games["After"]})

    def drawings(self) -> list[Drawing]:
        changes = [self._changes()] if self.result.changes else []
        return [self._win_rates(), *changes, self._charts()]

    def _win_rates(self) -> Drawing:
        result = self.result
        series = [
            Series(label, colour, None if result.exact else ranges, rates, is_interval=True)
            for label, colour, ranges, rates in (
                ("Before", GREY, result.win_rate_intervals_before, result.win_rates_before),
                ("After", BLUE, result.win_rate_intervals, result.win_rates),
            )
        ]
        title = "Win rates before and after"
        if result.outside is not None:  # A check has one set of games.
            series, title = [replace(series[1], label="Today")], "Win rates"
        if isinstance(result, TunePrediction):
            series = [replace(series[0], label="Today"), replace(series[1], label="Predicted")]
        caption = "These are exact." if result.exact else "The lines are 95% intervals."
        if result.formula:
            caption = "These are the formula's, and no game was played."
        panel = WinRates("Against the field", result.rows, series)
        return Drawing(title, caption, [[panel]])

    def _changes(self) -> Drawing:
        changes = self.result.changes
        panel = StatChanges(
            [f"{one['name']} {one['stat']}" for one in changes],
            np.array([[one["before"], one["after"]] for one in changes], float).reshape(-1, 2),
            self.result._ranges,
            list(map(change_in_words, changes)),
        )
        caption = "Each grey band is the range that the stat was allowed."
        return Drawing("Where each stat moves", caption, [[panel]])

    def _charts(self) -> Drawing:
        title = "The matchups before and after" if self.result.outside is None else "The matchups"
        drawing = self.charts().drawing(title, white="even")
        if self.result.exact:
            return drawing
        caution = " Each matchup has few of the games, and so is less sure than a win rate."
        return replace(drawing, caption=drawing.caption + caution)

    def figures(self) -> Figures:
        return {"win-rates": self._win_rates, "changes": self._changes, "charts": self._charts}
