"""Runs saved as they come: a header, and then one line of JSON for each."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from evenhand.solvers.parallel.journal import JournalFile
from evenhand.trials.runs import Run

FORMAT = 1


class Journal:
    def __init__(self, path: Path) -> None:
        self._file = JournalFile(path, "evenhand study runs", FORMAT, "runs of a study")
        self.runs: dict[str, Run] = {}
        for line, saved in self._file.entries.items():
            try:
                self.runs[saved["fingerprint"]] = _run(saved["run"])
            except (KeyError, TypeError):
                raise self._file.damaged(line, "that run") from None

    def add(self, fingerprint: str, run: Run) -> None:
        self._file.add([{"fingerprint": fingerprint, "run": asdict(run)}])


def _run(saved: dict[str, Any]) -> Run:
    items: dict[str, Any] = {key.name: saved[key.name] for key in fields(Run) if key.name in saved}
    items["shape"], items["hp"] = tuple(items["shape"]), items["hp"] and tuple(items["hp"])
    if items["task"] == "balance":
        items.setdefault("start", "warm")  # Releases that did not record it knew no other.
    return Run(**items)
