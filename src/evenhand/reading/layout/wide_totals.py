"""Telling a wide chart's totals from strategies with names such as Total or Average."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key
from evenhand.problems.numeric import Floats, Mask
from evenhand.problems.options import option
from evenhand.reading.layout.wide_headers import ChartArea, name_keys
from evenhand.reading.text.cells import Cells, Kind, score
from evenhand.reading.text.grid import shorten
from evenhand.reading.text.labels import heading_key, is_total, mentions_total

# Headings of figures about a row, as opposed to its payoffs.
_STATISTICS = {"rank", "tier", "games", "matches", "score", "id", "index"}
_STATISTICS |= {"win", "wins", "win_rate", "winrate", "wr"}
# Between Low and High, these are strategies.
_ADJECTIVES = {"average", "avg", "mean", "median", "media", "moyenne"}
_ORDER_STATISTICS: dict[str, Callable[..., Floats]] = {
    "min": np.nanmin,
    "minimum": np.nanmin,
    "max": np.nanmax,
    "maximum": np.nanmax,
    "median": np.nanmedian,
}


@dataclass(frozen=True)
class _RowsOrColumns:
    """A chart's rows, or its columns as rows. `others` are the names across them."""

    word: str
    names: list[str] | None
    others: list[str] | None
    numbers: Floats
    scores: Mask

    @property
    def last(self) -> int:
        return len(self.numbers) - 1

    @cached_property
    def opposite(self) -> set[str]:
        return name_keys(self.others)

    @cached_property
    def is_roster(self) -> bool:
        return 2 * len(self.opposite & name_keys(self.names)) > len(self.opposite) > 1

    def name(self, k: int) -> str:
        return self.names[k].strip() if self.names else ""

    def has_opposite(self, k: int) -> bool:
        return name_key(self.name(k)) in self.opposite

    def called(self, k: int) -> str:
        return (
            f"the {self.word} {shorten(self.name(k))}" if self.name(k) else f"the last {self.word}"
        )

    @cached_property
    def has_even_mirrors(self) -> bool:
        across = {name_key(name): j for j, name in enumerate(self.others or [])}
        keys = enumerate(map(name_key, self.names or []))
        mirrors = np.array([self.numbers[k, across[key]] for k, key in keys if key in across])
        return len(np.unique(mirrors[~np.isnan(mirrors)])) < 2

    @cached_property
    def inner(self) -> list[int]:
        others = self.others or [""] * self.numbers.shape[1]
        return [j for j, name in enumerate(others) if not is_total(name)]


def without_totals(
    area: ChartArea, cells: Cells, asked: bool | None, notes: list[str]
) -> ChartArea:
    part = cells.part(area.rows, area.cols)
    numbers, scores = part.numbers, part.are(Kind.SCORE)
    if scores.any():
        numbers = numbers.copy()
        numbers[scores] = [score(cell)[0] for cell in part.text[scores].tolist()]
    sides = (
        _RowsOrColumns("row", area.row_names, area.col_names, numbers, scores),
        _RowsOrColumns("column", area.col_names, area.row_names, numbers.T, scores.T),
    )
    named = [_named_totals(side, bool(asked)) for side in sides]
    rows, cols = (
        ours or _last_if_total(side, bool(asked), bool(theirs), notes)
        for side, ours, theirs in zip(sides, named, named[::-1], strict=True)
    )
    if dropped := [*map(sides[0].called, rows), *map(sides[1].called, cols)]:
        notes.append(
            f"Left out {listing(dropped)} as totals; {option('totals', False)} overrides that."
        )
    elif asked:
        raise InputError(
            "No row or column is named like a total, and the last ones don't add up. Call the "
            f"totals Total, or leave out {option('totals', True)}."
        )
    kept_rows = [i for k, i in enumerate(area.rows) if k not in rows]
    return area.keeping(kept_rows, [j for k, j in enumerate(area.cols) if k not in cols])


def _totals_advice() -> str:
    return (
        f"Give {option('totals', True)} to leave it out, or {option('totals', False)} if it is a "
        "strategy."
    )


