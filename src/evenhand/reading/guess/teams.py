"""Guessing the columns of a log that has both teams on each line."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import name_key
from evenhand.problems.options import Placeholder, option
from evenhand.reading.guess.doubts import Unsettled
from evenhand.reading.guess.roles import with_figures
from evenhand.reading.guess.sample import FEW_VALUES
from evenhand.reading.long.headings import REVERSED, Headings, Roles, Slots
from evenhand.reading.long.outcomes import cell_key, is_outcome
from evenhand.reading.long.sides import BY_RESULT, BY_VIEW, SEATS, is_reversed
from evenhand.reading.options import Options
from evenhand.reading.text.cells import Cells
from evenhand.reading.text.lists import splitter
from evenhand.reading.text.vocabulary import (
    MEMBER,
    PERSON,
    RATING,
    figure_role,
    has_word,
    is_ban,
    words_of,
)

_Sides = tuple[tuple[int, ...], tuple[int, ...]]

_BY_RESULT = (f"{BY_RESULT[0]}|winners|win|won|w", f"{BY_RESULT[1]}|losers|lose|loss|lost|l")
_BY_VIEW = (f"{BY_VIEW[0]}|ally|allies|allied", BY_VIEW[1])
_WORDED_MARKS = [_BY_RESULT, *(x for x in SEATS if not x[0].isdigit()), _BY_VIEW]
_SLOTS = (
    r"\d+|[a-z]|top|jungle|jungler|jng|jg|mid|middle|bot|bottom|adc|carry|support|sup|supp|utility"
    "|offlane|safelane|tank|healer|dps|one|two|three|four|five|six"
)
_PLACES = f"{_SLOTS}|slot|pos|position|team|side|ids?|names?"
_OF_SIDE_OR_SLOT = "|".join([_PLACES, *(mark for marks in _WORDED_MARKS for mark in marks)])
_TEAM_WORDS = "teams|teammates?|mates?|members?|lineup|comp|composition|roster|squad|party|draft"
_PEOPLE = f"(?:{PERSON}|summoner|participant|puuid)s?"
_SPARSE = 0.4  # A hero is in fewer than this share of the matches, unless the roster is tiny.


@dataclass(frozen=True)
class Family:
    """Columns that hold one kind of thing, such as every slot's hero."""

    words: tuple[str, ...]  # What is left of their headings without the side and the slot.
    columns: tuple[int, ...]
    names: frozenset[str]
    are_ids: bool
    are_lists: bool

    @property
    def holds_strategies(self) -> bool:
        return bool(self.words) and all(has_word([word], MEMBER) for word in self.words)

    @property
    def holds_players(self) -> bool:
        return bool(self.words) and all(has_word([word], _PEOPLE) for word in self.words)

    @property
    def holds_ratings(self) -> bool:
        return self.are_ids and has_word(self.words[-1:], RATING)

    @property
    def may_hold_names(self) -> bool:
        """Numbers may be kills or gold, so they are ids only under a heading that says so."""
        return not (self.are_ids and self.words) or self.holds_strategies or self.holds_players

    def is_like(self, other: "Family") -> bool:
        if self.are_ids != other.are_ids or (self.are_ids and self.words and other.words):
            return False
        return 2 * len(self.names & other.names) > min(len(self.names), len(other.names))


def by_members(table: Headings, body: Cells, options: Options) -> Headings | None:
    """Return the headings of a log of teams, or None for any other table."""
    if signs := _signs(table, body):
        signed = replace(table, roles={"signs": signs[0]}, slots={"signs": signs})
        return _with_result(signed, body, options)
    found = _joined(families(table, body))
    teams = [x for x in found if x.may_hold_names and (len(x.columns) > 2 or x.are_lists)]
    if any(x.holds_strategies and len(x.columns) == 2 and not x.are_lists for x in found):
        return None  # Each side has one deck or leader, whatever that is made of.
    sided = {x: sides for x in teams if (sides := _sides(table, body, x))}
    chosen = likeliest(list(sided))
    readings = [_with_result(_as_teams(table, x, sided, found), body, options) for x in chosen]
    if len(settled := list(filter(None, readings))) > 1:
        raise Unsettled("It seems to be a log of teams, with several kinds of member.", settled)
    return settled[0] if settled else None


def likeliest(found: list[Family]) -> list[Family]:
    """Prefer strategies to unknown things, those to players, and names to ids."""
    found = [x for x in found if x.holds_strategies] or found
    found = [x for x in found if not x.holds_players] or found
    return [x for x in found if not x.are_ids] or found


def with_lists(found: Headings) -> Headings:
    """Mark two columns of strategies as teams, if their cells are lists."""
    if not all(splitter(found.body(j)) for j in found.sides):
        return found
    return replace(found, slots={x: (j,) for x, j in found.roles.items() if j in found.sides})


