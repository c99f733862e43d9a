"""The file of saved runs: a header, and then one line of JSON for each run."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from evenhand.problems.messages import listing
from evenhand.solvers.parallel.journal import JournalFile
from evenhand.studies import environment
from evenhand.studies.saved import migration
from evenhand.studies.saved.fingerprints import fingerprint, inputs_of_trials
from evenhand.trials.runs import Run, Trial

FORMAT = 2
_WORTH_RETRYING = ("missing", "crashed")  # The cause may lie with the machine.


class SavedRuns:
    """A file that is opened for the trials of one study.

    Attributes:
        runs: All that the file held, by fingerprint.
        reusable: The runs that need not be made again, by the index of their trial.
    """

    def __init__(self, path: Path, trials: Sequence[Trial]) -> None:
        self._file = JournalFile(path, "evenhand study runs", FORMAT, "runs of a study")
        self.runs: dict[str, Run] = {}
        for line, saved in self._file.entries.items():
            try:
                self.runs[saved["fingerprint"]] = _run(migration.upgraded_run(saved["run"]))
            except (KeyError, TypeError):
                raise self._file.damaged(line, "that run") from None

        self._fingerprints: list[str] = []
        self.reusable: dict[int, Run] = {}
        self._of_format_1: list[Run] = []
        for index, inputs in enumerate(inputs_of_trials(trials)):
            key, earlier_key = fingerprint(inputs), fingerprint(migration.earlier_inputs(inputs))
            self._fingerprints.append(key)
            run = self.runs.get(key) or self.runs.get(earlier_key)
            if run and run.status not in _WORTH_RETRYING:
                self.reusable[index] = run
                if key not in self.runs:
                    self._of_format_1.append(run)

    def add(self, index: int, run: Run) -> None:
        """Append the run of the trial with this index."""
        self._file.add([{"fingerprint": self._fingerprints[index], "run": asdict(run)}])

    def notes(self) -> list[str]:
        """Say how many runs are reused, and why their times may not compare with new ones."""
        runs = self.reusable.values()
        if not runs:
            return []
        notes = [f"Took {len(runs)} of the {len(self._fingerprints)} runs from {self._file.path}."]
        releases = {run.versions["evenhand"] for run in runs if "evenhand" in run.versions}
        if others := sorted(releases - {environment.packages("auto").get("evenhand")}):
            notes.append(
                f"Some of those are from evenhand {listing(others)}, whose times may differ. Save "
                "to a new file to make them again."
            )
        return notes + migration.notes_on(self._of_format_1)


def _run(saved: dict[str, Any]) -> Run:
    items: dict[str, Any] = {key.name: saved[key.name] for key in fields(Run) if key.name in saved}
    items["shape"], items["hp"] = tuple(items["shape"]), items["hp"] and tuple(items["hp"])
    if items.get("trace") is not None:
        items["trace"] = tuple(map(tuple, items["trace"]))
    return Run(**items)
