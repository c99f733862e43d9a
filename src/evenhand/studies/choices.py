"""What a study varies and what it holds fixed, checked alike for flags, arguments and files."""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Number
from pathlib import Path
from typing import Any, Self, TypeVar

from evenhand.models.balance.catalog import OBJECTIVES
from evenhand.models.base import languages
from evenhand.problems.balance.band import checked_play_range
from evenhand.problems.duel.duel import hit_points
from evenhand.problems.duel.outcomes import resource_caps
from evenhand.problems.errors import InputError
from evenhand.problems.handicaps.built_in import BUILT_IN
from evenhand.problems.handicaps.custom import Custom
from evenhand.problems.limits.base import Limit
from evenhand.problems.messages import listing, position
from evenhand.problems.numeric import to_amount, to_number, to_positive, whole_number
from evenhand.reading.limits import files_named_in, read_limits
from evenhand.reading.options import Options
from evenhand.studies.tasks import TASKS
from evenhand.trials.runs import ACCURACY, STARTS, LimitSet

_MOST_SEEDS = 10_000
_TIGHTEST, _LOOSEST = 1e-12, 1e-2
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Choices:
    """An empty tuple leaves the choice to each problem or solver."""

    solvers: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    handicaps: tuple[str | Custom, ...] = ()
    objectives: tuple[str, ...] = ()
    modelers: tuple[str, ...] = ()
    seeds: tuple[int, ...] = (0,)
    hp: tuple[int, int] = (10, 10)
    resources: Mapping[str, int] = field(default_factory=dict)
    drain: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    time_limit: float = 60.0
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    limits: LimitSet | None = None
    accuracies: tuple[float, ...] = (ACCURACY,)
    start: str = "cold"
    arguments: Mapping[str, Any] = field(default_factory=dict)  # Those that pose a task.

    def overridden(self, given: Mapping[str, Any], folder: Path = Path()) -> Self:
        """Check what is `given`, and put it in place. Options are replaced solver by solver."""
        checked: dict[str, Any] = {}
        for key, item in given.items():
            position(key, KEYS, "key")
            checked[key] = _limits(item, folder) if key == "limits" else _CHECKS[key](item)
        checked["options"] = {**self.options, **checked.get("options", {})}
        arguments = {key: checked.pop(key) for key in _ARGUMENTS if key in checked}
        return replace(self, **checked, arguments={**self.arguments, **arguments})


def _distinct(given: Any, what: str, check: Callable[[Any], _Item]) -> tuple[_Item, ...]:
    """A list, or text with commas."""
    if isinstance(given, str):
        given = given.rstrip(", ").split(",")
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise InputError(f"The {what}s are {given!r}. Give a list.")
    if not (items := tuple(dict.fromkeys(map(check, given)))):
        raise InputError(f"The list of {what}s is empty. Name one, or leave the list out.")
    return items


def _name(given: Any, what: str, known: Sequence[str] | None = None) -> str:
    if not isinstance(given, str) or not given.strip():
        raise InputError(f"One of the {what}s is {given!r}. Give a name.")
    name = given.strip().lower()
    return name if known is None else known[position(name, known, what)]


def _names(what: str, known: Sequence[str] | None = None) -> Callable[[Any], tuple[str, ...]]:
    return lambda given: _distinct(given, what, lambda item: _name(item, what, known))


def _handicaps(given: Any) -> tuple[str | Custom, ...]:
    items = _distinct([given] if isinstance(given, Custom) else given, "handicap", _handicap)
    names = [item.name for item in items if isinstance(item, Custom)]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"Two handicap functions are called {twice}. Give each its own name=.")
    return items


def _handicap(given: Any) -> str | Custom:
    if callable(given) and not isinstance(given, Custom):
        raise InputError("Wrap your handicap function in OneParameter or TwoParameter.")
    return given if isinstance(given, Custom) else _name(given, "handicap", list(BUILT_IN))


def _seeds(given: Any) -> tuple[int, ...]:
    if not (isinstance(given, Number) or (isinstance(given, str) and "," not in given)):
        return _distinct(given, "seed", lambda seed: whole_number(seed, "A seed"))
    count = whole_number(given, "The number of seeds", least=1)
    if count > _MOST_SEEDS:
        raise InputError(f"{count:,} seeds are too many. Give at most {_MOST_SEEDS:,}, or a list.")
    return tuple(range(count))


