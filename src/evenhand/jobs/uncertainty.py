"""The public way to ask how sure an answer from counts of games is."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from evenhand.jobs.fitting import fitted
from evenhand.models.balance.catalog import formulations
from evenhand.problems.balance.build import build_problem
from evenhand.problems.balance.knobs import BalanceKnobs, BalanceLimits, balance_limits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import EvenhandError, InputError, NoSolutionError
from evenhand.problems.game import Game, fit_of, has_games
from evenhand.problems.handicaps.custom import OneParameter, TwoParameter
from evenhand.problems.limits.base import Limit, as_list
from evenhand.problems.messages import Detail
from evenhand.problems.numeric import Floats, to_number, to_positive, whole_number
from evenhand.problems.options import option, option_name
from evenhand.problems.units import Units
from evenhand.problems.weights import Weights
from evenhand.results.base import Result
from evenhand.results.uncertainty import Playtest, UncertaintyResult
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.backends.stages import StageLog
from evenhand.solvers.balance.diagnostics.confounding import confounded_elements
from evenhand.solvers.progress import Progress, activity, count, reports_progress

if TYPE_CHECKING:
    from evenhand.problems.fit.posterior import Posterior

FEWEST_SAMPLES, MOST_SAMPLES = 200, 500
_CELLS_IN_ALL = 1_000_000  # By default, the drawn charts hold about this many cells in all.
_CELLS_AT_ONCE = 100_000
_MOST_PLAYTESTS = 10
_NO_CHANGE = 1e-9
# Beyond this many cells, the samples take more than a few seconds.
_MOST_CELLS, _MOST_CELLS_WITH_LIMITS = 125**2, 30**2
_Answer = TypeVar("_Answer", bound=Result)


@np.errstate(all="ignore")
@reports_progress("Samples")
def uncertainty(
    game: Game,
    handicap: str | OneParameter | TwoParameter | None = None,
    *,
    samples: int | None = None,
    seed: int = 0,
    confidence: float = 0.95,
    value: float | None = None,
    row_weights: Weights | None = None,
    col_weights: Weights | None = None,
    within: float | str | None = None,
    exponent: float | None = None,
    symmetric: bool | None = None,
    limits: Iterable[Limit] | Limit | None = None,
    objective: str | None = None,
    time_limit: float | None = None,
    progress: Progress = None,
) -> UncertaintyResult:
    """Draw charts from the fit to a game's games, and solve and balance each of them.

    Args:
        game: A `Game` with `counts`, or one that `read_game` has made from a log.
        handicap, value, row_weights, col_weights, within, exponent, symmetric, objective: As in
            `balance`.
        samples: How many charts to draw. The default is 500, falling to 200 for a large chart
            or with limits or a tolerance.
        seed: The same seed gives the same result.
        confidence: The chance that each interval should have of holding the truth.
        limits: As in `balance`, except `Step`, `WholeCosts` and `MaxChanges`.
        time_limit: The seconds that all the samples may take.
        progress: Called with the charts that are balanced, and their total.

    Returns:
        An `UncertaintyResult`, with intervals and the matchups most worth more games.

    Raises:
        InputError: An argument is wrong, or the game has no counts.
        NoSolutionError: The targets or limits are impossible for a chart that fits the counts.
        SolverError: A chart could not be balanced, or the time ran out.

    Example:
        >>> import evenhand as eh
        >>> counts = [[(0, 0, 0), (75, 25, 0)], [(25, 75, 0), (0, 0, 0)]]  # Won, lost, drawn.
        >>> game = eh.Game([[0.5, 0.75], [0.25, 0.5]], ["A", "B"], counts=counts)
        >>> result = eh.uncertainty(game, samples=200)
        >>> result.row_handicap_intervals.round(1).tolist()  # Just inside ±ln(75/25)/2.
        [[0.3, 0.7], [-0.7, -0.3]]
    """
    # These load SciPy.
    from evenhand.problems.fit.posterior import Posterior
    from evenhand.solvers.uncertainty import resampling

    game, listed = fitted(game), as_list(limits)
    seed, confidence = whole_number(seed, "The seed"), checked_confidence(confidence)
    if samples is None:
        affordable = 0 if listed or within else _CELLS_IN_ALL // game.payoffs.size // 100 * 100
        samples = min(max(affordable, FEWEST_SAMPLES), MOST_SAMPLES)
    samples = whole_number(samples, "The number of samples", least=2)
    seconds = None if time_limit is None else to_positive(time_limit, "The time limit")
    symmetric = False if symmetric is None and game.sides_differ else symmetric
    if (fit := fit_of(game)) is None:
        raise InputError(
            "Uncertainty needs the numbers of games behind the chart, and this one has none. "
            "Give games won and lost, such as 12-8, or a log of games."
        )
    posterior = Posterior(game, fit)
    targets = value, row_weights, col_weights, exponent, symmetric, within
    problem = build_problem(game, handicap, *targets)
    feasible = _continuous_limits(problem, listed)
    if within is not None and objective:
        raise InputError(
            f"{option('within')} minimizes the total change. Leave out {option('objective')}."
        )
    formulations(problem.function, objective)  # It refuses an objective that does not suit.
    function, clock, log = problem.function, Clock("Sampling", seconds), StageLog()
    exact = replace(problem, within=None)
    levels = function.to_levels(resampling.handicaps(exact, [], None, None, clock, log))

    def balanced(chart: Game) -> Floats:
        weights = problem.row_weights, problem.col_weights
        drawn = build_problem(chart, function, value, *weights, None, problem.symmetric, within)
        try:
            return resampling.handicaps(drawn, listed, objective, levels, clock, log)
        except NoSolutionError as error:
            message = f"One of the charts that fit the counts can't be balanced. {error}"
            raise NoSolutionError(message, error.rows, error.cols) from None

    rng, at_once = np.random.default_rng(seed), math.ceil(_CELLS_AT_ONCE / game.payoffs.size)
    drawn_handicaps, drawn_rates = [], []
    for done in range(0, samples, at_once):
        charts = [posterior.draw(rng) for _ in range(min(at_once, samples - done))]
        for chart in charts:
            drawn_handicaps.append(balanced(chart))
            count("Samples", len(drawn_handicaps), samples)
        drawn_rates.append(resampling.play_rates([chart.payoffs for chart in charts], clock, log))

    of_knobs = np.array(drawn_handicaps)
    summed, relative = _of_strategies(feasible.knobs, of_knobs)
    handicaps = _intervals(summed, confidence)
    against_average = None if relative is None else _intervals(relative, confidence)
    rates = _play_intervals(np.vstack(drawn_rates), confidence)
    nerfs, buffs = _chances(function, summed if relative is None else relative)
    rows, cols = problem.row_slots, problem.col_slots
    return UncertaintyResult(
        rows=game.rows,
        cols=game.cols,
        handicap=function.name,
        unchanged=function.unchanged,
        symmetric=problem.symmetric,
        confidence=confidence,
        samples=samples,
        seed=seed,
        prior=fit.prior,
        row_handicap_intervals=handicaps[rows],
        col_handicap_intervals=handicaps[cols],
        row_play_intervals=rates[: len(rows)],
        col_play_intervals=rates[len(rows) :],
        row_nerf_chances=nerfs[rows],
        col_nerf_chances=nerfs[cols],
        row_buff_chances=buffs[rows],
        col_buff_chances=buffs[cols],
        row_relative_intervals=None if against_average is None else against_average[rows],
        col_relative_intervals=None if against_average is None else against_average[cols],
        **_of_elements(feasible, of_knobs, confidence),
        playtests=_playtests(posterior, exact, levels) if fit.kind == "duels" else (),
        solver="newton+simplex" if within is None else "slsqp+simplex",
        stages=tuple(replace(stage, seconds=None) for stage in log.stages),
        notes=(*game.notes, *_notes(samples, confidence)),
    )


@dataclass(frozen=True)
class Sampling:
    """The intervals that `nash` and `balance` add to an answer from counts. Checked when made."""

    samples: int | None
    seed: int | None
    confidence: float | None

    def __post_init__(self) -> None:
        if self.samples:
            whole_number(self.samples, option_name("samples"), least=2)
        if self.seed is not None:
            whole_number(self.seed, option_name("seed"))
        if self.confidence is not None:
            checked_confidence(self.confidence)

    def added_to(self, result: _Answer, game: Game, **question: Any) -> _Answer:
        """The result with its `uncertainty`, or with a note on why it has none."""
        if not self._is_wanted(game):
            return result
        is_limited = question.get("limits") or question.get("within")
        most_cells = _MOST_CELLS_WITH_LIMITS if is_limited else _MOST_CELLS
        if has_games(game) and self.samples is None and game.payoffs.size > most_cells:
            mend = option("samples", FEWEST_SAMPLES)
            return self.left_out_of(
                result, game, f"They are slow at this size. Ask for them with {mend}."
            )
        try:
            with activity("Finding the intervals"):
                found = uncertainty(game, **question, **self._given)
        except EvenhandError as error:
            return self.left_out_of(result, game, str(error))
        notes = [*result.notes, *_notes(found.samples, found.confidence)]
        if fit_of(game) is None:
            notes.append(
                "The intervals are those of the fitted chart, and may not hold this answer."
            )
        return result._with_notes(notes, uncertainty=found)

    def left_out_of(self, result: _Answer, game: Game, reason: str) -> _Answer:
        if not self._is_wanted(game):
            return result
        note = f"Left out the intervals. {reason}"
        # Verdicts have intervals of their own, so the handicaps' are missed only if asked for.
        is_missed = self._given or getattr(result, "verdicts", None) is None
        return result._with_notes([*result.notes, note if is_missed else Detail(note)])

    @property
    def _given(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}

    def _is_wanted(self, game: Game) -> bool:
        return self.samples != 0 and (bool(self._given) or has_games(game))


def checked_confidence(confidence: object) -> float:
    number = to_number(confidence, "The confidence")
    if not 0 < number < 1:
        raise InputError(f"The confidence is {number:g}. Give a number between 0 and 1, like 0.95.")
    return number


def _continuous_limits(problem: BalanceProblem, limits: list[Limit]) -> BalanceLimits:
    if not problem.function.is_continuous:
        raise InputError("Tables of payoffs don't change with the counts. Name another handicap.")
    feasible = balance_limits(problem, limits)
    if feasible.is_integer:
        raise InputError(
            "Intervals are not defined under steps, whole costs or a limit on changes, where "
            "quite different handicaps can be equally good. Leave those limits out to get them."
        )
    return feasible


def _of_strategies(knobs: BalanceKnobs, drawn: Floats) -> tuple[Floats, Floats | None]:
    """For each draw of the knobs' handicaps: the strategies', and those against their average."""
    if not knobs.are_elements:
        return drawn, None
    levels = knobs.units.to_levels(drawn)
    relative = [knobs.relative_handicaps(draw) for draw in levels]
    summed = knobs.units.to_handicaps(knobs.slot_levels(levels))
    return summed, None if relative[0] is None else np.array(relative)


def _chances(units: Units, drawn: Floats) -> tuple[Floats, Floats]:
    """Return each handicap's chance of being a nerf, and of being a buff."""
    changes = (drawn - units.unchanged) / units.unit
    return (changes > _NO_CHANGE).mean(axis=0), (changes < -_NO_CHANGE).mean(axis=0)


