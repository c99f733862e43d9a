"""Results into files, whole or not at all."""

import csv
import io
import uuid
from collections.abc import Iterable
from pathlib import Path

from evenhand.problems.errors import InputError
from evenhand.reading import FORMULA_STARTS
from evenhand.results import Result


def check_target(path: Path, inputs: Iterable[str | None]) -> None:
    """Refuse a bad `--out` before any time is spent on solving."""
    if path.suffix.lower() not in (".json", ".csv"):
        raise InputError(f"--out {path} names no known format. End the name in .json or .csv.")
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
    text = result.to_json() + "\n" if path.suffix.lower() == ".json" else _csv(result)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_text(text, encoding="utf-8", newline="")
        draft.replace(path)
    except OSError as error:
        raise InputError(f"--out {path} can't be written: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)


def _csv(result: Result) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(
        [
            f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
            for cell in line
        ]
        for line in result._sheet()
    )
    return text.getvalue()
