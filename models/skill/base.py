"""What solvers need from the model of skill."""

from abc import ABC, abstractmethod
from typing import Any

from evenhand.problems.numeric import Floats


class DeclaredSkill(ABC):
    native: Any

    @abstractmethod
    def theta(self) -> Floats:
        """After a solve: θ."""
