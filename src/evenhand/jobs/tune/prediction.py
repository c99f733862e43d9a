"""The result of tuning from a history, and how it reads."""

from dataclasses import dataclass

import numpy as np

from evenhand.jobs.tune.result import TuneResult
from evenhand.problems.messages import counted, listing
from evenhand.results.tables import Column, Table
from evenhand.solvers.tune.terms import Cause, StatEffect

_CAUSES: dict[Cause, str] = {
    "history": "Still off, with each stat moved as far as the history supports",
    "range": "Still off, with each stat that was shown to help at the end of its range",
    "no stat": "Still off, with no stat that has a range",
    "no effect": "Still off, with no stat to tune that the history can speak for",
    "limits": "Still off, and a limit may forbid the change that would help",
    "steps": "Off by less than one step of a stat is worth",
    "search": "Still off, as no further change is sure to help",
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TunePrediction(TuneResult):
    """A `TuneResult` from a history. No game has been played at its patch.

    The win rates before are today's, as estimated from all the patches. `win_rates`, their
    intervals and `chart` are predictions for the next patch. `verdict` is "better" if that is 95%
    sure. `stuck` has one more cause, "history": the stats moved as far as the history supports.

    Attributes:
        prediction: Always true.
        patches: The history's patches. The last is today's.
        effects: For each stat that ever changed, its `changes`, and the `points` of win rate that a
            usual strategy gains `per` some rise, with a 95% interval from `low` to `high`. `shown`
            is whether the history tells that from no effect.
        unknown_stats: Those that the history can't speak for, each with the reason: "never
            changed", "not shown" or "shared". They change only if a limit demands it.

    Example:
        >>> import evenhand as eh
        >>> import pandas as pd
        >>> hp = {"Ax": [100, 120, 110, 130], "Bow": [100] * 4, "Club": [100, 100, 120, 100]}
        >>> lines = [
        ...     (patch, name, own[patch], 20_000, 0.5 + (own[patch] - mean) / 500)
        ...     for patch, mean in enumerate(pd.DataFrame(hp).mean(axis=1))
        ...     for name, own in hp.items()
        ... ]
        >>> table = pd.DataFrame(lines, columns=["patch", "name", "hp", "games", "winrate"])
        >>> stats, log = table[["patch", "name", "hp"]], table.drop(columns="hp")
        >>> result = eh.tune(stats, history=log, vary={"Ax:hp": (80, 140, 10)})
        >>> result.prediction, result.stats["Ax"]
        (True, {'hp': 100})
    """

    prediction: bool = True
    patches: tuple[str, ...]
    effects: tuple[StatEffect, ...]
    unknown_stats: dict[str, str]
    _off: tuple[str, ...]  # The strategies that are surely off if nothing changes.

    def _parts(self) -> list[str | Table]:
        return [
            self._headline(),
            *(["\n".join(self._patch_notes())] if self.changes else []),
            self._win_rate_table(),
            "\n".join(self._findings()),
            *([self._worth_table()] if self.effects else []),
            f"Solver {self.solver}; seed {self.seed}.",
        ]

    def _headline(self) -> str:
        rates = np.array([self.win_rates_before, self.win_rates])
        before, after = (f"{x:.1f}" for x in 100 * np.abs(rates - 0.5).max(axis=1))
        if self.changes:
            sureness = {
                "better": "is predicted to be better",
                "worse": "is predicted to be worse than today's stats",
            }.get(self.verdict, "may be no better than today's stats")
            return f"This patch {sureness}: the worst edge goes from {before} to {after} points."
        if not self._off:
            reason = "no strategy is shown to be off by enough to matter"
        elif not any(one.shown for one in self.effects):
            reason = "the history does not show what any stat is worth"
        else:
            reason = "none that is allowed is sure to help"
        return f"No change is advised, since {reason}. The worst edge is about {before} points."

    def _win_rate_table(self) -> Table:
        low, high = self.win_rate_intervals.T.tolist()
        columns = [
            Column("Strategy", self.rows),
            Column("Wins today", self.win_rates_before.tolist(), ".1%"),
            Column("Predicted", self.win_rates.tolist(), ".1%"),
            Column("From", low, ".1%"),
            Column("To", high, ".1%"),
        ]
        return Table(columns, "Win rates against the field, with 95% intervals for the next patch.")

    def _findings(self) -> list[str]:
        rates = dict(zip(self.rows, self.win_rates.tolist(), strict=True))
        source = f"{self.games:,} games" if self.games else "the win rates"
        findings = [
            f"This is a prediction, from {source} in {len(self.patches)} patches up to "
            f"{self.patches[-1]}. A patch later, give this result to a review as its plan."
        ]
        for cause in dict.fromkeys(self.stuck.values()):
            names = [f"{x} ({rates[x]:.1%})" for x, own in self.stuck.items() if own == cause]
            findings.append(f"{_CAUSES[cause]}: {listing(names)}.")
        reasons = {
            "never changed": "which never changed between two patches with games",
            "not shown": "whose effect could not be told from chance or from other causes",
            "shared": "which all strategies share",
        }
        for reason, words in reasons.items():
            if stats := [stat for stat, own in self.unknown_stats.items() if own == reason]:
                findings.append(f"The history can't speak for {listing(stats, 20)}, {words}.")
        return findings

    def _worth_table(self) -> Table:
        effects = self.effects
        remarks = ["" if one.shown else "no clear effect" for one in effects]
        columns = [
            Column("Stat", [one.stat for one in effects]),
            Column("Seen in", [counted(one.changes, "change") for one in effects]),
            Column("Rise", [one.per for one in effects]),
            Column("Points", [one.points for one in effects], "+z.2f"),
            Column("From", [one.low for one in effects], "+z.2f"),
            Column("To", [one.high for one in effects], "+z.2f"),
            *([Column("Remark", remarks)] if any(remarks) else []),
        ]
        title = "What a rise in each stat is worth, in points of win rate, with 95% intervals."
        return Table(columns, title)
