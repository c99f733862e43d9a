"""What the text of a cell means: a number in any usual spelling, a score, a gap or a name."""

import json
import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats, Mask, number_or_none
from evenhand.reading.text.grid import TextGrid, Texts, shorten


class Kind(IntEnum):
    EMPTY = 0
    GAP = 1  # A mark for "unknown" or "does not apply".
    MIRROR = 2
    TEXT = 3
    NUMBER = 4
    PERCENT = 5
    MULTIPLE = 6
    SCORE = 7  # Games won and lost, or a win rate with its number of games.
    DATE = 8
    PAIR = 9  # Both players' payoffs.


_GAPS = {"?", "??", ".", "n/a", "na", "n.a.", "#n/a", "nan", "null", "none", "tbd"}
_MIRRORS = {"mirror", "mirror match", "x", "×", "\\", "/", "*"}
_DASHES = str.maketrans(
    dict.fromkeys("−–—\u2010\u2011", "-") | {"\u2044": "/", "\u066b": ".", "\u066a": "%"}
)

_MONTH = r"(?:jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DATE = re.compile(
    rf"(?:(?:19|20)\d\d-\d\d-\d\d|\d{{1,4}}/\d\d?/\d{{1,4}}|\d\d?\.\d\d?\.(?:\d\d|\d{{4}})"
    rf"|\d\d?-\d\d?-\d{{4}}|0\d-\d\d-\d\d|\d\d?[-./ ]+{_MONTH}(?:[- ]\d+)?"
    rf"|{_MONTH}[- ]\d\d?(?:,? \d{{4}})?|\d\d?月\d\d?日)(?:[ t]\d\d?:[\d:.]+)?"
    r"|(?:0\d:\d\d|\d\d?:0\d|\d\d?:\d\d:\d\d)(?: ?[ap]m)?"  # The time made out of 6:4.
)
_COUNT = r"(\d{1,12}(?:[.,]\d+)?)"
_RECORD = rf"{_COUNT} ?[-:] ?{_COUNT}(?: ?[-:] ?{_COUNT})?"
_SHARE = r"[\d.,]+ ?%"
_SCORE = re.compile(rf"(?:{_SHARE} ?\(?)?{_RECORD}(?:\)| ?\( ?{_SHARE} ?\))?")
_RATE_AND_GAMES = re.compile(
    rf"(?P<rate>{_SHARE}|[01]?[.,]\d+)(?: ?[(\[] ?| of | ?[/|] ?| (?=n ?=|[\d.,]+ ?[gm]))"
    r"(?:n ?= ?)?(?P<games>\d{1,12}|[1-9]\d{0,2}(?:[,. ]\d{3})+) ?(?:games?|match(?:es)?)? ?[)\]]?"
)
_PAYOFF = r"[+-]?[\d.]+(?:/\d+|e[+-]?\d+)?"
_PAIR = re.compile(rf"[(\[]? ?({_PAYOFF}) ?[,;] ?({_PAYOFF}) ?[)\]]?")
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
_AMBIGUOUS_NUMBER = re.compile(r"\s*[+−-]?[1-9]\d{0,2}[.,]\d{3}\s*%?\s*")
_LONGEST_VALUE = 400
_CHUNK = 50_000
_NESTED = (list, tuple, set, frozenset, dict, np.ndarray)


def exact_text(number: str) -> str:
    """A stored number as text that no guess about thousands separators can change."""
    return f"{number}0" if _AMBIGUOUS_NUMBER.fullmatch(number) else number


def cell_text(item: object) -> str:
    """A stored value as the text of a cell. A list, an array or an object becomes JSON."""
    if isinstance(item, float):
        return "" if math.isnan(item) else exact_text(repr(float(item)).removesuffix(".0"))
    if isinstance(item, _NESTED):
        return json.dumps(_plain(item), ensure_ascii=False, default=str)
    return "" if item is None else str(item)


def _plain(item: object) -> object:
    """A nested value in JSON's types, with whole numbers as integers and NaN as None."""
    if isinstance(item, np.ndarray | np.generic):
        item = item.tolist()
    if isinstance(item, dict):
        return {str(key): _plain(value) for key, value in item.items()}
    if isinstance(item, set | frozenset):
        item = sorted(item, key=str)
    if isinstance(item, list | tuple):
        return list(map(_plain, item))
    if isinstance(item, float) and not math.isfinite(item):
        return None
    return int(item) if isinstance(item, float) and item.is_integer() else item


