"""Stats by patch: a sheet with a column of patches, or a list of changes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import name_key
from evenhand.problems.numeric import number_or_none
from evenhand.problems.tune.document import LANGUAGES
from evenhand.problems.tune.stats import StatSheet
from evenhand.reading.formats.load import Source, errors_naming, stored
from evenhand.reading.long.where import version
from evenhand.reading.nested.sheet import nested_patches
from evenhand.reading.records import Lines, read_lines
from evenhand.reading.sizes import STATS, limited_to
from evenhand.reading.stats import rank_as_names, sheet_in
from evenhand.reading.text.grid import TEXT, grid_of, shorten
from evenhand.reading.text.labels import heading_key
from evenhand.reading.text.vocabulary import is_patch

_OLD_AND_NEW = (("old", "new"), ("before", "after"), ("old_value", "new_value"))


class _Row(NamedTuple):
    """A line without its patch. `cells` are tidied, and `typed` are as the file has them."""

    line: int
    patch: str
    cells: list[str]
    typed: list[str]


class Cell(NamedTuple):
    """One stat in one patch. Its `name` and `stat` are keys, and `place` is the patch's."""

    name: str
    place: int
    stat: str
    text: str


@dataclass(frozen=True)
class PatchedStats:
    """A table's rows. A stat keeps its value until a later patch gives another."""

    lines: Lines
    header: _Row
    rows: list[_Row]
    name: int = 0  # The column of names.
    is_of_changes: bool = False

    @property
    def patches(self) -> list[str]:
        return list(dict.fromkeys(row.patch for row in self.rows))

    def cells(self, places: Mapping[str, int]) -> Iterator[Cell]:
        """Yield the cells that are filled, from the oldest patch on."""
        name, *stat = self._key_columns()
        headings = list(map(heading_key, self.header.cells))
        columns = [headings.index("value")] if stat else range(len(headings))
        for row in self._in_order(places):
            for column in columns:
                if text := row.cells[column]:
                    own = row.cells[stat[0]] if stat else self.header.cells[column]
                    holder = name_key(row.cells[name])
                    yield Cell(holder, places[row.patch], name_key(own), text)

    def names_at(self, place: int, places: Mapping[str, int]) -> set[str]:
        """Return the keys of the names that have a line for this patch."""
        name = self._key_columns()[0]
        return {name_key(row.cells[name]) for row in self.rows if places[row.patch] == place}

    def today(self, places: Mapping[str, int], names: Collection[str]) -> StatSheet:
        """Return the sheet of the latest stats of the names with these keys."""
        latest: dict[tuple[str, ...], _Row] = {}
        columns = self._key_columns()
        for row in self._in_order(places):
            key = tuple(name_key(row.cells[column]) for column in columns)
            last = latest.get(key, row)
            if (
                last is not row
                and places[last.patch] == places[row.patch]
                and not self.is_of_changes
            ):
                raise InputError(
                    f"Lines {last.line} and {row.line} both give {shorten(row.cells[columns[0]])} "
                    f"for the patch {row.patch}. Keep one line."
                )
            sources = [row if cell else last for cell in row.cells]
            latest[key] = row._replace(
                cells=[source.cells[j] for j, source in enumerate(sources)],
                typed=[source.typed[j] for j, source in enumerate(sources)],
            )
        rows = [self.header, *(row for key, row in latest.items() if key[0] in names)]
        grid = replace(
            self.lines.grid,
            text=np.array([row.typed for row in rows], TEXT),
            lines=np.array([row.line for row in rows]),
        )
        numbered = [(row.line, list(row.cells)) for row in rows]
        return sheet_in(replace(self.lines, rows=numbered, grid=grid))

    def _in_order(self, places: Mapping[str, int]) -> list[_Row]:
        return sorted(self.rows, key=lambda row: places[row.patch])

    def _key_columns(self) -> list[int]:
        """Return the column of names, and that of stats if each line has one stat."""
        headings = list(map(heading_key, self.header.cells))
        if {"stat", "value"} <= {*headings}:
            return [self.name, headings.index("stat")]
        return [self.name]


