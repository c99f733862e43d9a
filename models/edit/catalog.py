"""The model of cell edits, by language. Nothing is imported from a language until asked."""

from pkgutil import resolve_name
from typing import cast

from evenhand.models.base import Language
from evenhand.models.edit.program import DeclaredEdit, EditProgram


def declare_edit(program: EditProgram, language: Language) -> DeclaredEdit:
    model = resolve_name(f"evenhand.models.edit.cells_{language}:LeastEdit")
    return cast(DeclaredEdit, model(program))
