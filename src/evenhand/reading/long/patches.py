"""The patch on which each game of a log was played."""

from typing import Any

import numpy as np

from evenhand.problems.numeric import Ints
from evenhand.reading.long import where
from evenhand.reading.long.headings import Headings
from evenhand.reading.long.table import LongTable
from evenhand.reading.options import Options
from evenhand.reading.text.vocabulary import is_patch


def column_of(headings: Headings, options: Options) -> list[int]:
    """Return the column of patches, unless there is none or the user has chosen by it."""
    chosen = {headings.place(x.heading, "where") for x in where.conditions(options.where)}
    found = [j for j, x in enumerate(headings.header) if is_patch(x) and j not in headings.used]
    return [] if chosen.intersection(found) else found[:1]


def of(
    table: LongTable, headings: Headings, options: Options, entries: Ints | slice = slice(None)
) -> dict[str, Any]:
    """Return the attributes of `Matches` for the patches of these entries, oldest first."""
    if not (columns := column_of(headings, options)):
        return {}
    column = table.columns[columns[0]]
    names = list(dict.fromkeys(filter(None, map(str.strip, column.present()))))
    if all(map(where.version, names)):  # Otherwise the file is taken to begin with the oldest.
        names.sort(key=lambda name: where.version(name) or ())
    if len(names) < 2:
        return {}
    places = {name: k for k, name in enumerate(names)}
    numbers = np.array([places.get(text.strip(), -1) for text in column.texts], np.int32)
    return {"patch_names": tuple(names), "patches": numbers[column.codes[entries]]}
