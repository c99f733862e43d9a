"""A solved duel, looked up by state."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Literal, Self

import numpy as np

from evenhand.jobs.duel import usage
from evenhand.jobs.duel.simulation import SimulationResult, simulated
from evenhand.jobs.duel.usage import ByMove
from evenhand.jobs.nash.model import NashModel
from evenhand.models.base import Language
from evenhand.problems.duel.duel import hit_points, moves_of
from evenhand.problems.duel.fight import Have, Score, check_states
from evenhand.problems.duel.outcomes import ENDINGS
from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.messages import counted, listing
from evenhand.problems.numeric import Floats, read_only, whole_number
from evenhand.problems.options import option_name
from evenhand.problems.play_constraints import SIDES, PlayConstraint
from evenhand.results.base import Result
from evenhand.results.tables import Table, grid, play_rates
from evenhand.solvers.duel.corners import StateConstraints
from evenhand.solvers.duel.log_interval import CONFIDENCE
from evenhand.solvers.duel.rounds import FightSolution
from evenhand.solvers.duel.usage import LEAST_USE, Usage
from evenhand.solvers.progress import activity

_MOST_SPREAD_CELLS = 4_000_000


class SpreadValues:
    """The values by true hit points, looked up on demand, since a full array could be huge."""

    def __init__(self, solution: FightSolution) -> None:
        self._values, self._ladders = solution.values(), solution.fight.ladders
        self.shape = (solution.fight.hp[0] + 1, solution.fight.hp[1] + 1)

    def __getitem__(self, key: tuple[int | slice, int | slice]) -> Any:
        picked = [range(length)[part] for length, part in zip(self.shape, key, strict=True)]
        height, width = (len(part) if isinstance(part, range) else 1 for part in picked)
        check_states(height * width, moves=2)
        h1, h2 = (one.rung(np.array(part)) for part, one in zip(picked, self._ladders, strict=True))
        return self._values[h1[:, None] if h1.ndim and h2.ndim else h1, h2]

    def __array__(self, dtype: Any = None, copy: Any = None) -> Floats:
        return np.asarray(self[:, :], dtype)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DuelResult(Result):
    """A solved duel. The attributes are for the start, and the methods for any state.

    Attributes:
        status: "optimal", or "inaccurate" if `value_interval` is wide, or a state fails its
            certificate.
        hp: The hit points at the start.
        draw_value: What a draw is worth.
        value: The row fighter's `win + draw_value × draw`.
        exchanges: How many the log had, or None if the probabilities were given.
        log_interval: For a log, a 95% interval for the value that the true probabilities give.
        win, draw, loss: The row fighter's chances. Each keeps its digits, however small it is.
        row_moves, col_moves: The two fighters' moves.
        row_strategy, col_strategy: The mixes of those moves.
        fixed: The sides, of "row" and "col", whose mix was given.
        gain: If one mix was given, how much more value the best response gets than optimal play
            on both sides would.
        banned, ban_loss: The moves taken from the row fighter, and the value that this costs.
        row_unused, col_unused: The moves that the strategies play at no state.
        constrained: Whether any state has constraints. The value, the gap, `gain` and `ban_loss`
            are then those of play within them.
        gap: The largest duality gap of any state. With situations, resources or healing, that is
            the width of its `interval`.
        modeler: The language of the stage games' LPs. None if none was declared.
        refined: Whether a solver's answer had to be mended.
        stage, simulation: The stage game and the random fights that were asked for, or None.
        format, solver, notes: The JSON format's version, who solved, and the choices made.

    Example:
        >>> import evenhand as eh
        >>> duel = eh.Duel([  # A guard at the right height turns the blow back.
        ...     ("high", "high", 1, 1, 0), ("high", "low", 1, 0, 1),
        ...     ("low", "high", 1, 0, 1), ("low", "low", 1, 1, 0),
        ... ])
        >>> result = eh.solve_duel(duel, hp=(2, 2))
        >>> result.table.round(3).tolist()
        [[0.5, 0.25], [0.75, 0.5]]
        >>> result.values[2, 1].round(3).item()
        0.75
        >>> [round(chance, 3) for chance in result.chances(2, 1)]
        [0.75, 0.0, 0.25]
        >>> print(result.stage_game(2, 1))
              high  low
        high   0.5    1
         low     1  0.5
        >>> [mix.round(3).tolist() for mix in result.strategies(2, 1)]
        [[0.5, 0.5], [0.5, 0.5]]
        >>> round(result.simulate(10_000).win, 1)
        0.5
    """

    status: Literal["optimal", "inaccurate"]
    hp: tuple[int, int]
    draw_value: float
    value: float
    win: float
    draw: float
    loss: float
    row_moves: tuple[str, ...]
    col_moves: tuple[str, ...]
    row_strategy: Floats
    col_strategy: Floats
    fixed: tuple[str, ...]
    gain: float | None
    banned: tuple[str, ...]
    ban_loss: float | None
    row_unused: tuple[str, ...]
    col_unused: tuple[str, ...]
    constrained: bool
    gap: float
    modeler: str | None
    refined: bool
    exchanges: int | None = None
    log_interval: tuple[float, float] | None = None
    stage: dict[str, Any] | None = None
    simulation: SimulationResult | None = None
    _shows_table: bool = False
    _solution: FightSolution
    _constraints: StateConstraints | None
    _language: Language

    _optional_keys = ("stage", "simulation")
    _computed_keys = (
        *("value_interval", "situation", "resources", "have", "rounds", "carry"),
        *("row_usage", "col_usage", "row_regret", "col_regret", "flow"),
        *("situation_worth", "resource_worth"),
    )

    @property
    def value_interval(self) -> tuple[float, float]:
        """What the row's strategy secures against any play, and the most the column's concedes.

        The value of the table as given lies between the two. For a log, see `log_interval`.
        """
        return self._solution.interval

    @property
    def situation(self) -> str:
        """Where the fight starts."""
        return self._solution.fight.duel.situations[self._solution.fight.situation]

    @property
    def resources(self) -> dict[str, int]:
        """Each resource's cap."""
        return dict(self._solution.fight.duel.resources)

    @property
    def have(self) -> dict[str, tuple[int, int]]:
        """What the two fighters hold of each resource at the start."""
        held = zip(self.resources, self._solution.fight.have.tolist(), strict=True)
        return {name: (row, col) for name, (row, col) in held}

    @property
    def rounds(self) -> int:
        """The wins that decide the fight."""
        return self._solution.fight.rounds

    @property
    def carry(self) -> tuple[str, ...]:
        """The resources that last from one round to the next."""
        return tuple(compress(self.resources, self._solution.fight.carried))

    @property
    def row_usage(self) -> ByMove:
        """By situation and move, its share of the exchanges of a fight in which it is legal."""
        return usage.by_move(self._solution, 0, [one.shares for one in self._usage.moves[0]])

    @property
    def col_usage(self) -> ByMove:
        """The same for the column fighter."""
        return usage.by_move(self._solution, 1, [one.shares for one in self._usage.moves[1]])

    @property
    def row_regret(self) -> ByMove:
        """By situation and move, the value that playing it once loses, in those same exchanges."""
        return usage.by_move(self._solution, 0, [one.regrets for one in self._usage.moves[0]])

    @property
    def col_regret(self) -> ByMove:
        """The same for the column fighter."""
        return usage.by_move(self._solution, 1, [one.regrets for one in self._usage.moves[1]])

    @property
    def flow(self) -> dict[str, dict[str, float]]:
        """The mean exchanges a fight that lead from each situation to each, or to a round's end."""
        names = self._solution.fight.duel.situations
        ends = (*names, *ENDINGS)
        return {
            name: {end: mean for end, mean in zip(ends, means, strict=True) if mean > LEAST_USE}
            for name, means in zip(names, self._usage.flow.tolist(), strict=True)
        }

    @property
    def situation_worth(self) -> dict[str, float | None]:
        """The value that the row fighter would gain by starting in each situation instead."""
        return usage.situation_worth(self._solution)

    @property
    def resource_worth(self) -> dict[str, dict[str, list[Any]]]:
        """By resource, what the "row" and the "col" fighter gain by starting with an amount.

        Each is a list of `[amount, gain]`. The gain is over starting with none.
        """
        return usage.resource_worth(self._solution)

    @cached_property
    def _usage(self) -> Usage:
        return Usage(self._solution)

    @cached_property
    def values(self) -> Any:
        """The value at all hit points, as an array `values[h1, h2]` that starts at 0.

        The situation and the resources are those of the start. If that array would be huge and few
        of its states differ, this is a view that takes the same whole numbers and slices.
        """
        if self._solution.fight.size == self.hp:
            return read_only(self._solution.values())
        spread = SpreadValues(self._solution)
        return read_only(spread[:, :]) if self.hp[0] * self.hp[1] <= _MOST_SPREAD_CELLS else spread

    @property
    def table(self) -> Floats:
        """The values from 1 hit point on, as an array `table[h1 - 1][h2 - 1]`."""
        return np.asarray(self.values[1:, 1:])

    def strategies(
        self,
        h1: int,
        h2: int,
        *,
        situation: str | None = None,
        have: Have | None = None,
        score: Score = (0, 0),
    ) -> tuple[Floats, Floats]:
        """How both fighters play at a state.

        Args:
            h1, h2: The hit points of the row fighter and the column fighter, from 1 up to `hp`.
            situation, have: As for `solve_duel`. What is left out is as at the start.
            score: The rounds that each has won.

        Returns:
            Two NumPy arrays, the mixes of `row_moves` and of `col_moves`. A move that is not legal
            there has 0.

        Raises:
            InputError: The fight has no such state.
        """
        return self._solution.strategies(*self._find(h1, h2, situation, have, score))

    def chances(
        self,
        h1: int,
        h2: int,
        *,
        situation: str | None = None,
        have: Have | None = None,
        score: Score = (0, 0),
    ) -> tuple[float, float, float]:
        """How the fight ends from a state.

        Args:
            h1, h2, situation, have, score: As for `strategies`.

        Returns:
            A `tuple` of the row fighter's chances to win, draw and lose.

        Raises:
            InputError: The fight has no such state.
        """
        score, state = self._find(h1, h2, situation, have, score)
        win, draw, loss = self._solution.rounds[score].chances[:, state].tolist()
        return win, draw, loss

    def interval(
        self,
        h1: int,
        h2: int,
        *,
        situation: str | None = None,
        have: Have | None = None,
        score: Score = (0, 0),
    ) -> tuple[float, float]:
        """The `value_interval` of any state.

        Args:
            h1, h2, situation, have, score: As for `strategies`.

        Returns:
            A `tuple` of the lowest and the highest that the value can be.

        Raises:
            InputError: The fight has no such state.
        """
        score, state = self._find(h1, h2, situation, have, score)
        return self._solution.rounds[score].interval(self.draw_value, state)

    def stage_game(
        self,
        h1: int,
        h2: int,
        *,
        situation: str | None = None,
        have: Have | None = None,
        score: Score = (0, 0),
    ) -> Game:
        """The game that the fighters face at a state, in the form that `nash` takes.

        Args:
            h1, h2, situation, have, score: As for `strategies`.

        Returns:
            A `Game` of the value after each pair of moves. Only the legal moves are in it, and no
            banned one.

        Raises:
            InputError: The fight has no such state.
        """
        score, state = self._find(h1, h2, situation, have, score)
        fight = self._solution.fight
        menu = fight.menu(state % len(fight.modes))
        after = fight.after(menu, np.array([state]))[:, 0]
        table = menu.situation.probabilities[np.ix_(*menu.legal)]
        rows, cols = (compress(menu.situation.moves(side), menu.legal[side]) for side in (0, 1))
        return Game(table @ self._solution.rounds[score].values(self.draw_value, after), rows, cols)

    def stage_model(
        self,
        h1: int,
        h2: int,
        *,
        situation: str | None = None,
        have: Have | None = None,
        score: Score = (0, 0),
    ) -> NashModel:
        """The LP of a state: its `stage_game`, with its constraints and any fixed mix.

        Args:
            h1, h2, situation, have, score: As for `strategies`.

        Returns:
            A new `NashModel`, whose value is the state's. Adding to it does not change the duel.

        Raises:
            InputError: The fight has no such state.
        """
        game = self.stage_game(h1, h2, situation=situation, have=have, score=score)
        score, state = self._find(h1, h2, situation, have, score)
        fight, model = self._solution.fight, NashModel(game, self._language)
        if self._constraints:
            gone = {
                "row": [move for move in self.row_moves if move not in game.rows],
                "col": [move for move in self.col_moves if move not in game.cols],
            }
            model._add_plain([one.without(gone[one.side]) for one in self._constraints.at(state)])
        here = fight.menu(state % len(fight.modes)).situation.name
        for k, mix in enumerate(self._solution.strategies(score, state)):
            if here in fight.styles[k].mixes:
                shares = dict(zip(moves_of(fight.duel, k), mix.tolist(), strict=True))
                pinned = ((move, shares[move]) for move in (game.rows, game.cols)[k])
                model._add_plain([PlayConstraint(SIDES[k], ((m, 1.0),), p, p) for m, p in pinned])
        return model

    def simulate(self, fights: int = 10_000, *, seed: int = 0) -> SimulationResult:
        """Play the strategies out at random, from the start.

        Args:
            fights: How many fights to play.
            seed: The same seed gives the same result.

        Returns:
            A `SimulationResult`.

        Raises:
            InputError: An argument is wrong.
        """
        fights = whole_number(fights, "The number of fights", least=1)
        return simulated(self._solution, fights, whole_number(seed, "The seed"), by=self)

    def _showing(
        self, table: bool, stage: tuple[int, int] | None, fights: int | None, seed: int
    ) -> Self:
        """The same result, with the further parts that were asked for."""
        if not (table or stage or fights is not None):
            return self
        shown = None
        if stage:
            stage = hit_points(stage, option_name("stage"))
            game, (x, y) = self.stage_game(*stage), self.strategies(*stage)
            shown = {
                "hp": stage,
                "rows": game.rows,
                "cols": game.cols,
                "payoffs": game.payoffs,
                "row_strategy": x[[self.row_moves.index(move) for move in game.rows]],
                "col_strategy": y[[self.col_moves.index(move) for move in game.cols]],
            }
        with activity("Simulating"):
            simulation = None if fights is None else self.simulate(fights, seed=seed)
        return replace(self, _shows_table=bool(table), stage=shown, simulation=simulation)

    def _keys(self) -> list[str]:
        keys = super()._keys()
        if self._shows_table:
            keys.insert(keys.index(self._computed_keys[-1]) + 1, "table")
        return keys

    def _asked_parts(self) -> Iterator[str | Table]:
        if self._shows_table:
            h1, h2 = ([str(points) for points in range(1, most + 1)] for most in self.hp)
            caption = (
                "Values, by the row fighter's hit points (down) and the column fighter's (across):"
            )
            yield grid(self.table, h1, h2, caption, _chance_spec(self.table, digits=4))
        if stage := self.stage:
            caption = "The value after each pair of moves, at {} against {} hit points:"
            caption = caption.format(*stage["hp"])
            spec = _chance_spec(stage["payoffs"], digits=10)
            yield grid(stage["payoffs"], stage["rows"], stage["cols"], caption, spec)
        if self.simulation:
            yield str(self.simulation)

    def _find(
        self, h1: int, h2: int, situation: str | None, have: Have | None, score: Score
    ) -> tuple[Score, int]:
        if np.shape(score) != (2,) or tuple(score) not in self._solution.rounds:
            raise InputError(
                f"The score is {score!r}. Give both fighters' wins, each below {self.rounds}."
            )
        return (score[0], score[1]), self._solution.fight.state(h1, h2, situation, have)

    def _start(self) -> str:
        """Describe the start: "At 6 against 6 hit points, in neutral with meter 3 and 0"."""
        fight, words = self._solution.fight, [f"At {self.hp[0]} against {self.hp[1]} hit points"]
        if mode := fight.modes.in_words(fight.start_mode):
            words.append(mode.strip())
        if self.rounds > 1:
            words.append(f"first to {self.rounds} wins")
        return ", ".join(words)

    def _play(self) -> str:
        plays = ("optimal play", "one fixed mix and its best response", "fixed mixes")
        play = plays[len(self.fixed)]
        return f"{play} within the constraints" if self.constrained else play

    def _headline(self) -> str:
        start = f"{self._start()}, with {self._play()}, the row fighter's value is"
        chances = f"Win {self.win:.6g}, draw {self.draw:.6g}, loss {self.loss:.6g}."
        if self.exchanges is None:
            return f"{start} {self.value:.6g}.\n{chances}"
        return (
            f"{start} {self._value_from_log()}.\nThe rest takes the log's shares as exact. They "
            f"give the value {self.value:.6g}. {chances}"
        )

    def _value_from_log(self) -> str:
        """Describe the value with the doubt that the log leaves."""
        log = f"a log of {counted(self.exchanges or 0, 'exchange')}"
        if self.log_interval is None:
            return f"estimated as {self.value:.2f} from {log}, with an error that was not measured"
        low, high = self.log_interval
        return f"between {low:.3f} and {high:.3f}, with {CONFIDENCE:.0%} confidence, from {log}"

    def _parts(self) -> list[str | Table]:
        findings = []
        if self.gain is not None:
            responder = "column" if self.fixed == ("row",) else "row"
            findings.append(
                f"The {responder} fighter's best response gains {self.gain:.4g} over optimal play."
            )
        if self.ban_loss is not None:
            findings.append(f"Banning {listing(self.banned)} costs {self.ban_loss:.4g} of value.")
        for side, unused in (("row", self.row_unused), ("column", self.col_unused)):
            if unused:
                findings.append(f"The {side} fighter never uses {listing(unused, 50, 'or')}.")
        if self.exchanges is None:
            low, high = self.value_interval
            findings.append(f"Against any play, the value is from {low:.10g} to {high:.10g}.")
        findings.append(f"Solver {self.solver}; {self.status}; largest gap {self.gap:.2g}.")
        return [
            self._headline(),
            *(self._first_moves(side) for side in (0, 1)),
            *usage.tables(self._solution, self._usage).values(),
            "\n".join(findings),
            *self._asked_parts(),
        ]

    def _first_moves(self, side: int) -> Table:
        fight, mix = self._solution.fight, (self.row_strategy, self.col_strategy)[side]
        moves = fight.duel._situations[fight.situation].moves(side)
        places = [moves_of(fight.duel, side).index(move) for move in moves]
        return play_rates(("Row move", "Column move")[side], moves, mix[places])

    def _records(self) -> dict[str, Any]:
        return {
            "side": ["row"] * len(self.row_moves) + ["col"] * len(self.col_moves),
            "move": [*self.row_moves, *self.col_moves],
            "play_rate": [*self.row_strategy.tolist(), *self.col_strategy.tolist()],
        }

    def _sheet(self) -> list[list[Any]]:
        lines = enumerate(self.table.tolist(), 1)
        return [["", *range(1, self.hp[1] + 1)], *([h1, *values] for h1, values in lines)]


def _chance_spec(cells: Floats, digits: int) -> str:
    """If one chance is too small for its decimals, all get an exponent."""
    return f".{digits}f" if cells[cells > 0].min(initial=1) >= 1e-3 else f".{digits - 1}e"
