"""What solvers need from the model of skill. Nothing is imported from a language until asked."""

from abc import ABC, abstractmethod
from pkgutil import resolve_name
from typing import Any, cast

from evenhand.models.base import Language
from evenhand.problems.numeric import Floats
from evenhand.problems.uncertainty.skill_problem import SkillProblem


class DeclaredSkill(ABC):
    native: Any

    @abstractmethod
    def theta(self) -> Floats:
        """After a solve: θ."""


def declare_skill(problem: SkillProblem, language: Language) -> DeclaredSkill:
    model = resolve_name(f"evenhand.models.skill.logistic_{language}:EqualSkillFit")
    return cast(DeclaredSkill, model(problem))
