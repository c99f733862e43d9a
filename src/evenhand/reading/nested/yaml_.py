"""YAML as a tree whose numbers know their place in the text.

The tree is built from the parser's events, so no tag constructs an object or runs code.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from evenhand.problems.errors import InputError
from evenhand.problems.tune.document import QUOTED_NUMBER, Number, Passage
from evenhand.reading.sizes import ANNOTATED, check_size, limited_to
from evenhand.reading.text.grid import shorten

# YAML 1.1 and 1.2 differ about 010, 1:30 and `no`, so those stay text.
_NUMBER = re.compile(
    r"[-+]?(?:0x[\da-fA-F]+|(?:(?:0|[1-9][\d_]*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)"
)
_NUMBER_TAGS = ("tag:yaml.org,2002:int", "tag:yaml.org,2002:float")
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NEEDS_QUOTES = re.compile(r"[][{},?\n]|^:")  # Between braces.
_LINE_END = re.compile(r"[\r\n]")
# Tabs after a key, and before a comment or a line's end, are valid, but PyYAML refuses them.
_SPACING_TAB = re.compile(r"(?<=:)[ \t]+|(?<![ \t])[ \t]++(?=#|\r?$)", re.MULTILINE)
_MERGE = "<<"
_MOST_REPEATED = 200_000  # The values that all the aliases stand for.


class _Plain(str):
    """Text without quotes, which is written without them so that it keeps its type."""

    __slots__ = ()


class _Loader(yaml.SafeLoader):
    # Unity declares its tag for the first document, and uses it in all.
    DEFAULT_TAGS = yaml.SafeLoader.DEFAULT_TAGS | {"!u!": "unity:"}  # type: ignore[misc]


def parse(text: str) -> tuple[Any, list[Passage]]:
    """Return the tree and its passages. Several documents are a list."""
    with limited_to(ANNOTATED):
        check_size(bytes=len(text))
    try:
        builder = _Builder(text)
        documents = [one for one in builder.documents() if one is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"Line {line} is not YAML: {error.problem}. Correct it.") from None
    except yaml.YAMLError as error:
        raise InputError(f"It is not YAML: {str(error).splitlines()[0]}. Correct it.") from None
    return documents[0] if len(documents) == 1 else documents, builder.passages


class _Builder:
    def __init__(self, text: str) -> None:
        self.passages: list[Passage] = []
        self._text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"
        spaced = _SPACING_TAB.sub(lambda tabs: tabs[0].replace("\t", " "), text)
        self._events: Iterator[Any] = yaml.parse(spaced, _Loader)
        self._anchors: dict[str, Any] = {}
        self._repeated = 0
        self._end = 0  # Of the last value that was read.

    def documents(self) -> Iterator[Any]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                yield self._value(next(self._events))

    def _value(self, event: Any, is_merged: bool = False) -> Any:
        """Build the value that starts here. A merged alias is copied later, key by key."""
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, is_merged)
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, is_merged) for item in self._inside(event)]
        else:
            value = self._mapping(event)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _inside(self, opening: Any) -> Iterator[Any]:
        """Yield the first event of each item or key of a collection."""
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event
        if opening.flow_style and event.end_mark:
            self._end = event.end_mark.index

    def _scalar(self, event: Any) -> Any:
        self._end, text = event.end_mark.index, event.value
        quote = event.style or ""
        if event.tag and event.tag not in _NUMBER_TAGS:
            return text
        if quote:
            is_as_typed = self._text.endswith(quote + text + quote, 0, self._end)
            if not (is_as_typed and re.fullmatch(QUOTED_NUMBER, text)):
                return text
        elif not _NUMBER.fullmatch(text):
            return _CONSTANTS.get(text.lower(), _Plain(text))
        number, end = Number(text, quote=quote), self._end - len(quote)
        self.passages.append(Passage(end - len(text), end, (number,)))
        return number

    def _alias(self, event: Any, is_merged: bool) -> Any:
        if event.anchor not in self._anchors:
            raise InputError(
                f"Line {event.start_mark.line + 1} has the alias *{event.anchor}, and no anchor "
                "of that name ends before it. Correct it."
            )
        self._end = event.end_mark.index
        if is_merged:
            return self._anchors[event.anchor]
        value = self._copy(self._anchors[event.anchor])
        self.passages.append(Passage(event.start_mark.index, self._end, tuple(_in_flow(value))))
        return value

    def _mapping(self, opening: Any) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merges = []
        for event in self._inside(opening):
            key, line = self._key(event), event.start_mark.line + 1
            if key in own:
                raise InputError(f"Line {line} has the key {shorten(key)} again. Rename one.")
            if key != _MERGE:
                own[key] = self._value(next(self._events))
                continue
            merged = self._value(next(self._events), is_merged=True)
            place = self._place_for_keys(opening, event.start_mark.column)
            for source in merged if isinstance(merged, list) else [merged]:
                if not isinstance(source, dict):
                    raise InputError(f"Line {line} merges what is not a mapping. Correct it.")
                merges.append((source, *place))
        for source, at, separator in merges:
            for key in [key for key in source if key not in own]:
                own[key] = self._copy(source[key])
                parts = (separator, *_in_flow(key), ": ", *_in_flow(own[key]))
                self.passages.append(Passage(at, at, parts))
        return own

    def _key(self, event: Any) -> str:
        if not isinstance(event, yaml.ScalarEvent):
            line = event.start_mark.line + 1
            raise InputError(f"Line {line} has a key that is not plain text. Write it out.")
        self._value(event)
        return str(event.value) if event.style else _Plain(event.value)

    def _place_for_keys(self, opening: Any, column: int) -> tuple[int, str]:
        """Return where a key goes after the merge that was just read, and what comes before it."""
        if opening.flow_style:
            return self._end, ", "
        line_end = _LINE_END.search(self._text, self._end)
        return line_end.start() if line_end else len(self._text), self._newline + "".ljust(column)

    def _copy(self, value: Any) -> Any:
        self._repeated += 1
        if self._repeated > _MOST_REPEATED:
            raise InputError(
                f"Its aliases stand for over {_MOST_REPEATED:,} values, which is the limit. Keep "
                "only the names and the stats that the games use."
            )
        if isinstance(value, dict):
            return {key: self._copy(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._copy(inner) for inner in value]
        return Number(value.text, value, value.quote) if isinstance(value, Number) else value


def _in_flow(value: Any) -> Iterator[str | Number]:
    """Yield the parts of a value as it is written on one line."""
    if isinstance(value, dict | list):
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        yield opening
        for place, item in enumerate(value):
            yield ", " if place else ""
            yield from _in_flow(item)
            if isinstance(value, dict):
                yield ": "
                yield from _in_flow(value[item])
        yield closing
    elif isinstance(value, Number):
        yield from (value.quote, value, value.quote)
    elif isinstance(value, _Plain) and not _NEEDS_QUOTES.search(value):
        yield value
    else:
        yield json.dumps(value, ensure_ascii=False)
