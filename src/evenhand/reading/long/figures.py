"""What each line of a long table holds: a payoff, or games won, lost and drawn."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import name_key
from evenhand.problems.numeric import Floats, Ints, first_true
from evenhand.problems.options import option
from evenhand.problems.symmetry import USUAL_SCALES
from evenhand.reading.layout.chart import Chart, parse_cells
from evenhand.reading.long.headings import Headings, columns_form
from evenhand.reading.long.outcomes import (
    DRAWN,
    LOST,
    USUAL_POINTS,
    WON,
    Outcomes,
    cell_key,
    is_draw,
    is_outcome,
    yes_or_no,
)
from evenhand.reading.long.sides import are_seats, marks_of
from evenhand.reading.long.table import LongTable, first_entries, shared_codes
from evenhand.reading.options import Options
from evenhand.reading.text.cells import Kind, classify
from evenhand.reading.text.grid import shorten
from evenhand.reading.text.vocabulary import has_draws_second, is_label, name_role


@dataclass(frozen=True)
class GameCounts:
    """Each entry's games won, lost and drawn.

    Attributes:
        are_single: Each line is a game, or several games with one result.
        spelling: How a column spells the winners, if that matters.
    """

    counts: Floats
    are_single: bool = False
    spelling: str = ""


@dataclass(frozen=True)
class Figures:
    """The figures of a table's entries, as the first of their two names sees them."""

    table: LongTable
    headings: Headings
    decimal: str
    options: Options

    @property
    def roles(self) -> dict[str, int]:
        return self.headings.roles

    @cached_property
    def names(self) -> list[Ints]:
        """Both sides' strategies as numbers, before any renaming."""
        return shared_codes([self.table.columns[j] for j in self.headings.sides], name_key)

    def pairs_recur(self, in_any_order: bool = False) -> bool:
        first, second = np.sort(self.names, axis=0) if in_any_order else self.names
        size, first = 1 + int(max(first.max(), second.max())), first.astype(np.int64)
        lines = self.table.size
        return bool(lines > size**2 or lines > len(np.unique(first * size + second)))

    @property
    def has_seats(self) -> bool:
        return are_seats(*(self.headings.header[j] for j in self.headings.sides))

    @property
    def has_hosts(self) -> bool:
        marks = marks_of(*(self.headings.header[j] for j in self.headings.sides))
        return marks == (("home", "away"), False)

    def outcomes(self) -> Outcomes:
        roles, headings = self.roles, self.headings
        role = next(role for role in ("winner", "beaten", "result", "value") if role in roles)
        players = (roles["row_player"], roles["col_player"]) if "row_player" in roles else None
        is_winner, cells = role in ("winner", "beaten"), self.options.cells
        header, sides = headings.header, headings.sides
        return Outcomes(self.table, header, roles[role], sides, players, is_winner, cells)

    def holds_results(self) -> bool:
        """Whether the column of values or results tells who won single games."""
        cells, is_result = self.options.cells, "result" in self.roles
        column = self.table.columns[self.roles["result" if is_result else "value"]]
        meanings = column.meanings(self.decimal)
        present = first_entries(column.codes, len(column.texts))
        given = [k for k in column.codes[present].tolist() if meanings.kinds[k, 0] > Kind.MIRROR]
        kinds = meanings.kinds[column.codes, 0]
        are_outcomes = all(is_outcome(column.texts[k]) for k in given)

        if (kinds == Kind.SCORE).any():  # As 1-0 is in chess, though 2-1 is three games.
            return are_outcomes and (cells == "results" or (is_result and cells is None))
        if cells is not None:
            return cells in ("results", "sides")
        if not given:
            return False
        repeats = self.table.repeats
        if 2 * repeats[kinds == Kind.TEXT].sum() > repeats[kinds > Kind.MIRROR].sum():
            return is_result or are_outcomes or self.outcomes().names_a_side()
        numbers = meanings.numbers[given, 0]
        return self._are_results({f"{x:g}" for x in numbers[~np.isnan(numbers)]}, is_result)

    def _are_results(self, numbers: set[str], is_result: bool) -> bool:
        are_points = any(numbers <= set(points) for points in USUAL_POINTS)
        if not self.pairs_recur():
            # With one line a pair, payoffs have signs, mirrors or different sides.
            first, second = self.names
            sides_differ = not np.isin(first, second).any()
            is_table = "-1" in numbers or sides_differ or (first == second).any()
            return is_result and are_points and not is_table
        if not are_points and self.outcomes().names_a_side():
            return True
        if is_result and (are_points or {"1", "2"} <= numbers <= {"0", "1", "2"}):
            return True
        if are_points or (is_result and numbers <= {"0", "1", "2", "3"}):
            raise InputError(
                "A matchup is on several lines, which may be games or copies. Give "
                f"{option('cells', 'results')} if each line is a game, with the highest number "
                f"for a win, or {option('cells', 'payoffs')} if it is not."
            )
        return False

    def values(self) -> Chart:
        """A chart without names, whose cells are the entries' payoffs or scores."""
        column, options = self.table.columns[self.roles["value"]], self.options
        keys = 2 * column.codes.astype(np.intp) + np.equal(*self.names)
        firsts = first_entries(keys, 2 * len(column.texts))
        cells = column.meanings(self.decimal).part(column.codes[firsts].tolist(), [0])
        mirrors = keys[firsts, None] % 2 == 1

        def where(i: int, _: int) -> str:
            pair = (self.table.columns[j][firsts[i]].strip() for j in self.headings.sides)
            return f"The value of {'–'.join(pair)} (line {self.table.lines[firsts[i]]})"

        are_scores = np.equal(cells.kinds, Kind.SCORE).any()
        if options.cells == "sides":
            options.refuse("The cells are scores such as 6-4", ["cells"])
        if are_scores and options.cells == "results":
            options = replace(options, cells="counts")
        elif not are_scores and options.cells == "counts" and "games" in self.roles:
            options = replace(options, cells=None)
        chart = parse_cells(cells, mirrors, where, options)
        may_be_sets = are_scores and options.cells is None and chart.out_of not in USUAL_SCALES
        if may_be_sets and self.pairs_recur(in_any_order=self.has_seats):
            # Such scores as 2-1 are matches played again, though they share a total.
            chart = parse_cells(cells, mirrors, where, replace(options, cells="counts"))
        places = np.zeros(2 * len(column.texts), np.intp)
        places[keys[firsts]] = np.arange(len(firsts))
        chart = replace(chart, cells=chart.cells[places[keys], 0])
        if chart.cells.ndim == 2 and has_draws_second(self.headings.header[self.roles["value"]]):
            chart = replace(chart, cells=chart.cells[:, [0, 2, 1]])
        return self._with_games(chart, bool(are_scores)) if "games" in self.roles else chart

    def _with_games(self, chart: Chart, are_scores: bool) -> Chart:
        """Check scores against the column of games, or turn win rates into counts with it."""
        if are_scores and chart.cells.ndim == 2:
            self._check_sum(np.nansum(chart.cells, axis=1), [self.roles["value"]])
        elif self.options.cells == "counts":
            return replace(chart, cells=self.shares_of_games(chart.cells), out_of=None)
        return chart

    def shares_of_games(self, rates: Floats) -> Floats:
        shares = self.shares_of_outcomes(rates)
        return np.where(np.isnan(rates)[:, None], 0, shares * self._repeat_counts()[:, None])

    def shares_of_outcomes(self, rates: Floats) -> Floats:
        """Turn win rates into the shares of games won, lost and drawn.

        Rates that reach 1 to 10 may be out of 10 or of 100, and so need their scale stated.
        """
        top = self.options.out_of or (100 if np.nanmax(rates, initial=0) > 10 else 1)
        if (k := first_true((rates < 0) | (rates > top))) is not None:
            raise InputError(
                f"Line {self.table.lines[k]} has {rates[k]:g}, which is no win rate from 0 to "
                f"{top:g}. Correct it, or give the scale with {option('out_of')}."
            )
        return np.column_stack([rates / top, 1 - rates / top, np.zeros(len(rates))])

    def games(self) -> GameCounts:
        """The games of a table without a column of values."""
        has_sides = self.roles.keys().isdisjoint(("won", "loser"))
        if "beaten" in self.roles and self.options.cells == "results":
            self.options.refuse("The column has losers, and no results", ["cells"])
        if self.options.cells not in (None, "results", "counts", "sides" if has_sides else None):
            self.options.refuse("The lines have games, and no other kind of cell", ["cells"])
        if "won" not in self.roles:
            return self._single_games()
        counts = self._counts()
        return GameCounts(counts, "games" not in self.roles and counts.sum(axis=1).max() <= 1)

    def _single_games(self) -> GameCounts:
        roles, spelling = self.roles, ""
        if "loser" in roles:
            outcomes = np.full(len(self.table.lines), WON)
            if "result" in roles:
                outcomes[self.table.columns[roles["result"]].meets(is_draw)] = DRAWN
            is_guess = not (self.options.columns or self.options.roles)
            if "games" not in roles and is_guess and self.headings.is_of_matchups:
                self._check_no_count_column()
        else:
            outcomes, spelling = self.outcomes().read()
            if "beaten" in roles:
                outcomes = np.select([outcomes == WON, outcomes == LOST], [LOST, WON], outcomes)
        if "drawn" in roles:
            drawn = np.nan_to_num(self._numbers_of_games("drawn"))
            most_draws = 0 if "games" in roles else 1  # Without counts, 1 only marks a draw.
            if (k := first_true(drawn > most_draws)) is not None:
                raise InputError(
                    f"Line {self.table.lines[k]} has both a winner and draws. Give the table the "
                    "columns player, opponent, won, lost and drawn."
                )
            outcomes[drawn > 0] = DRAWN
        counts = np.eye(4, 3).take(outcomes, axis=0)
        if "games" in roles:
            counts *= self._repeat_counts()[:, None]
        return GameCounts(counts, are_single=True, spelling=spelling)

    def _counts(self) -> Floats:
        """The games won, lost and drawn, from a column for each."""
        given = [x for x in ("won", "lost", "drawn", "also_drawn", "games") if x in self.roles]
        found = {role: self._numbers_of_games(role) for role in given}
        won = found["won"]
        none = np.zeros(len(won))
        drawn = sum(np.nan_to_num(found.get(role, none)) for role in ("drawn", "also_drawn"))
        lost = found["lost"] if "lost" in found else found["games"] - won - drawn
        if "lost" in found and all((np.isnan(x) | (x == 1)).all() for x in (won, lost)):
            won, lost = np.nan_to_num(won), np.nan_to_num(lost)  # The winner's column is ticked.
        if (k := first_true((np.isnan(won) != np.isnan(lost)) | (lost < 0))) is not None:
            raise InputError(
                f"The games on line {self.table.lines[k]} are incomplete or don't add up. Give "
                "both those won and those lost."
            )
        if "lost" in found and "games" in found:
            self._check_sum(won + lost + drawn, [self.roles[x] for x in given if x != "games"])
        if self.roles.keys() & {"winner", "result"}:
            self._check_winners(won, lost)
        counts: Floats = np.nan_to_num(np.column_stack([won, lost, drawn]))
        return counts

    def _columns_option(self, *figures: int) -> str:
        return self.headings.as_option("columns", [*self.headings.sides, *figures])

    def _check_sum(self, sums: Floats, parts: list[int]) -> None:
        games = self._numbers_of_games("games")
        as_counts = f" and {option('cells', 'counts')}" if len(parts) == 1 else ""
        if (k := first_true(np.abs(sums - games) > 0)) is not None:
            raise InputError(
                f"Line {self.table.lines[k]} has {games[k]:g} under "
                f"{self.headings.label(self.roles['games'])}, but results for {sums[k]:g} games. "
                "Correct it, or add a column called draws. To count only the games with a result, "
                f"give {self._columns_option(*parts)}{as_counts}."
            )

    def _check_winners(self, won: Floats, lost: Floats) -> None:
        """Refuse counts that contradict a line's result. They may be a player's record so far."""
        reader, outcomes = self.outcomes(), None
        with suppress(InputError):  # It may tell how the games ended, and not who won.
            outcomes, _ = reader.read()
        is_wrong = np.where(won > lost, outcomes == LOST, (won < lost) & (outcomes == WON))
        if (k := first_true(is_wrong & np.not_equal(*self.names))) is not None:
            counts = [self.roles[x] for x in ("won", "lost", "drawn") if x in self.roles]
            raise InputError(
                f"Line {self.table.lines[k]} has {won[k]:g} games won and {lost[k]:g} lost, but "
                f"{shorten(reader.column[k])} under {self.headings.label(reader.place)}. Correct "
                f"it, or give {self._columns_option(reader.place)} if each line is one game, or "
                f"{self._columns_option(*counts)} if the counts are right."
            )

    def _check_no_count_column(self) -> None:
        """Refuse to count each line as one game if another column may say how many there were."""
        headings = self.headings
        lines = headings.sample.text[headings.top :]
        pairs = lines[:, list(headings.sides)].tolist()
        if len(set(map(tuple, pairs))) < len(pairs):
            return
        cells = classify(replace(headings.sample, text=lines), self.decimal)
        for j, heading in enumerate(headings.header):
            numbers = cells.numbers[:, j][cells.values[:, j]]
            are_counts = numbers.size and ((numbers >= 0) & (numbers % 1 == 0)).all()
            is_explained = j in self.table.columns or is_label(heading) or name_role(heading)
            if are_counts and not is_explained:
                raise InputError(
                    f"No winner and loser recur, so {shorten(heading)} may be their number of "
                    f"games. If so, call it count. If each line is one game, give "
                    f"{self._columns_option()}."
                )

    def _numbers_of_games(self, role: str) -> Floats:
        """Read a column of counts. A blank is NaN, and a tick or such a word as true is 1."""
        column = self.table.columns[self.roles[role]]
        meanings = column.meanings(self.decimal)
        kinds, numbers = meanings.kinds[:, 0], meanings.numbers[:, 0].copy()
        is_word = np.isin(kinds, (Kind.TEXT, Kind.MIRROR))
        for code in np.flatnonzero(is_word & (role != "games")):
            text = column.texts[code]
            is_tick = cell_key(text) in ("x", "✓", "✔")
            if is_tick and np.equal(*self.names)[column.codes == code].all():
                is_tick = False  # It marks the mirror matches.
            numbers[code] = 1 if is_tick else yes_or_no(text)
        # Some records count a draw as half a win.
        is_count = (is_word | (kinds == Kind.NUMBER)) & (numbers >= 0) & (numbers % 0.5 == 0)
        if (k := first_true(((kinds > Kind.MIRROR) & ~is_count)[column.codes])) is not None:
            columns = columns_form("ROW", "COLUMN", "VALUE")
            raise InputError(
                f"Line {self.table.lines[k]} has {shorten(column[k])} for a number of games. Give "
                f"a count. For a column of win rates, use {columns}."
            )
        return numbers[column.codes]

    def _repeat_counts(self) -> Floats:
        numbers = self._numbers_of_games("games")
        if (k := first_true(np.isnan(numbers) & np.not_equal(*self.names))) is not None:
            raise InputError(f"Line {self.table.lines[k]} lacks its number of games. Fill it in.")
        return np.nan_to_num(numbers)
