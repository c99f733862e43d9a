"""From a finished run to its `TuneResult`."""

from dataclasses import replace

import numpy as np

from evenhand.jobs.tune.result import TuneResult, matchups_in_words
from evenhand.problems.messages import listing
from evenhand.problems.tune.problem import TuneProblem
from evenhand.solvers.tune.findings import Findings
from evenhand.solvers.tune.games.playing import Player
from evenhand.solvers.tune.search import Tuned
from evenhand.solvers.tune.stepping import Stepper


def result_of(
    problem: TuneProblem,
    tuned: Tuned,
    player: Player,
    stepper: Stepper | None,
    formula: str | None,
    seed: int,
    notes: list[str],
) -> TuneResult:
    """Return what the run shows. A check has no `stepper`."""
    found, before, after = Findings(problem, tuned), tuned.before, tuned.after
    todays, field = problem.sheet.todays, slice(problem.field_size)
    stages = stepper.log.stages if stepper else []
    return TuneResult(
        status="balanced" if found.is_balanced else "closest",
        verdict=found.verdict,
        stats=problem.stats_at(tuned.patch),
        changes=tuple(
            {"name": name, "stat": stat, "before": todays[name][stat], "after": value}
            for name, stat, value in problem.changes(tuned.patch)
        ),
        rows=problem.strategies[field],
        weights=problem.weights[field],
        win_rates_before=0.5 + before.edges[field],
        win_rates=0.5 + after.edges[field],
        win_rate_intervals_before=before.intervals[field],
        win_rate_intervals=after.intervals[field],
        chart_before=problem.chart(before.chances),
        chart=problem.chart(after.chances),
        stuck=found.stuck if stepper else {},
        more_games_would_help=found.more_games_would_help if stepper else found.is_vague,
        worth=found.worth,
        games=player.games,
        fresh_games=after.games_a_pair * len(problem.pairs),
        exact=after.is_exact,
        formula=formula,
        seed=seed,
        within=problem.within,
        outside=None if stepper else found.outside,
        challengers=found.challengers,
        partial_patches=found.partial_patches,
        lopsided=found.lopsided,
        first_seat=None if player.is_known_exact else after.first_seat,
        calls=player.calls,
        restarts=player.restarts,
        solver=stepper.solver if stepper else "none",
        notes=(*problem.notes, *notes, *_notes_on(problem, found, tuned, is_check=not stepper)),
        stages=tuple(replace(stage, seconds=None) for stage in stages),
        _table=problem.sheet,
        _ranges=np.column_stack(tuned.allowed)[tuned.patch != problem.today],
    )


def _notes_on(problem: TuneProblem, found: Findings, tuned: Tuned, is_check: bool) -> list[str]:
    notes, after = [], tuned.after
    if violated := matchups_in_words(found.violated_matchups):
        what = "Today's stats don't keep" if is_check else "No patch was found that keeps"
        notes.append(f"{what} to the matchup range: {violated}.")
    is_unchecked = (tuned.patch != problem.today) & ~(problem.may_buff & problem.may_nerf)
    if tuned.surrogate:
        is_unchecked &= ~tuned.surrogate.is_significant
    if names := listing(problem.knobs.names[k] for k in np.flatnonzero(is_unchecked)):
        notes.append(
            f"Other limits force a change of {names}. The games don't show whether that is a buff "
            "or a nerf, so it may be either."
        )
    if after.repeats_agree and not after.is_exact and after.shows_chance:
        notes.append(
            "The simulator gave the same wins for every seed, so repeats counted once. Draw its "
            "chances from the generator or the seed that it is given. If it is exact, don't round."
        )
    if tuned.is_best:
        better = "keeps noticeably better to the tolerance"
        if not problem.within:
            better = "does noticeably better"
        notes.append(f"Every allowed patch was tried, and none {better}.")
    elif tuned.surrogate and tuned.surrogate.is_rough:
        notes.append(
            "Win rates jump as these stats change, so evenhand's own search refined the solver's "
            "steps. Another seed may find a better patch."
        )
    return notes
