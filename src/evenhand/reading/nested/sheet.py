"""Finding the records in a tree of JSON or YAML, and making a sheet of their stats."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key
from evenhand.problems.options import option
from evenhand.problems.tune.document import Document, Language, Number, Passage
from evenhand.problems.tune.stats import (
    SHARED,
    SheetSpelling,
    Stat,
    StatSheet,
    Verbatim,
    number_or_text,
)
from evenhand.reading.formats.load import decode, encoding_of
from evenhand.reading.nested import json_
from evenhand.reading.options import Options
from evenhand.reading.sizes import check_spread
from evenhand.reading.text.grid import shorten
from evenhand.reading.text.vocabulary import is_patch

# The keys that name a list's items, the likeliest first. The last is for such as m_Name.
_NAME_KEYS = (
    *("name", "unit", "fighter", "character", "hero", "card", "strategy", "id", "key"),
    r"(?:monobehaviour\.)?(?:m|display|unit|fighter|character|hero|card)_?name",
)
_TEMPLATE = re.compile(r"(?:[_.$]|x-).*|(?:.*[-_ ])?(?:defaults?|base|template|common)", re.I)
_LEAST_OVERLAP = 0.5  # Two groups with this share of their stats in common are one roster.


class _Record(NamedTuple):
    name: str
    group: str  # The path of the list or the object that holds it.
    leaves: dict[str, Any]  # By path.

    @property
    def numeric(self) -> list[str]:
        return [path for path, leaf in self.leaves.items() if isinstance(leaf, Number)]


def nested_sheet(
    content: bytes, language: Language, path: str | None, varied: Collection[str]
) -> StatSheet | None:
    """Return the stats in a file, or None if it has no records.

    `path` says where the records are. Otherwise the `varied` stats choose among several kinds.
    """
    notes: list[str] = []
    text = decode(content, Options(offered=()), notes)
    with _limited_depth():
        tree, passages = _parsed(text, language)
        wanted = {name_key(str(key).rpartition(":")[2]) for key in varied}
        records = _at(path, tree) if path else _outermost(tree, wanted, notes)
        if _is_table(records):
            return None
        records += _shared(tree, records, wanted)
    _check_names(records)
    paths = list(dict.fromkeys(path for record in records for path in record.leaves))
    check_spread(len(paths) * len(records), sum(len(record.leaves) for record in records))
    columns = {path: column for column, path in enumerate(paths, 1)}
    header = ("key" if "name" in columns else "name", *paths)
    stats: list[Stat] = []
    numbers: dict[tuple[int, int], Number] = {}
    lines: list[tuple[Any, ...]] = [header]
    typed: list[tuple[Verbatim | str, ...]] = [header]
    for line, record in enumerate(records, 1):
        values = {path: _value(leaf) for path, leaf in record.leaves.items()}
        stats += [Stat(record.name, path, x, (line, columns[path])) for path, x in values.items()]
        numbers |= {(line, columns[path]): record.leaves[path] for path in record.numeric}
        cells = {path: str(x).lower() if isinstance(x, bool) else x for path, x in values.items()}
        lines.append((record.name, *(cells.get(path, "") for path in paths)))
        cells |= {path: Verbatim(values[path]) for path in record.numeric}
        typed.append((record.name, *(cells.get(path, "") for path in paths)))
    document = Document(text, language, encoding_of(content), tuple(passages), numbers)
    spelling = SheetSpelling(tuple(typed), ".", ",")
    return StatSheet(tuple(stats), tuple(lines), spelling, tuple(notes), document)


def nested_patches(
    content: bytes, language: Language, path: str | None, notes: list[str]
) -> list[list[str]] | None:
    """Return a header and a line for each patch and record, or None if the file is a flat table.

    The patches are the outermost keys, or are named by a key `patch` in each item of a list.
    """
    with _limited_depth():
        tree, _ = _parsed(decode(content, Options(offered=()), notes), language)
        patches = list(_patches(tree))
        # The first or the last patch lists everything, and the others may list a single change.
        whole: Any = max((x for _, x in patches), key=lambda x: len(_leaves(x)), default={})
        model = _at(path, whole) if path else _outermost(whole, set(), notes)
        is_flat = isinstance(whole, list) and not any("." in x for x in _paths(model))
        if _is_table(model) or (is_flat and language == "JSON" and isinstance(tree, list)):
            return None
        places = {record.group for record in model}
        lines = [
            (patch, record)
            for patch, own in patches
            for level in _levels(own)
            for group in level
            if group[0] in places
            for record in _records(*group)
        ]
    paths = list(dict.fromkeys(path for _, record in lines for path in record.leaves))
    check_spread(len(paths) * len(lines), sum(len(record.leaves) for _, record in lines))
    cells = [
        [patch, record.name, *(str(_value(record.leaves.get(path, ""))) for path in paths)]
        for patch, record in lines
    ]
    return [["patch", "key" if "name" in paths else "name", *paths], *cells]


def _patches(tree: Any) -> Iterator[tuple[str, Any]]:
    """Yield each patch's name as it was typed, and its own tree."""
    while isinstance(tree, dict) and len(tree) == 1:  # Such as `patches:` around them all.
        (tree,) = tree.values()
    if isinstance(tree, dict):
        yield from ((key, own) for key, own in tree.items() if isinstance(own, dict | list))
    elif isinstance(tree, list):
        items: dict[str, list[Any]] = {}
        for own in tree:
            if isinstance(own, dict) and (key := next(filter(is_patch, own), None)):
                items.setdefault(_typed(own.pop(key)), []).append(own)
        are_records = any(len(own) > 1 for own in items.values())
        yield from ((patch, own if are_records else own[0]) for patch, own in items.items())


