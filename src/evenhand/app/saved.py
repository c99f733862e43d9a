"""A piece of work as one file: a zip archive of work.json and of the files that it names.

In format 1, work.json has `format`, `work` and `scenarios`, each of which has a `name` and a
`work`. A work has the kind of `data`, its `file`, the `reading` options, the `job` that is shown,
and by job the `options` that are filled in. A file is {"id": ID, "name": NAME}, kept as files/ID.
"""

import json
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from evenhand.app.forms import OFFERED, checked_form
from evenhand.app.uploads import File, Uploads, check_size
from evenhand.jobs.statement import Data
from evenhand.problems.errors import InputError

FORMAT = 1
SUFFIX = ".evenhand"
_INDEX = "work.json"
_MOST_INDEX_BYTES = 20_000_000
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    LookupError,
    ValueError,
    TypeError,
)


def save(saved: dict[str, Any], uploads: Uploads) -> File:
    """Pack the work, its scenarios and their files, for the browser to fetch."""
    paths: set[Path] = set()
    document = _checked(saved)
    _with_files(document, lambda file: paths.add(uploads.path(file)))
    with tempfile.TemporaryFile(dir=uploads.folder) as packed:
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(_INDEX, json.dumps({"format": FORMAT, **document}, indent=1))
            for path in sorted(paths):
                archive.write(path, f"files/{path.parent.name}")
        packed.seek(0)
        return uploads.add(uploads.path(document["work"]["file"]).stem + SUFFIX, packed)


def is_saved_work(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def opened(path: Path, uploads: Uploads) -> dict[str, Any]:
    """Return the work and its scenarios, with their files among the uploads."""
    try:
        with zipfile.ZipFile(path) as archive:

            @cache
            def unpack(digest: str, name: str) -> File:
                member = archive.getinfo(f"files/{digest}")
                check_size(name, member.file_size)
                with archive.open(member) as stream:
                    return uploads.add(name, stream)

            with archive.open(_INDEX) as index:
                document = json.loads(index.read(_MOST_INDEX_BYTES))
            if document["format"] != FORMAT:
                raise InputError(f"{path.name} is of a later format than this one reads. Upgrade.")
            return dict(_with_files(_checked(document), lambda x: unpack(x["id"], x["name"])))
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(
            f"{path.name} is damaged, or is not work that evenhand saved. Open another copy."
        ) from None


def _checked(document: dict[str, Any]) -> dict[str, Any]:
    scenarios = [
        {"name": str(one["name"]), "work": _checked_work(one["work"])}
        for one in document["scenarios"]
    ]
    return {"work": _checked_work(document["work"]), "scenarios": scenarios}


def _checked_work(work: dict[str, Any]) -> dict[str, Any]:
    offer = OFFERED[work["job"]].offer
    if offer is None or offer.data != Data[work["data"]]:
        raise ValueError("The job does not fit the data.")
    return {
        "data": work["data"],
        "file": File(id=str(work["file"]["id"]), name=str(work["file"]["name"])),
        "reading": checked_form(work["reading"]),
        "job": work["job"],
        "options": {job: checked_form(form) for job, form in dict(work["options"]).items()},
    }


def _with_files(part: Any, replacement: Callable[[Any], Any]) -> Any:
    """Copy a document, with each of its files replaced."""
    if isinstance(part, list):
        return [_with_files(item, replacement) for item in part]
    if not isinstance(part, dict):
        return part
    if part.keys() == {"id", "name"}:
        return replacement(part)
    return {key: _with_files(item, replacement) for key, item in part.items()}
