"""From the lines of a long table to the cells of a chart, with each game counted once."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.matches import Matches, from_the_other_side
from evenhand.problems.messages import AboutObserved, counted
from evenhand.problems.numeric import Floats, Ints, first_cell, first_true
from evenhand.problems.options import option
from evenhand.reading.layout.chart import Chart, places
from evenhand.reading.long.figures import GameCounts
from evenhand.reading.long.headings import Headings
from evenhand.reading.long.sides import ORDINALS, are_seats, marks_of
from evenhand.reading.long.table import LongTable, first_entries
from evenhand.reading.options import Options
from evenhand.reading.reconcile.counts import (
    are_draws_lacking,
    as_score,
    draws_advice,
)
from evenhand.reading.sizes import check_spread
from evenhand.reading.text.labels import spellings


@dataclass(frozen=True)
class Matchups:
    """The strategies of a table in the order of their first lines, and each entry's two."""

    table: LongTable
    roster: list[str]
    first: Ints
    second: Ints

    @classmethod
    def of(cls, table: LongTable, headings: Headings, options: Options, notes: list[str]) -> Self:
        columns = [table.columns[j] for j in headings.sides]
        cells = [cell for column in columns for cell in column.present()]
        name = spellings(cells, options.rename, notes)
        names = list(dict.fromkeys(name.values()))
        sides = [places([name.get(x, "") for x in y.texts], names)[y.codes] for y in columns]
        codes = np.column_stack(sides).ravel()
        order = codes[first_entries(codes, len(names))]
        return cls(table, [names[k] for k in order], *(np.argsort(order)[x] for x in sides))

    def arranged(self, roster: list[str]) -> Self:
        moved = places(self.roster, roster)
        return replace(self, roster=roster, first=moved[self.first], second=moved[self.second])

    @cached_property
    def rows(self) -> list[str]:
        return self._names(self.first)

    @cached_property
    def cols(self) -> list[str]:
        return self._names(self.second)

    def _names(self, side: Ints) -> list[str]:
        return [self.roster[k] for k in side[first_entries(side, len(self.roster))]]

    def is_one_roster(self, symmetric: bool | None) -> bool:
        return not set(self.rows).isdisjoint(self.cols) if symmetric is None else symmetric

    def check_spread(self, symmetric: bool | None) -> None:
        size, lines = len(self.rows) * len(self.cols), self.table.size
        is_square = self.is_one_roster(symmetric) and lines < size
        check_spread(len(self.roster) ** 2 if is_square else size, lines)

    def flat_cells(self, rows: list[str], cols: list[str]) -> Ints:
        """Each entry's cell in a flattened chart."""
        down, across = places(self.roster, rows), places(self.roster, cols)
        return down[self.first] * len(cols) + across[self.second]

    def summed(self, entries: Floats, rows: list[str], cols: list[str]) -> Floats:
        flat_cells, size = self.flat_cells(rows, cols), len(rows) * len(cols)
        totals = (np.nan_to_num(column) * self.table.repeats for column in entries.T)
        sums = [np.bincount(flat_cells, total, size) for total in totals]
        return np.stack(sums, axis=1, dtype=float).reshape(len(rows), len(cols), -1)

    def count_repeats(self) -> int:
        """The lines whose matchup, in that order, is on an earlier line."""
        flat_cells = self.flat_cells(self.rows, self.cols)
        return self.table.size - int(np.count_nonzero(np.bincount(flat_cells)))

    def note_repeats(self, notes: list[str]) -> None:
        if repeats := self.count_repeats():
            lines = counted(repeats, "line")
            notes.append(f"Added the games on {lines} to those of an earlier line.")


def payoff_chart(matchups: Matchups, chart: Chart, notes: list[str]) -> Chart:
    """The chart of the entries' payoffs. A matchup may recur only with the same one."""
    rows, cols, table = matchups.rows, matchups.cols, matchups.table
    flat_cells, values, known = matchups.flat_cells(rows, cols), chart.cells, ~np.isnan(chart.cells)
    cells = np.full((len(rows), len(cols)), np.nan)
    cells.flat[flat_cells[known][::-1]] = values[known][::-1]
    if (k := first_true(known & (cells.flat[flat_cells] != values))) is not None:
        i, j = divmod(int(flat_cells[k]), len(cols))
        raise InputError(
            f"{rows[i]}–{cols[j]} has different values on "
            f"{table.name_lines(known & (flat_cells == flat_cells[k]))}. Keep one, or choose among "
            f"them by another column with {option('where')}. If each line is a game, and the value "
            f"is the side that won, give {option('cells', 'sides')}."
        )
    if repeats := int(table.repeats[known].sum() - np.count_nonzero(~np.isnan(cells))):
        notes.append(f"Ignored {counted(repeats, 'line')} that only repeated an earlier one.")
    return replace(chart, rows=rows, cols=cols, cells=cells)


