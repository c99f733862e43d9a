"""How the review of a patch is shown."""

from collections import defaultdict

import numpy as np

from evenhand.jobs.review.result import ReviewResult
from evenhand.problems.messages import listing
from evenhand.problems.review.verdicts import MEANINGS
from evenhand.reports.figures.drawing import Drawing
from evenhand.reports.figures.shifts import Shifts
from evenhand.reports.view import Charts, Figures, View
from evenhand.results.tables import Table


class ReviewView(View[ReviewResult]):
    title = "Patch review"
    heading = "Did the patch work?"

    def _advice(self) -> list[str]:
        result, groups = self.result, defaultdict(list)
        for name, verdict in zip(result._names, result._records()["verdict"], strict=True):
            groups[verdict].append(name)
        headline, *findings = result._findings()
        verdicts = (
            f"{verdict.capitalize()} ({meaning}): {listing(groups[verdict])}."
            for verdict, meaning in MEANINGS.items()
            if verdict in groups
        )
        return [headline, *verdicts, *findings, result._legend().replace("\n", " ")]

    def _tables(self) -> dict[str, Table]:
        result = self.result
        matchups = {"Matchups": result._matchup_table()} if result.matchups else {}
        return {"Strategies": result._table(), **matchups}

    def charts(self) -> Charts:
        result = self.result
        games = dict(zip(("Before", "After"), result._charts, strict=True))
        if result.win_rates:
            return Charts(games, 0.5, "The row's win rate", is_share=True)
        return Charts(games, result.even)

    def _changes(self) -> Drawing:
        result, records = self.result, self.result._records()
        before, after, predicted, low, high = (
            np.array(records[key], float)
            for key in ("before", "after", "predicted", "after_low", "after_high")
        )
        kind = "win rate" if result.win_rates else "mean payoff"
        kind = f"The row player's {kind}" if result.columns else kind.capitalize()
        shifts = Shifts(
            title="Before and after",
            names=result._names,
            starts=before,
            ends=after,
            labels=("Before", "After"),
            words=records["verdict"],
            even=result.even,
            meaning=f"{kind} against an even field",
            is_share=result.win_rates,
            intervals=np.c_[low, high] if result._has_counts else None,
            interval_label=f"{100 * result.confidence:g}% interval",
            predicted=None if result.predicted is None else predicted,
        )
        caption = "The upright line is the even value."
        if result._has_counts:
            caption += " Each band is the interval of After."
        return Drawing("How each strategy moved", caption, [[shifts]])

    def _charts(self) -> Drawing:
        white = "even" if self.result.win_rates else "the earlier mean"
        return self.charts().drawing("The matchups before and after", white)

    def figures(self) -> Figures:
        return {"changes": self._changes, "charts": self._charts}
