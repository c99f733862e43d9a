"""The model of skill, by language. Nothing is imported from a language until asked."""

from pkgutil import resolve_name
from typing import cast

from evenhand.models.base import Language
from evenhand.models.skill.base import DeclaredSkill
from evenhand.problems.uncertainty.skill_problem import SkillProblem


def declare_skill(problem: SkillProblem, language: Language) -> DeclaredSkill:
    model = resolve_name(f"evenhand.models.skill.logistic_{language}:EqualSkillFit")
    return cast(DeclaredSkill, model(problem))
