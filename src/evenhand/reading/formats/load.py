"""From a path, standard input or a DataFrame to a grid. Content decides the format, not names."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeAlias

from evenhand.problems.errors import InputError, errors_about
from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.reading.formats import (
    arrays,
    delimited,
    documents,
    gambit,
    markup,
    parquet,
    pgn,
    round_trip,
)
from evenhand.reading.formats.workbooks import calamine_, xlsx
from evenhand.reading.options import Options
from evenhand.reading.sizes import check_size
from evenhand.reading.text.grid import TextGrid

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"

GZIP = b"\x1f\x8b"
SIGNATURES = _ZIP, _OLE, _NPY = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x93NUMPY"
_ENOUGH_ASCII = 1_000_000
_USUAL_PACKING = 30  # Few real tables unpack to more times their size.
_GUESS = "Took the text as"
_GUESSES: ContextVar[list[str]] = ContextVar("guesses")  # The notes on a source's encoding.
_FENCE = re.compile(r"^```\w*(?=\r?$)", re.MULTILINE)


def source_name(source: object) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else str(source)
    if hasattr(source, "columns") and hasattr(source, "index"):
        return "the DataFrame"
    raise InputError(f"A {type(source).__name__} is not a path. Give a file's name or a DataFrame.")


@contextmanager
def errors_naming(source: object, notes: Iterable[str] = ()) -> Iterator[str]:
    """Put the source's name in front of each `InputError`, and any guess of its encoding after it.

    The guess is one that `decode` makes inside, or has made earlier and left among `notes`.
    """
    guesses = [note for note in notes if note.startswith(_GUESS)]
    token = _GUESSES.set(guesses)
    with errors_about(name := source_name(source)):
        try:
            yield name
        except InputError as error:
            if not guesses:
                raise
            raise InputError(f"{error} {guesses[0]}") from None
        finally:
            _GUESSES.reset(token)


def read_if_pipe(source: Source) -> "Source | bytes":
    """The content of a pipe, which can be read only once. Any other source stays as it is."""
    if not isinstance(source, str | os.PathLike):
        return source
    # Unlike Path.is_file, this takes any text, however long.
    return source if source != "-" and os.path.isfile(source) else unpacked(source)  # noqa: PTH113


def is_parquet(content: bytes) -> bool:
    return content.startswith(b"PAR1") and not content[4:5].decode("latin-1").isprintable()


def load(source: "Source | bytes", options: Options, notes: list[str]) -> TextGrid | Floats | Game:
    """A grid of text, unless the source holds only numbers, or a Gambit game."""
    if not isinstance(source, str | os.PathLike | bytes):
        _allow_only(options, "a DataFrame")
        return arrays.from_frame(source)
    content = source if isinstance(source, bytes) else unpacked(source)
    if content.startswith(_ZIP):
        _allow_only(options, "a workbook", "sheet", "range")
        return xlsx.read(content, options, notes)
    if content.startswith(_OLE):
        _allow_only(options, "a workbook", "sheet", "range")
        return calamine_.read(content, options, notes)
    if content.startswith(_NPY):
        _allow_only(options, "a NumPy array")
        return arrays.from_npy(content)
    if is_parquet(content):
        _allow_only(options, "a Parquet file")
        return parquet.read(content)
    text = decode(content, options, notes)
    del content
    return parsed(text, options, notes)


def _allow_only(options: Options, container: str, *keywords: str) -> None:
    """Refuse the options about a file's format, except `keywords`, which this format takes."""
    if "sheet" not in keywords:
        options.refuse("It has no sheets", ["sheet"])
    options.refuse(f"It is {container}", {"range", "separator", "encoding"} - set(keywords))


def encoding_of(content: bytes) -> str:
    import chardet

    guess = chardet.detect(
        content,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=_ENOUGH_ASCII if content.isascii() else len(content) + 1,
        prefer_superset=False,
        compat_names=False,
    )["encoding"]
    # chardet has no answer for text that begins like a picture, with a name such as BMX.
    return "utf-8" if guess is None or guess == "ascii" else guess


