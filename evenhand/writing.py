"""Results and games into files, whole or not at all."""

import csv
import io
import os
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from evenhand.balance_results import BalanceResult
from evenhand.problems.errors import InputError
from evenhand.problems.game import Game, as_game
from evenhand.reading import nfg
from evenhand.reading.labels import FORMULA_STARTS
from evenhand.results import Extended, Result


def check_target(path: Path, inputs: Iterable[str | None], *, is_game: bool = False) -> None:
    """Refuse a bad `--out` before any time is spent on solving."""
    if path.suffix.lower() not in (".json", ".csv", *[".nfg"] * is_game):
        raise InputError(
            f"--out {path} names no format for this result. End the name in .json or .csv"
            f"{', or in .nfg for Gambit' * is_game}."
        )
    if not path.parent.is_dir():
        raise InputError(f"--out {path} is in a folder that does not exist. Make it first.")
    if path.exists() and any(name and is_file(name) and path.samefile(name) for name in inputs):
        raise InputError(f"--out {path} is also an input, and would be lost. Choose another name.")


def is_file(name: str) -> bool:
    try:
        return Path(name).exists() and not Path(name).is_dir()
    except OSError:  # A long list of weights is no valid file name.
        return False


def write(result: Result, path: Path) -> None:
    suffix, main = path.suffix.lower(), result.result if isinstance(result, Extended) else result
    if suffix == ".nfg" and isinstance(main, BalanceResult):
        text = nfg.as_text(Game(main.payoffs, main.rows, main.cols), outcomes=False)
    else:
        text = result.to_json() + "\n" if suffix == ".json" else _csv(result._sheet())
    _save(text, path, f"--out {path}")


def write_game(game: Game, path: str | os.PathLike[str], *, outcomes: bool = False) -> None:
    """Write a game as a .csv chart, or as a .nfg file for Gambit.

    Args:
        game: A `Game`, or anything that `Game` takes.
        path: The file, whose extension picks the format.
        outcomes: Use the .nfg layout that lists outcomes, instead of the one that lists payoffs.
    """
    game, path = as_game(game), Path(path)
    if path.suffix.lower() == ".nfg":
        text = nfg.as_text(game, outcomes)
    elif path.suffix.lower() == ".csv" and not outcomes:
        lines = zip(game.rows, game.payoffs.tolist(), strict=True)
        text = _csv([["", *game.cols], *([name, *cells] for name, cells in lines)])
    else:
        formats = ".nfg" if outcomes else ".csv or .nfg"
        raise InputError(f"{path} names no format for this game. End the name in {formats}.")
    _save(text, path, str(path))


def _save(text: str, path: Path, what: str) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_text(text, encoding="utf-8", newline="")
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{what} can't be written: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)


def _csv(lines: list[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(
        [
            f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
            for cell in line
        ]
        for line in lines
    )
    return text.getvalue()
