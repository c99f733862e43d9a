"""A solved duel, looked up by hit points."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, Literal

import numpy as np

from evenhand.models.base import Language
from evenhand.problems.duel.duel import Choices, Duel, hit_points, in_units
from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats, Mask, read_only, whole_number
from evenhand.problems.play_constraints import SIDES, PlayConstraint
from evenhand.results.base import Result
from evenhand.results.nash_model import NashModel
from evenhand.results.tables import Table, play_rates
from evenhand.solvers.duel import simulation
from evenhand.solvers.duel.backward_induction import DuelSolution, check_size
from evenhand.solvers.duel.corners import StateConstraints

_MOST_SPREAD_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class States:
    """A solution in the user's terms: real hit points, and the duel's own moves."""

    duel: Duel
    hp: tuple[int, int]
    units: tuple[int, int]  # The common factors that were divided out.
    draw_value: float
    solution: DuelSolution
    choices: Choices
    constraints: StateConstraints | None
    language: Language

    @cached_property
    def values(self) -> Floats:
        return read_only(self.solution.values(self.draw_value))

    def index(self, h1: int, h2: int) -> tuple[int, int]:
        h1, h2 = hit_points((h1, h2))
        if h1 > self.hp[0] or h2 > self.hp[1]:
            raise InputError(
                f"({h1}, {h2}) is beyond the hit points {self.hp} for which the duel was solved. "
                "Solve it with more."
            )
        return in_units(h1, self.units[0]), in_units(h2, self.units[1])

    def strategies(self, h1: int, h2: int) -> tuple[Floats, Floats]:
        state = self.index(h1, h2)
        return (
            self.solution.x[:, *state] @ self.choices.rows,
            self.solution.y[:, *state] @ self.choices.cols,
        )

    def unused(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The row fighter's moves that no state plays, and the column fighter's."""

        def of(moves: tuple[str, ...], played: Mask, choices: Floats) -> tuple[str, ...]:
            if len(choices) == 1 or not played.any():
                return ()
            is_unused = played.any(axis=(1, 2)) @ choices == 0
            return tuple(compress(moves, is_unused & choices.any(axis=0)))

        rows, cols = self.solution.played(self.draw_value)
        return (
            of(self.duel.row_moves, rows, self.choices.rows),
            of(self.duel.col_moves, cols, self.choices.cols),
        )


