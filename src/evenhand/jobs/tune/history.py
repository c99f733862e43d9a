"""Tuning from past patches, in place of a simulator."""

from dataclasses import replace
from typing import Annotated, Any, TypeAlias

import numpy as np

from evenhand.jobs.inputs.charts import READING
from evenhand.jobs.inputs.limits import StatLimits
from evenhand.jobs.options import Modeler, SolverName, SolverOptions, Verbose
from evenhand.jobs.statement import Group, Option, check_taken
from evenhand.jobs.tune.options import Ranges, Seed, Sheet, StatsGiven, StatWeights, Within
from evenhand.jobs.tune.prediction import TunePrediction
from evenhand.models.base import languages
from evenhand.problems.errors import InputError
from evenhand.problems.fitted import Fit
from evenhand.problems.game import Game, fit_of
from evenhand.problems.limits.base import as_list
from evenhand.problems.limits.elements import Elements
from evenhand.problems.messages import AboutLastPatch, AboutObserved, Finding, listing, name_key
from evenhand.problems.numeric import whole_number
from evenhand.problems.options import option_name
from evenhand.problems.provenance import remembers_inputs
from evenhand.problems.tune.history import History
from evenhand.problems.tune.problem import build_problem, checked_within
from evenhand.problems.tune.stats import Range, StatSheet
from evenhand.reading.games import read_past_patches
from evenhand.reading.history.join import read_history
from evenhand.reading.options import Options
from evenhand.reading.stats import last_places, varied
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.progress import Progress, activity, count, reports_progress
from evenhand.solvers.tune.terms import Verdict

_SURE = 0.95
_NEAR_EVEN = 0.05  # A balanced game has every interval this near 50%.
_LOG = Option(
    "LOG",
    "In place of a simulator: the games of past patches. It and the stats have a column patch.",
    is_required=True,
    files=lambda name: [name],
)
_OF_A_LOG = (
    "out_of",
    "symmetric",
    "cells",
    "rename",
    "layout",
    "columns",
    "roles",
    "where",
    "ratings",
    "players",
)
_READING = {key: READING[key] for key in _OF_A_LOG}


def _read_log(history: Any, **reading: Any) -> Game:
    with activity("Reading the log"):
        return read_past_patches(history, Options(**reading))


def _file_or_log(history: str, **reading: Any) -> str | Game:
    return _read_log(history, **reading) if reading else history


Log: TypeAlias = Annotated[Any, Group({"history": _LOG, **_READING}, _file_or_log)]


