"""Duels and rosters from files: a table of probabilities, or a log of observed exchanges."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from evenhand.problems.duel.duel import Duel, tabulated
from evenhand.problems.duel.outcomes import OPTIONAL, REQUIRED, outcome
from evenhand.problems.duel.roster import HitPoints, Roster, check_fighters
from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key, suggestion
from evenhand.problems.provenance import remembers_inputs
from evenhand.reading import Records, read_records
from evenhand.reading.formats.load import errors_naming
from evenhand.reading.move_columns import (
    COUNT,
    PROBABILITY,
    ExtraColumns,
    notes_on_costs,
    weight_column,
)
from evenhand.reading.sizes import MOVES
from evenhand.reading.text.labels import first_spellings, heading_key


@remembers_inputs
def read_duel(
    source: Any,
    *,
    sheet: str | None = None,
    resources: Mapping[str, int] | None = None,
    drain: Iterable[str] | str | None = None,
    ignore: Iterable[str] | str | None = None,
) -> Duel:
    r"""Read a move table, or a log of observed exchanges.

    The columns are `move`, `opponent_move`, `probability`, `damage_taken` and `damage_dealt`, with
    one outcome a row. Without a `probability` column it is a log, from which the probabilities are
    estimated. A log may have a `count` column. Either may have the columns `situation`, `next`,
    `heal` and `opponent_heal`.

    Args:
        source: A file in any format of tables that `read_game` takes, "-" for standard input, or
            a DataFrame.
        sheet: The sheet of a workbook.
        resources: The cap of each resource, such as `{"meter": 3}`. Its changes are in the columns
            `meter` and `opponent_meter`, where a loss is a cost that the move must be able to pay.
            Losses in `meter_drain` and `opponent_meter_drain` stop at 0 instead.
        drain: The resources whose every loss stops at 0, and never makes a move illegal.
        ignore: Columns of numbers that are no part of the rules, such as `frame`.

    Returns:
        The duel, for `solve_duel`.

    Raises:
        InputError: The file is unreadable, lacks a column, has an unexplained column of numbers,
            or does not describe a whole duel.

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
    extras = ExtraColumns.checked(resources, drain, ignore)
    records, notes = _move_table(source, REQUIRED, extras, sheet=sheet, offers_sheet=True)
    return _duel(records, records.rows, records.source, extras, (*records.notes, *notes))


@remembers_inputs
def read_roster(
    moves: Any,
    fighters: Any,
    *,
    resources: Mapping[str, int] | None = None,
    drain: Iterable[str] | str | None = None,
    ignore: Iterable[str] | str | None = None,
) -> Roster:
    r"""Read a roster from two tables, each a file or a DataFrame.

    Args:
        moves: A move table as for `read_duel`, with the further columns `fighter` and `opponent`.
        fighters: A table with the columns `fighter`, `hp`, `min_hp` and `max_hp`.
        resources, drain, ignore: As for `read_duel`.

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
    check_fighters(len(listed.rows))
    points: dict[str, Any] = {}
    for line, row in listed.rows:
        if not row["fighter"] or name_key(row["fighter"]) in map(name_key, points):
            raise InputError(
                f"{listed.source}: line {line} has a blank or repeated name. Give each fighter "
                "one line."
            )
        points[row["fighter"]] = [row[field] for field in HitPoints._fields]
    extras = ExtraColumns.checked(resources, drain, ignore)
    records, merged = _move_table(moves, ("fighter", "opponent", *REQUIRED), extras)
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
        (a, b): _duel(records, rows, f"{records.source}, {a} against {b}", extras)
        for (a, b), rows in by_pair.items()
    }
    return Roster(points, duels, notes=(*records.notes, *listed.notes, *merged))


def _move_table(
    source: Any, required: tuple[str, ...], extras: ExtraColumns, **options: Any
) -> tuple[Records, list[str]]:
    """The records with their names in one spelling, and notes on that."""
    optional = (*PROBABILITY, *COUNT, *OPTIONAL, *extras.of_resources)
    if len(set(map(heading_key, (*required, *optional)))) < len(required) + len(optional):
        raise InputError(
            f"The columns of {listing(extras.caps)} would clash with each other, or with those of "
            "every move table. Give each resource a name of its own."
        )
    wanted = [name for name in optional if not extras.ignores(name)]
    records = read_records(source, required, wanted, limit=MOVES, **options)
    with errors_naming(records.source, records.notes):
        notes = extras.check(records)
    if not any(row.get("situation") for _, row in records.rows):
        for _, row in records.rows:
            row.pop("situation", None)
    places = tuple(name for name in ("situation", "next") if name in records.rows[0][1])
    notes += _merge_spellings(records, ("move", "opponent_move"))
    first_seen = [row.get("situation", "") for _, row in records.rows]
    return records, notes + _merge_spellings(records, places, known=first_seen)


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
    extras: ExtraColumns,
    notes: tuple[str, ...] = (),
) -> Duel:
    weight = weight_column(records)
    is_log = weight not in PROBABILITY
    column = "count" if is_log else "probability"
    with errors_naming(source, records.notes):
        outcomes = []
        for line, row in rows:
            cells = {**row, column: row[weight] if weight else 1}
            outcomes.append(outcome(f"Line {line}", cells, is_log, extras.caps))

        outcomes = extras.with_drains(outcomes)
        notes += tuple(notes_on_costs(outcomes, extras.caps))
        return tabulated(outcomes, extras.caps, notes, is_log)
