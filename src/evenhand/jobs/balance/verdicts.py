"""What to do about each strategy, as far as the games that were played can tell."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.fitted import Fit, Prediction, TeamPair
from evenhand.problems.game import Game, fit_of, matches_of
from evenhand.problems.messages import counted, listing, with_sides
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.results.skill import raw_rates
from evenhand.results.tables import Column, Table

NERF, BUFF, WATCH, LEAVE = "nerf", "buff", "watch", "leave"
_TOLERANCE = 0.02
_LEAST_SHOWN = 0.0005  # In win rate.
_MOST_LINES = 16
_MOST_NAMED = 4


@dataclass(frozen=True)
class FitLine:
    """One strategy. Its win rates run from 0 to 1, and are its own against the target mix.

    Attributes:
        side: "row", or "col" if the sides differ.
        name: The strategy.
        games: The games that it was in, but for a duel's mirror matches. 0 if none were counted.
        raw, win_rate: As the games went, with no prior, and as fitted.
        interval: The lowest and the highest win rate that fit the games. All hold at once.
        target: What it should win.
        verdict: "leave" if the interval is within the tolerance of the target; or else "nerf" or
            "buff" if it lies to one side of it; or else "watch".
        more_games: For "watch", about how many more of its games would settle it. None if more
            games of the same kind would not.
    """

    side: str
    name: str
    games: float
    raw: float
    win_rate: float
    interval: tuple[float, float]
    target: float
    verdict: str
    more_games: int | None


@dataclass(frozen=True)
class FitReport:
    """What the games say. It is the `fit` of a balance.

    Attributes:
        kind: "duels", "teams", or "records" for win rates without opponents.
        by: What skill was told from: "ratings", "players", both or neither.
        confidence, tolerance: Those of the verdicts. The tolerance is a win rate.
        strategies: A `FitLine` for each strategy, the rows first.
        confounded: The strategies whose strength the log can't tell from their players' skill.
        first_player, first_player_interval: As in `SkillReport`.
        pairs: In a team game, a `TeamPair` for each significant counter and synergy, up to 20.
        unseen: A `Prediction`, or None for records and for few games.
        has_assumed_games: Whether the table counts no games, so that its win rates count as exact.
    """

    kind: str
    by: tuple[str, ...]
    confidence: float
    tolerance: float
    strategies: tuple[FitLine, ...]
    confounded: tuple[str, ...]
    first_player: float | None
    first_player_interval: tuple[float, float] | None
    pairs: tuple[TeamPair, ...]
    unseen: Prediction | None
    has_assumed_games: bool = False

    @property
    def _names(self) -> list[str]:
        rows, cols = ([x.name for x in self.strategies if x.side == k] for k in ("row", "col"))
        return with_sides(rows, cols)

    @property
    def _leads(self) -> Floats:
        return np.array([line.win_rate - line.target for line in self.strategies])

    @property
    def _has_uneven_sides(self) -> bool:
        """Whether the sides differ, and all the rows are surely above 50%, or all below."""
        rows = [line.interval for line in self.strategies if line.side == "row"]
        is_off = all(low > 0.5 for low, _ in rows) or all(high < 0.5 for _, high in rows)
        return is_off and len(rows) < len(self.strategies)

    def _headline(self, after: Sequence[float] | None, is_unchanged: Sequence[bool]) -> str:
        """Name the strategies that are surely off, and then say what the log can't tell.

        `after` are the win rates under the patch, which limits or a tolerance may keep short.
        `is_unchanged` marks the strategies whose handicap the patch leaves alone.
        """
        leads, names, lines, parts = self._leads, self._names, self.strategies, []
        order = np.argsort(-np.abs(leads), kind="stable")
        is_short = after is not None and any(
            line.verdict in (NERF, BUFF) and abs(rate - line.target) > _LEAST_SHOWN
            for line, rate in zip(lines, after, strict=False)
        )
        is_indirect = any(line.verdict in (NERF, BUFF) for line in compress(lines, is_unchanged))
        for verdict, state in ((NERF, "too strong:"), (BUFF, "too weak:")):
            if sure := [k for k in order if lines[k].verdict == verdict]:
                sized = (f"{names[k]} by {100 * abs(leads[k]):.1f} points" for k in sure)
                opening = state if is_short or is_indirect else verdict
                parts.append(f"{opening} {listing(sized, _MOST_NAMED)}")
        verdicts = {line.verdict for line in lines}
        if parts:
            headline = "; ".join(parts)
            headline = f"{headline[0].upper()}{headline[1:]}."
            if is_short:
                headline += " The patch that you allow leaves some of that."
            elif is_indirect:
                headline += " The patch makes up for some of that by changing the others."
        elif verdicts == {LEAVE}:
            headline = f"Change nothing: all are within {_points(self.tolerance)} of their target."
        else:
            headline = "Change nothing yet: the games don't show that anyone is off."
        if not parts and self._has_uneven_sides:
            headline += (
                f" But the sides are uneven: the rows' target is {lines[0].target:.1%}. For even "
                f"sides, set {option('value')} to half the scale."
            )
        return headline + self._caveats()

    def _caveats(self) -> str:
        """Say what the log can't tell, in sentences that follow the headline."""
        caveats = ""
        if self.has_assumed_games:
            caveats += " The table counts no games, so this takes its win rates as exact."
        if self.confounded:
            caveats += (
                f" The log can't tell skill from strength for {listing(self.confounded)}: too few "
                "of their players also play others."
            )
        elif self.by == ("ratings",):
            caveats += " This is at equal rating, and ratings alone can't tell skill from strength."
        return caveats

    def _table(self, after: Sequence[float] | None, *, is_whole: bool) -> Table:
        """The strategies, strongest first. `after` are their win rates under the whole patch."""
        lines = self.strategies
        patch = [100 * (new - line.win_rate) for line, new in zip(lines, after or (), strict=False)]
        columns = [
            Column("Strategy", self._names),
            Column("Games", [line.games for line in lines], ",.0f"),
            Column("Raw", [line.raw for line in lines], ".1%"),
            Column("Fitted", [line.win_rate for line in lines], ".1%"),
            Column("From", [line.interval[0] for line in lines], ".1%"),
            Column("To", [line.interval[1] for line in lines], ".1%"),
            *([Column("Patch", patch, "+z.1f")] if patch else []),
            Column("Verdict", [_in_words(line) for line in lines]),
        ]
        order = self._shown(is_whole)
        caption = f"Win rates, with {100 * self.confidence:g}% intervals, and the patch in points"
        if self.has_assumed_games:  # The intervals are then only those of rounding.
            columns = [one for one in columns if one.heading not in ("Games", "From", "To")]
            caption = "Win rates, and the patch in points"
        if len(order) < len(lines):
            caption += f" (the strongest and the weakest of {len(lines):,})"
        return Table(columns, f"{caption}:").picked(order)

    def _shown(self, is_whole: bool) -> list[int]:
        """The places of the strategies that a table shows, strongest first."""
        order: list[int] = np.argsort(-self._leads.round(12), kind="stable").tolist()
        if is_whole or len(order) <= _MOST_LINES:
            return order
        return order[: _MOST_LINES // 2] + order[-_MOST_LINES // 2 :]

    @property
    def _unsettled(self) -> list[str]:
        """The strategies that the pattern of the picks keeps at "watch"."""
        if self.by == ("ratings",) or self.has_assumed_games:
            return []
        return [
            name
            for name, x in zip(self._names, self.strategies, strict=True)
            if x.verdict == WATCH and x.games and not x.more_games and name not in self.confounded
        ]

    def _remarks(self) -> list[str]:
        remarks = []
        if stuck := self._unsettled:
            remarks.append(
                f"More games like these would not settle {listing(stuck, _MOST_NAMED)}: some "
                "strategies never meet, or are always picked together or on one side."
            )
        for kind, link, heading in (
            ("counter", "over", "Counters"),
            ("synergy", "with", "Synergies"),
        ):
            pairs = [one for one in self.pairs if one.kind == kind]
            if texts := [f"{x.first} {link} {x.second} ({100 * x.effect:+.1f})" for x in pairs]:
                remarks.append(f"{heading}, in points: {listing(texts, 3)}.")
        if (ends := self.first_player_interval) and not ends[0] <= 0.5 <= ends[1]:
            remarks.append(
                f"The side that is listed first wins {self.first_player:.1%} of even games. That "
                "is kept out of the patch."
            )
        if unseen := self.unseen:
            remarks.append(
                f"Of {counted(unseen.games, 'unseen game')} the fit calls {unseen.accuracy:.1%} "
                f"right. Its log loss is {unseen.log_loss:.3f}, against "
                f"{unseen.baseline_log_loss:.3f} without it."
            )
        return remarks


def fit_report(
    problem: BalanceProblem, confidence: float = 0.95, *, predicts: bool = True
) -> FitReport | None:
    """Judge each strategy against the problem's targets, or return None if nothing was fitted."""
    game = problem.game
    if (fit := fit_of(game)) is None:
        return None
    top, field = game.out_of or 1.0, fit.field(problem.row_weights, problem.col_weights)
    rates, intervals = fit.shrunk.win_rates(field), fit.intervals(field, 1 - confidence)
    value = problem.value / top
    if not problem.function.keeps_chart:  # Its value is no win rate.
        value = float(problem.row_weights @ rates[: fit.height])
    tolerance = problem.within / top if problem.within else _TOLERANCE
    names = [*game.rows, *game.cols][: len(rates)]
    is_confounded, least, lines = fit.is_confounded, fit.least_margins(field, 1 - confidence), []
    games, raw = raw_rates(game, fit, field)
    for k, (rate, (low, high)) in enumerate(zip(rates.tolist(), intervals.tolist(), strict=True)):
        side, target = ("row", value) if k < fit.height else ("col", 1 - value)
        verdict, more = _verdict(low - target, high - target, tolerance), None
        if fit.by == ("ratings",):  # A rating may hide any strength, so nobody is shown to be even.
            verdict = WATCH if verdict == LEAVE else verdict
        elif verdict == WATCH and not is_confounded[k]:
            more = _more_games(games[k], rate - target, (high - low) / 2, least[k], tolerance)
        lines.append(
            FitLine(side, names[k], games[k], raw[k], rate, (low, high), target, verdict, more)
        )
    matches = matches_of(game)
    labels = with_sides(game.rows, () if fit.is_one_roster else game.cols)
    return FitReport(
        kind=fit.kind,
        by=fit.by,
        confidence=confidence,
        tolerance=tolerance,
        strategies=tuple(lines),
        confounded=tuple(compress(labels, is_confounded)),
        first_player=fit.first_player and fit.first_player[0],
        first_player_interval=fit.first_player and fit.first_player[1:],
        pairs=fit.pairs,
        unseen=_prediction(game, fit) if predicts else None,
        has_assumed_games=bool(matches and matches.has_assumed_games),
    )


def _verdict(low: float, high: float, tolerance: float) -> str:
    """Judge the interval of a strategy's lead over its target."""
    if -tolerance <= low and high <= tolerance:
        return LEAVE
    if low > 0:
        return NERF
    return BUFF if high < 0 else WATCH


def _more_games(
    games: float, lead: float, margin: float, least_margin: float, tolerance: float
) -> int | None:
    """Return the games, to two digits, after which an interval around this lead has a verdict.

    Only the variance beyond that of the least margin falls with the number of games.
    """
    needed = max(abs(lead), tolerance - abs(lead))
    if needed <= least_margin:
        return None
    growth = (margin**2 - least_margin**2) / (needed**2 - least_margin**2)
    more = games * max(growth - 1, 0.1)
    return math.ceil(float(f"{more:.2g}")) or None


def _prediction(game: Game, fit: Fit) -> Prediction | None:
    """A saved fit has lost its log, and so can't be checked."""
    if fit.kind == "records" or (matches_of(game) is None and (fit.by or game.counts is None)):
        return None
    # These load SciPy.
    from evenhand.problems.fit.matches import sample_of
    from evenhand.solvers.fit.unseen import prediction

    return prediction(sample_of(game, [], with_ratings="ratings" in fit.by))


def _in_words(line: FitLine) -> str:
    if line.more_games is None:
        return line.verdict
    return f"{line.verdict}: {counted(line.more_games, 'more game')}"


def _points(share: float) -> str:
    return "1 point" if share == 0.01 else f"{100 * share:.3g} points"
