"""The parts of a web page's tables that a reader does not see, or sees struck out."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from evenhand.problems.messages import counted

# A raised footnote's mark would become a digit.
_NEVER_TEXT = "script, style, template, sup, [hidden]:not(table *)"
_FOR_SCREEN_READERS = ":is(td, th) :is(.sr-only, .visually-hidden, .screen-reader-text)"
# What browsers do, and the usual classes of style sheets that a saved page only links to.
_DEFAULT_RULES = (
    ("s, del, strike", "text-decoration: line-through"),
    ("[hidden], :is(td, th) :is(.sortkey, .hidden, .d-none)", "display: none"),
)
_ZERO = r"(?:0+\.?|0*\.0+)[a-z%]*"
_HIDING_VALUES = {
    "display": "none",
    "visibility": "hidden|collapse",
    "opacity": _ZERO,
    "font-size": _ZERO,
    "text-decoration": r".*\bline-through\b.*",
}
_STYLED = ", ".join(f'[style*="{name}" i]' for name in _HIDING_VALUES)
_DECLARATION = re.compile(rf"(?:^|;)\s*+({'|'.join(_HIDING_VALUES)})(?:-line)?\s*:([^;!]*)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)


def remove_hidden(page: Any, notes: list[str]) -> None:
    """Remove what the tables don't show. A whole table stays, since it may be in a closed tab."""
    styles = _styles(page)
    for node in page.css(_FOR_SCREEN_READERS):  # Like a picture's caption, it may name an icon.
        node.attrs["title"] = node.text()
        _empty(node)
    lines = 0
    # Inner nodes go first, since removing a node frees those in it.
    for node in reversed(page.css("table *") if styles else []):
        style = styles.get(node.mem_id, {})
        hiding = {x for x, value in style.items() if re.fullmatch(_HIDING_VALUES[x], value)}
        if not hiding or node.css_first("table"):
            continue
        if "display" in hiding or node.tag not in ("td", "th"):
            lines += len(node.css("tr")) if node.text().strip() else 0
            node.decompose()
        else:  # The cell still takes its place in the line.
            _empty(node)
    if lines:
        notes.append(f"Skipped {counted(lines, 'line')} that the page hides or strikes out.")
    for node in reversed(page.css(_NEVER_TEXT)):
        node.decompose()


def _empty(node: Any) -> None:
    for child in list(node.iter(include_text=True)):
        child.decompose()


def _styles(page: Any) -> dict[int, dict[str, str]]:
    """The properties that can hide text, by node. A later rule overrides an earlier one."""
    from selectolax.lexbor import SelectolaxError

    styles: dict[int, dict[str, str]] = {}
    sheets = "".join(node.text() for node in page.css('style:not([media="print"])'))
    for selector, declarations in (*_DEFAULT_RULES, *_rules(sheets)):
        if properties := _properties(declarations):
            with suppress(SelectolaxError):  # A browser too skips a selector that it can't parse.
                for node in page.css(selector):
                    styles.setdefault(node.mem_id, {}).update(properties)
    for node in page.css(_STYLED):
        styles.setdefault(node.mem_id, {}).update(_properties(node.attributes["style"]))
    return styles


def _rules(sheet: str) -> Iterator[tuple[str, str]]:
    """Yield each rule's selector and declarations, but not of those inside @media and the like."""
    depth = 0
    for piece in _COMMENT.sub("", sheet).split("}"):
        *openings, declarations = piece.split("{")
        if depth == 0 and len(openings) == 1:
            yield openings[0].rpartition(";")[2].strip(), declarations
        depth = max(depth + len(openings) - 1, 0)


def _properties(declarations: str) -> dict[str, str]:
    return {name: value.strip() for name, value in _DECLARATION.findall(declarations.lower())}