def decode(content: bytes, options: Options, notes: list[str]) -> str:
    """The text of a file, with a note if its encoding is a guess."""
    encoding = encoding_of(content) if options.encoding is None else options.encoding
    otherwise = ""
    if options.offers("encoding"):
        otherwise = f", or name its encoding with {option('encoding')}"
    try:
        text = content.decode(encoding)
    except (LookupError, TypeError):
        raise InputError(
            f"{option('encoding', encoding)} is unknown. Try utf-8 or cp1252."
        ) from None
    except ValueError:
        raise InputError(
            f"It is not text in {encoding}. Save it as CSV UTF-8{otherwise}."
        ) from None
    if "\0" in text:
        raise InputError(
            f"It holds NUL bytes, so it is damaged or not text. Save it as CSV UTF-8{otherwise}."
        )
    if options.encoding is None and encoding not in ("utf-8", "utf-8-sig", "utf-16", "utf-32"):
        advice = "save the file as UTF-8"
        if options.offers("encoding"):
            advice = f"name the right one with {option('encoding')}"
        notes.append(f"{_GUESS} {encoding}. If that guess of its encoding is wrong, {advice}.")
        _GUESSES.get([]).append(notes[-1])
    # DOS programs end a file with Ctrl-Z.
    return text.lstrip("\ufeff").rstrip("\x1a")


def parsed(text: str, options: Options, notes: list[str]) -> TextGrid | Floats | Game:
    if text.startswith(f"{round_trip.CORNER},") and not (options.separator or options.range):
        _allow_only(options, "CSV", "encoding")
        return round_trip.csv_grid(text)
    if "`" in text:  # Pasted from a code block.
        text = _FENCE.sub("", text)
    if pgn.is_pgn(text):
        _allow_only(options, "PGN", "encoding")
        return pgn.read(text)
    if markup.has_markdown_table(text):
        _allow_only(options, "Markdown", "encoding", "sheet")
        return markup.read_markdown(text, options, notes)
    if gambit.is_nfg(text):
        _allow_only(options, "a Gambit game", "encoding")
        return gambit.read(text)
    if options.separator is None and (found := documents.read(text, notes)) is not None:
        _allow_only(options, "JSON, or printed by Python", "encoding")
        return found
    if markup.is_html(text):
        _allow_only(options, "a web page", "encoding", "sheet")
        return markup.read_html(text, options, notes)
    _allow_only(options, "CSV", "encoding", "separator", "range")
    return delimited.read(text, options)


def unpacked(path: str | os.PathLike[str]) -> bytes:
    """Read a file, and unpack it if it is gzip. One that expands hugely is measured first."""
    content = stored(path)
    if not content.startswith(GZIP):
        return content
    try:
        kept, size, usual = [], 0, _USUAL_PACKING * len(content)
        for piece in _pieces(gzip.GzipFile(fileobj=io.BytesIO(content))):
            size += len(piece)
            if size <= usual:
                kept.append(piece)
        return b"".join(kept) if size <= usual else gzip.decompress(content)
    except (OSError, EOFError, zlib.error):
        raise InputError("It is a gzip file that is damaged or cut short. Pack it again.") from None


def stored(path: str | os.PathLike[str]) -> bytes:
    """Read a file or a pipe as it is, up to the limit on its size."""
    if "\0" in str(path):
        raise InputError("It is not a valid path. Check it.")
    try:
        if path == "-":
            if not hasattr(sys.stdin, "buffer"):  # It is None in a program without a console.
                raise InputError("This program has no standard input. Give the name of a file.")
            return b"".join(_pieces(sys.stdin.buffer))
        check_size(bytes=Path(path).stat().st_size)
        with Path(path).open("rb") as stream:
            return stream.read() if Path(path).is_file() else b"".join(_pieces(stream))
    except OSError as error:
        raise InputError(f"It can't be read: {error.strerror}. Check the path.") from None


def _pieces(stream: BinaryIO | gzip.GzipFile) -> Iterator[bytes]:
    """Read in pieces, since a pipe does not tell its size and may have no end."""
    size = 0
    while piece := stream.read(1 << 20):
        size += len(piece)
        check_size(bytes=size)
        yield piece


class NotAPath(str):
    """Text that is never taken for the name of a file, such as what a browser sends."""

    __slots__ = ()


def is_file(name: str | os.PathLike[str]) -> bool:
    if isinstance(name, NotAPath):
        return False
    try:
        return Path(name).exists() and not Path(name).is_dir()
    except OSError:  # A long list of weights is no valid file name.
        return False
