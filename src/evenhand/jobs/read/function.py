"""Showing how a file is understood."""

from typing import Annotated, Any

from evenhand.jobs.inputs.charts import FITTING, GAME, READING, load_game
from evenhand.jobs.read.result import ReadResult
from evenhand.jobs.statement import Group
from evenhand.problems.game import Game, fit_of
from evenhand.problems.provenance import made_from
from evenhand.problems.symmetry import is_symmetric
from evenhand.reading.formats.load import Source
from evenhand.reading.games import as_given, read_game
from evenhand.reading.options import Options
from evenhand.results.skill import skill_report


def read(
    source: Annotated["Source | Game", Group({"game": GAME, **READING, **FITTING}, load_game)],
    **options: Any,
) -> ReadResult:
    r"""Show how a file is understood, and the chart that it gives, without solving it.

    Args:
        source: A file or a DataFrame, as for `read_game`, or a `Game`.
        options: The keywords of `read_game`.

    Returns:
        A `ReadResult`.

    Raises:
        InputError: The file is unreadable, ambiguous, contradictory or incomplete.

    Example:
        >>> import evenhand as eh
        >>> from pathlib import Path
        >>> _ = Path("chart.csv").write_text(",Ax,Bow\nAx,5,6.5\nBow,,5")
        >>> print(eh.read("chart.csv"))
        A 2 × 2 chart of win rates out of 10. One roster plays itself.
        <BLANKLINE>
        The row's payoff against each column:
              Ax  Bow
        ---  ---  ---
        Ax     5  6.5
        Bow  3.5    5
        <BLANKLINE>
        Note: Read 2 strategies, symmetric, win rates from 0 to 10.
        Note: Completed 1 cell from the opposite one, ...
    """
    if isinstance(source, Game):
        game = as_given(source, "A Game", Options(**options))
    else:
        game = read_game(source, **options)
    symmetric, skill = is_symmetric(game), fit_of(game)
    result = ReadResult(
        solver=skill.solver if skill else "none",
        stages=skill.stages if skill else (),
        notes=game.notes,
        rows=game.rows,
        cols=game.cols,
        payoffs=game.payoffs,
        games=_games(game, symmetric),
        layout=game._layout,
        **_of_matches(game),
        counts=game.counts,
        out_of=game.out_of,
        symmetric=symmetric,
        skill=skill_report(game),
        fit=skill.arrays() if skill else None,
        _game=game,
    )
    return made_from(result, source)


def _games(game: Game, symmetric: bool) -> float | None:
    if game.counts is not None:  # In a symmetric chart each game is in two cells.
        total = round(float(game.counts.sum()) / (1 + symmetric), 6)
    elif game._matches and not game._matches.has_assumed_games:
        total = round(float(game._matches.results.sum()), 6)
    else:
        return None
    return int(total) if total.is_integer() else total


def _of_matches(game: Game) -> dict[str, Any]:
    if (matches := game._matches) is None:
        return {}
    if matches.is_of_duels:
        return {"team_size": 1}
    won, _, drawn = matches.records.T
    picks = matches.records.sum(axis=1)
    size = None if matches.is_of_records else matches.team_size
    counted = None if matches.has_assumed_games else picks
    return {"team_size": size, "picks": counted, "win_rates": (won + drawn / 2) / picks}
