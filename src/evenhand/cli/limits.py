"""The flags that state limits."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, NamedTuple, TypeAlias

import evenhand as eh
from evenhand.cli.arguments import load_weights, option, switch
from evenhand.cli.flag_groups import flag_group, words_of
from evenhand.problems.limits.catalog import BUILT_IN
from evenhand.problems.numeric import number_or_none
from evenhand.reading.elements import read_elements_option
from evenhand.reading.limits import files_named_in

# The flags that were given, by name.
Limiting: TypeAlias = dict[str, Any]


def _bound(name: str, low: Any, high: Any) -> eh.Bounds:
    return eh.Bounds(low, high, name)


def _lock(text: str) -> eh.Lock:
    name, _, at = text.rpartition("=")
    number = number_or_none(at)
    return eh.Lock(name, number) if name and number is not None else eh.Lock(text)


def _costs(text: str) -> eh.WholeCosts:
    base: Any = load_weights(text, "--costs")
    return eh.WholeCosts(base)


def _in_multiples(limits: list[eh.Limit], multiples: list[Any]) -> list[eh.Limit]:
    """Whole costs, from a flag or a file, are stated once more for each multiple."""
    costs = [limit for limit in limits if isinstance(limit, eh.WholeCosts)]
    if multiples and not costs:
        raise eh.InputError("--cost-multiple needs today's costs. Give them with --costs.")
    implied = [one for one in costs if multiples and one.multiple == 1]
    return [limit for limit in limits if limit not in implied] + [
        replace(one, multiple=multiple) for one in costs for multiple in multiples
    ]


class _Flag(NamedTuple):
    words: str
    help: str
    make: Callable[..., Any]  # From the words to a limit, or to a list of them.

    def annotation(self, name: str) -> Any:
        if not self.words:
            return switch(_typed(name), self.help)
        # A list, so that a second use of a flag never replaces the first.
        return Annotated[list[str] | None, option(self.words, self.help)]


def _flags_of(name: str, kind: type[eh.Limit]) -> dict[str, _Flag]:
    """A limit's words are its arguments, except for the few that read a file or have variants."""
    if kind is eh.Bounds:
        return {
            name: _Flag(*kind._flag, kind),
            "row_bounds": _Flag(
                "LO HI", "Bounds on the rows' handicaps.", partial(kind, side="row")
            ),
            "col_bounds": _Flag(
                "LO HI", "Bounds on the columns' handicaps.", partial(kind, side="col")
            ),
            "bound": _Flag("NAME LO HI", "Bounds on one handicap.", _bound),
        }
    name, make = _READERS.get(kind, (name, kind))
    return {name: _Flag(*kind._flag, make)}


def _typed(name: str) -> str:
    return f"--{name.replace('_', '-')}"


_READERS: dict[type, tuple[str, Callable[..., Any]]] = {
    eh.Lock: ("lock", _lock),
    eh.WholeCosts: ("costs", _costs),
    eh.Elements: ("elements", read_elements_option),
}
_FLAGS = {
    name: flag
    for table, kind in BUILT_IN.items()
    for name, flag in _flags_of(table.replace("-", "_"), kind).items()
} | {"limits": _Flag("FILE.toml", "Limits from a file.", eh.read_limits)}
_ANNOTATIONS = {name: flag.annotation(name) for name, flag in _FLAGS.items()} | {
    "cost_multiple": Annotated[
        list[str] | None, option("M", "With --costs: new costs are multiples of M.")
    ]
}

takes_limits = flag_group("limiting", _ANNOTATIONS)
_NOT_FOR_ROSTERS = ("row_bounds", "col_bounds", "costs", "cost_multiple", "elements")
takes_roster_limits = flag_group(
    "limiting", {name: flag for name, flag in _ANNOTATIONS.items() if name not in _NOT_FOR_ROSTERS}
)
_NOT_FOR_STATS = ("row_bounds", "col_bounds", "costs", "cost_multiple")
takes_stat_limits = flag_group(
    "limiting", {name: flag for name, flag in _ANNOTATIONS.items() if name not in _NOT_FOR_STATS}
)


def load_limits(limiting: Limiting) -> list[eh.Limit]:
    limits: list[eh.Limit] = []
    flags = dict(limiting)
    multiples = flags.pop("cost_multiple", [])
    for name, given in flags.items():
        flag = _FLAGS[name]
        uses = [words_of(use, _typed(name), flag.words) for use in given] if flag.words else [[]]
        for words in uses:
            made = flag.make(*words)
            limits += made if isinstance(made, list) else [made]
    return _in_multiples(limits, multiples)


def files_of(limiting: Limiting) -> list[str | None]:
    named = [
        str(path) for toml in limiting.get("limits", []) for path in (toml, *files_named_in(toml))
    ]
    return [*limiting.get("costs", []), *limiting.get("elements", []), *named]