def _of_elements(feasible: BalanceLimits, drawn: Floats, confidence: float) -> dict[str, Any]:
    knobs = feasible.knobs
    if not knobs.are_elements:
        return {}

    def named(cells: Iterable[Any]) -> dict[str, Any]:
        return dict(zip(knobs.labels, cells, strict=True))

    nerfs, buffs = _chances(knobs.units, drawn)
    return {
        "element_intervals": named(map(tuple, _intervals(drawn, confidence).tolist())),
        "element_nerf_chances": named(nerfs.tolist()),
        "element_buff_chances": named(buffs.tolist()),
        "confounded_elements": confounded_elements(feasible),
    }


def _intervals(draws: Floats, confidence: float) -> Floats:
    # With Weibull's quantiles, the chance that a new draw falls inside is `confidence`.
    tail = (1 - confidence) / 2
    ends = np.quantile(draws, [tail, 1 - tail], axis=0, method="weibull")
    return np.asarray(ends.T + 0.0, float)  # Adding 0 turns −0 into 0.


def _play_intervals(draws: Floats, confidence: float) -> Floats:
    """Intervals for play rates, widened to keep their confidence for strategies that are played.

    Most strategies are never played, and an interval from 0 always holds their rate. Plain
    quantiles would be right on average, but miss too often for the few that matter.
    """
    ordered = np.sort(draws, axis=0)
    # A draw's depth is how many others are at least as extreme, toward its nearer end.
    depths = [
        np.minimum(one.searchsorted(one, "right"), len(one) - one.searchsorted(one)) - 1
        for one in ordered.T
    ]
    played = np.transpose(depths)[ordered > 0]
    depth = int(np.quantile(played, 1 - confidence, method="lower"))
    return _intervals(draws, max(confidence, 1 - 2 * depth / (len(draws) + 1)))


def _playtests(
    posterior: "Posterior", problem: BalanceProblem, levels: Floats
) -> tuple[Playtest, ...]:
    from evenhand.solvers.uncertainty.playtests import MORE_GAMES, variance_removed

    shares, (i, j) = variance_removed(posterior, problem, levels), posterior.cells
    return tuple(
        Playtest(
            row=problem.game.rows[i[k]],
            col=problem.game.cols[j[k]],
            games=float(posterior.played[k]),
            win_rate=float(posterior.rates[k]),
            more_games=MORE_GAMES,
            variance_removed=float(shares[k]),
        )
        for k in np.argsort(-shares.round(12), kind="stable")[:_MOST_PLAYTESTS]
    )


def _notes(samples: int, confidence: float) -> Iterable[str]:
    if samples < (needed := math.ceil(round(2 / (1 - confidence), 6)) - 1):
        yield (
            f"{samples} samples are too few for {100 * confidence:g}% intervals, so these are too "
            f"narrow. Give {option('samples', needed)} or more."
        )
