"""Guessing the columns of a log that has both teams on each line."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key
from evenhand.problems.options import Placeholder, option
from evenhand.reading.guess import marks, slots
from evenhand.reading.guess.doubts import Unsettled
from evenhand.reading.guess.roles import by_headings, with_figures
from evenhand.reading.guess.sample import FEW_VALUES, below
from evenhand.reading.long import versus
from evenhand.reading.long.headings import REVERSED, Headings, Roles, Slots
from evenhand.reading.long.outcomes import cell_key, is_outcome
from evenhand.reading.long.sides import is_reversed, seats_by_initial
from evenhand.reading.options import Options
from evenhand.reading.text.cells import Cells, classify
from evenhand.reading.text.lists import splitter
from evenhand.reading.text.vocabulary import (
    MEMBER,
    PERSON,
    RATING,
    THEIRS,
    figure_role,
    has_word,
    is_ban,
    words_of,
)

_PLACES = f"{slots.SIDE_OR_SLOT}|slot|pos|position|team|side|ids?|names?"
_TEAM_WORDS = "teams|teammates?|mates?|members?|lineup|comp|composition|roster|squad|party|draft"
_PEOPLE = f"(?:{PERSON}|summoner|participant|puuid)s?"
_CLEAR_EVIDENCE = 3  # Standard deviations.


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

    @property
    def may_be_teams(self) -> bool:
        return self.may_hold_names and (len(self.columns) > 2 or self.are_lists)

    def is_like(self, other: "Family") -> bool:
        if self.are_ids != other.are_ids or (self.are_ids and self.words and other.words):
            return False
        return 2 * len(self.names & other.names) > min(len(self.names), len(other.names))


def by_members(table: Headings, body: Cells, options: Options) -> Headings | None:
    """Return the headings of a log whose header marks two teams, or None for any other table."""
    if signs := marks.signs(table, body):
        signed = replace(table, roles={"signs": signs[0]}, slots={"signs": signs})
        return _settled([_with_result(signed, body, options), as_duel(table, signs, body, options)])
    if flags := marks.flags(table):
        flagged = _with_result(_in_order(table, flags), body, options)
        return _settled([flagged, as_duel(table, flags[0] + flags[1], body, options)])
    found = _joined(table, families(table, body))
    splits = {x: _splits(table, x) for x in _candidates(table, body, found)}
    readings = []
    for family in likeliest([x for x in splits if splits[x]]):
        for sides in splits[family]:
            readings.append(_with_result(_as_teams(table, family, sides, found), body, options))
        if readings[-1] and not family.holds_strategies and (family.words or family.are_ids):
            readings.append(as_duel(table, family.columns, body, options))  # They may be items.
    return _settled(readings)


def _settled(readings: list[Headings | None]) -> Headings | None:
    found = {str(x.as_roles()): x for x in readings if x}
    if len(found) > 1:
        doubt = "It seems to be a log of teams, whose columns leave a choice."
        raise Unsettled(doubt, list(found.values()))
    return next(iter(found.values()), None)


def as_duel(
    table: Headings, members: tuple[int, ...], body: Cells, options: Options
) -> Headings | None:
    """Return the reading as a duel between two columns of names, which ignores the members."""
    header = ["" if j in members else heading for j, heading in enumerate(table.header)]
    with suppress(InputError):
        if roles := by_headings(header, body, options):
            duel = replace(table, roles=roles)
            are_names = (body.words[:, j].any() and not splitter(duel.body(j)) for j in duel.sides)
            return duel if all(are_names) else None
    return None


def by_versus(table: Headings, column: int, mark: str, options: Options) -> Headings | None:
    """Return the headings of a log with both teams in one cell, such as A+B vs C+D."""
    halved = versus.with_halves(table, column)
    row, col = len(halved.header) - 2, len(halved.header) - 1
    if not any(splitter(halved.body(j)) for j in (row, col)):
        return None
    body = below(classify(halved.sample, mark), table.top)
    return _with_result(_with_teams(halved, {"row": (row,), "col": (col,)}), body, options)


def by_halves(table: Headings, body: Cells, options: Options) -> Headings | None:
    """Return the headings of a log whose slots show no side, as pick1 to pick10 do."""
    found = families(table, body)
    if not any(table.header):
        found = [replace(x, columns=_sharing_names(table, x)) for x in found]
    runs = likeliest(
        [x for x in _candidates(table, body, found) if _is_run(table, body, x, options)]
    )
    readings = [
        _with_result(_as_teams(table, x, slots.halves(x.columns), found), body, options)
        for x in runs
    ]
    if (halves := _settled(readings)) and "loser" not in halves.roles:
        _check_halves(halves, next(x for x in runs if x.columns[0] in halves.sides), found)
    return halves


def _is_run(table: Headings, body: Cells, family: Family, options: Options) -> bool:
    """Whether its columns may be two teams in a row, and are no payoffs or details of a duel."""
    columns = family.columns
    if not slots.are_slots(table.header, columns) or len(columns) % 2:
        return False
    if family.holds_strategies:
        return True
    if family.are_ids and not family.are_lists and not _recur(body, family):
        return False
    return as_duel(table, columns, body, options) is None


def _check_halves(halves: Headings, family: Family, found: list[Family]) -> None:
    """Raise if the results speak for other teams than the two halves, or for only one team."""
    columns, header = family.columns, halves.header
    what = f"{halves.label(columns[0])} to {halves.label(columns[-1])}"
    as_halves = f"If the two halves are the teams, give {option('roles', halves.as_roles())}."
    spare = [j for j in range(len(header)) if j not in halves.used]
    own_sides = [j for j in spare if has_word(words_of(header[j])[-1:], "team|side")]
    if len(own_sides) == len(columns) > 2:
        raise InputError(
            f"It seems to be a log of teams, whose sides are under "
            f"{listing(map(halves.label, own_sides))}. Give each player a line. {as_halves}"
        )
    figures = {role: j for role, j in halves.roles.items() if j not in halves.sides}
    splits = [slots.halves(columns), *slots.other_splits(columns)]
    picks, results = {j: halves.body(j) for j in columns}, halves.body(min(figures.values()))
    *fits, as_one = slots.evidence(picks, results, [*splits, (columns, ())])
    # A winner implies two teams, but a result under card1 to card8 may be one deck's.
    may_be_one = any(header) and "winner" not in figures and not family.are_lists
    if as_one - max(fits) > (-_CLEAR_EVIDENCE if may_be_one else _CLEAR_EVIDENCE):
        raise InputError(
            f"It seems to be a log of teams, but {what} may be one team without its opponents. "
            f"Add those, or a column called 'match' that joins each match's lines. {as_halves}"
        )
    if max(fits) - fits[0] > _CLEAR_EVIDENCE:
        other = _as_teams(halves, family, splits[int(np.argmax(fits))], found)
        raise Unsettled(
            "It seems to be a log of teams, but other teams fit the results far better than the "
            f"two halves of {what} do. The sides may take turns, or some columns may be bans.",
            [replace(other, roles=other.roles | figures), halves],
        )


def _candidates(table: Headings, body: Cells, found: list[Family]) -> list[Family]:
    """Return the families that may be the teams' members."""
    singles = [x for x in found if len(x.columns) == 1 and not x.are_lists]
    theirs = [x for x in singles if has_word(words_of(table.header[x.columns[0]]), THEIRS)]
    for family in found:
        is_pair = len(family.columns) == 2 and not family.are_lists
        is_pair |= family in singles and any(family.is_like(x) for x in theirs if x is not family)
        if is_pair and family.holds_strategies:
            return []  # Each side has one deck or leader, whatever that is made of.
    found = [
        x
        for x in found
        if x.may_be_teams and (body.text[:, x.columns] != body.text[0, x.columns]).any()
    ]
    return [x for x in found if not x.are_ids or x.holds_strategies or _are_distinct(body, x)]


