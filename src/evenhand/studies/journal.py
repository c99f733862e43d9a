"""Runs saved as they come: a header, and then one line of JSON for each."""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from evenhand.problems.errors import InputError
from evenhand.studies.runs import Run
from evenhand.writing.files import unwritable

FORMAT = 1
_KIND = "evenhand study runs"
_HEADER = json.dumps({"kind": _KIND, "format": FORMAT}).encode() + b"\n"


class Journal:
    """It only appends. All that it ever removes is the torn end of its own last line."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with path.open("a+b") as file:
                file.seek(0)
                content = file.read()
                whole = content[: content.rfind(b"\n") + 1]
                is_new = _HEADER.startswith(content)
                self.runs = {} if is_new else self._parsed(whole.splitlines())
                file.truncate(len(whole))
                file.write(b"" if whole else _HEADER)
        except OSError as error:
            raise self._unwritable(error) from None

    def add(self, fingerprint: str, run: Run) -> None:
        line = json.dumps({"fingerprint": fingerprint, "run": asdict(run)}, allow_nan=False)
        try:
            with self._path.open("ab") as file:
                file.write(line.encode() + b"\n")
        except OSError as error:
            raise self._unwritable(error) from None

    def _parsed(self, lines: list[bytes]) -> dict[str, Run]:
        header = _object(lines[0]) if lines else {}
        if header.get("kind") != _KIND:
            raise InputError(
                f"{self._path} exists, and holds no runs of a study. Choose another name."
            )
        if header.get("format") != FORMAT:
            raise InputError(
                f"{self._path}: its format is {header.get('format')!r}. Upgrade evenhand, which "
                f"reads {FORMAT}."
            )
        runs = {}
        for number, line in enumerate(lines[1:], 2):
            saved = _object(line)
            try:
                runs[saved["fingerprint"]] = _run(saved["run"])
            except (KeyError, TypeError):
                raise InputError(
                    f"{self._path}: line {number} is damaged. Delete it, to repeat that run."
                ) from None
        return runs

    def _unwritable(self, error: OSError) -> InputError:
        return unwritable(str(self._path), error)


def _object(line: bytes) -> dict[str, Any]:
    try:
        found = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _run(saved: dict[str, Any]) -> Run:
    items: dict[str, Any] = {key.name: saved[key.name] for key in fields(Run) if key.name in saved}
    items["shape"], items["hp"] = tuple(items["shape"]), items["hp"] and tuple(items["hp"])
    return Run(**items)
