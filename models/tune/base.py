"""One step of tuning: the most even patch that the surrogate sees within the trust region.

    minimize    mean_i t_i  +  Σ_k price_k·|x_k|  +  PENALTY·Σ_m excess_m
    subject to  e = edges(x)
                t_i ≥ knot_1·|e_i|,   t_i ≥ 2·knot·|e_i| − knot²  for each knot
                excess ≥ matchups(x),   excess ≥ 0
                low ≤ x ≤ high,   x_k whole where the stat has a step
                the limits, on the stats today + units·x
                low_k·turned_k ≤ x_k ≤ high_k·turned_k,   Σ_k turned_k ≤ the most changes

x is each stat's change from today, and e each strategy's win rate less ½. The tangents make t_i
nearly e_i², and keep the model linear, so that any MILP solver takes it. The prices are small, and
choose the smallest of patches that are equally even. The range of the matchups is a penalty, since
the trust region may not reach it.
"""

from abc import ABC, abstractmethod
from typing import Any

from evenhand.problems.numeric import Floats

PENALTY = 1000


class DeclaredStep(ABC):
    native: Any

    @abstractmethod
    def changes(self) -> Floats:
        """After a solve: x."""
