"""Target weights: how often each strategy should be played."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key, position
from evenhand.problems.numeric import Floats, to_number

Weights: TypeAlias = Iterable[float | str] | Mapping[str, float | str]


def target_mix(weights: Weights | None, names: Sequence[str], side: str) -> Floats:
    """Turn weights, in order or by name, into shares that sum to 1. None is an even mix."""
    if weights is None:
        return np.full(len(names), 1 / len(names))
    listed = in_order(weights, names, side)
    pairs = zip(names, listed, strict=True)
    mix: Floats = np.array([to_number(x, f"The {side} weight of {name}") for name, x in pairs])

    if mix.min() < 0:
        raise InputError(
            f"The {side} weight of {names[int(mix.argmin())]} is {mix.min():g}. Give 0 or more."
        )
    if mix.max() == 0:
        raise InputError(f"All {side} weights are 0. Give at least one strategy some weight.")
    mix /= mix.max()  # The sum could overflow.
    return mix / float(mix.sum())


def _by_name(weights: Any, names: Sequence[str], what: str) -> dict[str, Any]:
    """The weights under the game's own spellings, where case or spacing is all that differs."""
    exact, spelling = set(names), {name_key(name): name for name in names}
    by_name = {}
    for key, weight in weights.items():
        name = str(key) if str(key) in exact else spelling.get(name_key(str(key)), str(key))
        if name in by_name:
            raise InputError(f"The {what} list {name} twice. Keep one.")
        by_name[name] = weight
    return by_name


def in_order(weights: Any, names: Sequence[str], side: str, noun: str = "weight") -> list[Any]:
    """One item for each name, from a list or by name. Errors call the items `noun`."""
    what = f"{side} {noun}s"
    if hasattr(weights, "items"):
        by_name = _by_name(weights, names, what)
        if unknown := by_name.keys() - set(names):
            position(min(unknown), names, side)  # It raises, with a suggestion.
        if missing := [name for name in names if name not in by_name]:
            raise InputError(
                f"The {what} leave out {listing(missing)}. Give every {side} a {noun}; "
                "0 is allowed."
            )
        return [by_name[name] for name in names]
    if isinstance(weights, str | bytes | set) or not np.iterable(weights):
        raise InputError(f"The {what} are {weights!r}. Give a list of numbers, or a dict by name.")
    if len(listed := list(weights)) != len(names):
        plural = "strategies" if side == "strategy" else f"{side}s"
        raise InputError(
            f"There are {len(listed)} {what} for {len(names)} {plural}. Give one each."
        )
    return listed