def families(table: Headings, body: Cells) -> list[Family]:
    """Group the columns of names and of whole numbers by their headings. Bans are left out."""
    groups = defaultdict(list)
    for j, heading in enumerate(table.header):
        cells = table.body(j)
        split = splitter(cells[:200])
        names = {name_key(x) for cell in set(cells) for x in (split(cell) if split else [cell])}
        names -= {""}
        are_ids = 2 * sum(name.removesuffix(".0").isdigit() for name in names) > len(names)
        are_words = split or body.words[:, j].sum() > body.values[:, j].sum()
        is_result = len(names) <= FEW_VALUES and all(map(_may_be_result, names))
        is_result |= not split and figure_role(heading) in ("winner", "beaten")
        if (are_ids or are_words) and not is_result and not is_ban(heading):
            groups[_kind(heading), are_ids, bool(split)].append((j, names))
    return [
        Family(words, tuple(j for j, _ in own), frozenset().union(*(x for _, x in own)), *kind)
        for (words, *kind), own in groups.items()
    ]


def _kind(heading: str) -> tuple[str, ...]:
    words = [x for x in words_of(heading) if not has_word([x], f"{_OF_SIDE_OR_SLOT}|{_TEAM_WORDS}")]
    things = [x for x in words if not has_word([x], _PEOPLE)]
    if len(things) > 1:  # Of "deck card" and "pick hero", the last word says what it is.
        things = things[-1:] if all(has_word([x], MEMBER) for x in things) else things
    return tuple(things or words[-1:])


def _may_be_result(cell: str) -> bool:
    return is_outcome(cell) or cell_key(cell) in ("", "-1", "0", "1", "2")


def _joined(found: list[Family]) -> list[Family]:
    """Join two families that are one team each, such as hero1, hero2 and enemy1, enemy2."""
    joined: list[Family] = []
    for family in found:
        for k, other in enumerate(joined):
            pair = family, other
            are_teams = all(x.may_hold_names and (len(x.columns) > 1 or x.are_lists) for x in pair)
            if are_teams and family.is_like(other):
                words, columns = other.words or family.words, other.columns + family.columns
                names = other.names | family.names
                joined[k] = replace(other, words=words, columns=tuple(sorted(columns)), names=names)
                break
        else:
            joined.append(family)
    return joined


def _sides(table: Headings, body: Cells, family: Family) -> _Sides | None:
    """Part a family's columns into the two teams."""
    columns = family.columns
    if not any(table.header):
        columns = _sharing_names(table, columns)
    if family.are_ids and not family.holds_strategies and not _are_distinct(body, family, columns):
        return None
    for is_second in _splits([words_of(table.header[j]) for j in columns]):
        first = tuple(j for j, is_so in zip(columns, is_second, strict=True) if not is_so)
        second = tuple(j for j in columns if j not in first)
        are_slots = all(len({_stem(table.header[j]) for j in own}) == 1 for own in (first, second))
        if are_slots and (len(columns) > 2 or family.are_lists):
            return first, second
    return None


def _stem(heading: str) -> tuple[str, ...]:
    """The headings of one team's columns differ only in their slots."""
    return tuple(word for word in words_of(heading) if not has_word([word], _SLOTS))


def _sharing_names(table: Headings, columns: tuple[int, ...]) -> tuple[int, ...]:
    """Without headings, a slot is a column whose names some other column has too."""
    names = {j: set(table.body(j)) - {""} for j in columns}
    if any(splitter(table.body(j)[:200]) for j in columns):
        return columns
    return tuple(
        j
        for j, own in names.items()
        if any(2 * len(own & names[k]) > max(len(own), len(names[k])) for k in columns if k != j)
    )