@contextmanager
def _limited_depth() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise InputError("It is nested too deeply. Keep only the stats.") from None


def _parsed(text: str, language: Language) -> tuple[Any, list[Passage]]:
    if language == "JSON":
        return json_.parse(text)
    from evenhand.reading.nested import yaml_

    return yaml_.parse(text)


def _is_table(records: list[_Record]) -> bool:
    """Whether the file can only be a table, such as one with a line for each stat."""
    return not records or {"stat", "value"} <= {*map(name_key, records[0].leaves)}


def _levels(tree: Any) -> Iterator[list[tuple[str, Any]]]:
    """Yield the lists and the objects at each depth, with their paths."""
    level = [("", tree)]
    while level := [(path, one) for path, one in level if isinstance(one, dict | list)]:
        yield level
        level = [pair for path, one in level for pair in _items(one, path)]


def _at(path: str, tree: Any) -> list[_Record]:
    groups = [group for level in _levels(tree) for group in level]
    for level in _levels(tree):
        chosen = [group for group in level if fnmatchcase(group[0], path)]
        if records := [record for group in chosen for record in _records(*group)]:
            return records
    paths = [own for own, group in groups if own and len(_records(own, group)) > 1]
    advice = f"Choose {listing(paths, 5, 'or')}" if paths else f"Leave out {option('sheet')}"
    raise InputError(f"It has no named records at {shorten(path)}. {advice}.")


def _outermost(tree: Any, wanted: set[str], notes: list[str]) -> list[_Record]:
    """Return the outermost named objects that have a number at the same path as another."""
    for level in _levels(tree):
        records = [record for group in level for record in _records(*group)]
        repeated = _repeated(records)
        templates = [x for x in records if _TEMPLATE.fullmatch(x.name) and _has_any(x, repeated)]
        records = [record for record in records if record not in templates]
        holders = Counter(path for record in records for path in record.numeric)
        kinds = _kinds([x for x in records if any(holders[path] > 1 for path in x.numeric)])
        named = [kind for kind in kinds if wanted & set(map(name_key, _paths(kind)))]
        if len(kinds := named or kinds) > 1:
            choices = [option("sheet", kind[0].group) for kind in kinds]
            raise InputError(f"It has several kinds of record. Give {listing(choices, 5, 'or')}.")
        if not kinds:
            continue
        groups = dict.fromkeys(record.group for record in kinds[0])
        if any(groups):
            notes.append(f"Took the records in {listing(groups)}; {option('sheet')} names others.")
        kept = {id(record) for record in kinds[0]}
        if left := [x.name for x in templates + records if x.group in groups and id(x) not in kept]:
            notes.append(f"Left out {listing(left)}, as not being like the other records.")
        return kinds[0]
    return []


