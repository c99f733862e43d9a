"""The result of a study, and the files that it writes."""

import io
import json
import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evenhand.results.base import Result
from evenhand.results.tables import Page, Table, data_frame
from evenhand.studies import summaries
from evenhand.studies.runs import Run
from evenhand.writing.csv_ import csv_text
from evenhand.writing.files import check_output, save

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

TABLE_FORMATS = (".json", ".csv", ".md", ".tex")
PLOT_FORMATS = (".png", ".svg", ".pdf")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StudyResult(Result):
    """A comparison of solvers.

    Attributes:
        runs: One for each problem, formulation, solver and seed, in the order of the study.
        solver: All that ran, joined by commas.
    """

    runs: tuple[Run, ...]
    _inputs: tuple[Path, ...] = ()

    def to_pandas(self) -> "pd.DataFrame":
        """One line for each run."""
        return data_frame(self._records())

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write every run as .json or .csv, or the printed tables as .md or .tex."""
        path = Path(path)
        check_output(path, TABLE_FORMATS, self._inputs)
        writers = {
            ".json": lambda: self.to_json() + "\n",
            ".csv": lambda: csv_text(self._sheet()),
            ".md": lambda: Page([*self._parts(), *self.notes]).as_markdown(),
            ".tex": lambda: Page([*self._parts(), *self.notes]).as_latex(),
        }
        save(writers[path.suffix.lower()](), path, str(path))

    def plot_profile(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draw each task's Dolan-Moré performance profile, and save it as .png, .svg or .pdf."""
        from evenhand.studies import plots

        return self._saved(plots.profile(self.runs), path)

    def plot_scaling(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draw the finished runs' times against their sizes, and save that likewise."""
        from evenhand.studies import plots

        return self._saved(plots.scaling(self.runs), path)

    def _saved(self, figure: "Figure", path: str | os.PathLike[str] | None) -> "Figure":
        if path is not None:
            path, picture = Path(path), io.BytesIO()
            check_output(path, PLOT_FORMATS, self._inputs)
            figure.savefig(picture, format=path.suffix[1:].lower())
            save(picture.getvalue(), path, str(path))
        return figure

    def _parts(self) -> list[str | Table]:
        runs = self.runs
        ranking = [summaries.ranking(runs)] if any(run.has_run for run in runs) else []
        return [
            summaries.details(runs),
            *summaries.reasons(runs),
            *ranking,
            *summaries.machines(runs),
        ]

    def _records(self) -> dict[str, Any]:
        return {
            field.name: [getattr(run, field.name) for run in self.runs] for field in fields(Run)
        }

    def _sheet(self) -> list[list[Any]]:
        return [
            [json.dumps(cell) if isinstance(cell, dict | tuple) else cell for cell in line]
            for line in super()._sheet()
        ]