@remembers_inputs
@reports_progress("Patches")
def tune_from_history(
    stats: StatsGiven,
    history: Log,
    seed: Seed = 0,
    limits: StatLimits = None,
    *,
    vary: Ranges = None,
    within: Within = None,
    sheet: Sheet = None,
    weights: StatWeights = None,
    solver: SolverName = "auto",
    modeler: Modeler = None,
    options: SolverOptions = None,
    verbose: Verbose = False,
    progress: Progress = None,
) -> TunePrediction:
    """Predict from past patches which change to the stats evens the game. See `tune`."""
    from evenhand.solvers.tune.history import findings  # These load SciPy.
    from evenhand.solvers.tune.history.effects import learn_effects
    from evenhand.solvers.tune.history.forecast import Forecaster
    from evenhand.solvers.tune.history.proposing import Proposer
    from evenhand.solvers.tune.history.strengths import strengths_of
    from evenhand.solvers.tune.stepping import Stepper

    seed, limits = whole_number(seed, "The seed"), as_list(limits)
    settings = Settings.checked(solver, options, None, verbose, refine=False)
    if any(isinstance(limit, Elements) for limit in limits):
        raise InputError(
            f"{option_name('elements')} can't go with {option_name('history')}. Give a log that "
            "lists each side's cards or heroes, which are then tuned one by one."
        )
    log = history if isinstance(history, Game) else _read_log(history)
    today, past = read_history(stats, sheet, log)
    field = [past.matches.names[k] for k in past.field]
    today = _with_ranges(varied(today, vary), past)
    problem = build_problem(
        today, limits, weights, within=checked_within(within), strategies=field, needs_ranges=False
    )
    stepper = Stepper(problem, settings, languages(modeler))
    notes = [note for note in log.notes if not isinstance(note, AboutObserved | AboutLastPatch)]
    if unplayed := [name for name in today.names if name not in field]:
        notes.append(f"The log has no games of {listing(unplayed)}, so nothing is predicted there.")

    with settings.log.direct("newton"), np.errstate(all="ignore"):
        strengths = strengths_of(past, _fits(past, notes))
    effects = learn_effects(past, strengths, np.random.default_rng(seed))
    forecaster = Forecaster(problem, past, strengths, effects)
    proposer = Proposer(forecaster, stepper)
    patch = proposer.patch()

    before, after = forecaster.today(), forecaster.at(patch, with_news=True)
    unpatched, lasting = forecaster.at(problem.today), forecaster.at(patch)
    chance_of_gain = np.mean(proposer.imbalances(lasting) < proposer.imbalances(unpatched))
    verdict: Verdict = "unclear"
    if (patch == problem.today).all():
        verdict = "unchanged"
    elif not 1 - _SURE < chance_of_gain < _SURE:
        verdict = "better" if chance_of_gain >= _SURE else "worse"
    if problem.matchup_range and after.chart.max() > problem.matchup_range[1] + proposer.resolution:
        a, b = np.unravel_index(after.chart.argmax(), after.chart.shape)
        notes.append(
            "No patch was found that keeps to the matchup range: "
            f"{field[a]} beats {field[b]} in {after.chart[a, b]:.1%}."
        )
    is_off = proposer.is_off(lasting)
    stuck = [k for k in np.argsort(-np.abs(lasting.edges)).tolist() if is_off[k]]
    is_known = np.abs(after.intervals() - 0.5).max() < max(_NEAR_EVEN, problem.within or 0)
    todays = problem.sheet.todays
    return TunePrediction(
        status="balanced" if is_known and not stuck else "closest",
        verdict=verdict,
        stats=problem.stats_at(patch),
        changes=tuple(
            {"name": name, "stat": stat, "before": todays[name][stat], "after": value}
            for name, stat, value in problem.changes(patch)
        ),
        rows=problem.strategies,
        weights=problem.weights,
        win_rates_before=0.5 + before.edges,
        win_rates=0.5 + after.edges,
        win_rate_intervals_before=before.intervals(),
        win_rate_intervals=after.intervals(),
        chart_before=before.chart,
        chart=after.chart,
        stuck={field[k]: proposer.cause(k, patch, lasting) for k in stuck},
        more_games_would_help=not is_known,
        worth=findings.worth(forecaster, patch, lasting),
        games=0 if past.matches.has_assumed_games else round(past.matches.results.sum()),
        fresh_games=0,
        exact=False,
        formula=None,
        seed=seed,
        within=problem.within,
        patches=past.matches.patch_names,
        effects=findings.stat_effects(forecaster, before),
        unknown_stats=findings.unknown_stats(forecaster),
        solver=stepper.solver,
        notes=tuple(dict.fromkeys((*notes, *problem.notes, *settings.notes))),
        stages=tuple(replace(stage, seconds=None) for stage in settings.log.stages),
        _table=problem.sheet,
        _ranges=np.column_stack(proposer.region)[patch != problem.today],
        _off=tuple(field[k] for k in np.flatnonzero(proposer.is_off(unpatched))),
    )


def refuse_with_history(**of_a_simulator: Any) -> None:
    """Refuse the first of these options that is not None."""
    given = {key: value for key, value in of_a_simulator.items() if value is not None}
    check_taken(given, {}, f"can't go with {option_name('history')}. Leave one out.")


def _fits(history: History, notes: list[str]) -> dict[int, Fit]:
    """Fit each patch's games, and note what the last fit found."""
    from evenhand.reading.fitting import fitted_game  # It loads SciPy.

    fits, findings = {}, list[str]()
    for patch, raw in history.games_by_patch():
        count("Patches", patch, len(history.matches.patch_names))
        game = fitted_game(raw, Options())
        fit = fit_of(game)
        assert fit is not None
        fits[patch], findings = fit, [note for note in game.notes if isinstance(note, Finding)]
        if fit.by:
            findings.append(f"The win rates are at equal {fit.equal}.")
    if not fits:
        raise InputError("No patch of the log has games of two strategies. Check the log.")
    notes += findings
    return fits


def _with_ranges(sheet: StatSheet, history: History) -> StatSheet:
    """If no stat has a range, give each that has ever changed the one that the history supports."""
    if any(one.range for one in sheet.stats):
        return sheet
    places = {history.matches.names[k]: k for k in history.field.tolist()}
    changed = {name_key(history.stats[k]): k for k in np.flatnonzero(history.changes).tolist()}
    steps, stats = last_places(sheet.stats), list(sheet.stats)
    for k, one in enumerate(stats):
        if one.is_number and one.name in places and name_key(one.stat) in changed:
            low, high = history.supported(places[one.name], changed[name_key(one.stat)])
            stats[k] = replace(one, range=Range(low, high, steps[one.stat]))
    return replace(sheet, stats=tuple(stats))