class SpreadValues:
    """The values by real hit points, looked up on demand.

    With the damages' common factors multiplied back in, a full array could be huge.
    """

    def __init__(self, states: States) -> None:
        self._states = states
        self.shape = (states.hp[0] + 1, states.hp[1] + 1)

    def __getitem__(self, key: tuple[int | slice, int | slice]) -> Any:
        picked = [range(length)[part] for length, part in zip(self.shape, key, strict=True)]
        height, width = (len(part) if isinstance(part, range) else 1 for part in picked)
        check_size((height, width), moves=2)
        h1, h2 = (
            in_units(np.array(part), unit)
            for part, unit in zip(picked, self._states.units, strict=True)
        )
        return self._states.values[h1[:, None] if h1.ndim and h2.ndim else h1, h2]

    def __array__(self, dtype: Any = None, copy: Any = None) -> Floats:
        return np.asarray(self[:, :], dtype)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SimulationResult(Result):
    """How random fights ended, as `DuelResult.simulate` returns it.

    Attributes:
        fights, seed: How many were played, and from which seed.
        value: The row fighter's `win + draw_value × draw`.
        win, draw, loss: The shares of the fights that ended each way for the row fighter.
        interval: Wilson's interval for the value, as `(low, high)`.
        confidence: The interval's confidence, which is 0.95.
        format, solver, notes: The JSON format's version, who solved the duel, and no notes.
    """

    fights: int
    seed: int
    value: float
    win: float
    draw: float
    loss: float
    interval: tuple[float, float]
    confidence: float

    def _parts(self) -> list[str | Table]:
        return [
            f"{self.fights:,} simulated fights (seed {self.seed}) give the value {self.value:.4f}, "
            f"with a {self.confidence:.0%} interval from {self.interval[0]:.4f} to "
            f"{self.interval[1]:.4f}."
        ]

    def _records(self) -> dict[str, Any]:
        return {"outcome": ["win", "draw", "loss"], "share": [self.win, self.draw, self.loss]}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DuelResult(Result):
    """A solved duel. The attributes are for the start, and the methods for any state.

    Attributes:
        status: "optimal", or "inaccurate" for an unrefined answer that fails the certificate.
        hp: The hit points at the start.
        draw_value: What a draw is worth.
        value: The row fighter's `win + draw_value × draw`.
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
        gap: The largest duality gap of any state.
        modeler: The language of the stage games' LPs. None if none was declared.
        refined: Whether a solver's answer had to be mended.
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
    _states: States

    @cached_property
    def values(self) -> Any:
        """The value of every state, as an array `values[h1, h2]` that starts at 0 hit points.

        If a common factor was divided out and that array would be huge, this is a view that takes
        the same whole numbers and slices.
        """
        if self._states.values.shape == (self.hp[0] + 1, self.hp[1] + 1):
            return self._states.values
        spread = SpreadValues(self._states)
        return read_only(spread[:, :]) if self.hp[0] * self.hp[1] <= _MOST_SPREAD_CELLS else spread

    @property
    def table(self) -> Floats:
        """The values from 1 hit point on, as an array `table[h1 - 1][h2 - 1]`."""
        return np.asarray(self.values[1:, 1:])

    def strategies(self, h1: int, h2: int) -> tuple[Floats, Floats]:
        """How both fighters play at a state.

        Args:
            h1, h2: The hit points of the row fighter and the column fighter, from 1 up to `hp`.

        Returns:
            Two NumPy arrays, the mixes of `row_moves` and of `col_moves`.

        Raises:
            InputError: The hit points are outside that range.
        """
        return self._states.strategies(h1, h2)

    def chances(self, h1: int, h2: int) -> tuple[float, float, float]:
        """How the fight ends from a state.

        Args:
            h1, h2: The hit points of the row fighter and the column fighter, from 1 up to `hp`.

        Returns:
            A `tuple` of the row fighter's chances to win, draw and lose.

        Raises:
            InputError: The hit points are outside that range.
        """
        win, draw, loss = self._states.solution.chances[:, *self._states.index(h1, h2)].tolist()
        return win, draw, loss

    def stage_game(self, h1: int, h2: int) -> Game:
        """The game that the fighters face at a state, in the form that `nash` takes.

        Args:
            h1, h2: The hit points of the row fighter and the column fighter, from 1 up to `hp`.

        Returns:
            A `Game` of the value after each pair of moves. Banned moves are left out.

        Raises:
            InputError: The hit points are outside that range.
        """
        states, duel = self._states, self._states.duel
        after = np.maximum(np.array(states.index(h1, h2)) - duel.damages // states.units, 0)
        allowed = [move not in self.banned for move in self.row_moves]
        cells = duel.probabilities[allowed] @ states.values[*after.T]
        return Game(cells, compress(self.row_moves, allowed), self.col_moves)

    def stage_model(self, h1: int, h2: int) -> NashModel:
        """The LP of a state: its `stage_game`, with its constraints and any fixed mix.

        Args:
            h1, h2: The hit points of the row fighter and the column fighter, from 1 up to `hp`.

        Returns:
            A new `NashModel`, whose value is the state's. Adding to it does not change the duel.

        Raises:
            InputError: The hit points are outside that range.
        """
        states, model = self._states, NashModel(self.stage_game(h1, h2), self._states.language)
        if states.constraints:
            stated = states.constraints.at(*states.index(h1, h2))
            model._add_plain(
                [one.without(self.banned if one.side == "row" else ()) for one in stated]
            )
        for side, moves, mix in zip(
            SIDES, (self.row_moves, self.col_moves), self.strategies(h1, h2), strict=True
        ):
            if side in self.fixed:
                shares = zip(moves, mix.tolist(), strict=True)
                model._add_plain([PlayConstraint(side, ((move, 1.0),), p, p) for move, p in shares])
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
        seed, states = whole_number(seed, "The seed"), self._states
        counts = simulation.play_out(
            states.choices.probabilities(states.duel),
            states.duel.damages // states.units,
            states.solution.x,
            states.solution.y,
            fights,
            np.random.default_rng(seed),
        )
        win, draw, loss = (count / fights for count in counts)
        value = win + self.draw_value * draw
        return SimulationResult(
            fights=fights,
            seed=seed,
            value=value,
            win=win,
            draw=draw,
            loss=loss,
            interval=simulation.wilson_interval(value, fights),
            confidence=simulation.CONFIDENCE,
            solver=self.solver,
            notes=(),
            stages=self.stages,
        )

    def _play(self) -> str:
        plays = ("optimal play", "one fixed mix and its best response", "fixed mixes")
        return plays[len(self.fixed)] + " within the constraints" * self.constrained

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
        findings.append(f"Solver {self.solver}; {self.status}; largest gap {self.gap:.2g}.")
        return [
            f"At {self.hp[0]} against {self.hp[1]} hit points, with {self._play()}, the row "
            f"fighter's value is {self.value:.6g}.\n"
            f"Win {self.win:.6g}, draw {self.draw:.6g}, loss {self.loss:.6g}.",
            play_rates("Row move", self.row_moves, self.row_strategy),
            play_rates("Column move", self.col_moves, self.col_strategy),
            "\n".join(findings),
        ]

    def _records(self) -> dict[str, Any]:
        return {
            "side": ["row"] * len(self.row_moves) + ["col"] * len(self.col_moves),
            "move": [*self.row_moves, *self.col_moves],
            "play_rate": [*self.row_strategy.tolist(), *self.col_strategy.tolist()],
        }

    def _sheet(self) -> list[list[Any]]:
        lines = enumerate(self.table.tolist(), 1)
        return [["", *range(1, self.hp[1] + 1)], *([h1, *values] for h1, values in lines)]
