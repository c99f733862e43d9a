"""What a fit to games knows besides its chart: how sure it is, and what it allowed for."""

from dataclasses import dataclass, fields, replace
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from evenhand.problems.numeric import Floats, Ints, Mask

WIDE_SPREAD = 1.0  # A prior's standard deviation, in log odds, that leaves strengths to the games.
_SHRUNK_SHARES = 4  # Shrinking allows for most of the multiplicity, so it splits the risk less.
_SURELY_MET = 5  # Games. A pair that expects so many has none in under 1% of seasons.
_LARGE_ERROR = 0.12  # A standard error in log odds, which is about 3 points of win rate.


def chance(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + np.tanh(log_odds / 2) / 2, float)


def normal_margin(risk: float) -> float:
    """Return the standard errors that a normal variable exceeds, on either side, with this risk."""
    return -NormalDist().inv_cdf(risk / 2)


def root_of(covariance: Floats) -> Floats:
    """Return R with R·Rᵀ = the covariance, less any negative part that approximation left in it."""
    variances, axes = np.linalg.eigh(covariance)
    return np.asarray(axes * np.sqrt(variances.clip(0)) @ axes.T, float)


def distances(root: Floats) -> Floats:
    """Return the variance of x_a − x_b for every a and b, where x has the covariance root·rootᵀ."""
    covariance = root @ root.T
    own = covariance.diagonal()
    return np.asarray((own[:, None] + own - 2 * covariance).clip(0), float)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A normal posterior of the log odds that each strategy beats each other one.

    For vectors y and z of standard normals, the log odds of a against b are off by

        leaning_ab·(shared_a − shared_b)·y + (errors_a − errors_b)·z + Normal(0, own_ab)

    Attributes:
        leaning: How far a matchup rests on its two strengths, and not on its own games.
        shared: A root of the strengths' covariance, if skill and the first side's edge were known.
        errors: A root of the covariance that estimating those adds.
    """

    log_odds: Floats
    own: Floats
    leaning: Floats
    shared: Floats
    errors: Floats

    @classmethod
    def of_duels(
        cls, log_odds: Floats, information: Floats, variances: Floats, prior: Floats, errors: Floats
    ) -> Self:
        """Eliminate the matchups, each of which has this Fisher information and prior variance.

        `prior` is the strengths' prior precision, as a matrix.
        """
        leaning = 1 / (1 + information * variances)
        links = information * leaning
        covariance = np.linalg.inv(np.diag(links.sum(axis=1)) - links + prior)
        return cls(log_odds, variances * leaning, leaning, root_of(covariance), errors)

    def win_rates(self, field: Floats) -> Floats:
        """Return each strategy's win rate. Row a of `field` is the mix of a's opponents."""
        return np.asarray((field * chance(self.log_odds)).sum(axis=1), float)

    def intervals(self, field: Floats, risk: float) -> Floats:
        """Return intervals for `win_rates`, by the delta method on the scale of log odds."""
        rates, others = chance(self.log_odds), 1 - np.eye(len(field))
        slopes = field * rates * (1 - rates) * others
        variances = (slopes**2 * self.own).sum(axis=1)
        for weights, root in ((slopes * self.leaning, self.shared), (slopes, self.errors)):
            variances += ((weights.sum(axis=1)[:, None] * root - weights @ root) ** 2).sum(axis=1)
        shifts = normal_margin(risk) * np.sqrt(variances) / slopes.sum(axis=1).clip(1e-300)
        ends = (chance(self.log_odds + sign * shifts[:, None] * others) for sign in (-1, 1))
        return np.column_stack([(field * end).sum(axis=1) for end in ends])

    def draw(self, rng: np.random.Generator) -> Floats:
        """Return log odds that are drawn from the posterior."""
        roots = self.shared, self.errors
        shared, errors = (root @ rng.normal(size=root.shape[1]) for root in roots)
        own = np.triu(np.sqrt(self.own) * rng.normal(size=self.own.shape), 1)
        moves = self.leaning * (shared[:, None] - shared) + errors[:, None] - errors
        return np.asarray(self.log_odds + moves + own - own.T, float)


@dataclass(frozen=True)
class TeamPair:
    """Two strategies of a team game whose effects the games show not to add up.

    Attributes:
        kind: "counter" if the first beats the second, or "synergy" if they are on one side.
        first, second: The strategies.
        effect: What the pair adds to the win rate of the first one's side, from −0.5 to 0.5.
    """

    kind: str
    first: str
    second: str
    effect: float


@dataclass(frozen=True)
class Prediction:
    """The score of a second fit, on a random fifth of the games that was held back from it.

    Attributes:
        fitted_games, games: The games that it saw, and those that it is scored on.
        log_loss: The mean of −ln(the chance that it gave to the result). A coin has 0.693.
        baseline_log_loss: The same for knowing only how often the first side wins.
        accuracy: The share of the decided games that its favourite won.
    """

    fitted_games: int
    games: int
    log_loss: float
    baseline_log_loss: float
    accuracy: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit:
    """The details of a fit. Its strategies are the rows, and then the columns if the sides differ.

    Attributes:
        by: What skill was told from: "ratings", "players", both or neither.
        kind: "duels", "teams", or "records" for win rates without opponents.
        cols: Each column's place among the strategies.
        shrunk: The posterior under the learned priors. Its log odds give the fitted chart.
        plain: The posterior under a wide prior of the strengths, which tests don't get from
            `shrunk`: that would find a strategy even because the others are.
        lasting_errors: A root of the covariance of the plain strengths that more games of the same
            kind would not shrink. None if it was not saved.
        raw_payoffs: The chart as it was observed.
        counts: For each cell, the games won, lost and drawn between equals that are as informative
            as the log. Teams and records have none.
        games: The games that each strategy was in.
        prior: The games that the strengths' prediction of a usual matchup is worth.
        first_player: The first side's win rate in an even matchup, and then the ends of its 95%
            interval. None if the log can't tell.
        pairs: The significant counters and synergies of a team game, the largest first.
        solver, stages: Who found the fit, and all that ran.
    """

    by: tuple[str, ...]
    kind: str
    cols: Ints
    shrunk: Estimate
    plain: Estimate
    lasting_errors: Floats | None = None
    raw_payoffs: Floats
    counts: Floats
    games: Floats
    prior: float
    first_player: tuple[float, float, float] | None
    pairs: tuple[TeamPair, ...] = ()
    solver: str
    stages: tuple[Any, ...] = ()

    @property
    def height(self) -> int:
        return len(self.raw_payoffs)

    @property
    def is_one_roster(self) -> bool:
        return len(self.games) == self.height

    @property
    def equal(self) -> str:
        """What the chart holds equal between the sides, if `by` has anything."""
        return "rating" if self.by == ("ratings",) else "skill"

    @property
    def picks(self) -> Floats:
        """Each strategy's share of its side's picks."""
        sides = np.split(self.games, [self.height])
        return np.concatenate([side / (side.sum() or 1) for side in sides])

    @property
    def is_confounded(self) -> Mask:
        """For each strategy, whether too few players switch to tell skill from strength."""
        if "players" not in self.by:
            return np.zeros(len(self.games), bool)
        # Measure from the median, so that one uncertain strategy does not taint the others.
        of_skill, of_chance = (
            np.sqrt(np.median(distances(root), axis=1) / 2)
            for root in (self.plain.errors, self.plain.shared)
        )
        return np.asarray(of_skill > np.maximum(_LARGE_ERROR, 2 * of_chance))

    def chart(self, log_odds: Floats, top: float = 1.0) -> Floats:
        """Return the win rates of the game's cells. Opposite ones sum to exactly `top`."""
        higher = top * chance(np.abs(log_odds)).clip(None, 1 - 1e-9)
        return np.asarray(np.where(log_odds < 0, top - higher, higher)[: self.height, self.cols])

    def field(self, row_weights: Floats | None = None, col_weights: Floats | None = None) -> Floats:
        """Return the mix of each strategy's opponents. By default it is even."""
        rows = np.ones(self.height) if row_weights is None else row_weights
        cols = np.ones(len(self.cols)) if col_weights is None else col_weights
        field = np.zeros(self.plain.own.shape)
        field[: self.height, self.cols] = cols / cols.sum()
        field[self.height :, : self.height] = rows / rows.sum()
        return field

    def intervals(self, field: Floats, risk: float) -> Floats:
        """Return intervals that hold all the strategies' win rates at once, but for this risk.

        They are Bonferroni's, from the plain estimate, and are widened to hold the shrunk one's.
        """
        plain = self.plain.intervals(field, risk / len(field))
        shrunk = self.shrunk.intervals(field, risk / min(len(field), _SHRUNK_SHARES))
        return np.column_stack([np.minimum(plain, shrunk)[:, 0], np.maximum(plain, shrunk)[:, 1]])

    def least_margins(self, field: Floats, risk: float) -> Floats:
        """Return the half-widths that `intervals` would keep after any number of such games."""
        size, games = len(self.games), np.zeros(self.plain.own.shape)
        games[: self.height, self.cols] = self.counts.sum(axis=2)
        games = np.maximum(games, games.T)
        # A pair that should often have met by now is kept apart, as by a rule of the game.
        expected = np.outer(games.sum(axis=1), games.sum(axis=1)) / (games.sum() or 1)
        is_avoided = (games == 0) & (expected > _SURELY_MET)
        errors = np.zeros((size, 0)) if self.lasting_errors is None else self.lasting_errors
        own = self.plain.own * is_avoided
        lasting = replace(self.plain, own=own, shared=np.zeros((size, 0)), errors=errors)
        return np.asarray(np.diff(lasting.intervals(field, risk / len(field)))[:, 0] / 2, float)

    def without_rating_doubt(self) -> tuple[Estimate, Estimate]:
        """Return the plain estimate without the doubt about ratings, and moved by one such error.

        With ratings alone, that doubt is the last column of `errors`, after the square root.
        """
        plain, size = self.plain, len(self.games)
        if self.by != ("ratings",):
            return plain, plain
        doubt = plain.errors[:, size:].sum(axis=1)
        sure = replace(plain, errors=plain.errors[:, :size])
        return sure, replace(sure, log_odds=plain.log_odds + doubt[:, None] - doubt)

    def arrays(self) -> dict[str, Floats]:
        """Return what a saved reading keeps of the fit."""
        errors, picks = self.plain.errors, self.picks
        lasting = {} if self.lasting_errors is None else {"lasting_errors": self.lasting_errors}
        return {
            **lasting,
            "raw_payoffs": self.raw_payoffs,
            "counts": self.counts,
            "row_errors": errors[: self.height],
            "col_errors": errors[self.cols],
            "row_picks": picks[: self.height],
            "col_picks": picks[self.cols],
            "games": self.games,
            "prior": np.array(self.prior),
        } | {
            f"{name}_{part.name}": getattr(getattr(self, name), part.name)
            for name in ("shrunk", "plain")
            for part in fields(Estimate)
        }