def _are_distinct(body: Cells, family: Family, columns: tuple[int, ...]) -> bool:
    """Whether ids recur down the lines but never within half of one, as payoffs would."""
    if family.are_lists:
        return True
    ids = np.sort(body.numbers[:, columns[: len(columns) // 2]], axis=1)
    is_tall = len(ids) > 3 * body.numbers.shape[1] and 2 * len(family.names) < ids.size
    return is_tall and (np.diff(ids, axis=1) == 0).any(axis=1).mean() < 0.02


def _splits(headings: list[list[str]]) -> Iterator[list[bool]]:
    """Yield ways to tell which columns are the second team's, the likeliest first."""
    for marks in _WORDED_MARKS:
        firsts, seconds = ([has_word(words, mark) for words in headings] for mark in marks)
        if marks is _BY_VIEW or all(np.not_equal(firsts, seconds)):
            yield seconds
    numbered = [
        [(word, words[k - 1] if k else "") for k, word in enumerate(words) if word.isdigit()]
        for words in headings
    ]
    by_place = [place for place in zip(*numbered, strict=False) if len(dict(place)) == 2]
    # In hero1_team2 the number after "team" is the side's.
    by_place.sort(key=lambda place: place[0][1] not in ("team", "t", "side", "player", "p"))
    kinds = [tuple(word for word in words if not word.isdigit()) for words in headings]
    is_slot_number = by_place and len(numbered[0]) == 1 and by_place[0][0][1] == kinds[0][-1:]
    if len(set(kinds)) == 2 and (is_slot_number or not _are_sides_numbered(by_place)):
        yield [kind != kinds[0] for kind in kinds]
    for place in by_place:
        yield [int(number) > min(int(x) for x, _ in place) for number, _ in place]
    if len(set(kinds)) == 1 and len(headings) % 2 == 0:
        yield [2 * k >= len(headings) for k in range(len(headings))]


def _are_sides_numbered(by_place: list[tuple[tuple[str, str], ...]]) -> bool:
    return bool(by_place) and by_place[0][0][1] in ("team", "t", "side", "player", "p")


def _as_teams(
    table: Headings, family: Family, sided: dict[Family, _Sides], found: list[Family]
) -> Headings:
    """Give the teams their roles, with any player or rating for each slot."""
    first, second = sided[family]
    is_by_result = has_word(words_of(table.header[first[0]]), _BY_RESULT[0])
    is_by_result &= has_word(words_of(table.header[second[0]]), _BY_RESULT[1])
    roles = ("winner", "loser") if is_by_result else ("row", "col")
    slots: Slots = dict(zip(roles, (first, second), strict=True))
    teams = replace(table, roles={role: own[0] for role, own in slots.items()}, slots=slots)
    is_listed_second = first[0] > second[0] and is_reversed(teams.by_sides().header, teams.sides)
    if (
        is_listed_second
        and not is_by_result
        and not has_word(words_of(teams.header[second[0]]), _BY_VIEW[1])
    ):
        first, second = second, first
        slots = {"row": first, "col": second}
    for other in found:
        # Beside blueTopChamp, blueTop has the player. A slot's number or role has fewer values.
        is_people = not other.words and len(other.names) > len(other.columns)
        is_people = other.holds_players or (is_people and family.holds_strategies)
        if other is family or len(other.columns) != len(family.columns):
            continue
        if other.are_lists == family.are_lists and (is_people or other.holds_ratings):
            if not other.holds_ratings and other.is_like(family):
                continue
            # They come in the same order as the members do.
            beside = dict(zip(sorted(first + second), other.columns, strict=True))
            what = "rating" if other.holds_ratings else "player"
            for side, own in (("row", first), ("col", second)):
                slots.setdefault(f"{side}_{what}", tuple(beside[j] for j in own))
    return replace(table, roles={x: slots[x][0] for x in roles}, slots=slots)


def _signs(table: Headings, body: Cells) -> tuple[int, ...]:
    """Return the columns, one for each strategy, in which +1 and −1 mark the two teams."""
    numbers = np.where(body.filled, body.numbers, 0)
    is_sign = np.isin(numbers, (-1, 0, 1)).mean(axis=0) > 0.99  # A header may come again.
    is_sign &= (numbers == 0).any(axis=0) & [not figure_role(x) for x in table.header]
    has_both = is_sign & (numbers == 1).any(axis=0) & (numbers == -1).any(axis=0)
    if has_both.sum() < 3 or len(numbers) < 2 * has_both.sum():
        return ()
    # A rare strategy may have only one sign in the first lines, or none.
    is_sign &= has_both | ((numbers != 0).mean(axis=0) < _SPARSE)
    runs = np.cumsum(~is_sign)
    columns = np.flatnonzero(is_sign & (runs == np.bincount(runs[has_both]).argmax()))
    ours, theirs = ((numbers[:, columns] == sign).sum(axis=1) for sign in (1, -1))
    are_teams = ((ours > 0) & (theirs > 0) & (np.abs(ours - theirs) <= 1)).mean() > 0.9
    return tuple(columns.tolist()) if are_teams else ()


def _with_result(teams: Headings, body: Cells, options: Options) -> Headings | None:
    """Add the columns that say who won. A table of numbers that has none may be a chart."""
    if "loser" in teams.roles:
        return teams
    if figures := result_roles(teams, body, options):
        return replace(teams, roles=teams.roles | figures)
    first = teams.sides[0]
    if len(body.text) < len(teams.header):
        return None
    if body.values[:, first].any() and not has_word(words_of(teams.header[first]), MEMBER):
        return None
    choices = [{role: Placeholder("COLUMN")} for role in ("winner", "result")]
    sides = teams.as_roles()
    raise InputError(
        "It seems to be a log of teams, but no column clearly says who won. Give "
        f"{option('roles', sides | choices[0])} if one names the side that won, or "
        f"{option('roles', choices[1])} in its place if one has the first side's result."
    )


def result_roles(teams: Headings, body: Cells, options: Options) -> Roles:
    """Return the roles of the columns that give the result, by their headings or their cells."""
    (row, col), header = teams.sides, teams.by_sides().header
    if any(teams.header):
        roles = with_figures(header, row, col, body, options)
        if roles and roles["row"] != row:  # The figures are the second team's.
            roles = {REVERSED.get(role, role): j for role, j in roles.items()}
        return {role: j for role, j in roles.items() if j not in (row, col)}
    spare = {j: set(teams.body(j)) - {""} for j in range(len(header)) if j not in teams.used}
    results = [j for j, own in spare.items() if len(own) > 1 and all(map(_may_be_result, own))]
    if len(results) != 1:
        return {}
    is_side = all(map(str.isdigit, spare[results[0]]))
    return {"winner" if is_side else "result": results[0]}
