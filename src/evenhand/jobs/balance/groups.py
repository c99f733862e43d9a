"""Verdicts for each part of a log, such as each rank or map, side by side."""

from evenhand.jobs.balance.verdicts import BUFF, NERF, FitLine, FitReport, fit_report
from evenhand.jobs.fitting import fitted
from evenhand.problems.balance.build import build_problem
from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.options import option
from evenhand.reading.games import parts_of_log
from evenhand.results.tables import Column, Table


def group_reports(
    game: Game, column: str, confidence: float, notes: list[str]
) -> dict[str, FitReport]:
    """Fit the lines that have each value in the column. All their verdicts share the risk."""
    readers, reports = parts_of_log(game, column), {}
    for value, read in readers.items():
        try:
            problem = build_problem(fitted(read()), "logistic")
        except InputError as error:
            notes.append(f"{option('by', column)} leaves out {value}. {error}")
            continue
        if report := fit_report(problem, 1 - (1 - confidence) / len(readers), predicts=False):
            reports[value] = report
    return reports


def group_table(names: list[str], reports: dict[str, FitReport]) -> Table:
    columns = [Column("Strategy", names)]
    for value, report in reports.items():
        cells = {
            name: _cell(line) for name, line in zip(report._names, report.strategies, strict=True)
        }
        columns.append(Column(value, [cells.get(name) for name in names]))
    return Table(columns, "Fitted win rates in each part of the log, and who is surely off there:")


def _cell(line: FitLine) -> str:
    rate = f"{line.win_rate:.1%}"
    return f"{rate} {line.verdict}" if line.verdict in (NERF, BUFF) else rate
