"""The files that the browser sent, and those that it may fetch. It knows each by its digest."""

import hashlib
import io
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypedDict

from evenhand.problems.errors import InputError

MOST_BYTES = 1_000_000_000
MOST_BYTES_IN_ALL = 5_000_000_000
_PIECE = 1 << 20
_MOST_LETTERS = 60  # At four bytes each, they still make a file's name.
# What some system refuses in a name, or takes for a folder or a device; and a flag's dash.
_UNSAFE = re.compile(
    r'[\x00-\x1f\ud800-\udfff<>:"/\\|?*]|^[-. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))',
    re.I,
)


class File(TypedDict):
    id: str
    name: str


@dataclass(frozen=True)
class Uploads:
    """A folder of files that never change. Each keeps its name, which messages and reports show."""

    folder: Path

    def add(self, name: str, content: IO[bytes] | bytes) -> File:
        stream = io.BytesIO(content) if isinstance(content, bytes) else content
        name = _UNSAFE.sub("_", name[-_MOST_LETTERS:]) or "data"
        digest, room = hashlib.sha256(name.encode() + b"\0"), self._room()
        with tempfile.TemporaryDirectory(dir=self.folder) as drafts:
            draft = Path(drafts, name)
            with draft.open("wb") as target:
                while piece := stream.read(_PIECE):
                    digest.update(piece)
                    check_size(name, target.tell() + len(piece), room)
                    target.write(piece)
            path = self.folder / digest.hexdigest() / name
            path.parent.mkdir(exist_ok=True)
            if not path.exists():
                draft.replace(path)
        return File(id=path.parent.name, name=name)

    def add_copy(self, path: Path) -> File:
        with path.open("rb") as stream:
            return self.add(path.name, stream)

    def add_written(self, name: str, write: Callable[[Path], object]) -> File:
        """Add the file that `write` makes. Writers take a path, whose ending picks the format."""
        with tempfile.TemporaryDirectory(dir=self.folder) as drafts:
            write(Path(drafts, name))
            return self.add_copy(Path(drafts, name))

    def path(self, file: Any) -> Path:
        """Find a file by its digest alone, so that no text of the browser's becomes a path."""
        digest = str(file.get("id")) if isinstance(file, dict) else ""
        if re.fullmatch("[0-9a-f]{64}", digest):
            for path in self.folder.glob(f"{digest}/*"):
                return path
        raise InputError("That file is no longer here. Open it again.")

    def without_folders(self, text: str) -> str:
        """Call the files in a message by their names."""
        return re.sub(re.escape(str(self.folder)) + r"[/\\][0-9a-f]{64}[/\\]", "", text)

    def _room(self) -> int:
        kept = self.folder.glob("?" * 64 + "/*")
        return MOST_BYTES_IN_ALL - sum(path.stat().st_size for path in kept)


def check_size(name: str, size: int, room: int = MOST_BYTES_IN_ALL) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{name} is beyond the page's limit of {MOST_BYTES / 1e9:g} GB for a file. Pack it "
            "with gzip, or keep fewer games."
        )
    if size > room:
        raise InputError(
            f"The files that were opened have reached the limit of {MOST_BYTES_IN_ALL / 1e9:g} GB "
            "in all. Save your work, and start evenhand again."
        )
