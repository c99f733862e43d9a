"""A long table's header, and the role of each column. `guess` finds them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, suggestion
from evenhand.problems.options import Placeholder, option
from evenhand.reading.layouts import FORMAT
from evenhand.reading.long.sides import BY_RESULT, marks_of
from evenhand.reading.text.grid import TextGrid, shorten
from evenhand.reading.text.labels import heading_key
from evenhand.reading.text.vocabulary import words_of

Roles: TypeAlias = dict[str, int]
Slots: TypeAlias = dict[str, tuple[int, ...]]

MOST_HEADED_COLUMNS = 300  # A wide chart may have thousands, but a long table seldom has.
_MEMBERS = {"row", "col", "winner", "loser", "signs"}
REVERSED = {"won": "lost", "lost": "won", "result": "their_result"}


@dataclass(frozen=True)
class Headings:
    """A long table's first lines, and what they show.

    Attributes:
        top: The place in `sample` of the first line of data.
        header: The line above it, or blanks if there is no header.
        roles: The column of each role, or the first if it has several.
        slots: The columns of the teams' members, and of each side's players and ratings.
        versus: A column of such cells as "A vs B". Its two halves are then the last two columns.
    """

    sample: TextGrid
    top: int
    header: list[str]
    roles: Roles
    slots: Slots = field(default_factory=dict)
    versus: int | None = None

    @property
    def is_of_matchups(self) -> bool:
        """Whether each line names two strategies. Any other table is read by `teams`."""
        return self.slots.keys().isdisjoint(_MEMBERS)

    @property
    def lines(self) -> str:
        """What each line is: a whole "match" or matchup, one "side" or player, or a "record"."""
        if "match" in self.roles:
            return "side"
        return "match" if self.roles.keys() & {"col", "loser", "signs"} else "record"

    @property
    def sides(self) -> tuple[int, int]:
        """The two columns that name strategies. A table with only one gives it twice."""
        if self.roles.keys().isdisjoint(("col", "loser")):
            only = self.roles["row" if "row" in self.roles else "signs"]
            return only, only
        first, second = ("row", "col") if "row" in self.roles else ("winner", "loser")
        return self.roles[first], self.roles[second]

    @property
    def is_by_result(self) -> bool:
        """Whether those columns are the winners and the losers, and so no two sides."""
        marks = marks_of(*(self.header[j] for j in self.sides))
        return "loser" in self.roles or (marks is not None and marks[0] == BY_RESULT)

    @property
    def key_column(self) -> int:
        """A column of the file that is seldom blank."""
        return self.roles.get("match", self.sides[0]) if self.versus is None else self.versus

    def columns(self, role: str) -> tuple[int, ...]:
        return self.slots.get(role, (self.roles[role],) if role in self.roles else ())

    @property
    def used(self) -> set[int]:
        return {j for role in (*self.roles, *self.slots) for j in self.columns(role)}

    def body(self, j: int) -> list[str]:
        """Return the sample's cells in a column."""
        return [cell.strip() for cell in self.sample.text[self.top :, j].tolist()]

    def _team_labels(self) -> dict[int, str]:
        """Return the words that all of a team's headings share, by its first column."""
        labels = {}
        for role in self.slots.keys() & _MEMBERS:
            first, *others = (words_of(self.header[j]) for j in self.slots[role])
            shared = (word for word in first if all(word in other for other in others))
            labels[self.roles[role]] = " ".join(dict.fromkeys(shared))
        return labels

    @property
    def has_unmarked_sides(self) -> bool:
        """Whether both teams' headings share the same words, as pick1 to pick10 do."""
        labels = self._team_labels()
        return len(labels) == 2 and len(set(labels.values())) == 1

    def by_sides(self) -> "Headings":
        """Head each team's first column by the words that all its columns share, as a duel's is."""
        header, labels = list(self.header), self._team_labels()
        if self.has_unmarked_sides:
            labels = dict(zip(sorted(self.sides), ("side 1", "side 2"), strict=True))
        for role in self.slots.keys() & _MEMBERS:
            for j in self.slots[role]:
                header[j] = labels.get(j, "")
        return replace(self, header=header)

    def label(self, j: int) -> str:
        return shorten(self.header[j]) if self.header[j] else f"column {j + 1}"

    def as_option(self, keyword: str, columns: Iterable[int]) -> str:
        """Spell an option that names these columns, by heading or else by number."""
        return option(keyword, [self.name(j).removeprefix("#") for j in columns])

    def name(self, j: int) -> str:
        """Return what an option calls a column: its heading if that is safe, or else its number."""
        heading, keys = self.header[j], list(map(heading_key, self.header))
        is_plain = keys[j] and "," not in heading and ".." not in heading
        return heading if is_plain and keys.count(keys[j]) == 1 else f"#{j + 1}"

    def as_roles(self) -> dict[str, str]:
        """Return the value of the option `roles` that gives this reading."""
        spelled = {}
        for role, columns in self._stated_roles().items():
            is_run = len(columns) > 3 and columns == tuple(range(columns[0], columns[-1] + 1))
            ends = f"{self.name(columns[0])}..{self.name(columns[-1])}"
            spelled[role] = ends if is_run else ",".join(map(self.name, columns))
        return spelled

    def as_layout(self, cells: str | None) -> dict[str, Any]:
        """Return the value of the option `layout` that gives it."""
        roles = {x: list(map(self.name, own)) for x, own in self._stated_roles().items()}
        layout = {"format": FORMAT, "lines": self.lines, "header": any(self.header), "roles": roles}
        return layout | ({"cells": cells} if cells else {})

    def _stated_roles(self) -> Slots:
        roles = {role: self.columns(role) for role in (*self.roles, *self.slots)}
        if self.versus is not None:
            is_reversed = roles.pop("row") > roles.pop("col")
            roles = {REVERSED.get(x, x) if is_reversed else x: own for x, own in roles.items()}
            roles = {"matchup": (self.versus,)} | roles
        if "also_drawn" in roles:
            roles["drawn"] = roles.get("drawn", ()) + roles.pop("also_drawn")
        return {"loser" if role == "beaten" else role: own for role, own in roles.items()}

    def place(self, column: object, keyword: str) -> int:
        """The column that an option names, by its heading or by its number from 1."""
        name, numbers = str(column).strip(), [str(j + 1) for j in range(len(self.header))]
        if name.startswith("#") and name[1:] in numbers:
            return numbers.index(name[1:])
        for key in (str, heading_key):
            places = [j for j, x in enumerate(self.header) if key(x) == key(name) != ""]
            if len(places) > 1:
                raise InputError(
                    f"More than one column is called {shorten(name)}. Give {option(keyword)} the "
                    f"number {listing((numbers[j] for j in places), last='or')}."
                )
            if places:
                return places[0]
        if name in numbers:
            return numbers.index(name)
        known = listing(map(shorten, filter(None, self.header)), 20, "or")
        choices = f"{known}, or a column's number" if known else "a column's number"
        raise InputError(
            f"There is no column called {shorten(name)}.{suggestion(name, self.header)} Give "
            f"{option(keyword)} {choices} from 1."
        )


def columns_form(*roles: str) -> str:
    """Spell the option `columns` with a placeholder for each role."""
    return option("columns", list(map(Placeholder, roles)))
