"""Duels and rosters from files: a table of probabilities, or a log of observed exchanges."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from evenhand.problems.duel.duel import Duel, outcome, tabulated
from evenhand.problems.duel.roster import HitPoints, Roster
from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key, suggestion
from evenhand.problems.numeric import number_or_none
from evenhand.problems.provenance import remembers_inputs
from evenhand.reading import Records, read_records
from evenhand.reading.text.grid import shorten
from evenhand.reading.text.labels import first_spellings

_REQUIRED = ("move", "opponent_move", "damage_taken", "damage_dealt")
# Unrecognised, any of these would make a table of probabilities pass as a log.
_PROBABILITY = ("probability", "probabilities", "prob", "chance", "p")
_COUNT = ("count", "counts", "times", "n", "frequency", "freq")


@remembers_inputs
def read_duel(source: Any, *, sheet: str | None = None) -> Duel:
    r"""Read a move table, or a log of observed exchanges.

    The columns are `move`, `opponent_move`, `probability`, `damage_taken` and `damage_dealt`, with
    one outcome a row. Without a `probability` column it is a log, from which the probabilities are
    estimated. A log may have a `count` column.

    Args:
        source: A file in any format of tables that `read_game` takes, "-" for standard input, or
            a DataFrame.
        sheet: The sheet of a workbook.

    Returns:
        The duel, for `solve_duel`.

    Raises:
        InputError: The file is unreadable, lacks a column, or does not describe a whole duel.

    Example:
        >>> import evenhand as eh
        >>> from pathlib import Path
        >>> _ = Path("moves.csv").write_text(
        ...     "move,opponent_move,probability,damage_taken,damage_dealt\n"
        ...     "jab,jab,0.75,0,1\n"
        ...     "jab,jab,0.25,1,0\n"
        ... )
        >>> duel = eh.read_duel("moves.csv")
        >>> round(eh.solve_duel(duel, hp=(1, 1)).value, 4)
        0.75
    """
    records = read_records(source, _REQUIRED, _PROBABILITY + _COUNT, sheet=sheet, offers_sheet=True)
    merged = _merge_spellings(records, ("move", "opponent_move"))
    return _duel(records, records.rows, records.source, (*records.notes, *merged))


@remembers_inputs
def read_roster(moves: Any, fighters: Any) -> Roster:
    r"""Read a roster from two tables, each a file or a DataFrame.

    Args:
        moves: A move table as for `read_duel`, with the further columns `fighter` and `opponent`.
        fighters: A table with the columns `fighter`, `hp`, `min_hp` and `max_hp`.

    Returns:
        The roster, for `roster_chart` and `balance_roster`.

    Raises:
        InputError: A file is unreadable, lacks a column, or names a fighter wrongly.

    Example:
        >>> import evenhand as eh
        >>> from pathlib import Path
        >>> _ = Path("moves.csv").write_text(
        ...     "fighter,opponent,move,opponent_move,probability,damage_taken,damage_dealt\n"
        ...     "Ogre,Imp,hit,hit,0.5,0,1\n"
        ...     "Ogre,Imp,hit,hit,0.5,1,0\n"
        ... )
        >>> _ = Path("hp.csv").write_text("fighter,hp,min_hp,max_hp\nOgre,2,1,4\nImp,1,1,4")
        >>> roster = eh.read_roster("moves.csv", "hp.csv")
        >>> eh.roster_chart(roster).payoffs
        array([[0.5 , 0.75],
               [0.25, 0.5 ]])
    """
    listed = read_records(fighters, ("fighter", *HitPoints._fields))
    points: dict[str, Any] = {}
    for line, row in listed.rows:
        if not row["fighter"] or name_key(row["fighter"]) in map(name_key, points):
            raise InputError(
                f"{listed.source}: line {line} has a blank or repeated name. Give each fighter "
                "one line."
            )
        points[row["fighter"]] = [row[field] for field in HitPoints._fields]
    records = read_records(moves, ("fighter", "opponent", *_REQUIRED), _PROBABILITY + _COUNT)
    merged = _merge_spellings(records, ("move", "opponent_move"))
    merged += _merge_spellings(records, ("fighter", "opponent"), known=points)
    by_pair = defaultdict(list)
    for line, row in records.rows:
        for name in (row["fighter"], row["opponent"]):
            if name not in points:
                raise InputError(
                    f"{records.source}: line {line} has the fighter {name!r}, who is not in "
                    f"{listed.source}.{suggestion(name, points) or ' Add it there.'}"
                )
        by_pair[row["fighter"], row["opponent"]].append((line, row))
    duels = {
        (a, b): _duel(records, rows, f"{records.source}, {a} against {b}")
        for (a, b), rows in by_pair.items()
    }
    return Roster(points, duels, notes=(*records.notes, *listed.notes, *merged))


def _merge_spellings(
    records: Records, columns: tuple[str, ...], known: Iterable[str] = ()
) -> list[str]:
    """Give names that differ only in case or spacing their first spelling, with a note."""
    typed = [row[column] for _, row in records.rows for column in columns]
    first = first_spellings([*known, *typed])
    for _, row in records.rows:
        row.update({column: first[row[column]] for column in columns})
    respelt = {name: first[name] for name in typed if name != first[name]}
    pairs = (f"{typed!r} as {name!r}" for typed, name in respelt.items())
    return [f"Read {listing(pairs)}."] if respelt else []


def _duel(
    records: Records,
    rows: list[tuple[int, dict[str, str]]],
    source: str,
    notes: tuple[str, ...] = (),
) -> Duel:
    weight = next((name for name in _PROBABILITY + _COUNT if name in records.columns), None)
    is_log = weight not in _PROBABILITY
    try:
        if weight is None:
            _check_no_weight_column(records)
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
            for line, row in rows
        ]
        return tabulated(outcomes, is_log, notes)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _check_no_weight_column(records: Records) -> None:
    """Refuse to count each row once while a misnamed column holds its probability or count."""
    for heading, cells in records.ignored.items():
        numbers = [number for number in map(number_or_none, cells) if number is not None]
        are_chances = all(0 <= one <= 1 for one in numbers) and any(0 < one < 1 for one in numbers)
        is_alike = get_close_matches(
            heading.casefold(), ("probability", "count", "weight"), cutoff=0.75
        )
        if numbers and (are_chances or is_alike):
            raise InputError(
                f"There is no probability or count column, but {shorten(heading)} looks "
                "like one. Call it probability or count. If it is neither, delete it."
            )
