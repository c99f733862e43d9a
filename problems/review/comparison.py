"""Two charts of one game, and perhaps a plan, matched by name and compared."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.messages import listing, name_key
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.problems.review import verdicts
from evenhand.problems.review.evidence import (
    Evidence,
    change_intervals,
    matchup_intervals,
    top_of_scale,
)
from evenhand.problems.symmetry import mirror_of

# What counts as on target, and as no change: as shares of the scale, or of the payoffs' range.
_CLOSE, _ROUNDING = 0.01, 1e-7

_Key = tuple[int, str]  # A strategy's side, which is 0 for a row, and its name.


class Comparison:
    """Two charts matched by name, with intervals for their differences.

    `risk` is the chance of any false alarm. The strategies and the matchups get half of it each.

    Attributes:
        old, new: The two charts, with the strategies that they share.
        even: The mean cell before the patch.
        close: A target that is missed by less counts as reached.
    """

    def __init__(self, before: Game, after: Game, plan: Game | None, risk: float) -> None:
        self._risk = risk
        tops = top_of_scale(before), top_of_scale(after)
        if (tops[0] is None) != (tops[1] is None):
            raise InputError(
                f"Only the {'later' if tops[0] is None else 'earlier'} chart holds win rates. If "
                f"both do, give the top of their scale with {option('out_of')}."
            )
        self.is_win_rates = tops[0] is not None
        self.symmetric = _is_one_roster(before) and _is_one_roster(after)
        first = Evidence.of(before, tops[0])
        second = _spelled_as(Evidence.of(after, tops[1]), first)
        self.is_exact = first.fit is None and second.fit is None
        self._wholes = [x.as_one_roster() if self.symmetric else x for x in (first, second)]
        rows, cols = _shared(*self._wholes)
        if min(len(rows), len(cols)) < (2 if self.symmetric else 1):
            raise InputError(
                f"The charts have no matchup in common. The earlier has {listing(first.rows, 4)}, "
                f"and the later {listing(second.rows, 4)}. Match their names with "
                f"{option('rename')}."
            )
        self.old, self.new = (whole.among(rows, cols) for whole in self._wholes)
        self._unplanned: list[str] = []
        self._planned = None if plan is None else self._planned_cells(plan, tops[0])
        scale = 1.0 if self.is_win_rates else float(np.ptp([self.old.cells, self.new.cells]))
        self.close, self._rounding = _CLOSE * scale, _ROUNDING * scale
        self.even = 0.5 if self.symmetric and self.is_win_rates else float(self.old.cells.mean())

    @property
    def charts(self) -> tuple[Game, Game]:
        """Both charts. The later is in the earlier one's order, with its new strategies last."""
        first, second = self._wholes
        rows = list(dict.fromkeys([*self.old.rows, *second.rows]))
        second = second.among(rows, list(dict.fromkeys([*self.old.cols, *second.cols])))
        before, after = (Game(one.cells, one.rows, one.cols) for one in (first, second))
        return before, after

    def sides(self) -> Iterator[dict[str, Any]]:
        """The figures of the rows, and then those of the columns if they differ."""
        (before, before_ends), (after, after_ends) = map(self._win_rates, self._wholes)
        shared = self._keys(self.old)
        ends = change_intervals(self.old, self.new, self._risk / 2)
        changes = dict(zip(shared, map(tuple, ends.tolist()), strict=True))
        predicted: dict[_Key, float] = {}
        if self._planned is not None:
            planned = replace(self.old, cells=self._planned).means(self.old.everyone)
            means = zip(shared, planned.tolist(), strict=True)
            predicted = {key: mean for key, mean in means if key[1] not in self._unplanned}

        def verdict(key: _Key) -> str:
            if key not in changes:
                return verdicts.REMOVED if key in before else verdicts.NEW
            if not self._has_moved(np.array(changes[key])):
                return verdicts.UNCHANGED if self.is_exact else verdicts.WITHIN_NOISE
            target = predicted.get(key, self.even)
            return verdicts.verdict(before[key], after[key], after_ends[key], target, self.close)

        for side in range(1 if self.symmetric else 2):
            keys = [key for key in before | after if key[0] == side]
            yield {
                "names": tuple(name for _, name in keys),
                "before": tuple(map(before.get, keys)),
                "after": tuple(map(after.get, keys)),
                "before_intervals": tuple(map(before_ends.get, keys)),
                "after_intervals": tuple(map(after_ends.get, keys)),
                "change_intervals": tuple(map(changes.get, keys)),
                "predicted": None if self._planned is None else tuple(map(predicted.get, keys)),
                "verdicts": tuple(map(verdict, keys)),
            }

    def moved_matchups(self) -> Iterator[tuple[Any, ...]]:
        """The names, the rates before and after, the change's interval and the prediction."""
        old, new, cells = self.old, self.new, self.old.matchups
        ends = matchup_intervals(old, new, self._risk / 2)
        moved = np.flatnonzero(self._has_moved(ends))
        sizes = np.abs(new.cells - old.cells)[cells][moved]
        for k in moved[np.argsort(-sizes.round(12), kind="stable")]:
            i, j = cells[0][k], cells[1][k]
            names, predicted = (old.rows[i], old.cols[j]), None
            if self._planned is not None and set(names).isdisjoint(self._unplanned):
                predicted = self._planned.item(i, j)
            interval = tuple(ends[k].tolist())
            yield *names, old.cells.item(i, j), new.cells.item(i, j), interval, predicted

    def notes(self) -> Iterator[str]:
        first, second = self._wholes
        if {*self._keys(first)} != {*self._keys(second)}:
            yield (
                "The field is the strategies that both charts have, so that a newcomer does not "
                "pass for a change in the others. If one only has a new name, give "
                f"{option('rename')}."
            )
        exact = [one.fit is None for one in self._wholes]
        if any(exact):
            lone = "the earlier chart" if exact[0] else "the later chart"
            which = "both charts" if all(exact) else lone
            yield (
                f"Took {which} as exact, since there are no counts of games. If the cells were "
                "measured, chance may explain the changes."
            )
        lacking = ((self.old.games == 0) | (self.new.games == 0))[self.old.matchups]
        fits = [one.fit for one in self._wholes if one.fit]
        if lacking.any() and all(fit.kind == "duels" for fit in fits):
            yield (
                f"{lacking.sum():,} of {len(lacking):,} matchups lack games before or after. The "
                "intervals judge those by the same strategies' other matchups."
            )
        if self._unplanned:
            yield f"The plan lacks {listing(self._unplanned)}, so it keeps those matchups the same."
        if len({bool(fit.by) for fit in fits}) > 1:
            yield "Only one chart is at equal skill, so the players' skill may pass for a change."

    def _keys(self, chart: Evidence) -> list[_Key]:
        sides = [chart.rows] if self.symmetric else [chart.rows, chart.cols]
        return [(side, name) for side, names in enumerate(sides) for name in names]

    def _win_rates(
        self, whole: Evidence
    ) -> tuple[dict[_Key, float], dict[_Key, tuple[float, ...]]]:
        keys, shared = self._keys(whole), set(self._keys(self.old))
        field = np.array([key in shared for key in keys])
        means = whole.means(field).tolist()
        ends = map(tuple, whole.intervals(field, self._risk).tolist())
        return dict(zip(keys, means, strict=True)), dict(zip(keys, ends, strict=True))

    def _has_moved(self, intervals: Floats) -> Any:
        return (intervals[..., 0] > self._rounding) | (intervals[..., 1] < -self._rounding)

    def _planned_cells(self, plan: Game, top: float | None) -> Floats:
        """The earlier chart with the plan's cells. A plan of unknown scale takes that chart's."""
        old = self.old
        chart = _spelled_as(Evidence.of(plan, top and (top_of_scale(plan) or top)), old)
        rows, cols = _shared(old, chart)
        if not (rows and cols):
            raise InputError(
                f"The plan is for {listing(plan.rows, 4)}, and the charts are of "
                f"{listing(old.rows, 4)}. Give the result of balancing the earlier chart."
            )
        if self.is_win_rates and not (chart.cells.min() >= 0 and chart.cells.max() <= 1 + 1e-9):
            raise InputError(
                f"The plan's cells are not win rates out of {top:g}, as the earlier chart's are. "
                "Give the result of balancing that chart with logistic handicaps."
            )
        cells, has_row, has_col = old.cells.copy(), np.isin(old.rows, rows), np.isin(old.cols, cols)
        cells[np.ix_(has_row, has_col)] = chart.among(rows, cols).cells
        lacking = [*(x for x in old.rows if x not in rows), *(x for x in old.cols if x not in cols)]
        self._unplanned = list(dict.fromkeys(lacking))
        return cells


def _is_one_roster(game: Game) -> bool:
    mirror = None if game.sides_differ else mirror_of(game)
    return bool(mirror and mirror.holds)


def _shared(first: Evidence, second: Evidence) -> tuple[list[str], list[str]]:
    rows, cols = set(second.rows), set(second.cols)
    return [x for x in first.rows if x in rows], [x for x in first.cols if x in cols]


def _spelled_as(chart: Evidence, model: Evidence) -> Evidence:
    """Give `chart` the spelling that `model` has for names that differ only in case or spacing."""

    def respelled(names: Sequence[str], known: Sequence[str]) -> tuple[str, ...]:
        spellings = {name_key(name): name for name in known if name not in names}
        return tuple(x if x in known else spellings.pop(name_key(x), x) for x in names)

    rows, cols = respelled(chart.rows, model.rows), respelled(chart.cols, model.cols)
    return replace(chart, rows=rows, cols=cols)
