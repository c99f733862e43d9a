"""The limits on the size of what is read. Each container counts before it builds a table.

A reader states its limit once, with `limited_to`, and the checks in every container then apply it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from evenhand.problems.errors import InputError


@dataclass(frozen=True)
class SizeLimit:
    """The most that one kind of file may hold. Its bytes count once they are unpacked."""

    kind: str
    advice: str
    lines: int = 1_000_000
    cells: int = 20_000_000
    bytes: int = 200_000_000


_ARRAY_LIMITS = {"lines": 100_000_000, "cells": 100_000_000, "bytes": 2_000_000_000}

CHART = SizeLimit("a chart or a log of games", "Keep fewer strategies or games.", **_ARRAY_LIMITS)
PROBLEMS = SizeLimit("planted problems or answers", "Split it into several files.", **_ARRAY_LIMITS)
MOVES = SizeLimit(
    "a move table or a log of exchanges",
    "Keep fewer moves, or give a log's equal lines as one, with a column called count.",
)
STATS = SizeLimit("a sheet of stats", "Keep only the names and the stats that the games use.")
STATS_OF_STRATEGIES = SizeLimit(
    "a sheet of stats without elements", "Keep at most 100 strategies.", lines=50_000
)
ANNOTATED = SizeLimit("YAML or JSON with comments", STATS.advice, bytes=1_000_000)
TABLE = SizeLimit("such a table", "Keep only the strategies of the game.")
TOML = SizeLimit("a TOML file", "Check that it is the right file.", bytes=10_000_000)

_LIMIT = ContextVar("size_limit", default=CHART)
_MOST_CELLS_PER_GIVEN = 200
_ALWAYS_ALLOWED_CELLS = 4_000_000


@contextmanager
def limited_to(limit: SizeLimit) -> Iterator[None]:
    """Apply this limit to what is read inside, in place of a chart's."""
    token = _LIMIT.set(limit)
    try:
        yield
    finally:
        _LIMIT.reset(token)


def size_limit() -> SizeLimit:
    return _LIMIT.get()


def check_size(cells: int = 0, lines: int = 0, bytes: int = 0) -> None:
    """Refuse a table of which any count is beyond the limit."""
    limit = _LIMIT.get()
    if lines > limit.lines:
        excess = f"{limit.lines:,} lines"
    elif cells > limit.cells:
        excess = f"{limit.cells:,} cells"
    elif bytes > limit.bytes:
        excess = f"{limit.bytes:,} bytes, once unpacked,"
    else:
        return
    raise InputError(f"It is beyond the limit of {excess} for {limit.kind}. {limit.advice}")


def check_spread(cells: int, given: int) -> None:
    """Keep a small file from standing for a huge table that is nearly all gaps."""
    check_size(cells)
    if cells > max(_ALWAYS_ALLOWED_CELLS, _MOST_CELLS_PER_GIVEN * given):
        raise InputError(
            f"It gives {given:,} of a table's {cells:,} cells, and the limit is one in "
            f"{_MOST_CELLS_PER_GIVEN}. Delete stray cells, or keep the strategies with the most "
            "games."
        )