def plain_number(cell: str, decimal: str) -> str | None:
    """The cell as `to_number` reads it, with no percent sign or separators. None if no number."""
    if len(cell) > _LONGEST_VALUE:
        return None
    text = _tidy(cell).removeprefix("'")
    percent = text.endswith("%")
    text = text.removesuffix("%").rstrip()
    if mixed := re.fullmatch(r"([+-]?)(\d+) (\d\d?)/(\d\d?)", text):
        sign, whole, top, bottom = mixed.groups()
        text = f"{sign}{int(whole) * int(bottom) + int(top)}/{bottom}"
    if _GROUPED[decimal].fullmatch(text):
        text = re.sub(rf"[^\d+{decimal}-]", "", text)
    text = text.replace(",", ".")
    if (number := number_or_none(text)) is None:
        return None
    if not percent:
        return text
    # Dividing a float by 100 would make 55.1% differ from 0.551.
    digits = text if re.fullmatch(r"[+-]?[\d.]+", text) else f"{Decimal(repr(number)):f}"
    return repr(float(f"{digits}e-2"))


def _tidy(cell: str) -> str:
    if not cell.isascii():
        cell = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", cell)
        if not re.search("[²³¹⁰-⁹]", cell):  # Or a footnote's mark would become a digit.
            cell = unicodedata.normalize("NFKC", cell)
        cell = re.sub("[\u200b-\u200f\ufeff]", "", cell).translate(_DASHES)
    return cell.strip()


@lru_cache(maxsize=4096)
def _meaning(cell: str, decimal: str) -> tuple[Kind, float]:
    if (plain := plain_number(cell, decimal)) is not None:
        kind = Kind.PERCENT if "%" in _tidy(cell) else Kind.NUMBER
        return kind, number_or_none(plain) or 0.0
    text = _tidy(cell).casefold()
    if not text.strip("-_") or text in _GAPS:
        return Kind.GAP if text else Kind.EMPTY, math.nan
    if text in _MIRRORS:
        return Kind.MIRROR, math.nan
    if len(text) > _LONGEST_VALUE:
        return Kind.TEXT, math.nan
    factor = re.fullmatch(r"(.+)[x×]|[x×](.+)", text)
    if factor and (plain := plain_number(factor[1] or factor[2], decimal)):
        return Kind.MULTIPLE, number_or_none(plain) or 0.0
    if _DATE.fullmatch(text):
        return Kind.DATE, math.nan
    if score(cell):
        return Kind.SCORE, math.nan
    return Kind.PAIR if pair(cell) else Kind.TEXT, math.nan


def _halves_as_decimals(score: str) -> str:
    return re.sub(r"(?<!\d)(?:(\d+) )?1/2(?!\d)", lambda half: f"{half[1] or 0}.5", score)


def is_value(cell: str) -> bool:
    return _meaning(cell, ".")[0] >= Kind.NUMBER


@lru_cache(maxsize=4096)
def score(cell: str) -> tuple[float, ...]:
    """The games won, lost and drawn in a cell, or () if it gives none.

    The draws are NaN in such a cell as 6-4, which may be a ratio instead.
    """
    text = _halves_as_decimals(" ".join(_tidy(cell).casefold().removeprefix("'").split()))
    if match := _SCORE.fullmatch(text):
        return tuple(float((part or "nan").replace(",", ".")) for part in match.groups())
    if match := _RATE_AND_GAMES.fullmatch(text):
        rate = number_or_none(plain_number(match["rate"].replace(",", "."), "."))
        games = int(re.sub(r"\D", "", match["games"]))
        if rate is not None and rate <= 1:
            return round(rate * games, 9), round((1 - rate) * games, 9), 0.0
    return ()


def is_rate_with_interval(cell: str) -> bool:
    """Whether it is such a cell as 60% (55-65), whose numbers are no games won and lost."""
    share, record = re.search(_SHARE, _tidy(cell)), score(cell)
    if not (share and record and math.isnan(record[2])):
        return False
    rate, (low, high, _) = number_or_none(share[0].strip("% ").replace(",", ".")) or 0, record
    return 0 < low < rate < high <= 100 and abs(rate - 100 * low / (low + high)) > 1


def is_rate_with_games(cell: str) -> bool:
    return _RATE_AND_GAMES.fullmatch(" ".join(_tidy(cell).casefold().split())) is not None


