"""What solvers need from the models that search among good mixes, in either language."""

from abc import ABC, abstractmethod
from typing import Any

from evenhand.problems.numeric import Floats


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
