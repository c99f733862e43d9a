"""JSON, with or without comments, as a tree whose numbers know their place in the text."""

import json
import re
from typing import Any

from evenhand.problems.errors import InputError
from evenhand.problems.tune.document import QUOTED_NUMBER, Number, Passage
from evenhand.reading.formats.documents import dict_without_repeats
from evenhand.reading.sizes import ANNOTATED, check_size, limited_to

# The parsers don't say where a number is. This finds each, and skips what may hold other digits.
_TOKEN = re.compile(
    r""" "(?:[^"\\]++|\\.)*+" | '(?:[^'\\]++|\\.)*+' | //[^\r\n]*+ | /\*.*?\*/
    | (?P<number>[-+]?(?:0[xX][\da-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)) | [\w$\\]+ """,
    re.VERBOSE | re.DOTALL,
)
_QUOTED_VALUE = re.compile(rf"""["']{QUOTED_NUMBER}["'](?!\s*:)""")


def parse(text: str) -> tuple[Any, list[Passage]]:
    """Return the tree and its passages. Several lines of JSON are a list."""
    check_size(text.count(","), max(text.count("{"), text.count("[")))
    if _QUOTED_VALUE.search(text):
        text = _TOKEN.sub(_unquoted, text)
    spans = (match.span() for match in _TOKEN.finditer(text) if match["number"])
    passages: list[Passage] = []

    def number(token: str, base: int = 10) -> Number:
        start, end = next(spans)
        found = Number(text[start:end])
        passages.append(Passage(start, end, (found,)))
        return found

    hooks: dict[str, Any] = {
        "parse_int": number,
        "parse_float": number,
        "parse_constant": str,
        "object_pairs_hook": dict_without_repeats,
    }
    if _is_json(text):
        return json.loads(text, **hooks), passages
    lines = list(filter(str.strip, text.split("\n")))
    if all(map(_is_json, lines)):
        return [json.loads(line, **hooks) for line in lines], passages
    import json5

    with limited_to(ANNOTATED):
        check_size(bytes=len(text))
    try:
        return json5.loads(text, **hooks), passages
    except InputError:
        raise
    except ValueError as error:
        fault = str(error).replace("<string>:", "line ")
        raise InputError(f"It is not JSON, even with comments: {fault}. Correct it.") from None


def _unquoted(token: re.Match[str]) -> str:
    """Blank the quotes around a number, so that everything keeps its place."""
    is_number = _QUOTED_VALUE.match(token.string, token.start())
    return f" {token[0][1:-1]} " if is_number else token[0]


def _is_json(text: str) -> bool:
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError:
        return False
    return True