def pair(cell: str) -> tuple[float, float] | None:
    """The two payoffs in such a cell as (2, -2)."""
    match = _PAIR.fullmatch(_tidy(cell))
    first, second = map(number_or_none, match.groups()) if match else (None, None)
    return None if first is None or second is None else (first, second)


def decimal_mark(grid: TextGrid, advice: str) -> str:
    """The grid's decimal mark. Only numbers such as 1,234 need it, and the others reveal it."""
    has_commas = grid.meanings is None and has_comma_numbers(grid.text)
    if not has_commas and not grid.has_semicolons:
        return "."
    marks, unclear = set(), None
    for cell in dict.fromkeys(chain(_containing(grid.text, ","), _containing(grid.text, "."))):
        if _AMBIGUOUS_NUMBER.fullmatch(cell):
            unclear = unclear or cell
        elif _is_number(cell):
            last = max(",.", key=cell.rfind)
            marks.add(last if cell.count(last) == 1 else ".,".replace(last, ""))
            if not has_commas and "." in marks:
                return "."
    if len(marks) == 1 or unclear is None:
        return min(marks, default=".")
    line = grid.lines[np.argwhere(grid.text == unclear)[0, 0]]
    raise InputError(
        f"On line {line}, {shorten(unclear)} may have a decimal mark or a thousands separator. "
        f"{advice}"
    )


def has_comma_numbers(text: Texts) -> bool:
    return any(map(_is_number, _containing(text, ",")))


def _is_number(cell: str) -> bool:
    return any(plain_number(cell, mark) for mark in ",.")


def _containing(text: Texts, mark: str) -> Iterator[str]:
    flat = text.reshape(-1)
    for start in range(0, flat.size, _CHUNK):
        chunk = flat[start : start + _CHUNK]
        yield from chunk[np.strings.find(chunk, mark) >= 0].tolist()


@dataclass(frozen=True)
class Cells:
    """A table's text, the kind of each cell, and its number or NaN."""

    text: Texts
    kinds: NDArray[np.int8]
    numbers: Floats

    @cached_property
    def filled(self) -> Mask:
        return self.kinds > Kind.EMPTY.value

    @cached_property
    def values(self) -> Mask:
        return self.kinds >= Kind.NUMBER.value

    @cached_property
    def words(self) -> Mask:
        return self.are(Kind.TEXT)

    def are(self, kind: Kind) -> Mask:
        return np.equal(self.kinds, kind.value)  # A plain int spares NumPy from widening them.

    def part(self, rows: list[int], cols: list[int]) -> "Cells":
        down, across = _as_slice(rows), _as_slice(cols)
        text, kinds = self.text[down][:, across], self.kinds[down][:, across]
        return Cells(text, kinds, self.numbers[down][:, across])


def _as_slice(indices: list[int]) -> slice | list[int]:
    """A slice if the indices are consecutive, since slicing does not copy a large grid."""
    is_run = bool(indices) and indices == list(range(indices[0], indices[-1] + 1))
    return slice(indices[0], indices[-1] + 1) if is_run else indices


def classify(grid: TextGrid, decimal: str) -> Cells:
    if grid.meanings is not None:
        return Cells(grid.text, *grid.meanings)
    flat = grid.text.reshape(-1)
    kinds, numbers = np.zeros(flat.size, np.int8), np.full(flat.size, np.nan)
    digits = "0123456789+-eE ." if decimal == "." else "0123456789+-eE "
    for start in range(0, flat.size, _CHUNK):
        chunk = slice(start, start + _CHUNK)
        text, kind, number = flat[chunk], kinds[chunk], numbers[chunk]
        # NumPy converts plain decimals at once, unless something like 6-4 is among them.
        plain = (np.strings.lstrip(text, digits) == "") & (np.strings.strip(text, "- ") != "")
        with suppress(ValueError):
            number[plain] = text[plain].astype(float)
        kind[np.isfinite(number)] = Kind.NUMBER
        rest = (kind == Kind.EMPTY) & (text != "")
        if rest.any():
            meanings = [_meaning(cell, decimal) for cell in text[rest].tolist()]
            kind[rest], number[rest] = zip(*meanings, strict=True)
    return Cells(grid.text, kinds.reshape(grid.text.shape), numbers.reshape(grid.text.shape))
