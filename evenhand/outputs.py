"""Whether a file may be written."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from evenhand.problems.errors import InputError
from evenhand.problems.names import listing
from evenhand.writing import is_file


def check_output(path: Path, suffixes: Sequence[str], inputs: Iterable[Path | str | None]) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(
            f"{path} names no format for this. End the name in {listing(suffixes, last='or')}."
        )
    if not path.parent.is_dir():
        raise InputError(f"{path} is in a folder that does not exist. Make it first.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    if path.exists() and any(one and is_file(str(one)) and path.samefile(one) for one in inputs):
        raise InputError(f"{path} is also an input, and would be lost. Choose another name.")
