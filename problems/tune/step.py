"""One step of tuning, as plain numbers. Its formulas are in models/tune.py."""

from dataclasses import dataclass

from evenhand.problems.limits.feasible_set import FeasibleSet
from evenhand.problems.numeric import Affine, Floats, Mask
from evenhand.problems.tune.knobs import StatKnobs


@dataclass(frozen=True, eq=False)
class TuningStep:
    """The variable `x` is each knob's change from today, counted in its `units`.

    Attributes:
        feasible: The limits, whose levels are −units·x.
        is_whole: Which of `x` are whole numbers.
        low, high: The trust region.
        edges: The field's win rates less ½, over the least distance that games can resolve.
        knots: Where tangents touch the square of a miss, by tangent and strategy.
        prices: What a change of one unit costs.
        matchups: What must be at most 0 for the matchups to stay in their range. It may be empty.
        aim: The size of an edge that costs nothing.
        challengers: What must be at most 0 for no challenger to beat the field.
    """

    feasible: FeasibleSet[StatKnobs]
    units: Floats
    is_whole: Mask
    low: Floats
    high: Floats
    edges: Affine
    knots: Floats
    prices: Floats
    matchups: Affine
    aim: float = 0
    challengers: Affine | None = None

    @property
    def limits_changes(self) -> bool:
        return self.feasible.most_changes < len(self.units)

    @property
    def is_integer(self) -> bool:
        return self.limits_changes or bool(self.is_whole.any())
