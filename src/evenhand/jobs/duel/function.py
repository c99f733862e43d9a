"""The public ways to solve a duel."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress
from typing import Annotated, Any

import numpy as np

from evenhand.jobs.duel.options import (
    Carry,
    ColMix,
    DrawValue,
    Fights,
    FightsSeed,
    Have,
    HitPoints,
    LogSamples,
    Names,
    Rounds,
    RowMix,
    ShowStage,
    ShowTable,
    Start,
)
from evenhand.jobs.duel.result import DuelResult
from evenhand.jobs.duel.usage import unused_moves
from evenhand.jobs.inputs.fights import MoveTable
from evenhand.jobs.options import Modeler, Refine, SolverName, SolverOptions, TimeLimit, Verbose
from evenhand.jobs.statement import Option
from evenhand.models.base import Language, flattened, languages
from evenhand.models.nash.base import PlayRates
from evenhand.models.nash.specs import declare_rates
from evenhand.problems.duel.choices import Style
from evenhand.problems.duel.duel import exchanges_seen, hit_points, probability
from evenhand.problems.duel.fight import Fight, check_states
from evenhand.problems.errors import EvenhandError, InputError
from evenhand.problems.messages import Detail, names_of, position
from evenhand.problems.numeric import Floats, whole_number
from evenhand.problems.options import option, option_name
from evenhand.problems.provenance import remembers_inputs
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.duel.backward_induction import SMALLEST_CHANCE
from evenhand.solvers.duel.corners import Corners, StateConstraints, Stated
from evenhand.solvers.duel.log_interval import FEWEST_SAMPLES, default_samples, log_interval
from evenhand.solvers.duel.rounds import WIDEST_OPTIMAL, FightSolution, batch_solver, solve_fight
from evenhand.solvers.nash.batch import BatchSolver
from evenhand.solvers.progress import Progress, count, reports_progress


@remembers_inputs
@reports_progress("States")
def solve_duel(
    duel: MoveTable,
    hp: HitPoints,
    *,
    draw_value: DrawValue = 0.5,
    situation: Start = None,
    have: Have = None,
    rounds: Rounds = 1,
    carry: Carry = None,
    row_mix: RowMix = None,
    col_mix: ColMix = None,
    ban: Annotated[Names, Option("MOVE", repeats=True)] = None,
    constrain: Callable[["StageRates", tuple[int, int]], Any] | None = None,
    samples: LogSamples = None,
    table: ShowTable = False,
    stage: ShowStage = None,
    simulate: Fights = None,
    seed: FightsSeed = 0,
    solver: SolverName = "auto",
    modeler: Modeler = None,
    refine: Refine = True,
    options: SolverOptions = None,
    time_limit: TimeLimit = None,
    verbose: Verbose = False,
    progress: Progress = None,
) -> DuelResult:
    """Find the row fighter's chances, and both fighters' strategies, at every state of a duel.

    Args:
        duel: From `Duel`, `read_duel` or `example`.
        hp: The hit points with which the row fighter and the column fighter start.
        draw_value: What a draw is worth, from 0 to 1. A double knock-out and endless play draw.
        situation: Where the fight starts. The default is the table's first.
        have: What both fighters hold at the start, such as `{"meter": (3, 0)}`. The default is 0.
        rounds: The wins that decide the fight. A drawn round counts for both fighters.
        carry: The resources that last from one round to the next. The others go back to 0.
        row_mix, col_mix: A mix that this side plays at every state, in order or by name, and
            scaled over the moves that are legal there. Or a dict of such mixes by situation. A
            side plays as well as it can wherever it has none.
        ban: A move to take from the row fighter, or one like corner:throw in one situation. In
            Python it may be a list.
        constrain: `constrain(stage, hp)` returns the linear constraints of the state with these
            hit points, as `NashModel.add` takes them. `stage.row(move)` and `stage.col(move)` are
            play rates, in CVXPY unless `modeler` says otherwise. A fixed mix must meet them too.
            `stage.situation`, `stage.have`, and the legal `stage.row_moves` and `stage.col_moves`
            tell the rest of the state.
        samples: For a duel from a log, how many tables to draw for `log_interval`. The default is
            199, or fewer for a large fight. 0 leaves the interval out.
        table: Put the value of every state into the printed result and its JSON.
        stage: Hit points whose `stage_game` goes there too, under `stage`.
        simulate, seed: How many random fights go there, under `simulation`, and their seed.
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
    free = Fight.of(duel, hp, draw_value, situation, have, rounds, names_of(carry))
    settings = Settings.checked(solver, options, time_limit, verbose, refine)
    banned = names_of(ban)
    if samples:
        samples = whole_number(samples, option_name("samples"), least=FEWEST_SAMPLES)
    rows, cols = Style.of(duel, 0, row_mix, banned), Style.of(duel, 1, col_mix)
    # What a ban costs, and what a best response gains, are measured against the other two.
    styles = {"played": (rows, cols)}
    if banned:
        styles["ban"] = (Style(), cols)
    if (row_mix is None) != (col_mix is None):
        styles["gain"] = (Style(rows.banned), Style())

    whole = replace(free, keeps_every_point=constrain is not None)
    whole.check_size()
    fights = {key: replace(whole, styles=style) for key, style in styles.items()}
    needs_lp = [fight.needs_lp() for fight in fights.values()]
    batch = batch_solver(settings, languages(modeler), whole, any(needs_lp))
    language, constraints = languages(modeler)[0], None
    if constrain is not None:
        constraints = _stated(constrain, whole, language, batch.clock)
        if not any(constraints.distinct):
            constraints = None
            fights = {key: replace(free, styles=style) for key, style in styles.items()}
    advance = _counter(sum(fight.states for fight in fights.values()))

    def solved(fight: Fight) -> FightSolution:
        corners = Corners(constraints, fight, settings) if constraints else None
        return solve_fight(fight, batch, advance, corners)

    # Only the start of a baseline is kept, so that one set of tables is in memory at a time.
    played = fights.pop("played")
    starts = {key: solved(fight).chances for key, fight in fights.items()}
    solution = solved(played)
    chances = solution.chances
    leads = {key: _lead(chances, start, free.draw_value) for key, start in starts.items()}
    row_strategy, col_strategy = solution.strategies((0, 0), solution.start)
    interval, interval_notes = _interval_of_log(solution, samples, constraints, batch)
    result = DuelResult(
        status="optimal" if solution.holds else "inaccurate",
        hp=free.hp,
        draw_value=free.draw_value,
        value=solution.value,
        exchanges=exchanges_seen(duel),
        log_interval=interval,
        win=float(chances[0]),
        draw=float(chances[1]),
        loss=float(chances[2]),
        row_moves=duel.row_moves,
        col_moves=duel.col_moves,
        row_strategy=row_strategy,
        col_strategy=col_strategy,
        fixed=tuple(side for side, mix in (("row", row_mix), ("col", col_mix)) if mix is not None),
        gain=abs(leads["gain"]) if "gain" in leads else None,
        banned=banned,
        ban_loss=max(-leads["ban"], 0.0) if "ban" in leads else None,
        row_unused=unused_moves(solution, 0),
        col_unused=unused_moves(solution, 1),
        constrained=constraints is not None,
        gap=solution.gap,
        solver=batch.name,
        modeler=batch.route.language if batch.route else None,
        refined=batch.refined > 0,
        notes=(
            *duel.notes,
            *interval_notes,
            *_notes(solution, batch.name, batch.refined),
            *settings.notes,
        ),
        stages=settings.log.stages,
        _solution=solution,
        _constraints=constraints,
        _language=language,
    )
    return result._showing(table, stage, simulate, seed)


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
    check_states(hp[0] * hp[1], moves=2)
    h1, h2 = np.arange(1, hp[0] + 1)[:, None], np.arange(1, hp[1] + 1)
    table = np.zeros((hp[0] + 1, hp[1] + 1))
    table[:, 0], table[0, 0] = 1, 0.5
    if formula == "binomial":
        table[1:, 1:] = binom.sf(h2 - 1, h1 + h2 - 1, p)
    elif p > 0:
        table[1:, 1:] = nbinom.cdf(h1 - 1, h2, p)
    return table


