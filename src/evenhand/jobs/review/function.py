"""The public way to ask whether a patch worked."""

import os
from collections.abc import Iterator, Mapping
from copy import copy
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import numpy as np

from evenhand.jobs.balance.result import BalanceResult
from evenhand.jobs.fitting import fitted
from evenhand.jobs.inputs.charts import FITTING, READING, load_game
from evenhand.jobs.options import AsObserved, number
from evenhand.jobs.review.result import MovedMatchup, ReviewResult, SideReview
from evenhand.jobs.roster.result import RosterResult
from evenhand.jobs.statement import Group, Option
from evenhand.jobs.tune.result import TuneResult
from evenhand.jobs.uncertainty import checked_confidence
from evenhand.problems.errors import InputError
from evenhand.problems.game import Game, as_game, fit_of, matches_of, with_fit, with_matches
from evenhand.problems.messages import listing, name_key
from evenhand.problems.options import option
from evenhand.problems.provenance import made_from, named, sources_of
from evenhand.reading import is_file, read_game
from evenhand.reading.options import Where
from evenhand.reading.text.labels import SharedRenames, check_renames

if TYPE_CHECKING:
    from evenhand.problems.review.comparison import Comparison


def _file_or_example(name: str) -> Game | str:
    return name if name == "-" or is_file(name) else load_game(name)


def _second_chart(before: str, after: str | None = None, **halves: list[str]) -> Game | str:
    """The later chart is a file of its own, or else another part of the same log."""
    if after is None and len(halves) < 2:
        first = option("where_before", {"patch": 1.0})
        second = option("where_after", {"patch": 1.1})
        raise InputError(
            f"There is only one chart. Give a second, or split one log as in {first} {second}."
        )
    return _file_or_example(after or before)


def _conditions(**by_option: list[str]) -> list[str] | None:
    return [condition for some in by_option.values() for condition in some] or None


def _half(name: str) -> dict[str, Option]:
    help = f"As `where`, for the games {name} the patch only."
    return {
        f"where_{name}": Option(
            "COLUMN=VALUE", help, name=name, label=f"Games {name}", repeats=True
        )
    }


_BEFORE = {
    "before": Option(
        "BEFORE", "The chart or log from before the patch.", is_positional=True, is_required=True
    )
}
_AFTER = {
    "after": Option(
        "AFTER",
        "The one from after it. Default: the same log, with `where_before` and `where_after`.",
        label="A file from after the patch",
        is_positional=True,
    )
}
_WHERE = {"where": READING["where"]}
_Source: TypeAlias = Game | str | os.PathLike[str]

Before: TypeAlias = Annotated[_Source, Group(_BEFORE, lambda before: _file_or_example(before))]
After: TypeAlias = Annotated[
    _Source, Group(_BEFORE | _AFTER | _half("before") | _half("after"), _second_chart)
]
Plan: TypeAlias = Annotated[
    BalanceResult | RosterResult | TuneResult | _Source | None,
    Option(
        "RESULT.json",
        "The saved result of the balance or the tuning that the patch follows.",
        files=lambda name: [name],
    ),
]
WhereBefore: TypeAlias = Annotated[Where | None, Group(_WHERE | _half("before"), _conditions)]
WhereAfter: TypeAlias = Annotated[Where | None, Group(_WHERE | _half("after"), _conditions)]
FileOptions: TypeAlias = Annotated[
    Any, Group({key: one for key, one in (READING | FITTING).items() if key not in _WHERE})
]


@np.errstate(all="ignore")
def review(
    before: Before,
    after: After,
    plan: Plan = None,
    *,
    confidence: Annotated[float, number("P")] = 0.95,
    as_observed: AsObserved = False,
    where_before: WhereBefore = None,
    where_after: WhereAfter = None,
    **options: FileOptions,
) -> ReviewResult:
    """Compare a game before and after a patch, and tell real changes from chance.

    Args:
        before, after: Each is a `Game`, or a file or DataFrame for `read_game`. A chart without
            counts of games is taken as exact.
        plan: What the patch was meant to give: a result of `balance`, `balance_roster` or `tune`,
            its saved file, or a chart. Without one, the target is an even win rate.
        confidence: The least chance that two samples of one game show no change at all. The
            default is 0.95.
        as_observed: Compare the observed charts, with no regard to skill or to the first side's
            edge. By default both are fitted to their games.
        where_before, where_after: In place of `where`, for one of the files. With these, both
            may be the same log.
        options: The keywords of `read_game`, such as `players` or `solver`, for both files.
            A name in `rename` need be in only one of them, and is renamed in the plan too.

    Returns:
        A `ReviewResult`, with a verdict for each strategy and the matchups that really moved.

    Raises:
        InputError: A file is unreadable, or the charts are not of one game.

    Example:
        >>> import evenhand as eh
        >>> def chart(won, lost):
        ...     counts = [[(0, 0, 0), (won, lost, 0)], [(lost, won, 0), (0, 0, 0)]]
        ...     rate = won / (won + lost)
        ...     return eh.Game([[0.5, rate], [1 - rate, 0.5]], ["Ax", "Bow"], counts=counts)
        >>> eh.review(chart(700, 300), chart(510, 490)).verdicts
        ('worked', 'worked')
        >>> eh.review(chart(7, 3), chart(5, 5)).verdicts
        ('within noise', 'within noise')
    """
    from evenhand.problems.review.comparison import Comparison  # It loads SciPy.

    confidence = checked_confidence(confidence)
    planned = _planned(plan)
    old, new = _charts([(before, where_before), (after, where_after)], options)
    old, new = map(_observed if as_observed else fitted, (old, new))
    planned = planned and _renamed(planned, options.get("rename") or {})
    found = Comparison(old, new, planned, risk=1 - confidence)
    rows, *cols = (SideReview(**side) for side in found.sides())
    fits = [skill for skill in map(fit_of, (old, new)) if skill]
    given = {"before": old, "after": new, "plan": planned}
    inputs = {role: listing(sources_of(one)) for role, one in given.items() if sources_of(one)}
    result = ReviewResult(
        rows=rows.names,
        **{key: cells for key, cells in vars(rows).items() if key != "names"},
        columns=cols[0] if cols else None,
        matchups=tuple(MovedMatchup(*moved) for moved in found.moved_matchups()),
        even=found.even,
        confidence=confidence,
        win_rates=found.is_win_rates,
        inputs=inputs,
        solver="+".join(dict.fromkeys(skill.solver for skill in fits)) or "none",
        stages=tuple(stage for skill in fits for stage in skill.stages),
        notes=tuple(_notes(old, new, found)),
        _charts=found.charts,
        _close=found.close,
        _has_counts=any(map(_has_counts, (old, new))),
    )
    return named(made_from(result, old, new, planned), *(f"{x} ({k})" for k, x in inputs.items()))


