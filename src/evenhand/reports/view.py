"""What the figures, the page and the workbook need to know of a result."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from evenhand.problems.game import Game
from evenhand.problems.numeric import Mask
from evenhand.reports import figure_name
from evenhand.reports.figures.drawing import Drawing
from evenhand.reports.figures.heat_maps import ChartMap, Colours
from evenhand.reports.intervals import Intervals
from evenhand.reports.skill import skill_drawing
from evenhand.results.base import Result
from evenhand.results.skill import SkillReport
from evenhand.results.tables import Table

_Shown = TypeVar("_Shown", bound=Result)


@dataclass(frozen=True)
class Charts:
    """Charts by title, on one scale that is centred on `value`. The last is the answer."""

    games: Mapping[str, Game]
    value: float
    meaning: str = "Payoff to the row"
    is_share: bool = False
    marked: Mask | None = None  # Cells to frame.

    @property
    def colours(self) -> Colours:
        cells = [game.payoffs for game in self.games.values()]
        return Colours.around(self.value, cells, self.meaning, self.is_share)

    def drawing(self, heading: str, white: str = "the value") -> Drawing:
        colours = self.colours
        maps = [
            ChartMap(title, game, colours, marked=self.marked) for title, game in self.games.items()
        ]
        width, height = maps[0].size
        even = format(self.value, ".0%" if self.is_share else "z.4g")
        caption = f"Red favours the row and blue the column. White is {white}, {even}."
        return Drawing(heading, caption, [[one] for one in maps] if width > 2 * height else [maps])


@dataclass(frozen=True)
class View(ABC, Generic[_Shown]):
    result: _Shown
    uncertainty: Intervals | None = None

    title: ClassVar[str]
    heading: ClassVar[str] = "What to change"
    # By name. The first is the default.
    figures: ClassVar[Mapping[str, Callable[[Any], Drawing]]]

    def drawing(self, name: str | None) -> Drawing:
        return self.figures[figure_name(name, list(self.figures))](self)

    def drawings(self) -> list[Drawing]:
        """The figures of the page."""
        own = [draw(self) for draw in self.figures.values()]
        return [*own, skill_drawing(self._skill)] if self._skill else own

    def workbook_notes(self) -> list[str]:
        """The tables' captions, which have no place on their sheets."""
        return [
            f"{name}: {table.caption}" for name, table in self.tables().items() if table.caption
        ]

    def advice(self) -> list[str]:
        """What to change, in a few paragraphs. The first is the headline."""
        headline, *rest = self._advice()
        rest += [self._skill._summary().replace("\n", " ")] if self._skill else []
        return [headline, *([self.uncertainty.advice()] if self.uncertainty else []), *rest]

    def tables(self) -> dict[str, Table]:
        """The numbers behind the advice, by the name of their sheet."""
        tables = self._tables() | ({"Skill": self._skill._table()} if self._skill else {})
        return tables | (self.uncertainty.tables() if self.uncertainty else {})

    @property
    def _skill(self) -> SkillReport | None:
        return getattr(self.result, "skill", None)

    def sheets(self) -> dict[str, Table]:
        """The tables of the workbook."""
        return self.tables()

    @abstractmethod
    def _advice(self) -> list[str]: ...

    @abstractmethod
    def _tables(self) -> dict[str, Table]: ...

    @abstractmethod
    def charts(self) -> Charts: ...
