"""What the solver of the integer model, and our own search, each come back with."""

from dataclasses import dataclass

from evenhand.problems.numeric import Floats


@dataclass(frozen=True, eq=False)
class IntegerAnswer:
    """A point within the limits, and what is known of it.

    Attributes:
        bound: No point within the limits has a lower objective.
        is_optimal: Whether that is so of this point's own objective.
        note: What was proved, or why nothing could be.
        smaller: A point that is nearly as good and changes no more, if this one is not proved.
    """

    z: Floats
    bound: float | None = None
    is_optimal: bool = False
    note: str | None = None
    smaller: Floats | None = None