def likeliest(found: list[Family]) -> list[Family]:
    """Prefer strategies to unknown things, those to players, and names to their ids."""
    found = [x for x in found if x.holds_strategies] or found
    found = [x for x in found if not x.holds_players] or found
    sizes = [len(x.names) for x in found if not x.are_ids]
    return [x for x in found if not (x.are_ids and np.isclose(sizes, len(x.names), 0.1, 1).any())]


def with_lists(found: Headings) -> Headings:
    """Mark two columns of strategies as teams, if either has lists."""
    if not any(splitter(found.body(j)) for j in found.sides):
        return found
    return replace(found, slots={x: (j,) for x, j in found.roles.items() if j in found.sides})


def families(table: Headings, body: Cells) -> list[Family]:
    """Group the columns of names and of whole numbers by their headings. Bans are left out."""
    groups = defaultdict(list)
    has_losers = "beaten" in map(figure_role, table.header)
    for j, heading in enumerate(table.header):
        cells = table.body(j)
        split = splitter(cells)
        names = {name_key(x) for cell in set(cells) for x in (split(cell) if split else [cell])}
        names -= {""}
        are_ids = 2 * sum(name.removesuffix(".0").isdigit() for name in names) > len(names)
        are_words = split or body.words[:, j].sum() > body.values[:, j].sum()
        is_result = len(names) <= FEW_VALUES and all(map(_may_be_result, names))
        is_result |= not (split and has_losers) and figure_role(heading) in ("winner", "beaten")
        if (are_ids or are_words) and not is_result and not is_ban(heading):
            kind = _kind(heading)
            is_member = bool(kind or split) or slots.has_slot(heading)  # Unlike id or blue_team.
            groups[kind, are_ids, bool(split), is_member].append((j, names))
    return [
        Family(words, tuple(j for j, _ in own), frozenset().union(*(x for _, x in own)), *flags)
        for (words, *flags, _), own in groups.items()
    ]


