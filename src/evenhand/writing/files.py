"""Files that are written whole or not at all, and the checks that come first."""

import os
import re
import stat
import sys
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from evenhand.problems.errors import InputError, unwritable
from evenhand.problems.game import Game
from evenhand.problems.messages import listing
from evenhand.reading import is_file
from evenhand.reading.text.grid import shorten

_SURROGATES = "\ud800-\udfff"


def check_output(path: Path, suffixes: Sequence[str], inputs: Iterable[Path | str | None]) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(
            f"{path} names no format for this. End the name in {listing(suffixes, last='or')}."
        )
    check_place(path, inputs, str(path))


def check_place(path: Path, inputs: Iterable[str | Path | None], what: str) -> None:
    """Refuse a file that can't be written, or is one of `inputs`. Messages call it `what`."""
    try:
        path = _real_path(path)
        if not path.parent.is_dir():
            raise InputError(f"{what} is in a folder that does not exist. Make it first.")
        if path.is_dir():
            raise InputError(f"{what} is a folder. Choose another name.")
        if not os.access(path.parent, os.W_OK):
            raise InputError(f"{what} is in a folder that can't be written to. Choose another.")
        if not path.exists():
            return
        is_named = any(name and is_file(name) and path.samefile(name) for name in inputs)
        if is_named or _is_standard_input(path):
            raise InputError(f"{what} is also an input, and would be lost. Choose another name.")
        # `save` renames a draft, which would replace even a device or a read-only file.
        if not path.is_file():
            raise InputError(f"{what} is not an ordinary file. Choose another name.")
        if not os.access(path, os.W_OK):
            raise InputError(f"{what} is read-only. Choose another name.")
    except OSError as error:
        raise unwritable(what, error) from None


@contextmanager
def drafting(path: Path) -> Iterator[None]:
    """Turn the failure of a library's temporary file into an error that names this path."""
    try:
        yield
    except OSError as error:
        raise unwritable(f"A temporary file for {path}", error) from None


def _real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links.


def _is_standard_input(path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(sys.stdin.fileno()), path.stat())
    except (AttributeError, OSError, ValueError):  # It is missing, closed or no real stream.
        return False


def save(content: str | bytes, path: Path, what: str) -> None:
    if isinstance(content, str):
        # Without a byte order mark, Excel reads a CSV file in the system's own encoding.
        needs_mark = path.suffix.lower() == ".csv" and not content.isascii()
        content = content.encode("utf-8-sig" if needs_mark else "utf-8", "backslashreplace")
    path = _real_path(path)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        if path.exists():  # A private file stays private.
            draft.touch()
            draft.chmod(stat.S_IMODE(path.stat().st_mode))
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise unwritable(what, error) from None
    finally:
        draft.unlink(missing_ok=True)


def check_names(game: Game, allows_nul: bool = False) -> None:
    """Refuse a name that would keep the chart from reading back."""
    unfit = re.compile(f"[{_SURROGATES}]" if allows_nul else f"[\0{_SURROGATES}]")
    for name in (*game.rows, *game.cols):
        if found := unfit.search(name):
            raise InputError(
                f"The name {shorten(name)} holds {found[0]!a}, which this file can't. Rename it."
            )