def _charts(sources: list[tuple[Any, Where | None]], options: dict[str, Any]) -> list[Game]:
    """Each source comes with its own `where`."""
    if options and not any(_needs_reading(source) for source, _ in sources):
        raise InputError(f"Neither chart is a file. Leave out {listing(map(option, options))}.")
    if all(isinstance(source, str) and source == "-" for source, _ in sources):
        raise InputError("Standard input can be read only once. Save it in a file.")
    if isinstance(renames := options.get("rename"), Mapping):
        renames = SharedRenames(renames)
    charts = [_chart(source, where, options | {"rename": renames}) for source, where in sources]
    if renames:
        check_renames(renames, renames.seen)
    return charts


def _chart(source: Any, where: Where | None, options: dict[str, Any]) -> Game:
    if not _needs_reading(source):
        if where:
            raise InputError("Only a log has lines to choose from. Give the log's file.")
        return as_game(source)
    own: dict[str, Any] = {"where": where} if where else {}
    game = read_game(source, **options | own)
    if not where:
        return game
    conditions = [f"{k}={x}" for k, x in where.items()] if isinstance(where, Mapping) else where
    chosen = conditions if isinstance(conditions, str) else listing(conditions)
    return named(game, *(f"{name} with {chosen}" for name in sources_of(game)))


def _has_counts(game: Game) -> bool:
    matches = matches_of(game)
    return fit_of(game) is not None and not (matches and matches.has_assumed_games)


def _observed(game: Game) -> Game:
    """Keep the observed cells. A fit to their counts alone gives their intervals."""
    if (matches := matches_of(game)) and not matches.is_of_duels:
        raise InputError(
            "Teams and records have no observed games between single strategies, so chance could "
            f"not be told from change. Leave out {option('as_observed', True)}."
        )
    if game.counts is None or fit_of(game):
        return game
    fit = fit_of(fitted(with_matches(copy(game), None)))
    assert fit is not None
    return made_from(with_fit(game, game.payoffs, fit, game.notes), game)


def _renamed(plan: Game, renames: Mapping[str, str]) -> Game:
    new = {name_key(str(old)): name for old, name in renames.items()}
    rows, cols = ([new.get(name_key(x), x) for x in side] for side in (plan.rows, plan.cols))
    return made_from(Game(plan.payoffs, rows, cols, out_of=plan.out_of), plan)


def _needs_reading(given: object) -> bool:
    """A DataFrame is read as a file is, since it may be a log."""
    return isinstance(given, str | os.PathLike) or hasattr(given, "columns")


def _planned(plan: Any) -> Game | None:
    if isinstance(plan, BalanceResult):
        return Game(plan.payoffs, plan.rows, plan.cols, out_of=plan._game.out_of)
    if isinstance(plan, RosterResult):
        return Game(plan.chart, plan.fighters, out_of=1)
    if isinstance(plan, TuneResult):
        return Game(plan.chart, plan.rows, out_of=1)
    if plan is None or isinstance(plan, Game):
        return plan
    if _needs_reading(plan):
        return read_game(plan)
    raise InputError(
        f"The plan is of type {type(plan).__name__}. Give what balance(), balance_roster() or "
        "tune() returns, its saved file, or a Game."
    )


def _notes(old: Game, new: Game, found: "Comparison") -> Iterator[str]:
    """A note on both charts is given once."""
    yield from (note if note in new.notes else f"Before: {note}" for note in old.notes)
    yield from (f"After: {note}" for note in new.notes if note not in old.notes)
    yield from found.notes()
