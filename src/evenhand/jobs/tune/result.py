"""The result of tuning a game's stats, and how it reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from evenhand.problems.messages import counted, listing
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.problems.tune.document import Language
from evenhand.problems.tune.stats import Stats, StatSheet
from evenhand.results.base import Result
from evenhand.results.tables import Column, Table
from evenhand.solvers.auto import SEARCH
from evenhand.solvers.tune.terms import (
    Cause,
    Challenger,
    FirstSeat,
    Matchup,
    PartialPatch,
    Verdict,
    Worth,
)

_CHECK_FAILED = 5  # The command's exit code.
_NOTABLE_SEAT = 0.005  # The first seat's edge is mentioned if it is shown to be larger.
_MOST_LIMITS = 8  # That are printed for a challenger.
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
            all between 45% and 55%. With `within`, they show none outside that and put all within
            3 points more. No challenger may beat the field. Otherwise "closest".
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
        within: The tolerance, if there is one.
        outside: After a check, the strategies that are shown to be outside the tolerance, worst
            first. It is empty if the check passed, and None if there was no check.
        challengers: For each, its `name`, its `win_rate_before`, and its `win_rate` with a 95%
            interval from `low` to `high`. If it is shown that it still `beats_field`, then
            `held_by` has the ranges and limits that forbid a change that may weaken it.
        partial_patches: For the first 1, 2, 3... changes in their order of importance, their
            `count`, the stats that the last `adds`, and estimates of the field's `worst_edge`, its
            `root_mean_square` and the `best_challenger`'s win rate.
        lopsided: The `winner`, `loser` and `win_rate` of each matchup that one side won over 70% of
            at the patch, by more than chance explains.
        first_seat: The `win_rate` of `a` at the patch, with a 95% interval from `low` to `high`. It
            is None for a formula or a roster.
        calls, restarts: The calls that the games took, and how often a program was started again.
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
    within: float | None = None
    outside: tuple[str, ...] | None = None
    challengers: tuple[Challenger, ...] = ()
    partial_patches: tuple[PartialPatch, ...] = ()
    lopsided: tuple[Matchup, ...] = ()
    first_seat: FirstSeat | None = None
    calls: int = 0
    restarts: int = 0
    _has_document = True
    _table: StatSheet  # The stats as they came in.
    _ranges: Floats  # For each change, the lowest and the highest value that was allowed.

    @property
    def _exit_code(self) -> int:
        return _CHECK_FAILED if self.outside else 0

    def _parts(self) -> list[str | Table]:
        played = "an exact simulator" if self.exact else f"{self.games:,} games in all"
        solver = f"Solver {self.solver}"
        if self.changes and any(stage.solver == SEARCH for stage in self.stages):
            solver += ", refined by evenhand's own search"
        seed = f"{solver}; seed" if self.outside is None else "Seed"
        return [
            *self._premise(),
            self._headline(),
            *(["\n".join(self._patch_notes())] if self.changes else []),
            self._win_rate_table(),
            *([self._challenger_table()] if self.challengers else []),
            "\n".join(self._findings()),
            *([self._partial_table()] if self.partial_patches else []),
            *([self._worth_table()] if self.worth else []),
            f"{seed} {self.seed}; {'a formula' if self.formula else played}.",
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
        if self.outside is not None:
            return self._check_headline(games, after)
        if self.verdict == "unchanged":
            reason = "No change was found to help"
            if self.within and self.status == "balanced":
                is_sure = not self.more_games_would_help
                reason = "No change is needed" if is_sure else "No change is shown to be needed"
            return f"{reason}. {games} put the worst edge at {after} points."
        finding = {
            "better": "show that this patch is better",
            "worse": "show that this patch is worse than today's stats",
            "unclear": "can't tell this patch from today's stats",
        }[self.verdict]
        change = f"the worst edge goes from {before} to {after} points"
        if np.diff(worst) * np.diff(typical) <= 0:  # The verdict goes by the second.
            change += f", but the root mean square of all edges from {means[0]} to {means[1]}"
        if self.challengers:
            earlier = max(one.win_rate_before for one in self.challengers)
            later = max(one.win_rate for one in self.challengers)
            change += f". The best challenger goes from {earlier:.1%} to {later:.1%}"
        return f"{games} {finding}: {change}."

    def _check_headline(self, games: str, worst: str) -> str:
        beyond = f"more than {100 * (self.within or 0):g} points from 50%"
        if not self.outside:
            return (
                f"The check passes: no strategy is shown to be {beyond}. {games} put the worst "
                f"edge at {worst} points."
            )
        rates = dict(zip(self.rows, self.win_rates.tolist(), strict=True))
        rates |= {one.name: one.win_rate for one in self.challengers}
        who = counted(len(self.outside), "strategy", "strategies")
        names = listing(f"{name} ({rates[name]:.1%})" for name in self.outside)
        return f"The check fails. {games} show {who} {beyond}: {names}."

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
        rates = self._rate_columns(self.win_rates_before.tolist(), self.win_rates.tolist())
        columns = [Column("Strategy", self.rows), *rates]
        if self.exact:
            return Table(columns, "Win rates against the field.")
        interval = [Column("From", low, ".1%"), Column("To", high, ".1%")]
        return Table(columns + interval, "Win rates against the field, with 95% intervals.")

    def _rate_columns(self, before: list[float], after: list[float]) -> list[Column]:
        if self.outside is not None:
            return [Column("Wins", after, ".1%")]
        return [Column("Wins before", before, ".1%"), Column("Wins after", after, ".1%")]

    def _challenger_table(self) -> Table:
        found = self.challengers
        columns = [
            Column("Challenger", [one.name for one in found]),
            *self._rate_columns([x.win_rate_before for x in found], [x.win_rate for x in found]),
        ]
        if not self.exact:
            columns.append(Column("From", [one.low for one in found], ".1%"))
            columns.append(Column("To", [one.high for one in found], ".1%"))
        return Table(columns, "The challengers against the field.")

    def _partial_table(self) -> Table:
        found = self.partial_patches
        words = {
            f"{one['name']}:{one['stat']}": f"{one['name']} {one['stat']} {change_in_words(one)}"
            for one in self.changes
        }
        columns = [
            Column("Changes", [one.count for one in found], "d"),
            Column("Adds", [listing((words[x] for x in one.adds), 3) for one in found]),
            Column("Worst edge", [100 * one.worst_edge for one in found], ".1f"),
            Column("Root mean square", [100 * one.root_mean_square for one in found], ".1f"),
        ]
        if self.challengers:
            columns.append(Column("Best challenger", [x.best_challenger for x in found], ".1%"))
        return Table(columns, "How even the game gets with fewer changes, estimated in points.")

    def _findings(self) -> list[str]:
        return [*self._on_the_field(), *self._on_challengers(), *self._on_matchups()]

    def _on_challengers(self) -> list[str]:
        if not self.challengers:
            return [
                "Only the listed strategies were tried, and another may beat them. To guard "
                f"against that, give {option('challengers')}."
            ]
        if not (winners := [one for one in self.challengers if one.beats_field]):
            return ["No challenger is shown to beat the field."]
        if self.outside is not None:
            return []  # The headline has them.
        findings = []
        for one in winners:
            cause = "The search found no change that stops it"
            if one.held_by:
                limits = list(one.held_by)
                if len(limits) > _MOST_LIMITS:
                    limits[_MOST_LIMITS - 1 :] = [f"and {len(limits) - _MOST_LIMITS + 1} more"]
                cause = f"Changes that may weaken it are forbidden by {'; '.join(limits)}"
            findings.append(f"{one.name} still beats the field ({one.win_rate:.1%}). {cause}.")
        return findings

    def _on_matchups(self) -> list[str]:
        findings = []
        if self.lopsided:
            how_many = counted(len(self.lopsided), "matchup is", "matchups are")
            findings.append(f"{how_many} lopsided: {matchups_in_words(self.lopsided)}.")
        if (seat := self.first_seat) and max(seat.low - 0.5, 0.5 - seat.high) > _NOTABLE_SEAT:
            ends = "" if self.exact else f" ({seat.low:.1%} to {seat.high:.1%})"
            findings.append(
                f"The first seat wins {seat.win_rate:.1%} of the games{ends}. The win rates count "
                "both seats alike."
            )
        return findings

    def _on_the_field(self) -> list[str]:
        rates = dict(zip(self.rows, self.win_rates.tolist(), strict=True))
        findings = []
        worst = max(rates, key=lambda name: abs(rates[name] - 0.5))
        is_unexplained = worst not in (*self.stuck, *(self.outside or ()))
        is_large = abs(rates[worst] - 0.5) > (self.within or 0)
        if self.status != "balanced" and not self.exact and is_unexplained and is_large:
            findings.append(f"The worst edge may be noise: {worst} ({rates[worst]:.1%}).")
        for cause in dict.fromkeys(self.stuck.values()):
            names = [f"{x} ({rates[x]:.1%})" for x, own in self.stuck.items() if own == cause]
            findings.append(f"{_CAUSES[cause]}: {listing(names)}.")
        is_beaten = self.outside is None and any(one.beats_field for one in self.challengers)
        if self.more_games_would_help and (self.stuck or is_beaten):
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
        remarks = [f"for {one.strategy}" if one.strategy else "" for one in self.worth]
        for k, one in enumerate(self.worth):
            if not one.shown and one.low <= 0 <= one.high:
                remarks[k] = "no clear effect"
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


def matchups_in_words(matchups: Sequence[Matchup]) -> str:
    return listing((f"{x.winner} beats {x.loser} in {x.win_rate:.1%}" for x in matchups), 4)


def change_in_words(change: dict[str, Any]) -> str:
    return f"{change['before']:.13g} → {change['after']:.13g}"
