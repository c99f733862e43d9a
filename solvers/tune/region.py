"""The trust region: how far from the centre games are played, and how far a step may go."""

import numpy as np

from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.tune.coordinates import Coordinates
from evenhand.solvers.tune.objective import Objective
from evenhand.solvers.tune.surrogate import Surrogate

_FIRST_WIDTH = 0.35  # In z.
_LARGE_EDGE = 0.15  # With one beyond this, the game is far from even.
_ENOUGH_PROGRESS = 0.95  # A step succeeds if it leaves less than this share of the imbalance.
_SHRINK, _WIDEN = 0.7, 1.7
_LOG_ODDS_PER_EDGE = 4  # Near an even game.
_PROBES_PER_NOISE = 3  # The probes' least spread, over what noise or the imbalance amounts to.
_REACH_PER_EDGE = 4  # A step's greatest reach, over the largest edge that is left.
_REACH_PER_RADIUS, _LEAST_RADIUS_PER_SPREAD = 2, 0.3
_WIDTH_PER_ROOT_OF_SPREAD = 0.6
_MOST_WIDTH_PER_RANGE = 0.75
_JITTER = (0.6, 1.3)  # A probe's length, as a multiple of its width.


class Region:
    """A region around the centre. It is sized in log odds, so a knob that does much moves little.

    Attributes:
        widths: How far each knob is probed, in z.
        trust: How far a step may take it.
    """

    def __init__(self, coordinates: Coordinates, objective: Objective) -> None:
        self._coordinates, self._objective = coordinates, objective
        self._resolution = objective.resolution
        self._terms = np.count_nonzero(coordinates.term_sizes, axis=1).mean()
        self._radius, self._imbalance = 1.0, np.inf
        self.widths = np.full(len(coordinates.stats), _FIRST_WIDTH)
        self.trust = 2 * self.widths

    def fit_to(self, surrogate: Surrogate, centre: Floats) -> None:
        """Resize the region. It shrinks, unless the game is far from even and still improving."""
        forecast = surrogate.forecast(centre)
        misses = self._objective.misses(forecast.edges)
        worst, imbalance = misses.max(), float(np.mean(misses**2 + forecast.variances))
        is_far = worst > _LARGE_EDGE
        has_improved = imbalance < _ENOUGH_PROGRESS * self._imbalance
        if not (is_far and (has_improved or not surrogate.is_significant.any())):
            self._radius *= _SHRINK
        self._imbalance = imbalance
        # Noise hides the slopes of narrow probes, and slopes matter while the imbalance is large.
        noise = max(self._resolution**0.5, _LOG_ODDS_PER_EDGE * imbalance**0.5)
        spread = min(max(self._radius, _PROBES_PER_NOISE * noise), 1)
        # A step far beyond the largest edge would only follow the errors of the slopes.
        needed = _REACH_PER_EDGE * _LOG_ODDS_PER_EDGE * (worst + self._resolution) + self._radius**2
        radius = max(self._radius, _LEAST_RADIUS_PER_SPREAD * spread)
        reach = min(_REACH_PER_RADIUS * radius, needed)
        slopes = np.hypot(*surrogate.strengths)
        self.trust = np.minimum(reach**0.5, reach / slopes)
        if is_far:
            self.trust = np.maximum(self.trust, self.widths)
        widths = np.minimum(
            _WIDTH_PER_ROOT_OF_SPREAD * spread**0.5, spread / (slopes * self._terms**0.5)
        )
        low, high = map(self._coordinates.z, self._coordinates.problem.box)
        wider = np.minimum(_WIDEN * self.widths, _MOST_WIDTH_PER_RANGE * (high - low))
        self.widths = np.where(self._may_be_flat(surrogate), wider, widths)
        # A change whose effect is not shown yet is probed widely enough to show it.
        here, today = map(self._coordinates.z, (centre, self._coordinates.problem.today))
        self.widths = np.maximum(self.widths, np.abs(here - today) * ~surrogate.is_significant)

    def _may_be_flat(self, surrogate: Surrogate) -> Mask:
        """Return the knobs of those strategies that have no knob with a significant effect."""
        problem = self._coordinates.problem
        holds = (problem.holdings > 0) & problem.is_movable
        is_own = holds & ~problem.is_shared
        holds = is_own if is_own.any() else holds
        return np.asarray(holds[~(holds & surrogate.is_significant).any(axis=1)].any(axis=0))

    def probes(self, centre: Floats, opposites: int, rng: np.random.Generator) -> Floats:
        """Return patches by pair, setting and knob: the centre, random moves, and their opposites.

        A knob whose step is wider than its probe takes a whole step, with the probability that
        keeps the move's mean square.
        """
        coordinates, problem = self._coordinates, self._coordinates.problem
        is_probed = (problem.holdings[problem.pairs].any(axis=1) & problem.is_movable)[:, None]
        shape = (len(problem.pairs), opposites, len(centre))
        moves = self.widths * rng.choice([-1, 1], shape) * rng.uniform(*_JITTER, shape)
        draws, settings = rng.random(shape), [np.broadcast_to(centre, (shape[0], 1, shape[2]))]
        for sign in (1, -1):
            changes = coordinates.values(coordinates.z(centre) + sign * moves) - centre
            is_short = np.abs(changes) < problem.steps
            whole = np.sign(changes) * problem.steps * (draws * problem.steps**2 < changes**2)
            patches = problem.nearest(centre + np.where(is_short, whole, changes))
            settings.append(np.where(is_probed, patches.clip(*problem.box), centre))
        return np.concatenate(settings, axis=1)
