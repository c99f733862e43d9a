"""The text of CSV files, which spreadsheets can open safely and evenhand reads back."""

import csv
import io
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.reading import read_game
from evenhand.reading.formats import round_trip
from evenhand.reading.text.labels import FORMULA_STARTS


def csv_text(lines: Iterable[Iterable[Any]], separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [
            f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
            for cell in line
        ]
        for line in lines
    )
    return text.getvalue()


def chart_csv(game: Game) -> str:
    text = _with_blank_corner(game)
    return _corner(game, text) + text


def corner_of(game: Game) -> str:
    """The top left cell of the game's chart."""
    return _corner(game, _with_blank_corner(game))


def _corner(game: Game, text: str) -> str:
    """Blank, or the mark for reading as written if the chart would otherwise be misread.

    A strategy called Total would be, for example. The mark turns off the reader's checks, which
    help someone who edits the chart, so it is used only where it is needed.
    """
    with tempfile.TemporaryDirectory() as folder:
        trial = Path(folder, "chart.csv")
        trial.write_bytes(text.encode(errors="backslashreplace"))
        try:
            read = read_game(trial)
        except InputError:
            return round_trip.CORNER
    is_same = (read.rows, read.cols) == (game.rows, game.cols)
    return "" if is_same and np.array_equal(read.payoffs, game.payoffs) else round_trip.CORNER


def _with_blank_corner(game: Game) -> str:
    lines = zip(game.rows, game.payoffs.tolist(), strict=True)
    return csv_text([["", *game.cols], *([name, *cells] for name, cells in lines)])
