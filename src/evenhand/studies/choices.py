"""What a study varies and what it holds fixed, checked alike for flags, arguments and files."""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Number
from pathlib import Path
from typing import Any, Self

from evenhand.models.balance.catalog import OBJECTIVES
from evenhand.models.base import languages
from evenhand.problems.errors import InputError
from evenhand.problems.handicaps.built_in import BUILT_IN
from evenhand.problems.handicaps.custom import Custom
from evenhand.problems.limits.base import Limit
from evenhand.problems.messages import listing, position
from evenhand.problems.numeric import to_positive, whole_number
from evenhand.reading.limits import files_named_in, read_limits
from evenhand.studies.tasks import TASKS, task_arguments
from evenhand.trials.runs import ACCURACY, STARTS, LimitSet
from evenhand.trials.spec import Argument, distinct

_MOST_SEEDS = 10_000
_TIGHTEST, _LOOSEST = 1e-12, 1e-2


@dataclass(frozen=True)
class StudyChoices:
    """An empty tuple leaves the choice to each problem or solver."""

    solvers: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    handicaps: tuple[str | Custom, ...] = ()
    objectives: tuple[str, ...] = ()
    modelers: tuple[str, ...] = ()
    seeds: tuple[int, ...] = (0,)
    time_limit: float = 60.0
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    limits: LimitSet | None = None
    accuracies: tuple[float, ...] = (ACCURACY,)
    start: str = "cold"
    arguments: Mapping[str, Any] = field(default_factory=dict)  # The tasks' own.

    def overridden(self, given: Mapping[str, Any], folder: Path = Path()) -> Self:
        """Return these with the `given` ones in place. Options are replaced solver by solver."""
        checked: dict[str, Any] = {}
        arguments = dict(self.arguments)
        for key, item in given.items():
            position(key, keys(), "key")
            if argument := task_arguments().get(key):
                check = argument.check
                arguments[key] = check(item) if check else _as_json(item, f"The {key} value")
            else:
                checked[key] = _limits(item, folder) if key == "limits" else _CHECKS[key](item)
        checked["options"] = {**self.options, **checked.get("options", {})}
        return replace(self, **checked, arguments=arguments)

    def values_of(self, arguments: Mapping[str, Argument]) -> dict[str, Any]:
        """Return the values of those among these arguments that were given or have a default."""
        defaults = {key: one.default for key, one in arguments.items() if one.default is not None}
        return defaults | {key: item for key, item in self.arguments.items() if key in arguments}


def keys() -> list[str]:
    """Return all the keywords of a study, which are also the keys of its file."""
    return [*_CHECKS, "limits", *task_arguments()]


def _as_json(given: Any, what: str) -> Any:
    try:
        return json.loads(json.dumps(given, allow_nan=False))
    except (TypeError, ValueError):
        raise InputError(
            f"{what} {given!r} can't be saved with the results. Give finite numbers and text."
        ) from None


def _name(given: Any, what: str, known: Sequence[str] | None = None) -> str:
    if not isinstance(given, str) or not given.strip():
        raise InputError(f"One of the {what}s is {given!r}. Give a name.")
    name = given.strip().lower()
    return name if known is None else known[position(name, known, what)]


def _names(what: str, known: Sequence[str] | None = None) -> Callable[[Any], tuple[str, ...]]:
    return lambda given: distinct(given, what, lambda item: _name(item, what, known))


def _handicaps(given: Any) -> tuple[str | Custom, ...]:
    items = distinct([given] if isinstance(given, Custom) else given, "handicap", _handicap)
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
        return distinct(given, "seed", lambda seed: whole_number(seed, "A seed"))
    count = whole_number(given, "The number of seeds", least=1)
    if count > _MOST_SEEDS:
        raise InputError(f"{count:,} seeds are too many. Give at most {_MOST_SEEDS:,}, or a list.")
    return tuple(range(count))


def _accuracies(given: Any) -> tuple[float, ...]:
    return distinct([given] if isinstance(given, Number) else given, "accuracy level", _accuracy)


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
    plain = _as_json({solver: dict(own) for solver, own in given.items()}, "The options")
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


_CHECKS: dict[str, Callable[[Any], Any]] = {
    "solvers": _names("solver"),
    "tasks": _names("task", list(TASKS)),
    "handicaps": _handicaps,
    "objectives": _names("objective", OBJECTIVES),
    "modelers": _names("modeler", languages(None)),
    "seeds": _seeds,
    "time_limit": lambda given: to_positive(given, "The time limit"),
    "options": _options,
    "accuracies": _accuracies,
    "start": lambda given: _name(given, "start", STARTS),
}
