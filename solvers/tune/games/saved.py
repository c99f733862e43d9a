"""The games of a run, saved as they end.

A run is resumed by running it again: the same seed asks for the same games, and finds them here.
"""

import tempfile
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.problems.duel.duel import Duel, has_only_damages, rules_as_text
from evenhand.solvers.parallel.journal import JournalFile
from evenhand.solvers.tune.games.roster import MoveTables
from evenhand.solvers.tune.games.simulators import Simulator, digest_of

FORMAT = 2


class SavedGames:
    """Wins by the digest of a call. Without a path, they are kept in memory.

    A run that was cut short may go on with an edited simulator, since fixing it is how a failed
    run goes on. The games of a finished run count only for the simulator that played them.
    """

    def __init__(self, path: Path | None, simulator: Simulator) -> None:
        self.wins: dict[str, float] = {}
        self.inherited: set[str] = set()  # The calls that another version of it played.
        self._simulator = simulator.digest()
        self._unsaved: list[dict[str, Any]] = []
        self._file = _opened(path) if path else None
        if self._file:
            if self._file.format == 1:
                self._simulator = _format_1_digest(simulator)
            self._load(self._file)

    def add(self, wins: Mapping[str, float]) -> None:
        self.wins.update(wins)
        self._write({"simulator": self._simulator, "wins": wins})

    def finish(self) -> None:
        self._write({"simulator": self._simulator, "finished": True})

    def rescued(self) -> Path | None:
        """Return the file with the games so far. If none was named, write a temporary one."""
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
                digest = entry["simulator"]
                if entry.get("finished"):
                    usable += [one for one in unfinished if self._simulator in (digest, one[0])]
                    unfinished = []
                else:
                    unfinished.append((digest, {k: float(x) for k, x in entry["wins"].items()}))
            except (AttributeError, KeyError, TypeError, ValueError):
                raise file.damaged(line, "its games") from None
        for digest, wins in [*unfinished, *usable]:
            self.wins.update(wins)
            if digest == self._simulator:
                self.inherited.difference_update(wins)
            else:
                self.inherited.update(wins)


def _opened(path: Path) -> JournalFile:
    return JournalFile(path, "evenhand tuning games", FORMAT, "games of a tuning run")


def _format_1_digest(simulator: Simulator) -> str:
    """Return the digest by which a file of format 1 knows the simulator. Only a roster's differs.

    Such a file stays at its format, since it may hold the games of rosters that are not at hand.
    """
    if not isinstance(simulator, MoveTables):
        return simulator.digest()

    def as_text(duel: Duel) -> str:
        if not has_only_damages(duel):
            return rules_as_text(duel)
        form = "Outcome(move={!r}, opponent_move={!r}, weight={!r}, taken={}, dealt={})"
        chances = duel.probabilities.tolist()
        outcomes = (
            form.format(duel.row_moves[i], duel.col_moves[j], chances[i][j][k], *duel.damages[k])
            for i, j, k in np.argwhere(duel.probabilities).tolist()
        )
        return f"[{', '.join(outcomes)}]"

    roster = simulator.roster
    duels = (as_text(roster.duel(a, b)) for a, b in combinations(roster.fighters, 2))
    return digest_of(f"[{', '.join(duels)}]", repr(dict(roster.fighters)))
