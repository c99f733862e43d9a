"""How the edit of a chart's cells is shown."""

from dataclasses import replace

from evenhand.jobs.edit.result import EditResult
from evenhand.problems.game import Game
from evenhand.reports.figures.drawing import Drawing
from evenhand.reports.view import Charts, Figures, View
from evenhand.results.tables import Column, Table, number_spec


class EditView(View[EditResult]):
    title = "Edit report"

    def _advice(self) -> list[str]:
        return self.result._findings()

    def _tables(self) -> dict[str, Table]:
        rows, cols, before, after = self.result._records().values()
        spec = number_spec([*before, *after])
        names = [Column("Row", rows), Column("Against", cols)]
        return {
            "Changes": Table([*names, Column("Before", before, spec), Column("After", after, spec)])
        }

    def charts(self) -> Charts:
        result = self.result
        after = Game(result.payoffs, result.rows, result.cols, out_of=result.out_of)
        games = {"Before": result._game, "After": after}
        marked = result.payoffs != result._game.payoffs
        return Charts(games, result.value, marked=marked, out_of=result.out_of)

    def _charts(self) -> Drawing:
        drawing = self.charts().drawing("The matchups before and after")
        return replace(drawing, caption=f"{drawing.caption} Changed cells are framed.")

    def figures(self) -> Figures:
        return {"charts": self._charts}
