"""The rows of a move table, each checked by itself."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, suggestion
from evenhand.problems.numeric import LARGEST_WHOLE, to_number, whole_number
from evenhand.problems.options import option

REQUIRED = ("move", "opponent_move", "damage_taken", "damage_dealt")
OPTIONAL = ("situation", "next", "heal", "opponent_heal")
ENDINGS = ("win", "draw", "loss")
ONLY_SITUATION = "fight"  # The name of the situation in a table that names none.


class Outcome(NamedTuple):
    where: str  # What messages call its row.
    situation: str
    move: str
    opponent_move: str
    weight: float  # A probability, or a count until a log's pairs are scaled to sum to 1.
    taken: int
    dealt: int
    next: str  # A situation, or one of the endings.
    heals: tuple[int, int]  # The row fighter's and the column fighter's, like each pair below.
    changes: tuple[tuple[int, int], ...]  # For each resource. A negative one is a cost.
    drains: tuple[tuple[int, int], ...]  # For each resource: a loss that stops at 0.
    times_seen: int | None  # In a log. None in a table of probabilities.

    @property
    def pair(self) -> tuple[str, str, str]:
        """The situation and the two moves, whose outcomes' probabilities sum to 1."""
        return self.situation, self.move, self.opponent_move

    @property
    def label(self) -> str:
        return f"{self.where} ({self.move} against {self.opponent_move})"

    def mirrored(self) -> "Outcome":
        """The same outcome as the column fighter sees it."""
        return self._replace(
            move=self.opponent_move,
            opponent_move=self.move,
            taken=self.dealt,
            dealt=self.taken,
            next={"win": "loss", "loss": "win"}.get(self.next, self.next),
            heals=self.heals[::-1],
            changes=tuple(pair[::-1] for pair in self.changes),
            drains=tuple(pair[::-1] for pair in self.drains),
        )

    def with_cost_as_drain(self, resource: int) -> "Outcome":
        """The same, but both sides' losses of this resource stop at 0."""
        changes, drains = list(self.changes), list(self.drains)
        (own, other), (own_drain, other_drain) = changes[resource], drains[resource]
        changes[resource] = max(own, 0), max(other, 0)
        drains[resource] = own_drain - min(own, 0), other_drain - min(other, 0)
        return self._replace(changes=tuple(changes), drains=tuple(drains))

    @property
    def net_changes(self) -> tuple[int, ...]:
        """What each side gains of each resource in turn, before it stops at 0 or at the cap."""
        pairs = zip(chain(*self.changes), chain(*self.drains), strict=True)
        return tuple(change - drain for change, drain in pairs)

    def cells(self, resources: Iterable[str]) -> dict[str, Any]:
        """Its row of a table of probabilities, by column. Drains of 0 are left out."""
        drains = zip(drain_columns(resources), chain(*self.drains), strict=True)
        return {
            "situation": self.situation,
            "move": self.move,
            "opponent_move": self.opponent_move,
            "probability": self.weight,
            "damage_taken": self.taken,
            "damage_dealt": self.dealt,
            "next": self.next,
            "heal": self.heals[0],
            "opponent_heal": self.heals[1],
            **dict(zip(resource_columns(resources), chain(*self.changes), strict=True)),
            **{column: amount for column, amount in drains if amount},
        }


