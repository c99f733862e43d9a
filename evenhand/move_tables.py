"""Duels from files: a table of probabilities, or a log of observed exchanges."""

from typing import Any

from evenhand.problems.duel import Duel, outcome, tabulated
from evenhand.problems.errors import InputError
from evenhand.reading import read_records

_REQUIRED = ("move", "opponent_move", "damage_taken", "damage_dealt")
# Unrecognised, any of these would make a table of probabilities pass as a log.
_PROBABILITY = ("probability", "probabilities", "prob", "chance", "p")
_COUNT = ("count", "counts", "times", "n")


def read_duel(source: Any, *, sheet: str | None = None) -> Duel:
    """Read a move table from a file, a DataFrame, or standard input if `source` is "-".

    Its columns are move, opponent_move, probability, damage_taken and damage_dealt, with one
    outcome a row. Without a probability column it is a log of observed exchanges, from which the
    probabilities are estimated. A log may have a count column.

    Args:
        source: The table, in any container that `read_game` takes.
        sheet: The sheet of a workbook.
    """
    records = read_records(source, _REQUIRED, _PROBABILITY + _COUNT, sheet=sheet)
    weight = next((name for name in _PROBABILITY + _COUNT if name in records.columns), None)
    is_log = weight not in _PROBABILITY
    try:
        outcomes = [
            outcome(
                f"Line {line}",
                row["move"],
                row["opponent_move"],
                row[weight] if weight else 1,
                row["damage_taken"],
                row["damage_dealt"],
                "count" if is_log else "probability",
            )
            for line, row in records.rows
        ]
        return tabulated(outcomes, is_log, records.notes)
    except InputError as error:
        raise InputError(f"{records.source}: {error}") from None
