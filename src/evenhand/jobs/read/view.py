"""How a chart that has only been read is shown."""

from evenhand.jobs.read.result import ReadResult
from evenhand.reports.figures.drawing import Drawing
from evenhand.reports.view import Charts, Figures, View
from evenhand.results.tables import Column, Table, number_spec


class ReadView(View[ReadResult]):
    title = "Chart report"
    heading = "What the file says"

    def _advice(self) -> list[str]:
        return [self.result._headline(), "Check it against your file. The notes name each guess."]

    def _tables(self) -> dict[str, Table]:
        result = self.result
        if result.win_rates is not None:
            return {"Rows": result._raw_rates()}
        means = result.payoffs.mean(axis=1).tolist()
        columns = [
            Column("Strategy", result.rows),
            Column("Mean payoff", means, number_spec(means)),
        ]
        if result.counts is not None:
            columns.append(Column("Games", result.counts.sum(axis=(1, 2)).tolist(), ",.0f"))
        return {"Rows": Table(columns, "Each row against an even mix of the columns.")}

    def charts(self) -> Charts:
        game = self.result._game
        even = game.out_of / 2 if game.out_of else game.payoffs.mean()
        return Charts({"Chart": game}, even, out_of=game.out_of)

    def _chart(self) -> Drawing:
        return self.charts().drawing("The chart", "even" if self.result.out_of else "the mean")

    def figures(self) -> Figures:
        return {"chart": self._chart}
