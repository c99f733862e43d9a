"""Options in errors and notes. A message gives an option as data, and the front end spells it."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

_NEEDS_NO_QUOTES = re.compile(r"[\w%+=:,./-]+")
# What bash, PowerShell or cmd acts on even between double quotes. PowerShell ends them at a curly
# one, cmd expands %NAME%, and a backslash would escape the closing quote or another backslash.
_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r'[$`!"“”„]|%.*%|\\(\\|$)')


class Placeholder(str):
    """A value that the user is to fill in, such as CAP. It is never quoted."""

    __slots__ = ()


class Spelling:
    """How a front end writes options. This one writes Python's keywords."""

    def name(self, keyword: str) -> str:
        return keyword

    def use(self, keyword: str, value: object) -> str:
        return f"{keyword}={'' if value is None else _as_python(value)}"

    def job(self, name: str) -> str:
        return f"evenhand {name}"

    def offers(self, keyword: str) -> bool:
        """Whether the user can give this option at all."""
        return True


@dataclass(frozen=True)
class Flags(Spelling):
    """The command line's spelling."""

    renamed: Mapping[str, str]  # The flags that are not named after their keywords.

    def name(self, keyword: str) -> str:
        return f"--{self.renamed.get(keyword, keyword).replace('_', '-')}"

    def use(self, keyword: str, value: object) -> str:
        flag = self.name(keyword)
        if value is None or value is True:
            return flag
        if value is False:
            return f"--no-{flag.removeprefix('--')}"
        if isinstance(value, Mapping):
            return " ".join(f"{flag} {as_word(f'{key}={item}')}" for key, item in value.items())
        if isinstance(value, tuple):
            return " ".join([flag, *map(as_word, value)])
        if isinstance(value, list):
            return f"{flag} {as_word(','.join(map(str, value)))}"
        return f"{flag} {as_word(value)}"


_KEYWORDS = Spelling()
_SPELLING = ContextVar("spelling", default=_KEYWORDS)


def option(keyword: str, value: object = None) -> str:
    """Spell an option, with its value if one is given.

    | Value | In Python | As a flag |
    | None | gaps= | --gaps |
    | Text | gaps="even" | --gaps even |
    | False | refine=False | --no-refine |
    | A tuple | bounds=(0, 1) | --bounds 0 1 |
    | A list | columns=["a", "b"] | --columns a,b |
    | A dict | where={"patch": 2} | --where patch=2 |
    """
    return _SPELLING.get().use(keyword, value)


def option_name(keyword: str) -> str:
    """Spell an option as the subject of a sentence: `gaps`, or `--gaps`."""
    return _SPELLING.get().name(keyword)


def job_name(name: str) -> str:
    """Spell another job, to which a message points."""
    return _SPELLING.get().job(name)


def current_spelling() -> Spelling:
    return _SPELLING.get()


@contextmanager
def spelled(spelling: Spelling) -> Iterator[None]:
    token = _SPELLING.set(spelling)
    try:
        yield
    finally:
        _SPELLING.reset(token)


def _as_python(value: object) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{_as_python(key)}: {_as_python(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        items = ", ".join(map(_as_python, value))
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    is_text = isinstance(value, str) and not isinstance(value, Placeholder)
    return json.dumps(value, ensure_ascii=False) if is_text else str(value)


def as_word(value: object) -> str:
    """Quote a value for a shell: for bash and Windows' shells alike, or failing that for bash."""
    text = str(value)
    if _NEEDS_NO_QUOTES.fullmatch(text):
        return text
    return shlex.quote(text) if _SPECIAL_IN_DOUBLE_QUOTES.search(text) else f'"{text}"'
