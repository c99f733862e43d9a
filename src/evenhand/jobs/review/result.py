"""What a patch did, and how that reads."""

from collections import Counter
from dataclasses import dataclass, fields
from typing import Any, TypeAlias

from evenhand.problems.game import Game
from evenhand.problems.messages import listing, with_sides
from evenhand.problems.review import verdicts
from evenhand.results.base import Result, strategy_columns
from evenhand.results.tables import Column, Table, number_spec

Figures: TypeAlias = tuple[float | None, ...]
Intervals: TypeAlias = tuple[tuple[float, float] | None, ...]

_MOST_MATCHUPS = 15


@dataclass(frozen=True)
class MovedMatchup:
    """A matchup that changed by more than chance explains.

    Attributes:
        row, col: The two strategies.
        before, after: The row's win rate.
        change_interval: The lowest and the highest change that fit the games.
        predicted: What the plan said that it would be, or None.
    """

    row: str
    col: str
    before: float
    after: float
    change_interval: tuple[float, float]
    predicted: float | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class _ByStrategy:
    before: Figures
    after: Figures
    before_intervals: Intervals
    after_intervals: Intervals
    change_intervals: Intervals
    predicted: Figures | None
    verdicts: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class SideReview(_ByStrategy):
    """The columns of a game whose sides differ, with the keys that a review has for its rows.

    The figures are still the row player's, so a lower one is a stronger column.
    """

    names: tuple[str, ...]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ReviewResult(_ByStrategy, Result):
    """Two charts compared. Each tuple has an entry for each of `rows`, which may be None.

    Attributes:
        rows: The earlier chart's strategies, and then the new ones.
        before, after: Win rates from 0 to 1, against an even field of the strategies that both
            charts have. Other payoffs keep their units.
        before_intervals, after_intervals, change_intervals: Pairs [low, high]. They have no width
            where the charts have no counts.
        predicted: The win rates after the plan, or None without one.
        verdicts: "worked", "fell short", "overshot", "wrong way", "side effect", "within noise",
            "unchanged", "new" or "removed".
        columns: A `SideReview` with the same for the columns, or None if one roster plays itself.
        matchups: A `MovedMatchup` for each that really moved, the largest change first.
        even: The target of a strategy that has no prediction: the earlier chart's mean.
        confidence: The chance that two samples of one game show no change at all, or more.
        win_rates: Whether the cells are win rates.
        inputs: What "before", "after" and "plan" were read from, where that is known.
        solver: Who fitted the charts to their games, or "none".

    Example:
        >>> import evenhand as eh
        >>> before = eh.Game([[5, 7], [3, 5]], ["Ax", "Bow"], out_of=10)
        >>> after = eh.Game([[5, 6], [4, 5]], ["Ax", "Bow"], out_of=10)
        >>> result = eh.review(before, after)
        >>> result.before, result.after, result.verdicts
        ((0.6, 0.4), (0.55, 0.45), ('fell short', 'fell short'))
    """

    rows: tuple[str, ...]
    columns: SideReview | None
    matchups: tuple[MovedMatchup, ...]
    even: float
    confidence: float
    win_rates: bool
    inputs: dict[str, str]
    _charts: tuple[Game, Game]
    _close: float  # A target that is missed by less counts as reached.
    _has_counts: bool  # Without any, an interval is only that of rounding.

    def _parts(self) -> list[str | Table]:
        matchups = [self._matchup_table(_MOST_MATCHUPS)] if self.matchups else []
        return ["\n".join(self._findings()), self._table(), *matchups, self._legend()]

    def _records(self) -> dict[str, Any]:
        records: dict[str, list[Any]] = {}
        for key in (field.name for field in fields(_ByStrategy)):
            sides = (getattr(side, key) for side in (self, self.columns) if side)
            cells = [cell for side in sides for cell in side or ()] or [None] * len(self._names)
            if key.endswith("_intervals"):
                for k, end in enumerate(("low", "high")):
                    records[key.replace("intervals", end)] = [one and one[k] for one in cells]
            else:
                records[key.replace("verdicts", "verdict")] = cells
        return strategy_columns(self.rows, self.columns.names if self.columns else ()) | records

    @property
    def _names(self) -> list[str]:
        return with_sides(self.rows, self.columns.names if self.columns else ())

    def _findings(self) -> list[str]:
        """The headline, and then a sentence for each thing that needs attention."""
        tally = Counter(self._records()["verdict"])
        counted = listing((f"{tally[x]} {x}" for x in verdicts.MEANINGS if tally[x]), most=9)
        headline = f"Of {tally.total()} strategies: {counted}."
        if not self.matchups and tally.keys() <= {verdicts.WITHIN_NOISE, verdicts.UNCHANGED}:
            headline = "Nothing moved beyond chance." if self._has_counts else "Nothing moved."
        sentences = {
            "Above the target now": self._off_target(1),
            "Below the target now": self._off_target(-1),
            "Did not move as planned": self._unmoved(),
        }
        return [headline, *(f"{text}: {listing(x)}." for text, x in sentences.items() if x)]

    def _off_target(self, sign: int) -> list[str]:
        """The strategies whose later interval is wholly to one side, the furthest first."""
        records, found = self._records(), []
        for k, name in enumerate(self._names):
            ends = records["after_low"][k], records["after_high"][k]
            target = self.even if records["predicted"][k] is None else records["predicted"][k]
            rate = records["after"][k]
            if rate is not None and verdicts.side_of(rate, ends, target, self._close) == sign:
                miss = abs(rate - target)
                found.append((-miss, f"{name} ({records['after'][k]:{self._spec}})"))
        return [text for _, text in sorted(found)]

    def _unmoved(self) -> list[str]:
        """Name the strategies that show no change, where the interval rules out the planned one."""
        records = self._records()
        keys = ("verdict", "before", "predicted", "change_low", "change_high")
        return [
            name
            for name, verdict, before, predicted, low, high in zip(
                self._names, *(records[key] for key in keys), strict=True
            )
            if verdict in (verdicts.WITHIN_NOISE, verdicts.UNCHANGED)
            and predicted is not None
            and not low - self._close <= predicted - before <= high + self._close
        ]

    @property
    def _spec(self) -> str:
        if self.win_rates:
            return "z.1%"
        return number_spec([x for x in (*self.before, *self.after) if x is not None])

    def _columns(self, records: dict[str, list[Any]]) -> list[Column]:
        """The figures of strategies or of matchups."""
        pairs = zip(records["before"], records["after"], strict=True)
        changes = [None if None in (old, new) else new - old for old, new in pairs]
        columns = self._levels(records, "before")
        if self.predicted is not None:
            columns.append(Column("Predicted", records["predicted"], self._spec))
        columns += [*self._levels(records, "after"), Column("Change", changes, f"+{self._spec}")]
        if self._has_counts:
            columns.append(Column("From", records["change_low"], f"+{self._spec}"))
            columns.append(Column("To", records["change_high"], f"+{self._spec}"))
        return columns

    def _levels(self, records: dict[str, list[Any]], when: str) -> list[Column]:
        column = Column(when.capitalize(), records[when], self._spec)
        if f"{when}_low" not in records or not self._has_counts:
            return [column]
        figures = zip(records[when], records[f"{when}_low"], records[f"{when}_high"], strict=True)
        margins = [None if x is None else max(x - low, high - x) for x, low, high in figures]
        return [column, Column("±", margins, self._spec)] if any(margins) else [column]

    def _table(self) -> Table:
        records = self._records()
        caption = f"{'Win rates' if self.win_rates else 'Mean payoffs'} against an even field"
        if self.columns:
            caption += ", all for the row player"
        columns = [Column("Strategy", self._names), *self._columns(records)]
        return Table([*columns, Column("Verdict", records["verdict"])], f"{caption}:")

    def _matchup_table(self, most: int | None = None) -> Table:
        moved = self.matchups[:most]
        records: dict[str, list[Any]] = {
            "before": [one.before for one in moved],
            "after": [one.after for one in moved],
            "predicted": [one.predicted for one in moved],
            "change_low": [one.change_interval[0] for one in moved],
            "change_high": [one.change_interval[1] for one in moved],
        }
        caption = "The matchups that " + ("really moved" if self._has_counts else "changed")
        if len(moved) < len(self.matchups):
            caption += f" (the largest {len(moved)} of {len(self.matchups):,}; the JSON has all)"
        names = Column("Matchup", [f"{one.row} against {one.col}" for one in moved])
        return Table([names, *self._columns(records)], f"{caption}:")

    def _legend(self) -> str:
        target = f"{self.even:{self._spec}}" if self.predicted is None else "its prediction"
        lines = [f"A strategy's target is {target}."]
        if self._has_counts:
            lines.append(
                f"From and To hold all the true changes at once, with "
                f"{100 * self.confidence:g}% confidence."
            )
        return "\n".join(lines)
