"""The options of the readers, each of which takes the place of a guess."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeAlias

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing
from evenhand.problems.numeric import to_number, to_positive
from evenhand.problems.options import option, option_name
from evenhand.reading import layouts

Where: TypeAlias = Mapping[str, object] | Sequence[str]

_CELLS = (
    "signed",
    "ratios",
    "counts",
    "pairs",
    "wins",
    "results",
    "points",
    "sides",
    "payoffs",
    "multipliers",
)
CHOICES = {
    "decimal": (".", ","),
    "names": ("both", "rows", "columns", "none"),
    "cells": _CELLS,
    "modeler": ("cvxpy", "pyomo"),
    "gaps": ("even", "estimate", "drop"),
}
FIT_OPTIONS = ("ratings", "players", "solver", "modeler")


@dataclass(kw_only=True)
class Options:
    """The keyword arguments of `read_game`, checked. None leaves a choice to the reader.

    Attributes:
        by: A column of a log that is read too, for the option of that name in `balance`.
        offered: The only options that the caller can give, so that errors advise no others.
            None stands for all.
    """

    sheet: str | int | None = None
    range: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    layout: Any = None
    roles: Mapping[str, Any] | None = None
    names: str | None = None
    columns: Sequence[str] | None = None
    where: Where | None = None
    ratings: Sequence[str] | None = None
    players: Sequence[str] | None = None
    solver: str = "auto"
    modeler: str | None = None
    totals: bool | None = None
    transpose: bool = False
    rename: Mapping[str, str] | None = None
    cells: str | None = None
    out_of: float | None = None
    symmetric: bool | None = None
    average: bool = False
    gaps: str | None = None
    min_games: float | None = None
    prior: float | None = None
    by: str | None = None
    offered: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        self._settle_roles()
        for name, choices in CHOICES.items():
            if (given := getattr(self, name)) not in (None, *choices):
                known = listing(map(repr, choices), last="or")
                raise InputError(f"{option_name(name)} is {given!r}. Choose {known}.")
        if self.out_of is not None:
            self.out_of = to_positive(self.out_of, option_name("out_of"))
        if self.min_games is not None:
            self.min_games = to_positive(self.min_games, option_name("min_games"))
        if self.prior is not None:
            self.prior = to_number(self.prior, option_name("prior"))
            if self.prior < 0:
                raise InputError(f"{option_name('prior')} is {self.prior:g}. Give 0 or more games.")
        if self.rename is not None and not isinstance(self.rename, Mapping):
            raise InputError(
                f"{option_name('rename')} is {self.rename!r}. "
                "Give a dict from old names to new ones."
            )
        self.separator = _separator(self.separator)
        if isinstance(self.columns, str):
            self.columns = self.columns.split(",")
        self.ratings = _two_columns(self.ratings, "ratings")
        self.players = _two_columns(self.players, "players")

    @property
    def asks_for_fit(self) -> bool:
        return not set(self.given()).isdisjoint(FIT_OPTIONS)

    def _settle_roles(self) -> None:
        """Take a saved layout as the options that it stands for, unless those are given."""
        self.roles = None if self.roles is None else layouts.checked_roles(self.roles)
        if self.layout not in (None, "wide", "long"):
            saved = layouts.options_of(self.layout)
            self.layout, self.cells = saved["layout"], self.cells or saved["cells"]
            self.names = self.names or saved.get("names")
            self.roles = saved.get("roles", {}) | dict(self.roles or {}) or None
        if self.roles:
            self.refuse(f"The layout or {option_name('roles')} names the columns", ["columns"])

    def given(self) -> list[str]:
        """The keywords that are not at their defaults."""
        chosen = (x.name for x in fields(self) if getattr(self, x.name) not in (x.default, {}, []))
        return [name for name in chosen if name != "offered"]

    def refuse(self, reason: str, keywords: Collection[str]) -> None:
        """Raise if any of these options was given, since an option is never silently ignored."""
        if unusable := [self._spelled(name) for name in self.given() if name in keywords]:
            raise InputError(f"{reason}. Leave out {listing(unusable)}.")

    def _spelled(self, keyword: str) -> str:
        value = getattr(self, keyword)
        return option(keyword, value if isinstance(value, bool) else None)

    @property
    def is_for_a_chart(self) -> bool:
        return self.offered is None

    def offers(self, keyword: str) -> bool:
        return self.offered is None or keyword in self.offered

    def guess_note(self, guess: str, keyword: str) -> str:
        """Word a note on a guess, with the option that overrides it if the caller has it."""
        if self.offers(keyword):
            return f"{guess}; {option(keyword)} overrides that."
        return f"{guess}."


def _two_columns(given: Any, keyword: str) -> Sequence[str] | None:
    columns = given.split(",") if isinstance(given, str) else given
    if columns is None or (isinstance(columns, Sequence) and len(columns) == 2):
        return columns
    raise InputError(f"{option_name(keyword)} is {given!r}. Name two columns, one for each side.")


def _separator(given: Any) -> str | None:
    given = {"tab": "\t", "\\t": "\t", "space": " "}.get(str(given), given)
    if given is None or (isinstance(given, str) and len(given) == 1 and given not in '"\r\n'):
        return given
    raise InputError(
        f"{option_name('separator')} is {given!r}. Give one character, or the word tab or space."
    )
