"""A list of limits, from one option for each kind of limit."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, TypeAlias

from evenhand.jobs.options import parse_weights
from evenhand.jobs.statement import Group, Noted, Option
from evenhand.problems.errors import InputError
from evenhand.problems.limits.base import Limit
from evenhand.problems.limits.catalog import BUILT_IN
from evenhand.problems.limits.continuous import Bounds, Lock
from evenhand.problems.limits.discrete import WholeCosts
from evenhand.problems.limits.elements import Elements
from evenhand.problems.numeric import number_or_none
from evenhand.problems.options import option_name
from evenhand.reading.elements import read_elements_option
from evenhand.reading.limits import files_named_in, read_limits


def _option(words: str, help: str, make: Callable[..., Any], **more: Any) -> Option:
    """Each use gives its words to `make`, which returns a limit or a list of them."""

    def parse(uses: Any, _: str) -> Noted:
        limits: list[Limit] = []
        notes: list[str] = []
        for use in uses if words else [[]]:
            made = make(use) if isinstance(use, str) else make(*use)
            if isinstance(made, Noted):
                made, notes = made.value, notes + made.notes
            limits += made if isinstance(made, list) else [made]
        return Noted(limits, notes)

    # It repeats, so that a second use never replaces the first.
    return Option(words, help, parse, repeats=bool(words), topic="Limits", **more)


def _lock(text: str) -> Lock:
    name, _, at = text.rpartition("=")
    if "=" in name and not at:  # Only x=1= can lock a strategy called x=1 where it is.
        return Lock(name)
    number = number_or_none(at)
    return Lock(name, number) if name and number is not None else Lock(text)


def _bound(name: str, low: Any, high: Any) -> Bounds:
    return Bounds(low, high, name)


def _costs(text: str) -> Noted:
    base = parse_weights(text, option_name("costs"))
    base, notes = base if isinstance(base, Noted) else (base, [])
    return Noted(WholeCosts(base), notes)


def _options_of(key: str, kind: type[Limit]) -> dict[str, Option]:
    """A limit's words are its arguments, except for the few that read a file or have variants."""
    if kind is Bounds:
        rows, cols = partial(Bounds, side="row"), partial(Bounds, side="col")
        return {
            key: _option(*kind._flag, kind),
            "row_bounds": _option("LO HI", "Bounds on the rows' handicaps.", rows),
            "col_bounds": _option("LO HI", "Bounds on the columns' handicaps.", cols),
            "bound": _option("NAME LO HI", "Bounds on one handicap.", _bound),
        }
    key, make = _READERS.get(kind, (key, kind))
    return {key: _option(*kind._flag, make)}


def _with_named_files(paths: list[str]) -> list[Any]:
    return [file for path in paths for file in (path, *files_named_in(path))]


_READERS: dict[type, tuple[str, Callable[..., Any]]] = {
    Lock: ("lock", _lock),
    WholeCosts: ("costs", _costs),
    Elements: ("elements", read_elements_option),
}
_OPTIONS = {
    **{
        key: one
        for table, kind in BUILT_IN.items()
        for key, one in _options_of(table.replace("-", "_"), kind).items()
    },
    "limits": _option("FILE.toml", "Limits from a file.", read_limits, files=_with_named_files),
    "multiple": Option(
        "M",
        "With `costs`: new costs are multiples of this.",
        name="cost_multiple",
        repeats=True,
        topic="Limits",
    ),
}


def _gathered(multiple: Iterable[Any] = (), **by_option: list[Limit]) -> list[Limit]:
    """List all the limits. Whole costs, from an option or a file, get each multiple."""
    limits = [limit for some in by_option.values() for limit in some]
    if not multiple:
        return limits
    costs = [limit for limit in limits if isinstance(limit, WholeCosts)]
    if not costs:
        raise InputError(
            f"{option_name('multiple')} needs today's costs. Give them with {option_name('costs')}."
        )
    implied = [one for one in costs if one.multiple == 1]
    return [limit for limit in limits if limit not in implied] + [
        replace(one, multiple=size) for one in costs for size in multiple
    ]


def _all_but(*left_out: str) -> Group:
    return Group({key: one for key, one in _OPTIONS.items() if key not in left_out}, _gathered)


_ONLY_FOR_CHARTS = ("row_bounds", "col_bounds", "costs", "multiple")
_Limits: TypeAlias = Iterable[Limit] | Limit | None
Limits: TypeAlias = Annotated[_Limits, _all_but()]
StatLimits: TypeAlias = Annotated[_Limits, _all_but(*_ONLY_FOR_CHARTS)]
RosterLimits: TypeAlias = Annotated[_Limits, _all_but(*_ONLY_FOR_CHARTS, "elements")]