def counted_once(
    matchups: Matchups, games: GameCounts, headings: Headings, options: Options, notes: list[str]
) -> tuple[Chart, bool]:
    """The chart of counts, and whether the lines list each game from both sides."""
    rows, cols, by_result = matchups.rows, matchups.cols, "loser" in headings.roles
    as_listed = Chart(rows, cols, matchups.summed(games.counts, rows, cols))
    if not by_result and not matchups.is_one_roster(options.symmetric):
        return as_listed, False
    roster = matchups.roster if by_result else list(dict.fromkeys([*rows, *cols]))
    matchups = matchups.arranged(roster)
    counts = _among_one_roster(matchups, games.counts, options, notes)
    played = counts.any(axis=2) & ~np.eye(len(counts), dtype=bool)
    if not games.are_single and not (played & played.T).any():
        return as_listed, False
    if not _are_listed_twice(matchups, counts, headings, games.are_single, options):
        if options.average:
            notes.append(
                f"Each line has games of its own, so {option('average', True)} found nothing to "
                "average."
            )
        return Chart(roster, roster, counts + from_the_other_side(counts)), False
    if not options.average:
        _check_records_agree(matchups, counts)
        notes.append(
            "Counted each game once, as both its sides have a line; "
            f"{option('cells', 'results')} overrides that."
        )
    return Chart(roster, roster, counts) if games.are_single else as_listed, True


def of_matches(matches: Matches, options: Options, notes: list[str]) -> Chart:
    """The chart of counts of duels that are each listed once."""
    entries = LongTable.unmerged({}, np.arange(len(matches.results)))
    matchups = Matchups(entries, list(matches.names), *matches.members[:, :, 0].T)
    check_spread(len(matches.names) ** 2, entries.size)
    if matches.is_ordered and not matchups.is_one_roster(options.symmetric):
        rows, cols = matchups.rows, matchups.cols
        counts = matchups.summed(matches.results, rows, cols)
    else:
        rows = cols = matchups.roster
        counts = _among_one_roster(matchups, matches.results, options, notes)
        counts = counts + from_the_other_side(counts)
    return Chart(rows, cols, counts, out_of=options.out_of, matches=matches)


def _among_one_roster(
    matchups: Matchups, games: Floats, options: Options, notes: list[str]
) -> Floats:
    """Sum the games by their first and second strategy, and note the mirror matches."""
    counts = matchups.summed(games, matchups.roster, matchups.roster)
    if (mirrors := np.trace(counts).sum()) and options.symmetric is not False:
        note = f"Left {counted(round(mirrors), 'game')} of mirror matches out of the chart."
        notes.append(AboutObserved(note))
    return counts


def _are_listed_twice(
    matchups: Matchups, counts: Floats, headings: Headings, are_single: bool, options: Options
) -> bool:
    """Whether A against B and B against A record the same games, and not further ones."""
    if options.cells in ("results", "sides") or "loser" in headings.roles:
        return False
    played = counts.any(axis=2) & ~np.eye(len(counts), dtype=bool)
    agreeing = played & (counts == from_the_other_side(counts)).all(axis=2)
    has_seats = are_seats(*(headings.header[j] for j in headings.sides))
    if are_single:
        # Many games of mixed results seldom agree by chance, so then a few lines are missing.
        telling = agreeing & (counts.sum(axis=2) >= 10) & counts[..., :2].all(axis=2)
        if 2 * telling.sum() > played.sum() and not has_seats:
            return True
        all_agree = bool(played.any() and (agreeing == played).all())
        # Player 1 may be whoever keeps the record, but White against Black is never told twice.
        marks = marks_of(*(headings.header[j] for j in headings.sides))
        may_be_views = "result" in headings.roles and marks is not None and marks[0] in ORDINALS
        return all_agree and (may_be_views or not has_seats)
    if 2 * agreeing.sum() > (played | played.T).sum():
        return True
    # Sets are listed by seat, and rematches repeat a pair. Either sign will do, unless the user
    # has asked for two records to be averaged.
    signs_of_sets = has_seats, matchups.count_repeats() > 0
    return not (all(signs_of_sets) if options.average else any(signs_of_sets))


def _check_records_agree(matchups: Matchups, counts: Floats) -> None:
    played = counts.any(axis=2)
    differs = played & played.T & (counts != from_the_other_side(counts)).any(axis=2)
    own_games = (
        f"If each line has games of its own, give {option('cells', 'results')} to add them up."
    )
    advice = (
        f"{own_games} If both sides record the same games, correct them or give "
        f"{option('average', True)}."
    )
    twice = played & played.T & ~np.eye(len(counts), dtype=bool)
    if are_draws_lacking(counts, twice, differs & twice, are_rates=False):
        advice = f"{draws_advice()} {own_games}"
    differs = np.triu(differs, 1)
    if cell := first_cell(differs):
        i, j = cell
        sides = [
            f"{matchups.roster[a]}–{matchups.roster[b]} is {as_score(counts[a, b])} on "
            f"{matchups.table.name_lines((matchups.first == a) & (matchups.second == b))}"
            for a, b in ((i, j), (j, i))
        ]
        if others := int(differs.sum()) - 1:
            sides[1] += f", and the sides of {others:,} more differ too"
        raise InputError(f"{sides[0]}, but {sides[1]}. {advice}")
