"""The public ways to solve a duel."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from evenhand.models.base import Language, languages
from evenhand.models.nash.base import PlayRates, flattened
from evenhand.models.nash.catalog import declare_rates
from evenhand.problems.duel.duel import (
    Choices,
    Duel,
    common_factors,
    duel_size,
    hit_points,
    probability,
)
from evenhand.problems.errors import InputError
from evenhand.problems.messages import position
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.problems.provenance import remembers_inputs
from evenhand.problems.weights import Weights, target_mix
from evenhand.results.duel import DuelResult, States
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.duel.backward_induction import (
    SMALLEST_CHANCE,
    DuelSolution,
    batch_solver,
    check_size,
    solve_states,
)
from evenhand.solvers.duel.corners import Corners, StateConstraints, Stated


@remembers_inputs
def solve_duel(
    duel: Duel,
    hp: tuple[int, int],
    *,
    draw_value: float = 0.5,
    row_mix: Weights | None = None,
    col_mix: Weights | None = None,
    ban: Iterable[str] | str | None = None,
    constrain: Callable[["StageRates", tuple[int, int]], Any] | None = None,
    solver: str = "auto",
    modeler: str | None = None,
    refine: bool = True,
    options: Mapping[str, Any] | None = None,
    time_limit: float | None = None,
    verbose: bool = False,
    progress: Callable[[int, int], object] | None = None,
) -> DuelResult:
    """Find the row fighter's chances, and both fighters' strategies, at every state of a duel.

    Args:
        duel: From `Duel`, `read_duel` or `example`.
        hp: The hit points with which the row fighter and the column fighter start.
        draw_value: What a draw is worth, from 0 to 1. A double knock-out and endless play draw.
        row_mix, col_mix: A mix that this side plays at every state, in order or by name. A side
            without one plays as well as it can.
        ban: Moves to take from the row fighter.
        constrain: `constrain(stage, hp)` returns the linear constraints of the state with these
            hit points, as `NashModel.add` takes them. `stage.row(move)` and `stage.col(move)` are
            play rates, in CVXPY unless `modeler` says otherwise. A fixed mix must meet them too.
        solver: Any LP solver of `list_solvers()`, "simplex", or "auto".
        modeler, refine, options, verbose: As for `nash`.
        time_limit: The seconds that the whole duel may take.
        progress: Called with the states that are done, and their total.

    Returns:
        A `DuelResult`, which answers for every state up to `hp`.

    Raises:
        InputError: An argument is wrong, or the duel has too many states.
        NoSolutionError: The constraints of a state leave a fighter no mix.
        SolverError: The solver is missing, unsuited or failed.

    Example:
        >>> import evenhand as eh
        >>> duel = eh.Duel([  # A guard at the right height turns the blow back.
        ...     ("high", "high", 1, 1, 0), ("high", "low", 1, 0, 1),
        ...     ("low", "high", 1, 0, 1), ("low", "low", 1, 1, 0),
        ... ])
        >>> result = eh.solve_duel(duel, hp=(2, 1))  # It takes two lost guesses to lose.
        >>> round(result.win, 3), result.row_strategy.round(3).tolist()
        (0.75, [0.5, 0.5])
        >>> round(eh.solve_duel(duel, hp=(2, 1), col_mix={"high": 0.9, "low": 0.1}).win, 3)
        0.99
        >>> def mostly_high(stage, hp):
        ...     return [stage.col("high") >= 0.9]
        >>> round(eh.solve_duel(duel, hp=(2, 1), constrain=mostly_high).win, 3)
        0.99
    """
    if not isinstance(duel, Duel):
        raise InputError(f"{duel!r} is not a duel. Make one with Duel() or read_duel().")
    hp, draw_value = hit_points(hp), probability(draw_value, "The draw value")
    settings = Settings.checked(solver, options, time_limit, verbose, refine)
    banned = tuple(dict.fromkeys([ban] if isinstance(ban, str) else ban or ()))
    every = Choices(np.eye(len(duel.row_moves)), np.eye(len(duel.col_moves)))
    rows = _unbanned(duel, banned, row_mix)
    played = Choices(
        rows if row_mix is None else target_mix(row_mix, duel.row_moves, "row move")[None],
        every.cols if col_mix is None else target_mix(col_mix, duel.col_moves, "column move")[None],
    )
    # What a ban costs, and what a best response gains, are measured against these.
    baselines = {}
    if banned:
        baselines["ban"] = Choices(every.rows, played.cols)
    if (row_mix is None) != (col_mix is None):
        baselines["gain"] = Choices(rows, every.cols)

    units, size = common_factors(duel), duel_size(duel, hp)
    if constrain is not None:  # Constraints may tell apart states that a common factor merges.
        units, size = (1, 1), hp
    check_size(size, len(duel.row_moves) + len(duel.col_moves))
    needs_lp = any(choices.needs_lp for choices in (played, *baselines.values()))
    batch = batch_solver(settings, languages(modeler), size, needs_lp)
    language, constraints = languages(modeler)[0], None
    if constrain is not None:
        constraints = _stated(constrain, duel, hp, language, batch.clock)
        if not any(constraints.distinct):
            constraints, units, size = None, common_factors(duel), duel_size(duel, hp)
    advance = _counter(progress, (1 + len(baselines)) * size[0] * size[1])

    def solved(choices: Choices) -> DuelSolution:
        table = choices.probabilities(duel)
        corners = Corners(constraints, choices, settings) if constraints else None
        with np.errstate(all="ignore"):
            return solve_states(
                table, duel.damages // units, size, draw_value, batch, advance, corners
            )

    # Only the start of a baseline is kept, so that one set of tables is in memory at a time.
    starts = {key: solved(choices).chances[:, -1, -1].copy() for key, choices in baselines.items()}
    solution = solved(played)
    chances = solution.chances[:, -1, -1]
    leads = {key: _lead(chances, start, draw_value) for key, start in starts.items()}
    states = States(duel, hp, units, draw_value, solution, played, constraints, language)
    row_unused, col_unused = states.unused()
    row_strategy, col_strategy = states.strategies(*hp)
    return DuelResult(
        status="optimal" if solution.holds else "inaccurate",
        hp=hp,
        draw_value=draw_value,
        value=float(chances[0] + draw_value * chances[1]),
        win=float(chances[0]),
        draw=float(chances[1]),
        loss=float(chances[2]),
        row_moves=duel.row_moves,
        col_moves=duel.col_moves,
        row_strategy=row_strategy,
        col_strategy=col_strategy,
        fixed=("row",) * (row_mix is not None) + ("col",) * (col_mix is not None),
        gain=abs(leads["gain"]) if "gain" in leads else None,
        banned=banned,
        ban_loss=max(-leads["ban"], 0.0) if "ban" in leads else None,
        row_unused=row_unused,
        col_unused=col_unused,
        constrained=constraints is not None,
        gap=solution.gap,
        solver=batch.name,
        modeler=batch.backend.language if batch.backend else None,
        refined=batch.refined > 0,
        notes=(
            *duel.notes,
            *_notes(solution, hp, size, batch.name, batch.refined),
            *settings.notes,
        ),
        stages=settings.log.stages,
        _states=states,
    )


def simple_fight(hit_chance: float, hp: tuple[int, int], formula: str = "binomial") -> Floats:
    """The chance to win when each exchange costs one fighter or the other one hit point.

    Args:
        hit_chance: The chance that the row fighter is the one who hits.
        hp: The most hit points of the two fighters.
        formula: "binomial", for at least h2 hits in h1 + h2 − 1 exchanges, or
            "negative-binomial", for fewer than h1 misses before the h2-th hit. They agree.

    Returns:
        A NumPy array of the row fighter's chances, indexed by hit points as `DuelResult.values` is.

    Raises:
        InputError: An argument is wrong, or the table would be too large.

    Example:
        >>> import evenhand as eh
        >>> table = eh.simple_fight(0.6, hp=(2, 2))
        >>> table[1:, 1:].round(3).tolist()  # At 1 against 2, it takes two hits in a row.
        [[0.6, 0.36], [0.84, 0.648]]
    """
    from scipy.stats import binom, nbinom

    p, hp = probability(hit_chance, "The hit chance"), hit_points(hp)
    position(formula, ("binomial", "negative-binomial"), "formula")
    check_size(hp, moves=2)
    h1, h2 = np.arange(1, hp[0] + 1)[:, None], np.arange(1, hp[1] + 1)
    table = np.zeros((hp[0] + 1, hp[1] + 1))
    table[:, 0], table[0, 0] = 1, 0.5
    if formula == "binomial":
        table[1:, 1:] = binom.sf(h2 - 1, h1 + h2 - 1, p)
    elif p > 0:
        table[1:, 1:] = nbinom.cdf(h1 - 1, h2, p)
    return table


class StageRates:
    """What `constrain` is given: the play rates of a state, as a `NashModel` has them."""

    def __init__(self, rates: PlayRates, modeler: str) -> None:
        self._rates, self.modeler = rates, modeler

    def row(self, move: str) -> Any:
        return self._rates.rate("row", move)

    def col(self, move: str) -> Any:
        return self._rates.rate("col", move)


def _stated(
    constrain: Any, duel: Duel, hp: tuple[int, int], language: Language, clock: Clock
) -> StateConstraints:
    if not callable(constrain):
        raise InputError(
            f"{option('constrain')} is {constrain!r}. Give a function, such as "
            'lambda stage, hp: [stage.row("block") >= 0.2].'
        )
    rates = declare_rates({"row": duel.row_moves, "col": duel.col_moves}, language)
    stage = StageRates(rates, language)

    def stated_at(h1: int, h2: int) -> Stated:
        clock.check()
        given = constrain(stage, (h1, h2))
        return tuple(
            line
            for number, one in enumerate(flattened([] if given is None else [given]), 1)
            for line in rates.read(one, f"Constraint {number} at {h1} against {h2} hit points")
        )

    return StateConstraints.of(rates.names, hp, stated_at)


def _unbanned(duel: Duel, banned: tuple[str, ...], row_mix: Weights | None) -> Floats:
    if banned and row_mix is not None:
        raise InputError("A fixed row mix leaves nothing to ban. Give the move 0 in the mix.")
    gone = [position(move, duel.row_moves, "row move") for move in banned]
    if len(gone) == len(duel.row_moves):
        raise InputError("Every move of the row fighter is banned. Leave at least one.")
    return np.delete(np.eye(len(duel.row_moves)), gone, axis=0)


def _counter(progress: Callable[[int, int], object] | None, total: int) -> Callable[[int], None]:
    done = 0

    def advance(states: int) -> None:
        nonlocal done
        done += states
        if progress:
            progress(done, total)

    return advance


def _lead(chances: Floats, baseline: Floats, draw_value: float) -> float:
    """How much more `chances` are worth than `baseline`.

    Both sum to 1, so the likeliest outcome can be left out. Its rounding would swamp a tiny lead.
    """
    worth = np.array([1, draw_value, 0])
    return float((worth - worth[chances.argmax()]) @ (chances - baseline))


def _notes(
    solution: DuelSolution, hp: tuple[int, int], size: tuple[int, int], solver: str, refined: int
) -> list[str]:
    notes = []
    if size != hp:
        notes.append(
            f"Divided out the damages' common factors, which leaves {size[0]} x {size[1]} states."
        )
    if refined:
        notes.append(f"Refined the answer of {solver} in {refined:,} of the stage games.")
    if solution.near_optimal_states:
        notes.append(
            f"In {solution.near_optimal_states:,} of the states an optimal strategy may not exist: "
            "a fighter does better the more rarely it risks ending a stand-off. Those strategies "
            f"are ε-optimal, with ε = {max(solution.gap, 1e-16):.1g}."
        )
    if solution.underflowed_states:
        notes.append(
            f"Some chances underflow: those below {SMALLEST_CHANCE:g} are given as 0. Where that "
            "leaves a fighter no chance at all, every move is as good as any other."
        )
    return notes
