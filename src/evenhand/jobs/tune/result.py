"""The result of tuning a game's stats, and how it reads."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats
from evenhand.problems.tune.document import Language
from evenhand.problems.tune.stats import Stats, StatSheet
from evenhand.results.base import Result
from evenhand.results.tables import Column, Table
from evenhand.solvers.tune.terms import Cause, Verdict, Worth

_CAUSES: dict[Cause, str] = {
    "range": "Still off, with each stat that was seen to help at the end of its range",
    "no stat": "Still off, with no stat that has a range",
    "no effect": "Still off, with no stat that was seen to do enough",
    "limits": "Still off, and a limit forbids a change that may help",
    "steps": "Off by less than one step of a stat seems to be worth",
    "others": "Still off, as the search found no change that helps more than it harms others",
    "search": "Still off, for no cause that the search could show",
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TuneResult(Result):
    """A patch in the game's own numbers, and what fresh games at that patch showed.

    Win rates are from 0 to 1, against the field and with a mirror match as even.

    Attributes:
        status: "balanced" if the fresh games show no win rate to be half a point off 50%, and put
            all between 45% and 55%. Otherwise "closest".
        verdict: Whether the games show the patch to be "better" or "worse" than today's stats. It
            is "unclear" if they can't tell, and "unchanged" if there is no change.
        stats: All the stats as patched, by name and stat.
        changes: The `name`, `stat`, `before` and `after` of each that differs.
        rows: The strategies, in the order of the other attributes.
        weights: The field.
        win_rates_before, win_rates: From games at today's stats, and from fresh ones at the patch.
        win_rate_intervals_before, win_rate_intervals: A 95% interval for each, as `[low, high]`.
        chart_before, chart: How often each row beat each column in those games.
        stuck: Those who are shown to be still off, worst first, each with the cause that the search
            saw: "range", "limits", "steps", "no stat", "no effect", "others" or "search".
        more_games_would_help: Whether more games may narrow what is left or find a better patch.
        worth: For each stat that could move, its `name` and `stat`, and the `points` of win rate
            `per` some rise in it. For a shared stat those are of one `strategy`. `shown` is whether
            the games tell that from no effect, and `low` and `high` are its 95% interval.
        games, fresh_games: All the games that were played, and those at the patch.
        exact: Whether the simulator gives expected wins, so that the intervals have no width.
        formula: A unit's strength in the sheet's headings, if a formula was the simulator.
        seed: The one that was given.
        format, solver, notes, stages: As for `BalanceResult`, with no seconds in the stages.

    Example:
        >>> import evenhand as eh
        >>> from pathlib import Path
        >>> _ = Path("units.csv").write_text("name,hp,damage\\nOgre,90,10\\nImp,40,15")
        >>> result = eh.tune("units.csv", "lanchester", vary={"Ogre:hp": (30, 120)})
        >>> result.changes
        ({'name': 'Ogre', 'stat': 'hp', 'before': 90, 'after': 60},)
        >>> result.win_rates_before.round(3).tolist(), result.win_rates.round(3).tolist()
        ([0.55, 0.45], [0.5, 0.5])
    """

    status: Literal["balanced", "closest"]
    verdict: Verdict
    stats: Stats
    changes: tuple[dict[str, Any], ...]
    rows: tuple[str, ...]
    weights: Floats
    win_rates_before: Floats
    win_rates: Floats
    win_rate_intervals_before: Floats
    win_rate_intervals: Floats
    chart_before: Floats
    chart: Floats
    stuck: dict[str, Cause]
    more_games_would_help: bool
    worth: tuple[Worth, ...]
    games: int
    fresh_games: int
    exact: bool
    formula: str | None
    seed: int
    _has_document = True
    _table: StatSheet  # The stats as they came in.
    _ranges: Floats  # For each change, the lowest and the highest value that was allowed.

    def _parts(self) -> list[str | Table]:
        played = "an exact simulator" if self.exact else f"{self.games:,} games in all"
        return [
            *self._premise(),
            self._headline(),
            *(["\n".join(self._patch_notes())] if self.changes else []),
            self._win_rate_table(),
            *(["\n".join(self._findings())] if self._findings() else []),
            *([self._worth_table()] if self.worth else []),
            f"Solver {self.solver}; seed {self.seed}; {'a formula' if self.formula else played}.",
        ]

    def _premise(self) -> list[str]:
        if not self.formula:
            return []
        return [
            f"Strength = {self.formula}\nEach side is taken to win in proportion to that. It is a "
            "rough model, so try the patch in play."
        ]

    def _headline(self) -> str:
        edges = 100 * np.abs(np.array([self.win_rates_before, self.win_rates]) - 0.5)
        worst, typical = edges.max(axis=1), np.sqrt(np.mean(edges**2, axis=1))
        before, after, *means = (f"{x:.{1 + self.exact}f}" for x in (*worst, *typical))
        games = "The exact win rates" if self.exact else f"{self.fresh_games:,} fresh games"
        if self.formula:
            games = "The formula's win rates"
        if self.verdict == "unchanged":
            return f"No change was found to help. {games} put the worst edge at {after} points."
        finding = {
            "better": "show that this patch is better",
            "worse": "show that this patch is worse than today's stats",
            "unclear": "can't tell this patch from today's stats",
        }[self.verdict]
        change = f"the worst edge goes from {before} to {after} points"
        if np.diff(worst) * np.diff(typical) <= 0:  # The verdict goes by the second.
            change += f", but the root mean square of all edges from {means[0]} to {means[1]}"
        return f"{games} {finding}: {change}."

    def _patch_notes(self) -> list[str]:
        by_name: dict[str, list[str]] = {}
        for one in self.changes:
            by_name.setdefault(one["name"], []).append(f"{one['stat']} {change_in_words(one)}")
        return [
            f"{'Shared' if name == '*' else name}: {', '.join(own)}"
            for name, own in by_name.items()
        ]

    def _win_rate_table(self) -> Table:
        low, high = self.win_rate_intervals.T.tolist()
        columns = [
            Column("Strategy", self.rows),
            Column("Wins before", self.win_rates_before.tolist(), ".1%"),
            Column("Wins after", self.win_rates.tolist(), ".1%"),
        ]
        if self.exact:
            return Table(columns, "Win rates against the field.")
        interval = [Column("From", low, ".1%"), Column("To", high, ".1%")]
        return Table(columns + interval, "Win rates against the field, with 95% intervals.")

    def _findings(self) -> list[str]:
        rates = dict(zip(self.rows, self.win_rates.tolist(), strict=True))
        findings = []
        worst = max(rates, key=lambda name: abs(rates[name] - 0.5))
        if self.status != "balanced" and not self.exact and worst not in self.stuck:
            findings.append(f"The worst edge may be noise: {worst} ({rates[worst]:.1%}).")
        for cause in dict.fromkeys(self.stuck.values()):
            names = [f"{x} ({rates[x]:.1%})" for x, own in self.stuck.items() if own == cause]
            findings.append(f"{_CAUSES[cause]}: {listing(names)}.")
        if self.more_games_would_help and self.stuck:
            findings.append("More games, or another seed, may find a better patch.")
        elif self.more_games_would_help:
            reach = 50 * np.ptp(self.win_rate_intervals, axis=1).max()
            findings.append(
                f"More games would help: each win rate is known to within {reach:.1f} points, and "
                "four times the games would halve that."
            )
        elif not self.exact:
            findings.append("More games would help little.")
        return findings

    def _worth_table(self) -> Table:
        remarks = [
            "no clear effect" if not one.shown else f"for {one.strategy}" if one.strategy else ""
            for one in self.worth
        ]
        columns = [
            Column("Name", [one.name for one in self.worth]),
            Column("Stat", [one.stat for one in self.worth]),
            Column("Rise", [one.per for one in self.worth], "+g"),
            Column("Points", [one.points for one in self.worth], "+z.2f"),
            Column("From", [one.low for one in self.worth], "+z.2f"),
            Column("To", [one.high for one in self.worth], "+z.2f"),
            *([Column("Remark", remarks)] if any(remarks) else []),
        ]
        title = "What a rise in each stat is worth, in points of win rate, with 95% intervals."
        return Table(columns, title)

    def _records(self) -> dict[str, Any]:
        return {
            "strategy": self.rows,
            "win_rate_before": self.win_rates_before,
            "win_rate": self.win_rates,
            "win_rate_low": self.win_rate_intervals[:, 0],
            "win_rate_high": self.win_rate_intervals[:, 1],
        }

    def _sheet(self) -> list[list[Any]]:
        return self._table.typed_with(self.stats)

    def _document(self, language: Language) -> bytes | None:
        return self._table.document_with(self.stats, language)

    def _separator(self) -> str:
        return self._table.spelling.separator


def change_in_words(change: dict[str, Any]) -> str:
    return f"{change['before']:.13g} → {change['after']:.13g}"
