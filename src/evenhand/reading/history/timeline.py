"""Matching the names of patches in two files, and putting them in order."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key
from evenhand.reading.long.where import version

_DATE = re.compile(r"(\d{4})-(\d\d)(?:-(\d\d))?(?:[ T]00:00:00)?")
_YEAR_LAST = re.compile(r"\d\d?([-/.])\d\d?\1\d{4}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d")
_DATE_FORMATS = ("%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d")
_DECIMAL = re.compile(r"[vV]?(\d+)(?:\.(\d{1,3}))?")
_MOST_SKIPPED = 5  # A longer leap, as from 1.4 to 1.21, suggests that 1.21 came after 1.2.
_ENDS_IN_ZERO = re.compile(r"\d+\.\d*[1-9]0+")


class Timeline(NamedTuple):
    """The patches from the oldest on, and the place among them of each file's own names."""

    names: list[str]
    of_stats: dict[str, int]
    of_log: dict[str, int]


def timeline(in_stats: Sequence[str], in_log: Sequence[str]) -> Timeline:
    """Order versions and dates by their numbers, and other names as the stats list them."""
    known = _as_dates(in_stats, in_log) or _as_decimals(in_stats, in_log)
    if not known:
        _check_zeros(in_stats, in_log, "stats")
        _check_zeros(in_log, in_stats, "log")
    numbers = [[known.get(x) or _numbers(x) for x in names] for names in (in_stats, in_log)]
    if not all(numbers[0] + numbers[1]):
        odd = [name for name in in_stats[:-1] if not _numbers(name)]
        if odd and all(numbers[1]) and any(numbers[0]):
            raise InputError(
                f"The stats have the patch {odd[0]!r} among numbered ones. Give it its number."
            )
        return _as_listed(in_stats, in_log)
    ours, theirs = ([_without_zeros(one) for one in own] for own in numbers)
    if set(ours).isdisjoint(theirs):  # The stats may be of the build 15.2.1 of the patch 15.2.
        length = max(map(len, numbers[1]))
        ours = [_without_zeros(one[:length]) for one in numbers[0]]
    names = dict(zip(ours + theirs, [*in_stats, *in_log], strict=True))
    places = {key: place for place, key in enumerate(sorted(names))}
    return Timeline(
        [names[key] for key in places],
        {name: places[key] for name, key in zip(in_stats, ours, strict=True)},
        {name: places[key] for name, key in zip(in_log, theirs, strict=True)},
    )


def _as_dates(in_stats: Sequence[str], in_log: Sequence[str]) -> dict[str, tuple[int, ...]]:
    """Read dates such as 03.11.2025. Where day and month could swap, the stats' order decides."""
    names = [*in_stats, *in_log]
    if not all(map(_YEAR_LAST.fullmatch, names)):
        return {}
    readings = []
    for form in _DATE_FORMATS:
        try:
            dates = {x: datetime.strptime(re.sub(r"\D", " ", x), form) for x in names}
        except ValueError:
            continue
        readings.append({name: (date.toordinal(),) for name, date in dates.items()})
    in_order = [own for own in readings if _is_in_order([own[name] for name in in_stats])]
    readings = in_order or readings
    if len({tuple(sorted(names, key=own.__getitem__)) for own in readings}) > 1:
        raise InputError(
            f"The order of the patches {listing(in_stats, 4)} depends on which number is the day. "
            "Write the dates as 2026-03-31."
        )
    return dict(readings[0]) if readings else {}


def _as_decimals(in_stats: Sequence[str], in_log: Sequence[str]) -> dict[str, tuple[int, ...]]:
    """Read versions as decimals if one has a leading zero, so that 1.1 follows 1.05."""
    found = {name: _DECIMAL.fullmatch(name) for name in (*in_stats, *in_log)}
    parts = {name: match.groups("") for name, match in found.items() if match}
    if len(parts) < len(found):
        return {}
    decimals = {x: (int(whole), int(rest.ljust(3, "0"))) for x, (whole, rest) in parts.items()}
    if any(re.match(r"0\d", rest) for _, rest in parts.values()):
        return dict(decimals)
    if _is_in_order([decimals[name] for name in in_stats]):
        for earlier, later in pairwise(sorted(in_stats, key=_numbers)):
            before, after = _numbers(earlier), _numbers(later)
            if decimals[later] < decimals[earlier] and after[-1] - before[-1] > _MOST_SKIPPED:
                raise InputError(
                    f"It is unclear whether the patch {later} came before {earlier} or after it. "
                    "List the patches from the oldest on, and write a hotfix of 1.2 as 1.2.1."
                )
    return {}


def _is_in_order(keys: Sequence[tuple[int, ...]]) -> bool:
    return sorted(keys) in (list(keys), list(keys)[::-1])


def _as_listed(in_stats: Sequence[str], in_log: Sequence[str]) -> Timeline:
    places = {key: place for place, key in enumerate(dict.fromkeys(map(name_key, in_stats)))}
    if unknown := [name for name in in_log if name_key(name) not in places]:
        raise InputError(
            f"The log has the patch {listing(unknown, 4)}, and the stats have only "
            f"{listing(in_stats, 6)}. Spell them alike in both files."
        )
    of_stats, of_log = ({x: places[name_key(x)] for x in names} for names in (in_stats, in_log))
    if any(of_log[earlier] > of_log[later] for earlier, later in pairwise(in_log)):
        raise InputError(
            "The stats and the log list their patches in different orders, so it is unclear which "
            "is today's. Begin both with the oldest, or number the patches."
        )
    return Timeline(
        list({place: name for name, place in of_stats.items()}.values()), of_stats, of_log
    )


def _numbers(name: str) -> tuple[int, ...]:
    if date := _DATE.fullmatch(name):
        return tuple(int(part) for part in date.groups() if part)
    return version(name.replace(",", ".")) or ()


def _without_zeros(numbers: tuple[int, ...]) -> tuple[int, ...]:
    """So that 2 and 2.0 are one patch."""
    return _without_zeros(numbers[:-1]) if numbers[-1:] == (0,) else numbers


def _check_zeros(names: Sequence[str], others: Sequence[str], which: str) -> None:
    """Refuse a file in which 1.10 was stored as a number, and so became 1.1."""
    if any(map(_ENDS_IN_ZERO.fullmatch, names)):
        return
    suspects = [x for x in others if _ENDS_IN_ZERO.fullmatch(x) and x.rstrip("0") in names]
    for earlier, later in pairwise(names):
        before, padded = _numbers(earlier), _numbers(f"{later}0")
        if len(before) == 2 and padded == (before[0], before[1] + 1):
            suspects.append(f"{later}0")
    if suspects:
        raise InputError(
            f"In the {which}, the patch {suspects[0]} seems to have become "
            f"{suspects[0].rstrip('0')}, as it does when it is stored as a number. Keep that "
            "column as text, and list every patch."
        )
