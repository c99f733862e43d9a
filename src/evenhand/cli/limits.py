"""The flags that state limits."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import evenhand as eh
from evenhand.cli.arguments import load_weights, option, switch
from evenhand.cli.flag_groups import JOINT, flag_group
from evenhand.problems.numeric import number_or_none
from evenhand.reading.limits import files_named_in

# The flags that were given, by name.
Limiting: TypeAlias = dict[str, Any]


def _flag(metavar: str, text: str) -> Any:
    """Every limit can be repeated, so that a second use never replaces the first."""
    return Annotated[list[str] | None, option(metavar, text)]


def _lock(text: str) -> eh.Lock:
    name, _, at = text.rpartition("=")
    number = number_or_none(at)
    return eh.Lock(name, number) if name and number is not None else eh.Lock(text)


def _costs(text: str) -> eh.WholeCosts:
    base: Any = load_weights(text, "--costs")
    return eh.WholeCosts(base)


# Each flag's declaration, and the limit that its words make.
_FLAGS: dict[str, tuple[Any, Callable[..., Any]]] = {
    "bounds": (_flag("LO HI", "Bounds on every handicap. inf leaves an end open."), eh.Bounds),
    "row_bounds": (
        _flag("LO HI", "Bounds on the rows' handicaps."),
        lambda low, high: eh.Bounds(low, high, side="row"),
    ),
    "col_bounds": (
        _flag("LO HI", "Bounds on the columns' handicaps."),
        lambda low, high: eh.Bounds(low, high, side="col"),
    ),
    "bound": (
        _flag("NAME LO HI", "Bounds on one handicap."),
        lambda name, low, high: eh.Bounds(low, high, name),
    ),
    "lock": (_flag("NAME[=AT]", "Leave a handicap unchanged, or hold it at a value."), _lock),
    "tie": (_flag("A B", "Give two strategies one handicap."), eh.Tie),
    "order": (_flag("A B", "Keep A's handicap at most B's."), eh.Order),
    "difference": (_flag("A B LO HI", "Bounds on A's handicap less B's."), eh.Difference),
    "ratio": (_flag("A B LO HI", "Bounds on A's handicap over B's."), eh.Ratio),
    "buffs_only": (switch("--buffs-only", "Make no strategy weaker."), lambda _: eh.BuffsOnly()),
    "nerfs_only": (switch("--nerfs-only", "Make no strategy stronger."), lambda _: eh.NerfsOnly()),
    "budget": (_flag("TOTAL", "A limit on the total change."), eh.Budget),
    "matchup_range": (_flag("LO HI", "Bounds on every cell of the result."), eh.MatchupRange),
    "step": (_flag("S", "Change handicaps only by multiples of S."), eh.Step),
    "costs": (_flag("C,C,...|FILE", "Today's whole costs. The new ones stay whole."), _costs),
    "max_changes": (_flag("K", "Change at most K handicaps."), eh.MaxChanges),
    "elements": (
        _flag("FILE", "What strategies are made of. Those get the handicaps."),
        eh.read_elements,
    ),
    "limits": (_flag("FILE.toml", "Limits from a file."), eh.read_limits),
}

takes_limits = flag_group("limiting", {name: flag for name, (flag, _) in _FLAGS.items()})
_NOT_FOR_ROSTERS = ("row_bounds", "col_bounds", "costs", "elements")
takes_roster_limits = flag_group(
    "limiting", {name: flag for name, (flag, _) in _FLAGS.items() if name not in _NOT_FOR_ROSTERS}
)


def load_limits(limiting: Limiting) -> list[eh.Limit]:
    limits: list[eh.Limit] = []
    for name, given in limiting.items():
        flag, make = _FLAGS[name]
        for use in given if isinstance(given, list) else [given]:
            words = str(use).split(JOINT)
            shown = flag.__metadata__[0].metavar or ""
            if len(words) < len(shown.split()):
                typed = f"--{name.replace('_', '-')}"
                raise eh.InputError(f"{typed} lacks a word. Write {typed} {shown}.")
            made = make(*words)
            limits += made if isinstance(made, list) else [made]
    return limits


def files_of(limiting: Limiting) -> list[str | None]:
    named = [
        str(path) for toml in limiting.get("limits", []) for path in (toml, *files_named_in(toml))
    ]
    return [*limiting.get("costs", []), *limiting.get("elements", []), *named]