def _kind(heading: str) -> tuple[str, ...]:
    words = [x for x in words_of(heading) if not has_word([x], f"{_PLACES}|{_TEAM_WORDS}")]
    things = [x for x in words if not has_word([x], _PEOPLE)]
    if len(things) > 1:  # Of "deck card" and "pick hero", the last word says what it is.
        things = things[-1:] if all(has_word([x], MEMBER) for x in things) else things
    return tuple(things or words[-1:])


def _may_be_result(cell: str) -> bool:
    return is_outcome(cell) or cell_key(cell) in ("", "-1", "0", "1", "2")


def _joined(table: Headings, found: list[Family]) -> list[Family]:
    """Join two families that are one team each, such as hero1, hero2 and enemy1, enemy2."""

    def is_one_team(family: Family) -> bool:
        has_both = family.may_be_teams and _splits(table, family)
        return (
            family.may_hold_names and (len(family.columns) > 1 or family.are_lists) and not has_both
        )

    joined: list[Family] = []
    for family in found:
        for k, other in enumerate(joined):
            if family.is_like(other) and is_one_team(family) and is_one_team(other):
                words, columns = other.words or family.words, other.columns + family.columns
                names = other.names | family.names
                joined[k] = replace(other, words=words, columns=tuple(sorted(columns)), names=names)
                break
        else:
            joined.append(family)
    return joined


def _splits(table: Headings, family: Family) -> list[slots.Sides]:
    """Return the splits that the headings allow, or none unless one has plain slots."""
    splits = slots.by_headings(table.header, family.columns)
    are_plain = (all(slots.are_slots(table.header, own) for own in sides) for sides in splits)
    return splits if any(are_plain) else []


def _sharing_names(table: Headings, family: Family) -> tuple[int, ...]:
    """Without headings, a slot is a column whose names some other column has too."""
    if family.are_lists:
        return family.columns
    names = {j: set(table.body(j)) - {""} for j in family.columns}
    return tuple(
        j
        for j, own in names.items()
        if any(2 * len(own & names[k]) > max(len(own), len(names[k])) for k in names if k != j)
    )