def _repeated(records: list[_Record]) -> set[Number | None]:
    """Return the numbers that an alias repeats."""
    return {record.leaves[path].source for record in records for path in record.numeric}


def _has_any(record: _Record, numbers: set[Number | None]) -> bool:
    return any(record.leaves[path] in numbers for path in record.numeric)


def _kinds(records: list[_Record]) -> list[list[_Record]]:
    """Join the groups that have much the same stats, such as two factions."""
    groups: dict[str, list[_Record]] = {}
    for record in records:
        groups.setdefault(record.group, []).append(record)
    kinds: list[tuple[set[str], list[_Record]]] = []
    for group in groups.values():
        own = _paths(group)
        for paths, kind in kinds:
            if len(own & paths) >= _LEAST_OVERLAP * len(own | paths):
                kind += group
                break
        else:
            kinds.append((own, group))
    return [kind for _, kind in kinds]


def _paths(records: list[_Record]) -> set[str]:
    return {path for record in records for path in record.numeric}


def _records(path: str, group: dict[str, Any] | list[Any]) -> list[_Record]:
    """Return an object's entries by their keys, or a list's items by a key such as `name`."""
    if isinstance(group, dict):
        objects = {str(key): own for key, own in group.items() if isinstance(own, dict)}
        return [_Record(name, path, _leaves(own)) for name, own in objects.items()]
    items = [_leaves(item) for item in group if isinstance(item, dict)]
    for wanted in _NAME_KEYS:
        keys = [next(filter(re.compile(wanted, re.I).fullmatch, item), "") for item in items]
        if all(keys):
            named = zip(keys, items, strict=True)
            return [_Record(_typed(item.pop(key)), path, item) for key, item in named]
    return []


def _typed(leaf: Any) -> str:
    return leaf.text if isinstance(leaf, Number) else str(leaf).strip()


def _shared(tree: Any, records: list[_Record], wanted: set[str]) -> list[_Record]:
    """Return the numbers outside the records that are to vary, as the stats of the whole game."""
    held = {record.leaves[path] for record in records for path in record.numeric}
    wanted = wanted - set(map(name_key, _paths(records)))
    numbers = {path: leaf for path, leaf in _leaves(tree).items() if isinstance(leaf, Number)}
    leaves = {path: x for path, x in numbers.items() if x not in held and name_key(path) in wanted}
    return [_Record(SHARED, "", leaves)] if leaves else []


def _check_names(records: list[_Record]) -> None:
    seen: set[str] = set()
    for record in records:
        if not record.name:
            raise InputError("One of its records has a blank name. Fill it in.")
        if name_key(record.name) in seen:
            raise InputError(
                f"Two of its records are called {shorten(record.name)}. Give each a name of its "
                f"own, or say where the records are with {option('sheet')}."
            )
        seen.add(name_key(record.name))


def _items(collection: dict[str, Any] | list[Any], path: str) -> Iterator[tuple[str, Any]]:
    for key, inner in collection.items() if isinstance(collection, dict) else enumerate(collection):
        yield f"{path}.{key}" if path else str(key), inner


def _leaves(value: Any, path: str = "") -> dict[str, Any]:
    if not isinstance(value, dict | list):
        return {} if value is None else {path: value}
    leaves: dict[str, Any] = {}
    for own, inner in _items(value, path):
        leaves |= _leaves(inner, own)
    return leaves


def _value(leaf: Any) -> Any:
    if not isinstance(leaf, Number):
        return leaf if isinstance(leaf, bool) else str(leaf)
    text = leaf.text.replace("_", "")
    return int(text, 16) if "x" in text.lower() else number_or_text(text)
