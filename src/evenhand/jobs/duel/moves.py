"""The public way to make every move of a duel worth using."""

from dataclasses import fields, replace
from functools import partial
from typing import Annotated, Any

from evenhand.jobs.duel.function import solve_duel
from evenhand.jobs.duel.moves_result import MovesResult
from evenhand.jobs.duel.options import (
    Carry,
    DrawValue,
    Fights,
    FightsSeed,
    Have,
    HitPoints,
    LogSamples,
    Names,
    Rounds,
    ShowStage,
    ShowTable,
    Start,
)
from evenhand.jobs.inputs.fights import MoveTable
from evenhand.jobs.options import (
    Modeler,
    Refine,
    SolverName,
    SolverOptions,
    TimeLimit,
    Verbose,
    number,
    whole,
)
from evenhand.jobs.statement import Option
from evenhand.models.base import languages
from evenhand.problems.duel.damages import Steps, damage_knobs, patched
from evenhand.problems.duel.duel import probability
from evenhand.problems.duel.fight import Fight
from evenhand.problems.messages import names_of
from evenhand.problems.numeric import whole_number
from evenhand.problems.play_constraints import SIDES
from evenhand.problems.provenance import remembers_inputs
from evenhand.solvers import auto
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.duel.damage_search import DamageSearch, OutOfTimeError
from evenhand.solvers.duel.rounds import batch_solver, solve_fight, solver_for
from evenhand.solvers.duel.usage import Usage
from evenhand.solvers.progress import Progress, count, reports_progress


@remembers_inputs
@reports_progress("Trials")
def balance_moves(
    duel: MoveTable,
    hp: HitPoints,
    min_usage: Annotated[float, number("SHARE", label="Least use of a move")],
    *,
    max_change: Annotated[int | None, whole()] = None,
    step: Annotated[int | None, whole()] = None,
    keep: Annotated[Names, Option("MOVE", repeats=True)] = None,
    trials: Annotated[int, whole()] = 120,
    draw_value: DrawValue = 0.5,
    situation: Start = None,
    have: Have = None,
    rounds: Rounds = 1,
    carry: Carry = None,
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
) -> MovesResult:
    """Find a small change of damages after which every move earns a share of use.

    A change adds one amount to every hit of a move, in all situations and for both fighters.

    Args:
        duel, hp, draw_value, situation, have, rounds, carry, samples: As for `solve_duel`.
        table, stage, simulate, seed: Likewise, for the duel with the new damages.
        min_usage: Change damages so that every move earns this share of use. It is from 0 to 1, as
            `DuelResult.row_usage` counts it.
        max_change: The most points by which a damage may change. By default a move's weakest hit
            may be halved or doubled. No hit falls to 0.
        step: Damages change by multiples of this. The default is the damages' common factor, or
            for large ones a round multiple of it that is up to a tenth of the move's weakest hit.
        keep: Moves whose damages stay as they are.
        trials: How many sets of damages the search may solve. Up to half as many again are spent
            on taking changes back. The default is 120.
        solver, modeler, refine, options, verbose: As for `solve_duel`. "auto" is "simplex".
        time_limit: The seconds after which no further trial starts.
        progress: Called with the trials that are done, and `trials`.

    Returns:
        A `MovesResult`. If no change suffices, it has the one that leaves the fewest moves short.

    Raises:
        InputError: An argument is wrong, or the duel has too many states.
        SolverError: The solver is missing, unsuited or failed.

    Example:
        >>> import evenhand as eh
        >>> result = eh.balance_moves(eh.example("street-fight"), (12, 12), min_usage=0.1)
        >>> result.changes, result.unmended
        (({'move': 'chest', 'change': -1, 'before': (2,), 'after': (1,)},), ())
    """
    carry = names_of(carry)
    fight = Fight.of(duel, hp, draw_value, situation, have, rounds, carry)
    share, trials = probability(min_usage, "The least usage"), whole_number(trials, "trials", 1)
    knobs = damage_knobs(duel, max(fight.hp), max_change, step, names_of(keep))
    settings = Settings.checked(solver, options, time_limit, verbose, refine)
    # Where equilibria tie, usage depends on the solver. So one solver does all.
    solver = solver_for(fight, settings.solver, languages(modeler), needs_lp=False)
    clock = Clock(auto.SEARCH, settings.time_limit)
    settings = replace(settings, solver=solver, time_limit=None)
    solve = partial(
        solve_duel,
        hp=hp,
        draw_value=draw_value,
        situation=situation,
        have=have,
        rounds=rounds,
        carry=carry,
        solver=solver,
        modeler=modeler,
        refine=refine,
        options=options,
        verbose=verbose,
    )
    before = solve(duel, samples=0)
    settings.log.add(before.stages)

    def usage_after(steps: Steps) -> Usage:
        if not any(steps):
            return before._usage
        if clock.has_run_out:
            raise OutOfTimeError
        count("Trials", min(len(search.trials), trials), trials)
        changed = replace(fight, duel=patched(duel, knobs, steps))
        changed.check_size()
        return Usage(solve_fight(changed, batch_solver(settings, languages(modeler), changed)))

    search = DamageSearch(knobs, share, usage_after, trials)
    with settings.log.direct(auto.SEARCH):
        steps = search.run()
    after = before
    if any(steps) or before.exchanges:
        after = solve(patched(duel, knobs, steps), samples=samples)
        settings.log.add(after.stages)
    usage = [
        {"side": side, "situation": name, "move": move, "usage": one}
        for side, by_situation in zip(SIDES, (after.row_usage, after.col_usage), strict=True)
        for name, by_move in by_situation.items()
        for move, one in by_move.items()
    ]
    stopped = ["The time limit ended the search for damages."] if clock.has_run_out else []
    own: dict[str, Any] = {field.name: getattr(after, field.name) for field in fields(after)}
    own.update(solver=auto.SEARCH, stages=settings.log.stages, notes=(*after.notes, *stopped))
    result = MovesResult(
        **own,
        min_usage=share,
        changes=tuple(
            {
                "move": knob.move,
                "change": knob.step * turns,
                "before": knob.damages,
                "after": tuple(damage + knob.step * turns for damage in knob.damages),
            }
            for knob, turns in zip(knobs, steps, strict=True)
            if turns
        ),
        unmended=tuple(
            one | {"most_usage": most}
            for one, most, is_short in zip(
                usage, search.most_usage.tolist(), search.trials[steps].is_short, strict=True
            )
            if is_short
        ),
        optimal=search.is_proved,
        trials=len(search.trials),
        value_before=before.value,
        row_usage_before=before.row_usage,
        col_usage_before=before.col_usage,
    )
    return result._showing(table, stage, simulate, seed)
