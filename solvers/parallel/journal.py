"""Work that is saved as it ends: a header, and then lines of JSON."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from evenhand.problems.errors import InputError, unwritable


class JournalFile:
    """A file that is only appended to. On opening, a half-written last line is removed.

    Attributes:
        format: That of its header, which may be any from 1 to `version`.
        entries: The objects that it held when it was opened, by line. A damaged one is empty.
    """

    def __init__(self, path: Path, kind: str, version: int, contents: str) -> None:
        self.path = path
        header = json.dumps({"kind": kind, "format": version}).encode() + b"\n"
        try:
            with path.open("a+b") as file:
                file.seek(0)
                content = file.read()
                whole = content[: content.rfind(b"\n") + 1]
                first, *rest = [_object(line) for line in whole.splitlines()] or [{}]
                if not header.startswith(content):
                    self._check(first, kind, version, contents)
                file.truncate(len(whole))
                file.write(b"" if whole else header)
        except OSError as error:
            raise unwritable(str(path), error) from None
        self.format: int = first.get("format", version)
        self.entries = dict(enumerate(rest, 2))

    def add(self, entries: Iterable[dict[str, Any]]) -> None:
        lines = "".join(json.dumps(entry, allow_nan=False) + "\n" for entry in entries)
        try:
            with self.path.open("ab") as file:
                file.write(lines.encode())
        except OSError as error:
            raise unwritable(str(self.path), error) from None

    def damaged(self, line: int, work: str) -> InputError:
        return InputError(f"{self.path}: line {line} is damaged. Delete it, to repeat {work}.")

    def _check(self, header: dict[str, Any], kind: str, version: int, contents: str) -> None:
        if header.get("kind") != kind:
            raise InputError(f"{self.path} exists, and holds no {contents}. Choose another name.")
        if header.get("format") not in range(1, version + 1):
            raise InputError(
                f"{self.path}: its format is {header.get('format')!r}. Upgrade evenhand, which "
                f"reads {version}."
            )


def _object(line: bytes) -> dict[str, Any]:
    try:
        found = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
