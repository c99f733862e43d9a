"""What solvers need from the models of equilibria, in either language."""

from abc import ABC, abstractmethod
from typing import Any

from evenhand.problems.numeric import Floats


class DeclaredNash(ABC):
    """The Nash LPs of a stack of games, as one model."""

    native: Any

    @abstractmethod
    def strategies(self) -> tuple[Floats, Floats]:
        """After a solve: the rows' mixes and the columns' mixes, one line a game."""


class DeclaredRange(ABC):
    """An LP that is declared once, and solved for one objective after another."""

    native: Any

    @abstractmethod
    def aim(self, c: Floats) -> None:
        """Make c·x the objective."""

    @abstractmethod
    def solution(self) -> tuple[Floats, Floats]:
        """After a solve: x, and the multipliers of the guarantees."""


class DeclaredEntropy(ABC):
    """The search for the most even mix within linear constraints."""

    native: Any

    @abstractmethod
    def mix(self) -> Floats:
        """After a solve: x."""
