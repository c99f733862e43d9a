"""The optional columns of a move table. One that holds numbers is ignored only on request."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Self

from evenhand.problems.duel.outcomes import Outcome, drain_columns, resource_caps, resource_columns
from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, names_of, suggestion
from evenhand.problems.numeric import number_or_none
from evenhand.problems.options import Placeholder, option
from evenhand.reading import Records
from evenhand.reading.text.grid import shorten
from evenhand.reading.text.labels import heading_key

# If one of these headings were missed, a table of probabilities would be read as a log.
PROBABILITY = ("probability", "probabilities", "prob", "chance", "p")
COUNT = ("count", "counts", "times", "n", "frequency", "freq")
# Near misses of optional columns. Ignoring one would silently change the rules of the fight.
_MISNAMED = {
    "situation": ("situations", "state", "current_state", "current_situation"),
    "next": ("next_state", "next_situation", "new_state", "new_situation", "goto", "leads_to"),
    "heal": ("heals", "healing", "healed"),
    "opponent_heal": ("opponent_heals", "opponent_healing", "opponent_healed", "heal_opponent"),
}


@dataclass(frozen=True)
class ExtraColumns:
    """What the user has said of the columns that not every move table has."""

    caps: dict[str, int]
    drained: tuple[str, ...]  # The resources whose every loss stops at 0.
    ignored: tuple[str, ...]

    @classmethod
    def checked(
        cls,
        resources: Mapping[str, int] | None,
        drain: Iterable[str] | str | None,
        ignore: Iterable[str] | str | None,
    ) -> Self:
        extras = cls(resource_caps(resources), names_of(drain), names_of(ignore))
        for name in extras.drained:
            if name not in extras.caps:
                hint = suggestion(name, extras.caps) or f" Give its cap with {_as_resource(name)}."
                raise InputError(f"There is no resource called {name!r} to drain.{hint}")
        return extras

    @property
    def of_resources(self) -> list[str]:
        return [*resource_columns(self.caps), *drain_columns(self.caps)]

    def ignores(self, heading: str) -> bool:
        return heading_key(heading) in map(heading_key, self.ignored)

    def check(self, records: Records) -> list[str]:
        """Raise if an unread column may hold a rule of the fight. Return notes on the resources."""
        for name in self.ignored:
            if heading_key(name) not in map(heading_key, records.ignored):
                hint = suggestion(name, records.ignored) or " Check its heading."
                raise InputError(f"There is no optional column called {name!r} to ignore.{hint}")
        unread = {name: cells for name, cells in records.ignored.items() if not self.ignores(name)}
        notes = [note for name in self.caps for note in _check_resource(records, name)]
        _check_none_is_misnamed(records, unread)
        if weight_column(records) is None:
            _check_none_is_a_weight(unread)
        _check_none_holds_numbers(unread)
        return notes

    def with_drains(self, outcomes: list[Outcome]) -> list[Outcome]:
        """Turn the costs of the drained resources into drains."""
        for name in self.drained:
            resource = list(self.caps).index(name)
            outcomes = [row.with_cost_as_drain(resource) for row in outcomes]
        return outcomes


def notes_on_costs(outcomes: list[Outcome], resources: Iterable[str]) -> list[str]:
    """Point out the costs that only some of a move's outcomes have, since those may be drains."""
    notes = []
    for resource, name in enumerate(resources):
        loses: dict[tuple[int, str, str], set[bool]] = defaultdict(set)
        for row in outcomes:
            for side, move in enumerate((row.move, row.opponent_move)):
                loses[side, row.situation, move].add(row.changes[resource][side] < 0)
        if moves := dict.fromkeys(move for (*_, move), kinds in loses.items() if len(kinds) > 1):
            notes.append(
                f"Only some outcomes of {listing(moves)} lose {name}, yet a move is illegal unless "
                "it can pay for all. If those losses stop at 0 instead, give "
                f"{option('drain', name)}."
            )
    return notes


def weight_column(records: Records) -> str | None:
    return next((name for name in PROBABILITY + COUNT if name in records.columns), None)


def _check_resource(records: Records, name: str) -> list[str]:
    sides = zip(resource_columns([name]), drain_columns([name]), strict=True)
    missing = [cost for cost, drain in sides if {cost, drain}.isdisjoint(records.columns)]
    for column in missing:
        hint = suggestion(column, records.ignored)
        if hint or len(missing) == 2:
            raise InputError(
                f"There is no column called {column!r}.{hint} A resource's changes are in the "
                f"columns {name} and opponent_{name}."
            )
    return [
        f"There is no column {column}, so that side's {name} never changes." for column in missing
    ]


def _check_none_is_misnamed(records: Records, unread: Mapping[str, list[str]]) -> None:
    for heading in unread:
        key = heading_key(heading)
        for column, spellings in _MISNAMED.items():
            is_alike = key in spellings or get_close_matches(key, [column], cutoff=0.85)
            if is_alike and column not in records.columns:
                raise InputError(
                    f"The column {shorten(heading)} would be ignored. Call it {column}. If it is "
                    f"something else, give {_as_ignored([heading])}."
                )


def _check_none_is_a_weight(unread: Mapping[str, list[str]]) -> None:
    """Refuse to count each row once while a misnamed column holds its probability or count."""
    for heading, cells in unread.items():
        numbers = _numbers_in(cells)
        are_chances = all(0 <= one <= 1 for one in numbers) and any(0 < one < 1 for one in numbers)
        usual = ("probability", "count", "weight")
        is_alike = get_close_matches(heading.casefold(), usual, cutoff=0.75)
        if numbers and (are_chances or is_alike):
            raise InputError(
                f"There is no probability or count column, but {shorten(heading)} looks like one. "
                f"Call it probability or count. If it is neither, give {_as_ignored([heading])}."
            )


def _check_none_holds_numbers(unread: Mapping[str, list[str]]) -> None:
    headings = [heading for heading, cells in unread.items() if any(_numbers_in(cells))]
    if not headings:
        return
    resource = heading_key(headings[0]).removeprefix("opponent_").removesuffix("_drain")
    raise InputError(
        f"The numbers under {listing(map(shorten, headings))} may be rules of the fight, and it "
        f"is unclear which. For a resource, give its cap, as in {_as_resource(resource)}. For hit "
        "points that come back, call the column heal or opponent_heal. If they change nothing, "
        f"give {_as_ignored(headings)}."
    )


def _numbers_in(cells: list[str]) -> list[float]:
    return [number for number in map(number_or_none, cells) if number is not None]


def _as_resource(name: str) -> str:
    return option("resources", {name: Placeholder("CAP")})


def _as_ignored(headings: list[str]) -> str:
    keys = [heading_key(heading) or heading for heading in headings]
    if len(keys) == 1:
        return option("ignore", keys[0])
    return f"each of {listing(keys, len(keys))} to {option('ignore')}"
