"""The command and the Python that give the same answer as the page, beside the same files."""

import inspect
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from evenhand.app.forms import Question
from evenhand.app.uploads import Uploads
from evenhand.jobs.statement import Given, Group, Option, flags_of
from evenhand.jobs.tune.history import tune_from_history
from evenhand.problems.duel.duel import Duel
from evenhand.problems.duel.roster import Roster
from evenhand.problems.game import Game
from evenhand.problems.limits.base import Limit
from evenhand.problems.options import as_word
from evenhand.solvers.tune.games.simulators import FileFunction
from evenhand.writing.limits import arguments_of, as_numbers

# The function that reads each kind of argument, and the options that may name its files, in order.
_READERS = {
    Game: ("read_game", ["game", "history"]),
    Duel: ("read_duel", ["moves"]),
    Roster: ("read_roster", ["moves", "roster", "fighters", "stats"]),
}


def command(question: Question, uploads: Uploads) -> str:
    options, words = question.job.options, ["evenhand", question.job.name]
    flags = flags_of(options)
    for key in sorted(
        (x for x in options if x in question.given), key=lambda x: not options[x].is_positional
    ):
        option, given = options[key], question.given[key]
        if not option.words:
            words.append(flags.use(key, given and not option.turns_off))
            continue
        for use in given if option.repeats else [given]:
            if not option.is_positional:
                words.append(flags.name(key))
            typed = use if option.word_count > 1 else [use]
            words += [as_word(uploads.without_folders(word)) for word in typed]
    return " ".join(words)


def python(question: Question, uploads: Uploads) -> str:
    statement, source = question.job.statement_for(question.given), _Source(uploads)
    lines = [
        f"    {argument},"
        for parameter, stated in statement.parameters()
        for argument in source.arguments(parameter, stated, question.given)
    ]
    name = statement.function.__name__
    if name == tune_from_history.__name__:  # In Python, `tune` passes such a call on.
        name = "tune"
    call = [f"result = eh.{name}(", *lines, ")", "print(result)"]
    return "\n".join([*source.imports, "import evenhand as eh", "", *call, ""])


def value_of(stated: Option | Group, keyword: str, given: Given) -> Any:
    if isinstance(stated, Group):
        return stated.value(given, [])
    return stated.value(keyword, given[keyword], []) if keyword in given else None


class _Source:
    """Writes values as Python. Text is always a literal, so that it stays text."""

    def __init__(self, uploads: Uploads) -> None:
        self._uploads = uploads
        self.imports: list[str] = []

    def arguments(
        self, parameter: inspect.Parameter, stated: Option | Group, given: Given
    ) -> Iterator[str]:
        value = value_of(stated, parameter.name, given)
        if parameter.kind is parameter.VAR_KEYWORD:
            yield from self._keywords(value)
        elif isinstance(stated, Group) and type(value) in _READERS:
            yield f"{parameter.name}={self._reading(type(value), stated.parsed(given, []))}"
        elif isinstance(stated, Option) and stated.word_count > 1 and not stated.repeats and value:
            yield from self._keywords({parameter.name: as_numbers(tuple(value))})
        elif value is not None and not (isinstance(value, list) and not value):
            yield from self._keywords({parameter.name: value})

    def _reading(self, kind: type, parsed: dict[str, Any]) -> str:
        function, file_keys = _READERS[kind]
        files = [self._literal(parsed.pop(key)) for key in file_keys if key in parsed]
        return f"eh.{function}({', '.join([*files[:2], *self._keywords(parsed)])})"

    def _keywords(self, values: Mapping[str, Any]) -> list[str]:
        return [f"{key}={self._literal(value)}" for key, value in values.items()]

    def _literal(self, value: Any) -> str:
        if isinstance(value, str):
            return repr(self._uploads.without_folders(str(value)))
        if isinstance(value, np.ndarray | np.generic):
            return self._literal(value.tolist())
        if isinstance(value, Limit):
            return self._limit(value)
        if isinstance(value, FileFunction):
            self.imports = ["import runpy", ""]
            return f"runpy.run_path({str(value.path)!r})[{value.name!r}]"
        if isinstance(value, Mapping):
            pairs = (f"{self._literal(key)}: {self._literal(one)}" for key, one in value.items())
            return f"{{{', '.join(pairs)}}}"
        if isinstance(value, list):
            return f"[{', '.join(map(self._literal, value))}]"
        if isinstance(value, tuple):
            return f"({', '.join(map(self._literal, value))}{',' if len(value) == 1 else ''})"
        if isinstance(value, float) and not np.isfinite(value):
            return f"float('{value}')"
        return repr(value)

    def _limit(self, limit: Limit) -> str:
        arguments = arguments_of(limit)
        by_position: list[str] = []
        for parameter in inspect.signature(type(limit)).parameters.values():
            if parameter.kind is parameter.VAR_POSITIONAL:
                by_position += map(self._literal, arguments.pop(parameter.name))
        return f"eh.{type(limit).__name__}({', '.join([*by_position, *self._keywords(arguments)])})"
