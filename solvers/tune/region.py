"""How far from the centre games are played, and how far a step may go."""

import numpy as np

from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.tune.layout import Layout
from evenhand.solvers.tune.surrogate import Surrogate

_FIRST_WIDTH = 0.35  # In z.
_FAR = 0.15  # An edge.
_SHRINK, _WIDEN = 0.7, 1.7
_LOG_ODDS = 4  # Of an edge of 1, near an even game.


class Region:
    """Its sizes are set in log odds, so a knob that does much moves little.

    Attributes:
        widths: How far each knob is probed, in z.
        trust: How far a step may take it.
    """

    def __init__(self, layout: Layout, resolution: float) -> None:
        self._layout, self._resolution = layout, resolution
        self._slots = np.count_nonzero(layout.slot_sizes, axis=1).mean()
        self._radius, self._imbalance = 1.0, np.inf
        self.widths = np.full(len(layout.stats), _FIRST_WIDTH)
        self.trust = 2 * self.widths

    def fit_to(self, surrogate: Surrogate, centre: Floats) -> None:
        """It shrinks, unless the game is far from even and the last step paid off."""
        forecast = surrogate.forecast(centre)
        worst = np.abs(forecast.edges).max()
        has_paid = forecast.imbalance < 0.95 * self._imbalance or not surrogate.is_shown.any()
        self._radius *= 1 if worst > _FAR and has_paid else _SHRINK
        self._imbalance = forecast.imbalance
        # Noise hides the slopes of narrow probes, and slopes matter while much is left to mend.
        floor = 3 * max(self._resolution**0.5, _LOG_ODDS * forecast.imbalance**0.5)
        spread = min(max(self._radius, floor), 1)
        # A step far beyond what is left to mend would only follow the errors of the slopes.
        needed = 4 * _LOG_ODDS * (worst + self._resolution) + self._radius**2
        reach = min(2 * max(self._radius, 0.3 * spread), needed)
        slopes = np.hypot(*surrogate.strengths)
        self.trust = np.maximum(
            np.minimum(reach**0.5, reach / slopes), self.widths * (worst > _FAR)
        )
        widths = np.minimum(0.6 * spread**0.5, spread / (slopes * self._slots**0.5))
        low, high = map(self._layout.z, self._layout.problem.box)
        wider = np.minimum(_WIDEN * self.widths, 0.75 * (high - low))
        self.widths = np.where(self._may_be_flat(surrogate), wider, widths)

    def _may_be_flat(self, surrogate: Surrogate) -> Mask:
        """The knobs of strategies for which none shows any effect this close by."""
        problem = self._layout.problem
        holds = (problem.holdings > 0) & problem.is_movable
        is_own = holds & ~problem.is_shared
        holds = is_own if is_own.any() else holds
        return np.asarray(holds[~(holds & surrogate.is_shown).any(axis=1)].any(axis=0))

    def probes(self, centre: Floats, opposites: int, rng: np.random.Generator) -> Floats:
        """Patches by pair, setting and knob: the centre, and then some with their opposites.

        A knob whose step is wider than its probe takes a whole step, but only now and then.
        """
        layout, problem = self._layout, self._layout.problem
        is_probed = (problem.holdings[problem.pairs].any(axis=1) & problem.is_movable)[:, None]
        shape = (len(problem.pairs), opposites, len(centre))
        moves = self.widths * rng.choice([-1, 1], shape) * rng.uniform(0.6, 1.3, shape)
        luck, settings = rng.random(shape), [np.broadcast_to(centre, (shape[0], 1, shape[2]))]
        for sign in (1, -1):
            changes = layout.values(layout.z(centre) + sign * moves) - centre
            is_short = np.abs(changes) < problem.steps
            whole = np.sign(changes) * problem.steps * (luck * problem.steps**2 < changes**2)
            patches = problem.nearest(centre + np.where(is_short, whole, changes))
            settings.append(np.where(is_probed, patches.clip(*problem.box), centre))
        return np.concatenate(settings, axis=1)
