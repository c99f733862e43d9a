"""Duels and rosters from files: a table of probabilities, or a log of observed exchanges."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from evenhand.problems.duel.duel import Duel, tabulated
from evenhand.problems.duel.outcomes import (
    OPTIONAL,
    REQUIRED,
    outcome,
    resource_caps,
    resource_columns,
)
from evenhand.problems.duel.roster import HitPoints, Roster
from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key, suggestion
from evenhand.problems.numeric import number_or_none
from evenhand.problems.options import as_typed
from evenhand.problems.provenance import remembers_inputs
from evenhand.reading import Records, read_records
from evenhand.reading.text.grid import shorten
from evenhand.reading.text.labels import first_spellings, heading_key

# Unrecognised, any of these would make a table of probabilities pass as a log.
_PROBABILITY = ("probability", "probabilities", "prob", "chance", "p")
_COUNT = ("count", "counts", "times", "n", "frequency", "freq")
# Ignored, any of these would change the rules of the fight.
_MISNAMED = {
    "situation": ("situations", "state", "current_state", "current_situation"),
    "next": ("next_state", "next_situation", "new_state", "new_situation", "goto", "leads_to"),
    "heal": ("heals", "healing", "healed"),
    "opponent_heal": ("opponent_heals", "opponent_healing", "opponent_healed", "heal_opponent"),
}


@remembers_inputs
def read_duel(
    source: Any, *, sheet: str | None = None, resources: Mapping[str, int] | None = None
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
            `meter` and `opponent_meter`.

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
    caps = resource_caps(resources)
    records, notes = _move_table(source, REQUIRED, caps, sheet=sheet, offers_sheet=True)
    return _duel(records, records.rows, records.source, caps, (*records.notes, *notes))


@remembers_inputs
def read_roster(moves: Any, fighters: Any, *, resources: Mapping[str, int] | None = None) -> Roster:
    r"""Read a roster from two tables, each a file or a DataFrame.

    Args:
        moves: A move table as for `read_duel`, with the further columns `fighter` and `opponent`.
        fighters: A table with the columns `fighter`, `hp`, `min_hp` and `max_hp`.
        resources: As for `read_duel`.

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
    caps = resource_caps(resources)
    records, merged = _move_table(moves, ("fighter", "opponent", *REQUIRED), caps)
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
        (a, b): _duel(records, rows, f"{records.source}, {a} against {b}", caps)
        for (a, b), rows in by_pair.items()
    }
    return Roster(points, duels, notes=(*records.notes, *listed.notes, *merged))


def _move_table(
    source: Any, required: tuple[str, ...], resources: Iterable[str], **options: Any
) -> tuple[Records, list[str]]:
    """The records with their names in one spelling, and notes on that."""
    optional = (*_PROBABILITY, *_COUNT, *OPTIONAL, *resource_columns(resources))
    if len(set(map(heading_key, (*required, *optional)))) < len(required) + len(optional):
        raise InputError(
            f"The columns of {listing(resources)} would clash with each other, or with those of "
            "every move table. Give each resource a name of its own."
        )
    records = read_records(source, required, optional, **options)
    try:
        notes = [note for name in resources for note in _check_resource(records, name)]
        _check_no_rule_is_ignored(records)
    except InputError as error:
        raise InputError(f"{records.source}: {error}") from None
    if not any(row.get("situation") for _, row in records.rows):
        for _, row in records.rows:
            row.pop("situation", None)
    places = tuple(name for name in ("situation", "next") if name in records.rows[0][1])
    notes += _merge_spellings(records, ("move", "opponent_move"))
    first_seen = [row.get("situation", "") for _, row in records.rows]
    return records, notes + _merge_spellings(records, places, known=first_seen)


def _check_resource(records: Records, name: str) -> list[str]:
    missing = [column for column in resource_columns([name]) if column not in records.columns]
    for column in missing:
        hint = suggestion(column, records.ignored)
        if hint or len(missing) == 2:
            raise InputError(
                f"There is no column called {column!r}.{hint} A resource's changes are in the "
                f"columns {name} and opponent_{name}."
            )
    return [f"There is no column {column}, so that side's {name} stays put." for column in missing]


def _check_no_rule_is_ignored(records: Records) -> None:
    """Other columns are ignored with a note. That would be too little for these."""
    headings = {heading_key(heading): heading for heading in records.ignored}
    for column, spellings in _MISNAMED.items():
        for key in headings if column not in records.columns else ():
            if key in spellings or get_close_matches(key, [column], cutoff=0.85):
                raise InputError(
                    f"The column {shorten(headings[key])} would be ignored. Call it {column}. If "
                    "it is something else, give it another name."
                )
    for key, name in headings.items():
        if other := headings.get(f"opponent_{key}"):
            cells = [cell for one in (name, other) for cell in records.ignored[one] if cell]
            changes = [number_or_none(cell) for cell in cells]
            if None not in changes and min(filter(None, changes), default=0) < 0:
                how = as_typed(f"resources={{{key!r}: CAP}}", f"--resource {key}=CAP")
                raise InputError(
                    f"The columns {shorten(name)} and {shorten(other)} look like a resource. Give "
                    f"its cap with {how}. If they are something else, rename one."
                )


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
    resources: Mapping[str, int],
    notes: tuple[str, ...] = (),
) -> Duel:
    weight = next((name for name in _PROBABILITY + _COUNT if name in records.columns), None)
    is_log = weight not in _PROBABILITY
    try:
        if weight is None:
            _check_no_weight_column(records)
        column = "count" if is_log else "probability"
        outcomes = [
            outcome(
                f"Line {line}", {**row, column: row[weight] if weight else 1}, is_log, resources
            )
            for line, row in rows
        ]
        return tabulated(outcomes, resources, notes, is_log)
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
