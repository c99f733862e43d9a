"""The base of all limits. A limit states constraints on knobs, in the designer's own units."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from evenhand.problems.errors import InputError
from evenhand.problems.limits.constraints import Constraint, LinearBlock, LinearConstraint
from evenhand.problems.limits.feasible_set import FeasibleSet, SomeKnobs
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.messages import Stated, listing
from evenhand.problems.numeric import to_number


class Handicaps:
    """The handicaps, as `Limit.constraints` is given them.

    `handicaps(name, side=None)` is one handicap, in its own units. Add, subtract and scale these,
    or if they are ratios multiply and divide them, and compare the results. A ratio is a `Factor`.

    Attributes:
        names: A name for every handicap.
        unchanged: The handicap that changes nothing.
    """

    def __init__(self, knobs: Knobs) -> None:
        self._knobs = knobs
        self.names = knobs.labels
        self.unchanged = knobs.units.unchanged

    def __call__(self, name: str, side: str | None = None) -> Any:
        return self._knobs.amount(self._knobs.find_one(name, side))


class Limit:
    """The base of all limits. For one of your own, subclass it and write `constraints`.

    The limits' formulas write `h` for a handicap in its own units, where higher is weaker, and `u`
    for the handicap that changes nothing. Multiplicative and Lanchester handicaps are *ratios*, as
    are your own with `ratio=True`. With `Elements`, the handicaps are those of the elements.

    Where a row and a column share a name but not a handicap, the name means both. For one of them,
    write "row:Ice" or "col:Ice", or give `side`. A limit that compares two names does so on each
    side that has both, or else across the sides. In a limit of your own, a name must mean one
    handicap.

    Names and numbers are checked when a limit is used. A wrong one raises `InputError`, and limits
    that contradict each other raise `NoSolutionError`.

    Example:
        >>> import evenhand as eh
        >>> class Opposite(eh.Limit):
        ...     def constraints(self, handicaps):
        ...         yield handicaps("row:A") == -handicaps("col:B")
        >>> game = eh.Game([[1, 5], [-1, 3]], ["A", "B"])  # Row A and column A are too strong.
        >>> result = eh.balance(game, "additive", limits=[Opposite()])
        >>> result.row_handicaps.round(3).tolist(), result.col_handicaps.round(3).tolist()
        ([1.5, -0.5], [2.5, -1.5])
    """

    # A built-in limit's flag: the words that it takes, which become its arguments, and its help.
    _flag: ClassVar[tuple[str, str]]

    def constraints(self, handicaps: Handicaps) -> Iterable[Any]:
        """State the limit. Messages call its constraints by the limit's `str`.

        Args:
            handicaps: The `Handicaps` to constrain.

        Yields:
            Comparisons with `<=`, `>=` or `==`, linear in the handicaps or, for ratios, in their
            logarithms.
        """
        raise InputError(f"{type(self).__name__} states nothing. Give it a constraints method.")

    def __str__(self) -> str:
        return type(self).__name__ if type(self).__repr__ is object.__repr__ else repr(self)

    def _constraints_on(self, knobs: Knobs) -> Iterable[Constraint]:
        """The limit's constraints on these knobs, each with its text for messages."""
        stated = self.constraints(Handicaps(knobs))
        for one in stated if isinstance(stated, Iterable) else [stated]:
            if not isinstance(one, LinearConstraint):
                raise InputError(f"{self} gave {one!r}. Yield comparisons of handicaps.")
            names = listing(knobs.labels[knob] for knob in sorted(one.terms))
            yield replace(one, text=f"{self} on {names}")


def feasible_set(
    knobs: SomeKnobs, limits: Sequence[Limit], built_in: Sequence[Constraint] = ()
) -> FeasibleSet[SomeKnobs]:
    stated = [_stated_by(limit, one) for limit in limits for one in limit._constraints_on(knobs)]
    return FeasibleSet(knobs, (*built_in, *stated), tuple(built_in))


def _stated_by(limit: Limit, constraint: Constraint) -> Constraint:
    if isinstance(constraint, LinearBlock):
        constraint = replace(constraint, text_at=partial(_text_at, constraint.text_at, limit))
    return replace(constraint, text=Stated(constraint.text, limit))


def _text_at(text_at: Callable[[int], str], limit: Limit, place: int) -> str:
    return Stated(text_at(place), limit)


def as_list(limits: Any) -> list[Limit]:
    """Check an argument that takes one limit, several or None, and return them as a list."""
    if limits is None:
        return []
    is_several = isinstance(limits, Iterable) and not isinstance(limits, str)
    listed = list(limits) if is_several else [limits]
    for limit in listed:
        if not isinstance(limit, Limit):
            raise InputError(
                f"{limit!r} is not a limit. Give a list such as [Bounds(-1, 1), Lock('Ryu')], or "
                "open a file with read_limits()."
            )
    return listed


def checked_range(low: Any, high: Any, what: str) -> tuple[float, float]:
    """Check the two ends of a range. None, or an infinity, leaves that end open."""
    if low is None and high is None:
        raise InputError(f"{what} has no low and no high end. Give at least one.")
    low, high = (
        open_end if end is None or str(end) == str(open_end) else to_number(end, f"{what}: {name}")
        for end, open_end, name in ((low, -math.inf, "low"), (high, math.inf, "high"))
    )
    if low > high:
        raise InputError(f"{what} runs from {low:g} down to {high:g}. Give the low end first.")
    return low, high


def check_factors(knobs: Knobs, advice: str) -> None:
    if knobs.units.unchanged != 1:
        raise InputError(
            f"{knobs.units.name} handicaps are not factors with 1 for unchanged. {advice}"
        )
