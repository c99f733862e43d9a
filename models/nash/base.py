"""What the Nash model that users add to must offer, in either language."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from evenhand.problems.errors import InputError
from evenhand.problems.messages import position
from evenhand.problems.numeric import Floats
from evenhand.problems.play_constraints import SIDE_WORDS, Names, PlayConstraint, Side


class PrimalDual(NamedTuple):
    """Both sides' mixes, and the multipliers of the rows' constraints and of the columns'."""

    x: Floats
    y: Floats
    p: Floats
    q: Floats


class PlayRates(ABC):
    """Both sides' mixes as variables, in which a user states constraints."""

    def __init__(self, names: Names) -> None:
        self.names = names

    def rate(self, side: Side, name: str) -> Any:
        return self._entry(side, position(name, self.names[side], SIDE_WORDS[side]))

    @abstractmethod
    def _entry(self, side: Side, index: int) -> Any: ...

    @abstractmethod
    def read(self, constraint: Any, label: str) -> list[PlayConstraint]:
        """A native constraint as plain data. `label` is what errors call it."""


class OpenNash(ABC):
    """The Nash LP in the chart's own units, to which a user adds constraints."""

    rates: PlayRates

    @abstractmethod
    def add(self, constraints: list[Any]) -> None:
        """Add them all, or none if one is refused."""

    @abstractmethod
    def constraints(self) -> list[PlayConstraint]:
        """All that the user has asked, with the values that parameters have now."""

    @abstractmethod
    def native(self) -> Any:
        """The model, whose guarantees have a multiplier for each constraint that it now has."""

    @abstractmethod
    def move_to(self, answer: PrimalDual, value: float) -> None:
        """Leave an answer in the variables."""


def not_a_constraint(label: str, item: object, language: str) -> InputError:
    return InputError(
        f"{label} is {item!r}, which is no {language} constraint. Compare this model's row() or "
        "col() with <=, >= or ==."
    )


def not_linear(label: str) -> InputError:
    return InputError(
        f"{label} is not a linear equality or inequality, and a Nash LP takes no other. State it "
        "with sums of play rates times numbers."
    )


def foreign(label: str, variable: str) -> InputError:
    return InputError(
        f"{label} uses the variable {variable}, which is no play rate of this model. State it "
        "with this model's row() and col() alone."
    )
