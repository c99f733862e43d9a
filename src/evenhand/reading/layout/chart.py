"""A chart whose names and cells have been found in a file, but not yet reconciled."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.game import default_names
from evenhand.problems.matches import Matches
from evenhand.problems.numeric import Floats, Ints, Mask, first_cell
from evenhand.problems.options import option
from evenhand.reading.options import Options
from evenhand.reading.sizes import check_size
from evenhand.reading.text.cells import (
    Cells,
    Kind,
    is_rate_with_games,
    is_rate_with_interval,
    pair,
    score,
)
from evenhand.reading.text.grid import shorten

# Spreadsheets count days from 1900. These are the years 2000 to 2050.
_DATE_SERIALS = (36526, 54789)
_SAMPLE_CELLS = 30_000  # Enough to tell whether positive numbers have a sign.
_SAMPLE_GAPS = 100

_Where = Callable[[int, int], str]  # Names the place of a cell in the file, for an error.


@dataclass(frozen=True)
class Chart:
    """Names, and cells that are NaN where the file has none.

    Attributes:
        cells: Payoffs, or for counts a third axis of games won, lost and drawn.
        form: How the file was laid out, in a few words.
        out_of: The top of the scale, if the file or the user has stated it.
        hint: How the cells are written: "signed" for +1, "multiples" for 2x, "percents" for 60%, or
            "rates" for 60% (120).
            "results" if opposite cells count different games.
        log: The games behind the counts, if their ratings or players were asked for.
        has_unknowns: Some gaps are marked, as with ? or n/a, and not just left blank.
        matches: Those of a log.
        layout: How a long table was read, as the option of that name takes it.
    """

    rows: list[str]
    cols: list[str]
    cells: Floats
    form: str = ""
    out_of: float | None = None
    hint: str | None = None
    has_unknowns: bool = False
    matches: Matches | None = None
    layout: dict[str, Any] | None = None

    @property
    def is_counts(self) -> bool:
        return self.cells.ndim == 3

    @property
    def is_named(self) -> bool:
        return tuple(self.rows) != default_names((), (), (len(self.rows), len(self.cols)))[0]

    @cached_property
    def known(self) -> Mask:
        return ~np.isnan(self.cells[..., 0] if self.is_counts else self.cells)

    @cached_property
    def span(self) -> tuple[float, float]:
        """The lowest and the highest cell."""
        return float(np.nanmin(self.cells)), float(np.nanmax(self.cells))

    def transposed(self) -> Self:
        return replace(self, rows=self.cols, cols=self.rows, cells=self.cells.swapaxes(0, 1))

    def arranged(self, rows: list[str], cols: list[str]) -> Self:
        """The chart with these names in this order. A new name has no cells."""
        if (rows, cols) == (self.rows, self.cols):
            return self
        check_size(len(rows) * len(cols))
        down, across = places(rows, self.rows), places(cols, self.cols)
        cells = self.cells[np.ix_(down, across)]
        cells[down < 0] = cells[:, across < 0] = np.nan
        return replace(self, rows=rows, cols=cols, cells=cells)


def places(names: list[str], among: list[str]) -> Ints:
    """Where each name is, or -1."""
    index = {name: i for i, name in enumerate(among)}
    return np.array([index.get(name, -1) for name in names], np.intp)


def parse_cells(cells: Cells, mirrors: Mask, where: _Where, options: Options) -> Chart:
    """What a block of cells says, as a chart without names. `mirrors` are the mirror matches."""
    if options.cells in ("results", "points", "sides"):
        raise InputError(
            f"{option('cells', options.cells)} is for a table with a line for each game. Leave it "
            "out."
        )
    _check_readable(cells, mirrors, where)
    if options.cells == "pairs" or cells.are(Kind.PAIR).any():
        return _paired(cells, mirrors, where, options)
    if cells.are(Kind.SCORE).any():
        return _from_scores(cells, mirrors, where, options)
    if options.cells in ("ratios", "counts"):
        raise InputError(
            f"{option('cells', options.cells)} is for cells such as 6-4, and there are none. If "
            f"each cell is a number of wins, give {option('cells', 'wins')}."
        )
    numbers = _on_one_scale(cells, where, options.out_of)
    gaps = {cells.text[i, j] for i, j in np.argwhere(cells.are(Kind.GAP) & ~mirrors)[:_SAMPLE_GAPS]}
    has_unknowns = any(re.search(r"[a-z?]", gap, re.IGNORECASE) for gap in gaps)
    hint = _how_written(cells)
    return Chart([], [], numbers, out_of=options.out_of, hint=hint, has_unknowns=has_unknowns)


def _how_written(cells: Cells) -> str | None:
    """Return the `hint` for a chart of plain numbers."""
    if cells.are(Kind.MULTIPLE).any():
        return "multiples"
    sample = np.asarray(cells.text[: 1 + _SAMPLE_CELLS // cells.numbers.shape[1]])
    if np.strings.startswith(sample, "+").any():
        return "signed"
    return "percents" if cells.are(Kind.PERCENT).any() else None


def _from_scores(cells: Cells, mirrors: Mask, where: _Where, options: Options) -> Chart:
    scores = cells.are(Kind.SCORE)
    if cell := first_cell(cells.values & ~scores & ~mirrors):
        if _DATE_SERIALS[0] <= cells.numbers[cell] <= _DATE_SERIALS[1]:
            raise _date_error(where(*cell), cells.text[cell])
        raise InputError(
            f"{_quoted(cells, cell, where)}, but other cells are scores such as 6-4 or 60% (120). "
            "Write them all one way."
        )
    counts = np.full((*scores.shape, 3), np.nan)
    texts = cells.text[scores].tolist()
    percents = dict.fromkeys(text for text in texts if "%" in text)
    interval = next(filter(is_rate_with_interval, percents), None)
    if interval and (cell := first_cell(cells.text == interval)):
        raise InputError(
            f"{_quoted(cells, cell, where)}, which seems to be a win rate with an interval. "
            "Keep only the rates, or give each its number of games, as in 60% (120)."
        )
    counts[scores] = list(map(score, texts))
    hint = "rates" if any(map(is_rate_with_games, set(texts))) else None
    return replace(_scored(counts, mirrors, options), hint=hint)


def _check_readable(cells: Cells, mirrors: Mask, where: _Where) -> None:
    if cell := first_cell(cells.are(Kind.DATE)):
        raise _date_error(where(*cell), cells.text[cell])
    if cell := first_cell(cells.words):
        raise InputError(
            f"{_quoted(cells, cell, where)}. Give a finite number such as 0.55, 55% or 1/2, or a "
            "score such as 6-4 or 60% (120)."
        )
    if not (marks := cells.are(Kind.MIRROR)).any():
        return
    displaced = (cells.values & mirrors).any(axis=1, keepdims=True)
    if cell := first_cell(marks & displaced & ~mirrors):
        raise InputError(
            f"{_quoted(cells, cell, where)}, which marks a mirror match. Give a number or leave it "
            "blank, and check that the row is not shifted."
        )


def _quoted(cells: Cells, cell: tuple[int, int], where: _Where) -> str:
    return f"{where(*cell)} is {shorten(cells.text[cell])}"


def _date_error(place: str, text: str) -> InputError:
    kind, typed = ("time", "6:4") if ":" in text.strip()[:3] else ("date", "6-4")
    return InputError(
        f"{place} is the {kind} {shorten(text)}, which a spreadsheet may have made out of a score "
        f"such as {typed}. Format the cells as text, and type the scores again."
    )


def _on_one_scale(cells: Cells, where: _Where, out_of: float | None) -> Floats:
    percents, numbers = cells.are(Kind.PERCENT), cells.numbers
    if percents.any() and out_of is not None:
        return np.where(percents, numbers * out_of, numbers)
    if percents.any():
        large = cells.are(Kind.NUMBER) & (numbers > max(1, numbers[percents].max()))
        if cell := first_cell(large):
            raise InputError(
                f"{_quoted(cells, cell, where)}, but other cells are percentages. Add its percent "
                f"sign, or give the scale of the plain numbers with {option('out_of')}."
            )
    return numbers


def _paired(cells: Cells, mirrors: Mask, where: _Where, options: Options) -> Chart:
    """Read pairs of payoffs. Beside (2, -2), a cell such as -1,1 is a pair, and not a decimal."""
    pairs = np.full((*cells.kinds.shape, 3), np.nan)
    for i, j in np.argwhere(cells.values):
        if found := pair(cells.text[i, j]):
            pairs[i, j, :2] = found
        elif not mirrors[i, j] or options.cells == "pairs":
            raise InputError(
                f"{_quoted(cells, (i, j), where)}, and not a pair of payoffs such as (2, -2). "
                "Write all the cells one way."
            )
    are_counts = bool(np.nanmin(pairs, initial=0) >= 0)
    if options.cells in ("counts", "ratios") and are_counts:
        return _scored(pairs, mirrors, options)
    if options.cells != "pairs":
        options.refuse("The cells are pairs of payoffs", ["cells"])
    sums, sizes = pairs[..., 0] + pairs[..., 1], np.abs(pairs[..., :2]).max(axis=2)
    first = first_cell(~np.isnan(sums))
    if first and (cell := first_cell(np.abs(sums - sums[first]) > 1e-9 * (sizes + sizes[first]))):
        advice = "Give a constant-sum game, in which one player's gain is the other's loss."
        if are_counts:
            advice += f" If a pair is games won and lost, give {option('cells', 'counts')}."
        raise InputError(
            f"{_quoted(cells, cell, where)}, which sums to {sums[cell]:.9g} where the first pair "
            f"sums to {sums[first]:.9g}. {advice}"
        )
    return Chart([], [], pairs[..., 0], "the first payoff of each pair", options.out_of)


def _scored(counts: Floats, mirrors: Mask, options: Options) -> Chart:
    """Read scores as ratios if they all have one total and no draws, and otherwise as counts."""
    if options.cells in ("signed", "wins", "payoffs", "multipliers"):
        raise InputError(
            f"The cells are scores such as 6-4. Leave out {option('cells', options.cells)}."
        )
    has_draws = not np.isnan(counts[..., 2]).all()
    counts[..., 2] = np.where(np.isnan(counts[..., 0]), np.nan, np.nan_to_num(counts[..., 2]))
    games = counts.sum(axis=2)
    totals = games[(games > 0) & ~mirrors]
    alike = totals.size > 0 and np.ptp(totals) <= 1e-9 * totals[0]
    if options.cells == "counts" or not (options.cells or (alike and not has_draws)):
        return Chart([], [], counts, out_of=options.out_of)
    if options.cells is None and _are_few_games(counts[(games > 0) & ~mirrors, :2]):
        form = f"scores taken as counts ({option('cells', 'ratios')} overrides that)"
        return Chart([], [], counts, form, options.out_of)
    out_of = options.out_of or (float(f"{totals[0]:.12g}") if alike else 1.0)
    wins = counts[..., 0] + counts[..., 2] / 2
    form = ""
    if options.cells is None:
        form = f"scores taken as ratios ({option('cells', 'counts')} overrides that)"
    return Chart([], [], wins * (out_of / np.where(games > 0, games, np.nan)), form, out_of)


def _are_few_games(scores: Floats) -> bool:
    """Whether scores with one total are such as 1-0 and 3-0, which as ratios would be sure wins."""
    return bool(scores[0].sum() < 10 and (scores % 0.5 == 0).all() and (scores == 0).any())