def _are_distinct(body: Cells, family: Family) -> bool:
    """Whether no id comes twice in the first half of a line, as payoffs and scores do."""
    if family.are_lists:
        return True
    if len(body.text) <= len(family.columns):  # It may be a square chart.
        return False
    ids = np.sort(body.numbers[:, family.columns[: len(family.columns) // 2]], axis=1)
    return bool((np.diff(ids, axis=1) == 0).any(axis=1).mean() < 0.02)


def _recur(body: Cells, family: Family) -> bool:
    """Whether the table is tall, and its numbers are far fewer than its cells."""
    height, width = len(body.text), len(body.text[0])
    return height > 3 * width and 4 * len(family.names) < height * len(family.columns)


def _as_teams(table: Headings, family: Family, sides: slots.Sides, found: list[Family]) -> Headings:
    """Give the teams their roles, with any player or rating for each slot."""
    teams = _in_order(table, sides)
    beside: Slots = {}
    for other in found:
        if what := _describes(other, family):
            in_same_order = dict(zip(family.columns, other.columns, strict=True))
            for side, own in zip(("row", "col"), teams.slots.values(), strict=True):
                beside.setdefault(f"{side}_{what}", tuple(in_same_order[j] for j in own))
    return replace(teams, slots=teams.slots | beside)


def _in_order(table: Headings, sides: slots.Sides) -> Headings:
    """Take the teams as the winners and the losers, or else as the first and the second."""
    first, second = (words_of(table.header[own[0]]) for own in sides)
    is_by_result = has_word(first, slots.WINNERS) and has_word(second, slots.LOSERS)
    if not is_by_result and not has_word(second, THEIRS):
        # Side 1 is the first: as the headings number them, or else as the file lists them.
        teams = _with_teams(table, {"row": sides[0], "col": sides[1]})
        sides = sides[::-1] if is_reversed(teams.by_sides().header, teams.sides) else sides
    roles = ("winner", "loser") if is_by_result else ("row", "col")
    return _with_teams(table, dict(zip(roles, sides, strict=True)))


def _with_teams(table: Headings, teams: Slots) -> Headings:
    return replace(table, roles={role: own[0] for role, own in teams.items()}, slots=teams)


def _describes(other: Family, members: Family) -> str | None:
    """Return "player" or "rating" if the other family has that for each of the members' slots."""
    has_same_shape = (len(other.columns), other.are_lists) == (
        len(members.columns),
        members.are_lists,
    )
    if other is members or not has_same_shape:
        return None
    if other.holds_ratings:
        return "rating"
    # Beside blueTopChamp, blueTop has the player. A slot's number or role has fewer values.
    is_bare = members.holds_strategies and not other.words and len(other.names) > len(other.columns)
    return "player" if (other.holds_players or is_bare) and not other.is_like(members) else None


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
    if teams.versus is not None:  # It has its role, though "matchup" may head a value.
        header[teams.versus] = ""
    if any(teams.header):
        for ours, theirs in seats_by_initial(header[row], header[col]):  # r1 beside radiant_win
            header[row], header[col] = f"{header[row]} {ours}", f"{header[col]} {theirs}"
        roles = with_figures(header, row, col, body, options)
        wins = [j for j, heading in enumerate(header) if figure_role(heading) == "won"]
        if not roles and len(wins) == 1 and len(set(teams.body(wins[0]))) <= FEW_VALUES:
            return {"result": wins[0]}  # It has 1 and -1, or the side that won.
        if roles and roles["row"] != row:  # The figures are the second team's.
            roles = {REVERSED.get(role, role): j for role, j in roles.items()}
        return {role: j for role, j in roles.items() if j not in (row, col)}
    spare = {j: set(teams.body(j)) - {""} for j in range(len(header)) if j not in teams.used}
    results = [j for j, own in spare.items() if own and all(map(_may_be_result, own))]
    # In a log that is sorted by its results, the first lines all have the same.
    results = [j for j in results if len(spare[j]) > 1] or results
    results = [j for j in results if spare[j] != {"0", "2"}]  # One side never wins: it is a score.
    if len(results) != 1:
        return {}
    is_side = all(map(str.isdigit, spare[results[0]]))
    return {"winner" if is_side else "result": results[0]}