class StageRates:
    """What `constrain` is given: the play rates of a state, as a `NashModel` has them.

    Attributes:
        situation, have: The state's situation, and what both fighters hold of each resource.
        row_moves, col_moves: The moves that are legal there. Any other has the rate 0.
    """

    def __init__(self, rates: PlayRates, modeler: str, fight: Fight, mode: int) -> None:
        self._rates, self.modeler = rates, modeler
        menu, held = fight.menu(mode), map(tuple, fight.modes.held[mode].tolist())
        self.situation = menu.situation.name
        self.have = dict(zip(fight.duel.resources, held, strict=True))
        self.row_moves, self.col_moves = (
            tuple(compress(menu.situation.moves(side), menu.legal[side])) for side in (0, 1)
        )

    def row(self, move: str) -> Any:
        return self._rates.rate("row", move)

    def col(self, move: str) -> Any:
        return self._rates.rate("col", move)


def _stated(constrain: Any, fight: Fight, language: Language, clock: Clock) -> StateConstraints:
    if not callable(constrain):
        raise InputError(
            f"{option('constrain')} is {constrain!r}. Give a function, such as "
            'lambda stage, hp: [stage.row("block") >= 0.2].'
        )
    rates = declare_rates({"row": fight.duel.row_moves, "col": fight.duel.col_moves}, language)
    modes = range(len(fight.modes))
    stages = [StageRates(rates, language, fight, mode) for mode in modes]
    places = [fight.modes.in_words(mode) for mode in modes]

    def stated_at(h1: int, h2: int, mode: int) -> Stated:
        clock.check()
        given = constrain(stages[mode], (h1, h2))
        where = f"at {h1} against {h2} hit points{places[mode]}"
        return tuple(
            constraint
            for number, one in enumerate(flattened([] if given is None else [given]), 1)
            for constraint in rates.read(one, f"Constraint {number} {where}")
        )

    return StateConstraints.of(rates.names, fight, stated_at)


