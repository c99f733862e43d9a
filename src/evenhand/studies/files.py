"""Studies from TOML files."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from evenhand.problems.errors import InputError
from evenhand.problems.messages import position
from evenhand.reading.formats.toml import load_toml
from evenhand.solvers.backends import registry
from evenhand.studies.choices import StudyChoices, keys
from evenhand.studies.sources import Entry, entries_of
from evenhand.studies.tasks import READERS

FORMAT = 1


def read_study(path: Path, overrides: Mapping[str, Any]) -> list[Entry]:
    """Return a file's problems. Their own keys override the file's, and `overrides` both."""
    try:
        document = load_toml(path, FORMAT)
        _check_keys(document, ["format", "problems"])
        problems = document.pop("problems", None)
        if not isinstance(problems, list) or not problems:
            raise InputError(
                'It lists no problems. Put problems = ["pokemon"] above its first table, or add '
                "[[problems]] tables."
            )
        shared = StudyChoices().overridden(document, path.parent)
        # The overrides that say how to read a file can't wait until it has been read.
        for_reading = {key for reader in READERS.values() for key in reader.arguments}
        early = {key: item for key, item in overrides.items() if key in for_reading}
        entries = [one for item in problems for one in _entries(item, shared, path.parent, early)]
        _check_options(entries)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return [
        replace(entry, choices=entry.choices.overridden(overrides), files=(path, *entry.files))
        for entry in entries
    ]


def _check_keys(table: Mapping[str, Any], own: list[str]) -> None:
    for key, item in table.items():
        position(key, [*own, *keys()], "key")
        if isinstance(item, bool):
            raise InputError(f"{key} is {str(item).lower()}, but it is no switch. Give a value.")


def _entries(
    item: Any, shared: StudyChoices, folder: Path, early: Mapping[str, Any]
) -> list[Entry]:
    table = dict(item) if isinstance(item, dict) else {"source": item}
    _check_keys(table, ["source", "name"])
    source, name = table.pop("source", None), table.pop("name", None)
    if not isinstance(source, str):
        raise InputError(
            f'The problem {item!r} names no source. Give one, such as source = "pokemon".'
        )
    entries = entries_of(source, shared.overridden({**table, **early}, folder), folder)
    if name is None:
        return entries
    if not isinstance(name, str) or not name.strip() or len(entries) > 1:
        raise InputError(f"{name!r} can't name {source}. Give text, and to one problem only.")
    return [replace(entries[0], name=name)]


def _check_options(entries: list[Entry]) -> None:
    known = [solver.name for solver in registry.registered()]
    known += [name for entry in entries for name in entry.choices.solvers]
    for entry in entries:
        for solver in entry.choices.options:
            position(solver, known, "solver in this study")