def lines_of_patches(source: Source, sheet: str | None) -> Lines:
    """Read a table, or flatten JSON or YAML that has the records of each patch."""
    if isinstance(source, str | PathLike) and (
        language := LANGUAGES.get(Path(source).suffix.lower())
    ):
        notes: list[str] = []
        with errors_naming(source) as name, limited_to(STATS):
            if table := nested_patches(stored(source), language, sheet, notes):
                grid = grid_of(enumerate(table, 1))
                rows = list(zip(grid.lines.tolist(), grid.text.tolist(), strict=True))
                return Lines(name, rows, tuple(notes), grid, ".")
            if language == "YAML":
                raise InputError(
                    "It has no patches with records in them. Give a mapping of each patch to its "
                    "records, or a document for each, with a key patch."
                )
    return read_lines(source, sheet=sheet, offers_sheet=True, limit=STATS)


def patched_stats(lines: Lines, in_log: Collection[str], first_patch: str) -> PatchedStats:
    """Find the table. `in_log` are the keys of the log's names, and `first_patch` is its oldest."""
    typed = lines.grid.text.tolist()
    rows = [
        _Row(line, "", cells, own) for (line, cells), own in zip(lines.rows, typed, strict=False)
    ]
    for top, header in enumerate(rows):
        found = [
            j for j, x in enumerate(header.cells) if is_patch(x) or heading_key(x) == "to_patch"
        ]
        if found and sum(map(bool, header.cells)) > 2:
            body = [row for row in rows[top + 1 :] if row.cells != header.cells]
            break
    else:
        raise InputError(
            "It has no column called patch. Give a table with the stats of each past patch."
        )
    if not (body := list(_with_patches(body, found[0]))):
        raise InputError("There is nothing under the header. Add a line for each name and patch.")
    headings = list(map(heading_key, header.cells))
    for pair in _OLD_AND_NEW:
        if {"stat", *pair} <= {*headings}:
            changes = _of_changes(body, headings, pair, in_log, first_patch)
            words = ["name", "stat", "value"]
            return PatchedStats(lines, _Row(header.line, "", words, words), changes, 0, True)
    others = [j for j in range(len(headings)) if j != found[0]]
    header, body = _only(header, others), [_only(row, others) for row in body]
    name = _column_of_names(body, header.cells, in_log)
    cells = ["other name" if heading_key(x) == "name" else x for x in header.cells]
    cells[name] = "name"  # So that the reader of today's sheet takes the same column.
    return PatchedStats(lines, header._replace(cells=cells), body, name)


def _column_of_names(rows: Sequence[_Row], headings: list[str], in_log: Collection[str]) -> int:
    """Return the column that has the most of the log's names."""

    def rank(j: int) -> tuple[int, int]:
        names = map(name_key, {row.cells[j] for row in rows})
        return -sum(name in in_log for name in names), rank_as_names(heading_key(headings[j]))

    return min(range(len(headings)), key=rank)


def _with_patches(rows: Sequence[_Row], column: int) -> Iterator[_Row]:
    for row in rows:
        has_no_number = all(number_or_none(cell) is None for cell in row.cells)
        is_units = has_no_number and not any(map(str.isalnum, row.cells[column]))
        is_remark = sum(map(bool, row.cells)) < 2
        if is_units or is_remark:
            continue
        if not row.cells[column]:
            raise InputError(f"Line {row.line} has no patch. Fill it in.")
        yield row._replace(patch=row.typed[column].strip())


def _only(row: _Row, columns: Sequence[int]) -> _Row:
    return row._replace(
        cells=[row.cells[j] for j in columns], typed=[row.typed[j] for j in columns]
    )


def _of_changes(
    rows: Sequence[_Row],
    headings: list[str],
    old_and_new: tuple[str, str],
    in_log: Collection[str],
    first_patch: str,
) -> list[_Row]:
    """Make a row of each old value and of each new one. The names are those that the log uses."""
    name = _column_of_names(rows, headings, in_log)
    stat, old, new = map(headings.index, ("stat", *old_and_new))
    olds = []
    for row in sorted(rows, key=lambda row: version(row.patch) or ())[::-1]:
        patch = row.typed[headings.index("from_patch")] if "from_patch" in headings else ""
        olds.append(_only(row, [name, stat, old])._replace(patch=patch.strip() or first_patch))
    # Of two values for one patch, the later row counts.
    return olds + [_only(row, [name, stat, new]) for row in rows]
