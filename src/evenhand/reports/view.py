"""What the figures, the page and the workbook need to know of a result."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, Self, TypeAlias, TypeVar

import numpy as np

from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats, Mask
from evenhand.reports import figure_name
from evenhand.reports.figures.drawing import Drawing
from evenhand.reports.figures.heat_maps import ChartMap, Colours
from evenhand.reports.figures.shifts import Shifts
from evenhand.reports.intervals import Intervals
from evenhand.results.base import Result
from evenhand.results.skill import SkillReport
from evenhand.results.tables import Column, Table

_Shown = TypeVar("_Shown", bound=Result)
Figures: TypeAlias = dict[str, Callable[[], Drawing]]  # By name. The first is the default.


@dataclass(frozen=True)
class Charts:
    """Charts by title, on one scale that is centred on `value`. The last is the answer."""

    games: Mapping[str, Game]
    value: float
    meaning: str = "Payoff to the row"
    is_share: bool = False
    marked: Mask | None = None  # Cells to frame.
    out_of: float | None = None  # The top of the scale, for win rates that are not yet shares.

    @classmethod
    def of_win_rates(cls, names: Sequence[str], before: Floats, after: Floats) -> Self:
        games = {"Before": Game(before, names), "After": Game(after, names)}
        return cls(games, 0.5, "The row's win rate", is_share=True)

    @property
    def colours(self) -> Colours:
        cells = [game.payoffs for game in self.games.values()]
        return Colours.around(self.value, cells, self.meaning, self.is_share)

    def drawing(self, heading: str, white: str = "the value") -> Drawing:
        """Win rates are drawn in percent, with the strongest strategies first."""
        shown = self._as_sorted_shares() if self.is_share or self.out_of else self
        return shown._drawing(heading, white)

    def _as_sorted_shares(self) -> "Charts":
        top, first = self.out_of or 1.0, next(iter(self.games.values()))
        of_rows = dict(zip(first.rows, -first.payoffs.mean(axis=1).round(9), strict=True))
        of_cols = dict(zip(first.cols, first.payoffs.mean(axis=0).round(9), strict=True))
        if of_rows.keys() == of_cols.keys():  # Mirror matches stay on the diagonal.
            of_rows = of_cols = {
                x: k for k, x in enumerate(sorted(of_rows, key=of_rows.__getitem__))
            }
        games, marked = {}, self.marked
        for title, game in self.games.items():
            i, j = (
                np.argsort([ranks.get(name, np.inf) for name in names], kind="stable")
                for ranks, names in ((of_rows, game.rows), (of_cols, game.cols))
            )
            rows, cols = [game.rows[k] for k in i], [game.cols[k] for k in j]
            games[title] = Game(game.payoffs[np.ix_(i, j)] / top, rows, cols)
            marked = None if self.marked is None else self.marked[np.ix_(i, j)]
        return Charts(games, self.value / top, "The row's win rate", is_share=True, marked=marked)

    def _drawing(self, heading: str, white: str) -> Drawing:
        colours = self.colours
        maps = [
            ChartMap(title, game, colours, marked=self.marked) for title, game in self.games.items()
        ]
        width, height = maps[0].size
        even = format(self.value, ".0%" if self.is_share else "z.4g")
        caption = f"Red favours the row and blue the column. White is {white}, {even}."
        return Drawing(heading, caption, [[one] for one in maps] if width > 2 * height else [maps])


@dataclass(frozen=True)
class Standings:
    """How far each strategy is ahead of its goal, before the patch and after it.

    Attributes:
        before, after: What each earns, as it is shown.
        leads: Two rows, for before and after. A strategy that is too strong has a positive lead.
        remarks: Each one's verdict or change.
        intervals: The ends of each lead before the patch, if it is not exact.
        lock_names: What a `Lock` calls each, if one can hold it.
        settings: The number that the patch gives each, at which a `Lock` could hold it.
    """

    names: Sequence[str]
    before: Column
    after: Column
    leads: Floats
    remarks: Column
    intervals: Floats | None = None
    lock_names: Sequence[str] | None = None
    settings: Column | None = None

    @classmethod
    def of_win_rates(
        cls, names: Sequence[str], before: Floats, after: Floats, changes: Sequence[str]
    ) -> Self:
        return cls(
            names,
            Column("Wins before", before.tolist(), ".1%"),
            Column("Wins after", after.tolist(), ".1%"),
            np.array([before, after]) - 0.5,
            Column("Change", changes),
            lock_names=names,
        )


@dataclass(frozen=True)
class View(ABC, Generic[_Shown]):
    result: _Shown

    title: ClassVar[str]
    heading: ClassVar[str] = "What to change"

    def drawing(self, name: str | None) -> Drawing:
        figures = self.figures()
        return figures[figure_name(name, list(figures))]()

    def drawings(self) -> list[Drawing]:
        """The figures of the page."""
        own = [draw() for draw in self.figures().values()]
        return [*own, _skill_drawing(self._skill)] if self._skill else own

    def workbook_notes(self) -> list[str]:
        """The tables' captions, which have no place on their sheets."""
        return [
            f"{name}: {table.caption}" for name, table in self.tables().items() if table.caption
        ]

    def advice(self) -> list[str]:
        """What to change, in a few paragraphs. The first is the headline."""
        headline, *rest = self._advice()
        rest += [self._skill._summary().replace("\n", " ")] if self._skill else []
        has_verdicts = getattr(self.result, "verdicts", None) is not None
        return [
            headline,
            *(self.uncertainty.advice(has_verdicts) if self.uncertainty else []),
            *rest,
        ]

    def tables(self) -> dict[str, Table]:
        """The numbers behind the advice, by the name of their sheet."""
        tables = self._tables() | ({"Skill": self._skill._table()} if self._skill else {})
        return tables | (self.uncertainty.tables() if self.uncertainty else {})

    @property
    def uncertainty(self) -> Intervals | None:
        found = getattr(self.result, "uncertainty", None)
        return Intervals(found) if found else None

    @property
    def _skill(self) -> SkillReport | None:
        return getattr(self.result, "skill", None)

    def sheets(self) -> dict[str, Table]:
        """The tables of the workbook."""
        return self.tables()

    def standings(self) -> Standings | None:
        """For a job that patches whole strategies, where each of them stands."""
        return None

    @abstractmethod
    def _advice(self) -> list[str]: ...

    @abstractmethod
    def _tables(self) -> dict[str, Table]: ...

    @abstractmethod
    def charts(self) -> Charts: ...

    @abstractmethod
    def figures(self) -> Figures: ...


def _skill_drawing(report: SkillReport) -> Drawing:
    """Draw a log's raw win rates beside those at equal skill."""
    lines = report.strategies
    shifts = Shifts(
        title="Raw and at equal skill",
        names=report._names,
        starts=np.array([line.raw for line in lines]),
        ends=np.array([line.equal_skill for line in lines]),
        labels=("Raw", "Equal skill"),
        words=[f"{line.pick_rate:.1%} of picks" for line in lines],
        even=0.5,
        meaning=f"{report._rate_name} against an even field",
        is_share=True,
        intervals=np.array([line.interval for line in lines]),
        interval_label="95% interval",
    )
    caption = "A raw win rate is too high where strong players pick the strategy."
    return Drawing("What the players' skill hides", caption, [[shifts]])
