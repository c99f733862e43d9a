"""The games of a run, saved as they end.

A run is resumed by running it again: the same seed asks for the same games, and finds them here.
"""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evenhand.solvers.parallel.journal import JournalFile

FORMAT = 1


class SavedGames:
    """Wins by the digest of a call. Without a path, they are kept in memory.

    A run that was cut short may go on with an edited simulator, since mending it is how a failed
    run goes on. The games of a finished run count only for the simulator that played them.
    """

    def __init__(self, path: Path | None, simulator: str) -> None:
        self.wins: dict[str, float] = {}
        self.inherited: set[str] = set()  # The calls that another version of it played.
        self._simulator = simulator
        self._unsaved: list[dict[str, Any]] = []
        self._file = _opened(path) if path else None
        if self._file:
            self._load(self._file)

    def add(self, wins: Mapping[str, float]) -> None:
        self.wins.update(wins)
        self._write({"simulator": self._simulator, "wins": wins})

    def finish(self) -> None:
        self._write({"simulator": self._simulator, "finished": True})

    def rescued(self) -> Path | None:
        """The file that holds the games so far, which is a temporary one if none was named."""
        if self.wins and not self._file:
            with tempfile.NamedTemporaryFile(prefix="tune-", suffix=".jsonl", delete=False) as file:
                self._file = _opened(Path(file.name))
            self._file.add(self._unsaved)
        return self._file.path if self._file and self.wins else None

    def _write(self, entry: dict[str, Any]) -> None:
        if self._file:
            self._file.add([entry])
        else:
            self._unsaved.append(entry)

    def _load(self, file: JournalFile) -> None:
        unfinished: list[tuple[str, dict[str, float]]] = []
        usable = []
        for line, entry in file.entries.items():
            try:
                player = entry["simulator"]
                if entry.get("finished"):
                    usable += [one for one in unfinished if self._simulator in (player, one[0])]
                    unfinished = []
                else:
                    unfinished.append((player, {k: float(x) for k, x in entry["wins"].items()}))
            except (AttributeError, KeyError, TypeError, ValueError):
                raise file.damaged(line, "its games") from None
        for player, wins in [*unfinished, *usable]:
            self.wins.update(wins)
            if player == self._simulator:
                self.inherited.difference_update(wins)
            else:
                self.inherited.update(wins)


def _opened(path: Path) -> JournalFile:
    return JournalFile(path, "evenhand tuning games", FORMAT, "games of a tuning run")