def _named_totals(side: _RowsOrColumns, asked: bool) -> list[int]:
    names = side.names or []
    lone = [k for k in range(len(names)) if side.is_roster and not side.has_opposite(k)]
    figures = {k for k in lone if heading_key(names[k]) in _STATISTICS}
    suspects = [k for k, name in enumerate(names) if is_total(name) or k in figures]
    alike = [k for k, name in enumerate(names) if mentions_total(name) and k not in suspects]
    plain = sorted(set(range(len(names))) - {*suspects, *alike})
    if not plain:
        return []
    # Such a name as Total War or Max is a strategy's, unless the cells say otherwise.
    found = [k for k in alike if k > plain[-1] and len(plain) > 1 and _adds_up(side, k, plain)]
    plain = sorted({*plain, *alike} - set(found))
    return sorted(found + [k for k in suspects if k in figures or _is_total(side, k, plain, asked)])


def _is_total(side: _RowsOrColumns, k: int, plain: list[int], asked: bool) -> bool:
    """Whether line k, which is named like a total, is one."""
    is_last, is_inside = k > plain[-1], plain[0] < k < plain[-1]
    is_adjective = heading_key(side.name(k)) in _ADJECTIVES
    if is_inside and is_adjective:
        return False
    # In a symmetric chart a name on one side only is no strategy, even if its cells don't add up.
    if asked or (side.is_roster and not side.has_opposite(k) and side.has_even_mirrors):
        return True
    # A line of blanks, or of percentages beside scores, holds no payoffs.
    is_unlike = np.isnan(side.numbers[k]).all() or side.scores[k].any() != side.scores[plain].any()
    adds_up, has_opposite = _adds_up(side, k, plain), side.has_opposite(k) and not is_last
    may_be_chance = is_adjective and (has_opposite or len(plain) < 2)
    if (is_last and is_unlike) or (adds_up and not may_be_chance):
        return True
    if has_opposite and not adds_up:
        return False
    doubt = "may be a strategy" if adds_up else "is not the sum or mean of the other cells"
    raise InputError(
        f"{shorten(side.name(k))} is named like a summary, but {doubt}. {_totals_advice()}"
    )


def _last_if_total(
    side: _RowsOrColumns, asked: bool, other_side_has_total: bool, notes: list[str]
) -> list[int]:
    """The last line, if it is a total whatever its name."""
    last, rest = side.last, list(range(side.last))
    is_lone = side.is_roster and not side.has_opposite(last)
    is_extra = side.names is not None and (not side.name(last) or is_lone)
    if asked and is_extra and rest:
        return [last]
    if len(rest) < 2 or len(side.inner) < (1 if asked else 2):
        return []
    if asked or is_extra or (other_side_has_total and side.names is None):
        return [last] if _adds_up(side, last, rest) else []
    known = ~np.isnan(side.numbers[last])
    line, others = side.numbers[last, known], side.numbers[:last]
    # The first cell settles it for most charts, without a pass over all of them.
    for part in (np.flatnonzero(known)[:1], known):
        sums = np.nansum(others[:, part], axis=0)
        if len(np.unique(line)) < 2 or not np.allclose(side.numbers[last, part], sums, 1e-9, 0):
            return []
    if side.names and len(line) >= 3:
        raise InputError(
            f"{shorten(side.name(last))} is the sum of the other {side.word}s. {_totals_advice()}"
        )
    notes.append(
        f"Kept {side.called(last)}, the sum of the others; {option('totals', True)} overrides that."
    )
    return []


def _adds_up(side: _RowsOrColumns, k: int, rows: list[int]) -> bool:
    """Whether line k is the sum or the mean of `rows`, with or without an even mirror match."""
    inner = side.inner
    cols = [j for j in inner if not np.isnan(side.numbers[k, j])]
    line, rest = side.numbers[k, cols], side.numbers[np.ix_(rows, cols)]
    known = ~np.isnan(rest)
    if not known.any() or 2 * len(cols) <= len(inner):
        return False
    low, high = np.nanmin(rest), np.nanmax(rest)
    sums, count, even = np.nansum(rest, axis=0), known.sum(axis=0), np.nanmean(rest)
    blanks = len(rows) - count
    candidates = [sums, sums / count, sums + even * blanks, (sums + even * blanks) / len(rows)]
    candidates.append((sums - even) / (count - 1))
    for word in set(heading_key(side.name(k)).split("_")) & _ORDER_STATISTICS.keys():
        candidates = [_ORDER_STATISTICS[word](rest, axis=0)] if count.all() else []
    # Allow for rounding. The cap by the range keeps any line from passing if all are near 1000.
    slack = min(0.012 * max(-low, high), 0.1 * (high - low)) + 1e-12 * abs(high)
    return any((np.abs(line - candidate) <= slack).all() for candidate in candidates)
