"""The text of a large grid, kept as lines that are split into cells only when asked for."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from evenhand.problems.numeric import Ints
from evenhand.reading.text.grid import TEXT, Texts


class PlainLine(NamedTuple):
    """A line's first cell, and the rest, in which nothing is quoted."""

    head: str
    tail: str


@dataclass(frozen=True)
class UnsplitTexts:
    """Stands in for an array of text. Lines, columns and blocks are cheap, and the whole is not.

    Attributes:
        rows, cols: The lines and the cells of each that this block consists of.
    """

    lines: list[PlainLine | list[str]]
    separator: str
    rows: Ints
    cols: Ints

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.cols)

    def __len__(self) -> int:
        return len(self.rows)

    def __array__(self, dtype: object = None, copy: object = None) -> Texts:
        text = np.empty(self.shape, TEXT)
        for k, i in enumerate(self.rows):
            text[k] = self._cells(i, self.cols.tolist())
        return text

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, np.ndarray) and key.ndim == 2:
            return np.asarray(self)[key]
        down, across = key if isinstance(key, tuple) else (key, slice(None))
        rows, cols = self.rows[down], self.cols[across]
        block = replace(self, rows=np.atleast_1d(rows), cols=np.atleast_1d(cols))
        if rows.ndim and cols.ndim:
            return block
        return np.asarray(block).reshape(rows.shape + cols.shape)[()]

    def _cells(self, i: int, cols: list[int]) -> list[str]:
        line = self.lines[i]
        if not isinstance(line, PlainLine):
            return [line[j] for j in cols]
        last = max(cols, default=0)
        tail = line.tail.split(self.separator, last) if last else []
        return [tail[j - 1].lstrip(" ") if j else line.head for j in cols]
