"""How a designer's numbers relate to the levels in which models and solvers work."""

import numpy as np

from evenhand.problems.numeric import Floats


class Units:
    """A *level* is of order 1 in any game: the log of a ratio, or any other amount over `unit`.

    Attributes:
        name: What messages call handicaps of this kind.
        ratio: Whether they are positive factors.
        unchanged: The handicap that changes nothing.
        unit: The handicap whose level is 1, unless they are ratios.
    """

    name: str
    ratio: bool = False
    unchanged: float = 0.0
    unit: float = 1.0

    def admits(self, handicaps: Floats) -> bool:
        return bool(np.isfinite(handicaps).all() and (not self.ratio or handicaps.min() > 0))

    def to_handicaps(self, levels: Floats) -> Floats:
        return np.exp(levels) if self.ratio else self.unit * levels

    def to_levels(self, handicaps: Floats) -> Floats:
        return np.log(handicaps) if self.ratio else handicaps / self.unit
