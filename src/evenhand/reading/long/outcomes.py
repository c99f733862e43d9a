"""Who won each game of a log. A column is read in the one spelling that fits all its cells."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import name_key
from evenhand.problems.numeric import Ints
from evenhand.problems.options import option
from evenhand.reading.long.sides import (
    BY_VIEW,
    FROM_ZERO,
    ORDINALS,
    SEATS,
    is_reversed,
    marks_of,
    seats_by_initial,
)
from evenhand.reading.long.table import CodedColumn, LongTable, shared_codes
from evenhand.reading.text.grid import shorten
from evenhand.reading.text.vocabulary import PERSON, STRATEGY, has_word, words_of

WON, LOST, DRAWN, UNPLAYED, _UNKNOWN = range(5)

_RESULTS = dict.fromkeys(
    ("w", "win", "won", "victory", "true", "yes", "y", "1-0", "1:0", "✅"), WON
) | dict.fromkeys(
    ("l", "loss", "lose", "lost", "defeat", "false", "no", "n", "0-1", "0:1", "❌"), LOST
)
_STATUSES = {"winner": WON, "loser": LOST, "fail": LOST}  # Results, but in a header they are none.
_DRAW = re.compile(
    r"(?:draw|drawn|tie|tied)(?:[(_:-].*|game|bothbad)?|both(?:_?(?:bad|good))?|stalemate|neither|equal"
    r"|double_?k\.?o\.?|d|t|=|0[.,]5(?:-0[.,]5)?|1[/\u2044]2(?:-1[/\u2044]2)?"
)
_NO_RESULT = re.compile(
    r"[-_?*.]*|#?n/?a|nan|null|none|tbd|unknown|n/?c|no_?(?:contest|result)|bye|void|unfinished"
    r"|unplayed|pending|cancell?ed|abandoned|aborted"
)
_LETTER_AND_SCORE = re.compile(r"^([wldt]),?\(?\d+[-:]\d+\)?$")
# Points for a win, a loss and a draw. The last two are also how sides are numbered.
USUAL_POINTS = (("1", "0", "0.5"), ("1", "-1", "0"))
_OTHER_POINTS = (("2", "0", "1"), ("3", "0", "1"))
_AROUND_A_SIDE = f"{PERSON}|{STRATEGY}|side|seat|wins?|won"


def cell_key(cell: str) -> str:
    """Normalize a cell for comparison. It drops .0, which pandas adds in a column with blanks."""
    return name_key(cell).replace("–", "-").replace("−", "-").removesuffix(".0")


def is_draw(cell: str) -> bool:
    return _DRAW.fullmatch(cell_key(cell)) is not None


def is_outcome(cell: str) -> bool:
    return cell_key(cell) in _RESULTS or is_draw(cell)


def yes_or_no(cell: str) -> float:
    """1 for a word such as true, 0 for one such as false, and otherwise NaN."""
    return {WON: 1.0, LOST: 0.0}.get(_RESULTS.get(cell_key(cell), _UNKNOWN), np.nan)


@dataclass(frozen=True)
class Outcomes:
    """A column that tells who won, and what it may refer to.

    Attributes:
        sides: The columns of the row's strategy and of its opponent.
        players: The columns of their players, if the winner is one of those.
        is_winner: It is headed like "winner", and not like "result".
        cells: The option of that name.
    """

    table: LongTable
    header: list[str]
    place: int
    sides: tuple[int, int]
    players: tuple[int, int] | None
    is_winner: bool
    cells: str | None

    @property
    def column(self) -> CodedColumn:
        return self.table.columns[self.place]

    def read(self) -> tuple[Ints, str]:
        """Each entry's outcome for the row, and how the column spells it."""
        closest, fewest = np.full(1, _UNKNOWN), self.table.size + 1
        for outcomes, spelling in self._spellings():
            misses = int(self.table.repeats[outcomes == _UNKNOWN].sum())
            if not misses:
                return outcomes, spelling
            if misses < fewest:
                closest, fewest = outcomes, misses
        k = np.flatnonzero(closest == _UNKNOWN)[0]
        raise InputError(
            f"The {'winner' if self.is_winner else 'result'} on line {self.table.lines[k]} is "
            f"{shorten(self.column[k])}. Write the whole column in one way: as the winner's name, "
            "as its side such as 1 or 2, or as win or loss, with 'draw' for a draw. To read "
            f"another column, give {option('columns')}."
        )

    def names_a_side(self) -> bool:
        """Whether every line has one of its own two strategies or players there, or a draw."""
        outcomes = self._among(self.players or self.sides)
        return bool((outcomes != _UNKNOWN).all() and (outcomes < DRAWN).any())

    def _spellings(self) -> Iterator[tuple[Ints, str]]:
        if self.cells == "sides":
            yield from self._as_sides()
            return
        if not self.is_winner or self.cells == "results":
            yield from self._as_results()
        if self.players:
            yield self._among(self.players), "player"
        yield self._among(self.sides), "name"
        if self.cells is None and self._may_be_points_or_sides():
            one, other = (shorten(self.header[j]) for j in self.sides)
            raise InputError(
                f"The numbers under {shorten(self.header[self.place])} may be the points of {one} "
                f"or the side that won. Give {option('cells', 'results')} if the highest is a win "
                f"for {one}, or {option('cells', 'sides')} if they number {one} and {other}."
            )
        yield from self._as_sides()
        yield from self._as_results()

    def _numbers(self) -> set[str]:
        """The column's codes. Filtered lines count too, so a filter can't change their meaning."""
        return {"-1", "0", "0.5", "1", "2"}.intersection(map(cell_key, self.column.texts))

    def _may_be_points_or_sides(self) -> bool:
        numbers, marks = self._numbers(), marks_of(*(self.header[j] for j in self.sides))
        if not self.is_winner:
            return {"0", "2"} <= numbers
        is_from_zero = marks is not None and marks[0] == FROM_ZERO
        return "0" in numbers and numbers.isdisjoint(("2", "0.5")) and not is_from_zero

    def _as_results(self) -> Iterator[tuple[Ints, str]]:
        scales = [*USUAL_POINTS, *_OTHER_POINTS] if self.cells == "results" else [*USUAL_POINTS]
        if "-1" in self._numbers():
            del scales[0]  # On that scale 0 is a loss, but beside -1 it is a draw.
        if any(map(_LETTER_AND_SCORE.fullmatch, map(cell_key, self.column.texts))):
            letters = [_LETTER_AND_SCORE.sub(r"\1", cell_key(x)) for x in self.column.texts]
            yield _by_key(CodedColumn(letters, self.column.codes), _RESULTS), ""
        for points in scales:
            meanings = _RESULTS | _STATUSES | dict(zip(points, (WON, LOST, DRAWN), strict=True))
            yield _by_key(self.column, meanings), ""

    def _among(self, pair: tuple[int, int]) -> Ints:
        columns = [self.table.columns[j] for j in (self.place, *pair)]
        winners, firsts, seconds = shared_codes(columns, cell_key)
        outcomes = np.where(winners == firsts, WON, LOST)
        if (is_other := (winners != firsts) & (winners != seconds)).any():
            others = CodedColumn(self.column.texts, self.column.codes[is_other]).compacted()
            outcomes[is_other] = _by_key(others, {} if self.is_winner else _RESULTS)
            if self.is_winner:  # Where D is a strategy, it is no draw.
                is_name = np.isin(winners, firsts) | np.isin(winners, seconds)
                outcomes[is_other & is_name] = _UNKNOWN
        outcomes[self.column.meets(lambda text: not text.strip())] = UNPLAYED
        return outcomes

    def _as_sides(self) -> Iterator[tuple[Ints, str]]:
        headings = [self.header[j] for j in self.sides]
        marks, is_second = marks_of(*headings) or (None, False)
        yield _by_key(self.column, {cell_key(x): k for k, x in enumerate(headings) if x}), ""
        own = seats_by_initial(*headings)
        if marks and marks in SEATS:
            row, col = marks[::-1] if is_second else marks
            own = [(row, col), (row[0], col[0]), *own]
        numbered = list(ORDINALS)
        if "r" in map(cell_key, self.column.texts):
            numbered.append(("l", "r"))
        if self.cells == "sides" and self._numbers() & {"0", "2"} == {"0"}:
            numbered.insert(0, FROM_ZERO)
        if is_reversed(self.header, self.sides):
            numbered = [(second, first) for first, second in numbered]
        if marks == BY_VIEW:
            own = [("opponent", "me") if is_second else ("me", "opponent")]
        tie = self._third_code()
        shared = set(words_of(headings[0])) & set(words_of(headings[1]))
        first = shorten(headings[0]) if any(headings) else f"column {self.sides[0] + 1}"
        ours, theirs = ([x for x in words_of(heading) if x not in shared] for heading in headings)
        named = [(ours[0], theirs[0])] if len(ours) == len(theirs) == 1 else []
        for pair in [*own, *numbered, *named]:
            meanings = dict(zip(pair, (WON, LOST), strict=True)) | {"x": DRAWN}
            if "0" in pair:
                meanings["-1"] = DRAWN
            elif marks != FROM_ZERO and "2" in self._numbers():
                meanings["0"] = DRAWN
            meanings |= {f"{word}s": meanings[word] for word in pair if len(word) > 1}
            spelling = f"side, with {pair[0]} for {first}"
            if tie is not None and "2" in pair:
                meanings[tie] = DRAWN
                spelling += f" and {tie} for a draw"
            found = ((text, _side_word(text, shared)) for text in self.column.texts)
            known = {text: meanings[word] for text, word in found if word in meanings}
            outcomes = _by_text(self.column, known)
            yield outcomes, spelling

    def _third_code(self) -> str | None:
        """The code for a draw: 3 or -1, if it is alone beside 1 and 2 and can't be a third side."""
        keys = list(map(cell_key, self.column.texts))
        others = {x for x in keys if re.fullmatch(r"-?\d+", x)} - {"1", "2"}
        has_third_side = any({"3"} & set(words_of(heading)) for heading in self.header)
        if others not in ({"3"}, {"-1"}) or (others == {"3"} and has_third_side):
            return None
        one, two, third = (
            self.table.repeats[np.equal(keys, x)[self.column.codes]].sum()
            for x in ("1", "2", *others)
        )
        # Where it is common, the codes may be a win, a draw and a loss in that order.
        return others.pop() if third <= min(one, two) or self.cells == "sides" else None


def _by_text(column: CodedColumn, meanings: Mapping[str, int]) -> Ints:
    """The outcomes of the texts in `meanings`, of draws, and of games without a result."""

    def outcome(text: str) -> int:
        if text in meanings:
            return meanings[text]
        if is_draw(text):
            return DRAWN
        return UNPLAYED if _NO_RESULT.fullmatch(cell_key(text)) else _UNKNOWN

    return np.array(list(map(outcome, column.texts)), np.int8)[column.codes]


def _by_key(column: CodedColumn, meanings: Mapping[str, int]) -> Ints:
    keys = ((text, cell_key(text)) for text in column.texts)
    return _by_text(column, {text: meanings[key] for text, key in keys if key in meanings})


def _side_word(cell: str, shared: set[str]) -> str:
    """The "1" of "Player 1 wins". `shared` are the words that both sides' headings have."""
    if re.fullmatch(r"-?\d+", cell_key(cell)):
        return cell_key(cell)
    words = (word for word in words_of(cell) if word not in shared)
    return " ".join(word for word in words if not has_word([word], _AROUND_A_SIDE))