def _accuracies(given: Any) -> tuple[float, ...]:
    return _distinct([given] if isinstance(given, Number) else given, "accuracy level", _accuracy)


def _accuracy(given: Any) -> float:
    accuracy = to_positive(given, "An accuracy")
    if not _TIGHTEST <= accuracy <= _LOOSEST:
        raise InputError(
            f"The accuracy {accuracy:g} is out of range. Give one from {_TIGHTEST:g} to "
            f"{_LOOSEST:g}, such as 1e-6."
        )
    return accuracy


def _options(given: Any) -> dict[str, dict[str, Any]]:
    if not isinstance(given, Mapping) or not all(isinstance(o, Mapping) for o in given.values()):
        raise InputError(
            f"The options are {given!r}. Give them by solver: options={{'scs': {{'eps_abs': "
            "1e-6}}, or in a study file under [options.scs]."
        )
    try:
        plain = json.loads(json.dumps({k: dict(v) for k, v in given.items()}, allow_nan=False))
    except (TypeError, ValueError):
        raise InputError(
            f"The options {given!r} can't be saved with the results. Give finite numbers and text."
        ) from None
    options: dict[str, dict[str, Any]] = {}
    for solver, own in plain.items():  # A name may come in several spellings.
        options.setdefault(_name(solver, "solver"), {}).update(own)
    if options.get("auto"):
        raise InputError("auto takes no options. Name the solver that they belong to.")
    return options


def _limits(given: Any, folder: Path) -> LimitSet | None:
    if not isinstance(given, str | os.PathLike):
        limits = list(given) if isinstance(given, Iterable) else [given]
        if not all(isinstance(limit, Limit) for limit in limits):
            raise InputError(
                f"The limits are {given!r}. Give the name of one .toml file of limits, or in "
                "Python a list such as [Bounds(-1, 1)]."
            )
        kinds = listing(dict.fromkeys(type(limit).__name__ for limit in limits))
        return LimitSet(kinds, tuple(limits)) if limits else None
    path = folder / given
    return LimitSet(str(given), tuple(read_limits(path)), (path, *files_named_in(str(path))))


def _levels(given: Any) -> list[float]:
    return sorted(_distinct(given, "level", lambda level: to_amount(level, "A level", None)))


def _costs(given: Any) -> dict[str, float] | list[float]:
    if isinstance(given, Mapping):
        return {str(name): to_number(cost, f"The cost of {name}") for name, cost in given.items()}
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(
            f"The costs are {given!r}. Give the numbers themselves, as a list or by name."
        )
    return [to_number(cost, "A cost") for cost in given]


_ARGUMENTS: dict[str, Callable[[Any], Any]] = {
    "play_range": lambda given: list(checked_play_range(given)),
    "levels": _levels,
    "team": lambda given: whole_number(given, "The size of a team", least=1),
    "copies": lambda given: whole_number(given, "The limit on copies", least=1),
    "costs": _costs,
    "points": lambda given: to_positive(given, "The budget of points"),
    "ratings": lambda given: list(map(str, Options(ratings=given).ratings or ())),
    "players": lambda given: list(map(str, Options(players=given).players or ())),
}
_CHECKS: dict[str, Callable[[Any], Any]] = {
    **_ARGUMENTS,
    "solvers": _names("solver"),
    "tasks": _names("task", list(TASKS)),
    "handicaps": _handicaps,
    "objectives": _names("objective", OBJECTIVES),
    "modelers": _names("modeler", languages(None)),
    "seeds": _seeds,
    "hp": hit_points,
    "resources": resource_caps,
    "drain": lambda given: _distinct(given, "drained resource", str),
    "ignore": lambda given: _distinct(given, "ignored column", str),
    "time_limit": lambda given: to_positive(given, "The time limit"),
    "options": _options,
    "accuracies": _accuracies,
    "start": lambda given: _name(given, "start", STARTS),
}
KEYS = [*_CHECKS, "limits"]
