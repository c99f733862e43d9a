"""Names and headings: tidying them, and telling when two are the same."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key, suggestion

# A spreadsheet runs a cell that begins with one of these, so written names get an apostrophe.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")

_CACHED_NAMES = 16_384  # The names of the largest chart.
_TOTALS = re.compile(
    r"(?:sub)?totals?|sums?|averages?|avg|mean|median|overall|σ|ø"
    r"|summe|(?:ins)?gesamt|(?:durch)?schnitt|mittelwert|somme|moyenne|totale|totaal|gemiddelde"
    r"|suma|somm?a|promedio|m[eé]dia|итого|всего|сумма|среднее|合計|合计|总计|總計|平均|합계|평균"
)
_QUALIFIERS = re.compile(
    r"grand|rows?|cols?|columns?|weighted|all|of|the|vs|field|per|scores?|wins?|rate|winrate|wr"
    r"|payoffs?|values?|points?|results?|matchups?|games"
)
_REMARK_HEADING = re.compile(
    r"(?:\w+_)?(?:notes?|comments?|remarks?|description|key|legend|source|tier|rank|grade|type"
    r"|class|role|group|category|id|name|author|patch|version|url|link)"
)


def clean_name(cell: str) -> str:
    return unguarded(unicodedata.normalize("NFC", cell).strip())


def unguarded(cell: str) -> str:
    """Drop the apostrophe that kept a spreadsheet from running the cell as a formula."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell


@lru_cache(maxsize=_CACHED_NAMES)
def heading_key(cell: str) -> str:
    """Normalize a heading, so that "Damage dealt", "damage-dealt" and "damageDealt" are equal."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", cell))
    return re.sub(r"[\W_]+", "_", words.casefold()).strip("_")


@lru_cache(maxsize=_CACHED_NAMES)
def is_total(cell: str) -> bool:
    """Whether it names a summary and nothing else, as "Avg. payoff" and "Total (all)" do."""
    words = heading_key(re.sub(r"(?<=\w)[ .]*\(.*\)", "", cell[:200])).split("_")
    rest = [word for word in words if not _TOTALS.fullmatch(word)]
    return len(rest) < len(words) and all(map(_QUALIFIERS.fullmatch, rest))


def mentions_total(cell: str) -> bool:
    """Whether it could name a summary, as "Total damage" and "Row min" could."""
    words = heading_key(cell).split("_")
    return any(_TOTALS.fullmatch(x) or x in ("min", "max", "minimum", "maximum") for x in words)


def is_remark_heading(cell: str) -> bool:
    return _REMARK_HEADING.fullmatch(heading_key(cell)) is not None


def abbreviates(short: str, long: str) -> bool:
    """Whether `short` is letters of `long` in order, from the start of a word: DG for DeGrey."""
    letters, words = heading_key(short).replace("_", ""), heading_key(long).split("_")
    start = next((i for i, word in enumerate(words) if letters and word[:1] == letters[0]), None)
    rest = iter("".join(words[start:]))
    return start is not None and all(letter in rest for letter in letters)


def first_spellings(names: Iterable[str]) -> dict[str, str]:
    """For each name, the first of those that differ from it only in case or spacing."""
    first: dict[str, str] = {}
    return {name: first.setdefault(name_key(name), name) for name in dict.fromkeys(names)}


class SharedRenames(dict[str, str]):
    """Renames for several files. Only one need have each name, so check `seen` after them all."""

    def __init__(self, renames: Mapping[str, str]) -> None:
        super().__init__(renames)
        self.seen: list[str] = []


def check_renames(renames: Mapping[str, str], names: list[str]) -> None:
    present = set(map(name_key, names))
    for old in map(str, renames):
        if name_key(old) not in present:
            hint = suggestion(old, names) or " Check its spelling."
            raise InputError(f"There is no {old!r} to rename.{hint}")


def spellings(
    cells: Iterable[str], rename: Mapping[str, str] | None, notes: list[str]
) -> dict[str, str]:
    """A chart's name for each cell: tidied, renamed, and in its first spelling."""
    cleaned = {cell: " ".join(clean_name(cell).split()) for cell in dict.fromkeys(cells)}
    renamed = {name_key(str(old)): str(new) for old, new in (rename or {}).items()}
    if isinstance(rename, SharedRenames):
        rename.seen += cleaned.values()
    else:
        check_renames(rename or {}, list(cleaned.values()))
    new = {cell: renamed.get(name_key(name)) for cell, name in cleaned.items()}
    first = first_spellings(new[cell] or name for cell, name in cleaned.items())
    names = {cell: first[new[cell] or name] for cell, name in cleaned.items()}
    as_first_typed: dict[str, str] = {}
    merged = []
    for cell, name in names.items():
        typed = as_first_typed.setdefault(name, new[cell] or cell)
        if cell != typed and new[cell] is None:
            merged.append(f"{cell!r} with {typed!r}")
    if merged:
        notes.append(f"Merged names that differ only in case or spacing: {listing(merged)}.")
    return names