def _interval_of_log(
    solution: FightSolution,
    samples: int | None,
    constraints: StateConstraints | None,
    batch: BatchSolver,
) -> tuple[tuple[float, float] | None, list[str]]:
    """The interval for the value of a duel from a log, or a note on why it has none."""
    if exchanges_seen(solution.fight.duel) is None or samples == 0:
        return None, []
    if not (samples := samples or default_samples(solution.fight)):
        reason = f"It is slow at this size. Ask for it with {option('samples', FEWEST_SAMPLES)}."
        return None, [f"Left out the interval. {reason}"]
    # The samples only check the answer, so they are no stage of it, and take the quickest method.
    settings = Settings.checked("simplex", None, None, verbose=False, refine=True)
    simplex = BatchSolver("simplex", None, settings, batch.clock)

    def value_of(fight: Fight) -> float:
        corners = Corners(constraints, fight, settings) if constraints else None
        return solve_fight(fight, simplex, corners=corners).value

    try:
        low, high = log_interval(solution.fight, samples, value_of)
    except EvenhandError as error:
        return None, [f"Left out the interval. {error}"]
    return (min(low, solution.value), max(high, solution.value)), []


def _counter(total: int) -> Callable[[int], None]:
    done = 0

    def advance(states: int) -> None:
        nonlocal done
        done += states
        count("States", done, total)

    return advance


def _lead(chances: Floats, baseline: Floats, draw_value: float) -> float:
    """How much more `chances` are worth than `baseline`.

    Both sum to 1, so the likeliest outcome can be left out. Its rounding would swamp a tiny lead.
    """
    worth = np.array([1, draw_value, 0])
    return float((worth - worth[chances.argmax()]) @ (chances - baseline))


def _notes(solution: FightSolution, solver: str, refined: int) -> list[str]:
    fight, rounds, notes = solution.fight, solution.rounds.values(), []
    if fight.size != fight.hp:
        notes.append(
            "Kept only the hit points that sums of damages tell apart, which is exact and leaves "
            f"{fight.size[0]} x {fight.size[1]} {'states' if len(fight.modes) == 1 else 'pairs'}."
        )
    if refined:
        notes.append(Detail(f"Refined the answer of {solver} in {refined:,} of the stage games."))
    if near_optimal := sum(one.near_optimal_states for one in rounds):
        notes.append(
            f"In {near_optimal:,} of the states an optimal strategy may not exist: "
            "a fighter does better the more rarely it risks ending a stand-off. Those strategies "
            f"are ε-optimal, with ε = {max(solution.gap, 1e-16):.1g}."
        )
    if solution.gap > WIDEST_OPTIMAL or not solution.holds:
        notes.append(
            f"The strategies are not proved optimal: at the worst state, the gap is "
            f"{solution.gap:.1g}. The interval for the value holds all the same."
        )
    if any(one.underflowed_states for one in rounds):
        notes.append(
            f"Some chances underflow: those below {SMALLEST_CHANCE:g} are given as 0. Where that "
            "leaves a fighter no chance at all, every move is as good as any other."
        )
    return notes
