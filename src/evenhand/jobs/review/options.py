"""How a review's two charts are given: as two files, or as two parts of one log."""

import os
from typing import Annotated, Any, TypeAlias

from evenhand.jobs.balance.result import BalanceResult
from evenhand.jobs.inputs.charts import FITTING, READING, load_game
from evenhand.jobs.roster.result import RosterResult
from evenhand.jobs.statement import Group, Option
from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.options import option
from evenhand.reading import is_file
from evenhand.reading.options import Where


def _file_or_example(name: str) -> Game | str:
    return name if name == "-" or is_file(name) else load_game(name)


def _second_chart(before: str, after: str | None = None, **halves: list[str]) -> Game | str:
    if after is None and len(halves) < 2:
        first, second = (
            option("where_before", {"patch": 1.0}),
            option("where_after", {"patch": 1.1}),
        )
        raise InputError(
            f"There is only one chart. Give a second, or split one log as in {first} {second}."
        )
    return _file_or_example(after or before)


def _conditions(**by_option: list[str]) -> list[str] | None:
    return [condition for some in by_option.values() for condition in some] or None


def _half(name: str) -> dict[str, Option]:
    help = f"As `where`, for the games {name} the patch only."
    return {f"where_{name}": Option("COLUMN=VALUE", help, name=name, repeats=True)}


_BEFORE = {
    "before": Option(
        "BEFORE", "The chart or log from before the patch.", is_positional=True, is_required=True
    )
}
_AFTER = {
    "after": Option(
        "AFTER",
        "The one from after it. Default: the same log, with `where_before` and `where_after`.",
        is_positional=True,
    )
}
_WHERE = {"where": READING["where"]}
_Source: TypeAlias = Game | str | os.PathLike[str]

Before: TypeAlias = Annotated[_Source, Group(_BEFORE, lambda before: _file_or_example(before))]
After: TypeAlias = Annotated[
    _Source, Group(_BEFORE | _AFTER | _half("before") | _half("after"), _second_chart)
]
Plan: TypeAlias = Annotated[
    BalanceResult | RosterResult | _Source | None,
    Option(
        "RESULT.json",
        "The saved result of the balance that the patch follows.",
        files=lambda name: [name],
    ),
]
WhereBefore: TypeAlias = Annotated[Where | None, Group(_WHERE | _half("before"), _conditions)]
WhereAfter: TypeAlias = Annotated[Where | None, Group(_WHERE | _half("after"), _conditions)]
FileOptions: TypeAlias = Annotated[
    Any, Group({key: one for key, one in (READING | FITTING).items() if key not in _WHERE})
]
