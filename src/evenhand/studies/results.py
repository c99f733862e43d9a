"""The result of a study, and the files that it writes."""

import io
import json
import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evenhand.problems.errors import InputError
from evenhand.reports import DRAWING
from evenhand.results.base import Result
from evenhand.results.tables import Page, Table, data_frame
from evenhand.studies import latex, patches, summaries
from evenhand.studies.tasks import TASKS
from evenhand.trials.runs import Run
from evenhand.writing.csv_ import csv_text
from evenhand.writing.files import check_output, save

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

TABLE_FORMATS = (".json", ".csv", ".md", ".tex")
PLOT_FORMATS = (".png", ".svg", ".pdf")
NO_PLOTS = "A study of patches has no plots. Write its tables instead."


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StudyResult(Result):
    """A comparison of solvers, as `compare` returns it. Print it for its tables.

    Attributes:
        runs: One for each problem, formulation, accuracy, seed and solver, in that order.
        solver: All that ran, joined by commas.

    Example:
        >>> import evenhand as eh
        >>> study = eh.compare("ssf2t", solvers=["newton"])
        >>> [(run.problem, run.solver, run.status) for run in study.runs]
        [('ssf2t', 'newton', 'balanced')]
    """

    runs: tuple[Run, ...]
    _inputs: tuple[Path, ...] = ()

    def to_pandas(self) -> "pd.DataFrame":
        """The runs as a table.

        Returns:
            A DataFrame with a row for each run, and a column for each of its attributes.

        Raises:
            ImportError: pandas is not installed.

        Example:
            >>> import evenhand as eh
            >>> study = eh.compare("ssf2t", solvers=["newton"])
            >>> study.to_pandas()[["problem", "solver", "status"]]
              problem  solver    status
            0   ssf2t  newton  balanced
        """
        return data_frame(self._records())

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the study to a file.

        Args:
            path: A .json or .csv file gets every run, and a .md or .tex file the printed tables.

        Raises:
            InputError: The extension names no format, or the file can't be written.

        Example:
            >>> import evenhand as eh
            >>> study = eh.compare("ssf2t", solvers=["newton"])
            >>> study.write("study.md")
            >>> from pathlib import Path
            >>> print(Path("study.md").read_text(encoding="utf-8"))
            | Problem | Task | Solver | Model | Status | ...
            | ssf2t | logistic | newton |  | balanced | ...
        """
        path = Path(path)
        check_output(path, TABLE_FORMATS, self._inputs)
        writers = {
            ".json": lambda: self.to_json() + "\n",
            ".csv": lambda: csv_text(self._sheet()),
            ".md": lambda: Page([*self._parts(), *self.notes]).as_markdown(),
            ".tex": lambda: latex.fragment([*self._parts(), *self.notes]),
        }
        save(writers[path.suffix.lower()](), path, str(path))

    def plot_profile(
        self, path: str | os.PathLike[str] | None = None, *, by: str = "time"
    ) -> "Figure":
        """Draw Dolan and Moré's performance profile.

        A solver's curve is the share of problems certified within a multiple of the best cost.

        Args:
            path: A .png, .svg or .pdf file to save it in.
            by: The cost: "time", "solving", which leaves out the declaring of a model, or
                "iterations". A solver that counts no iterations is left out.

        Returns:
            The Matplotlib figure, with a panel for each task and accuracy.

        Raises:
            InputError: The extension names no format, or the file can't be written.

        Example:
            >>> import evenhand as eh
            >>> study = eh.compare("ssf2t", solvers=["newton"])
            >>> study.plot_profile("profile.svg").axes[0].get_xlabel()
            'Time, as a multiple of the best'
        """
        from evenhand.studies import plots

        with DRAWING:
            return self._saved(plots.profile(self._timed(), summaries.cost_called(by)), path)

    def plot_scaling(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draw the times to solve and to declare, and their spread over seeds, against size.

        Only certified runs are drawn, and a line joins only problems of one family.

        Args:
            path: A .png, .svg or .pdf file to save it in.

        Returns:
            The Matplotlib figure, with panels for each task, family and accuracy.

        Raises:
            InputError: The extension names no format, or the file can't be written.

        Example:
            >>> import evenhand as eh
            >>> study = eh.compare("sparse:5,10", solvers=["newton"])
            >>> (line,) = study.plot_scaling("scaling.svg").axes[0].lines
            >>> line.get_xdata().tolist()  # The numbers of cells.
            [25, 100]
        """
        from evenhand.studies import plots

        with DRAWING:
            return self._saved(plots.scaling(self._timed()), path)

    def plot_errors(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draw the relative residual against time.

        A method that reports its iterates has a curve. Any other has a point for each accuracy.
        An answer that is not certified is hollow, and each accuracy has a line.

        Args:
            path: A .png, .svg or .pdf file to save it in.

        Returns:
            The Matplotlib figure, with a panel for the first seed of each problem and task.

        Raises:
            InputError: The extension names no format, or the file can't be written.

        Example:
            >>> import evenhand as eh
            >>> study = eh.compare("pokemon", solvers=["sinkhorn"])
            >>> (line,) = study.plot_errors("errors.svg").axes[0].lines
            >>> bool(line.get_ydata()[-1] <= 1e-9 < line.get_ydata()[-2])
            True
        """
        from evenhand.studies import plots

        with DRAWING:
            return self._saved(plots.errors(self._timed()), path)

    def _timed(self) -> list[Run]:
        if not (runs := summaries.timed(self.runs)):
            raise InputError(NO_PLOTS)
        return runs

    def _saved(self, figure: "Figure", path: str | os.PathLike[str] | None) -> "Figure":
        if path is not None:
            path, picture = Path(path), io.BytesIO()
            check_output(path, PLOT_FORMATS, self._inputs)
            figure.savefig(picture, format=path.suffix[1:].lower())
            save(picture.getvalue(), path, str(path))
        return figure

    def _parts(self) -> list[str | Table]:
        timed = summaries.timed(self.runs)
        scored = [run for run in self.runs if not TASKS[run.task].has_certificate]
        parts: list[str | Table] = []
        if timed:
            parts += [summaries.details(timed), *summaries.reasons(timed)]
        if any(run.has_run for run in timed):
            parts += [summaries.ranking(timed), summaries.method(timed)]
        if scored:
            parts += [patches.details(scored), *summaries.reasons(scored)]
        if any(run.has_run for run in scored):
            parts += [patches.ranking(scored), patches.EXPLANATION]
        return [*parts, *summaries.machines(self.runs)]

    def _records(self) -> dict[str, Any]:
        return {
            field.name: [getattr(run, field.name) for run in self.runs] for field in fields(Run)
        }

    def _sheet(self) -> list[list[Any]]:
        return [
            [json.dumps(cell) if isinstance(cell, dict | tuple) else cell for cell in row]
            for row in super()._sheet()
        ]