def outcome(where: str, row: Mapping[str, Any], is_log: bool, resources: Iterable[str]) -> Outcome:
    """Check one row, which is given by column."""
    move, opponent_move = _text(row["move"]), _text(row["opponent_move"])
    if not move or not opponent_move:
        raise InputError(f"{where} leaves a move blank. Name both moves on every row.")
    label = f"{where} ({move} against {opponent_move})"
    count = whole_number(row.get("count", 1), f"{label}: count") if is_log else None
    if count is not None:
        weight = float(count)
    elif not 0 <= (weight := to_number(row["probability"], f"{label}: probability")) <= 1:
        raise InputError(f"{label}: probability is {weight:g}. Give a number from 0 to 1.")
    situation = _text(row.get("situation", ONLY_SITUATION))
    if not situation:
        raise InputError(f"{label} leaves the situation blank. Name it on every row.")
    if situation.casefold() in ENDINGS:
        raise InputError(
            f"{label} is in the situation {situation!r}, but as a `next` that word ends the round. "
            "Give the situation another name."
        )
    following = _text(row.get("next"))

    def both(name: str, least: int) -> tuple[int, int]:
        own, other = (
            whole_number(row[column], f"{label}: {column}", least) if _text(row.get(column)) else 0
            for column in (name, f"opponent_{name}")
        )
        return own, other

    return Outcome(
        where,
        situation,
        move,
        opponent_move,
        weight,
        whole_number(row["damage_taken"], f"{label}: damage_taken"),
        whole_number(row["damage_dealt"], f"{label}: damage_dealt"),
        following.casefold() if following.casefold() in ENDINGS else following or situation,
        both("heal", 0),
        tuple(both(name, -LARGEST_WHOLE) for name in resources),
        tuple(both(f"{name}_drain", 0) for name in resources),
        count,
    )


def resource_caps(resources: Mapping[str, Any] | None) -> dict[str, int]:
    if resources is not None and not isinstance(resources, Mapping):
        raise InputError(f'The resources are {resources!r}. Give their caps, as {{"meter": 3}}.')
    caps = {
        _text(name): whole_number(cap, f"The cap of {name}", least=1)
        for name, cap in (resources or {}).items()
    }
    for name in caps:
        if not name or name.casefold() in (*REQUIRED, *OPTIONAL, "probability", "count"):
            raise InputError(f"A resource can't be called {name!r}. Give it a column of its own.")
    return caps


def resource_columns(resources: Iterable[str]) -> list[str]:
    return [column for name in resources for column in (name, f"opponent_{name}")]


def drain_columns(resources: Iterable[str]) -> list[str]:
    return resource_columns(f"{name}_drain" for name in resources)


def outcomes_of(rows: Any, is_log: bool, resources: Mapping[str, int]) -> list[Outcome]:
    """Check rows that are given in Python, each as a sequence or as a dict by column."""
    if is_log:
        order, lengths = (*REQUIRED, "count"), (4, 5)
        form = "(move, opponent_move, damage_taken, damage_dealt), with an optional count"
    else:
        order, lengths = (*REQUIRED[:2], "probability", *REQUIRED[2:]), (5, 5)
        form = f"({', '.join(order)})"
    if isinstance(rows, str) or hasattr(rows, "columns") or not np.iterable(rows):
        raise InputError(f"Give rows of {form}. Open a file or a DataFrame with read_duel().")
    known = [*order, *OPTIONAL, *resource_columns(resources), *drain_columns(resources)]
    seen, checked = set(), []
    for number, row in enumerate(rows, 1):
        where = f"Row {number}"
        if not isinstance(row, Mapping):
            if isinstance(row, str) or not hasattr(row, "__len__") or len(row) not in lengths:
                raise InputError(f"{where} is {row!r}. Give {form}, or a dict by column.")
            row = dict(zip(order, row, strict=False))
        _check_columns(where, row, order[: lengths[0]], known)
        seen.update(row)
        checked.append(outcome(where, row, is_log, resources))
    for name in resources:
        if checked and seen.isdisjoint([*resource_columns([name]), *drain_columns([name])]):
            raise InputError(f"No row changes the resource {name!r}. Add it, or leave it out.")
    return checked


def _check_columns(
    where: str, row: Mapping[str, Any], needed: Sequence[str], known: Sequence[str]
) -> None:
    for column in row:
        if column not in known:
            advice = f" If it is a resource, give its cap in {option('resources')}."
            hint = suggestion(column, known) or advice
            raise InputError(f"{where} has the unknown column {column!r}.{hint}")
    if missing := [column for column in needed if column not in row]:
        raise InputError(f"{where} has no {listing(missing, last='or')}. Give every column.")


def _text(cell: object) -> str:
    """A cell's stripped text. None is blank, and so is the NaN that pandas gives for a blank."""
    is_blank = cell is None or (isinstance(cell, float) and np.isnan(cell))
    return "" if is_blank else str(cell).strip()
