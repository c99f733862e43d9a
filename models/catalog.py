"""The model that tunes a game. No modeling language is imported until asked."""

from pkgutil import resolve_name
from typing import cast

from evenhand.models.base import Language
from evenhand.models.tune.base import DeclaredStep
from evenhand.problems.tune.step import TuningStep


def declare_step(step: TuningStep, language: Language) -> DeclaredStep:
    return cast(DeclaredStep, resolve_name(f"evenhand.models.tune.step_{language}:Step")(step))
