"""The one type of answer, which each stage of balancing takes from the last."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

from evenhand.problems.balance.break_even import break_even_levels
from evenhand.problems.balance.knobs import BalanceKnobs
from evenhand.problems.numeric import Floats
from evenhand.solvers.balance.core.certificate import Certificate, certificate_of


@dataclass(frozen=True)
class Binding:
    """A limit that holds the answer back.

    Attributes:
        limit: The limit, in words.
        residual_without, rms_without: What a quick search reaches without this one limit, or None
            if there were too many limits to try each.
        multiplier: Its dual value: how fast the objective falls as it is loosened, for each unit of
            handicap, or of its log if it is a ratio. None under integer limits.
    """

    limit: str
    residual_without: float | None
    rms_without: float | None
    multiplier: float | None = None


@dataclass(eq=False)
class Solution:
    """A level for each knob. It works out its own certificate, so a new point is a new solution."""

    knobs: BalanceKnobs
    levels: Floats
    solver: str
    objective: str | None
    notes: list[str] = field(default_factory=list)
    refined: bool = False
    modeler: str | None = None
    is_cut_short: bool = False  # The time limit ended the work on it.
    # `certify` decides these. Under integer limits, the search knows whether it has a proof.
    status: Literal["balanced", "closest", "inaccurate"] = "inaccurate"
    is_proved_best: bool = False
    bound: float | None = None  # No point is better. In the units of `Objective.value`.
    note_if_closest: str | None = None
    # `explain` adds these.
    binding: tuple[Binding, ...] = ()
    sinkhorn_difference: float | None = None

    @cached_property
    def handicaps(self) -> Floats:
        """One for each knob."""
        return self.knobs.units.to_handicaps(self.levels)

    @cached_property
    def slot_handicaps(self) -> Floats:
        if self.knobs.counts is None:
            return self.handicaps
        return self.knobs.units.to_handicaps(self.knobs.slot_levels(self.levels))

    @cached_property
    def certificate(self) -> Certificate:
        return certificate_of(self.knobs.problem, self.slot_handicaps)

    def moved_to(self, levels: Floats) -> Self:
        return replace(self, levels=levels, notes=[*self.notes])

    def with_handicaps(self, handicaps: Floats) -> Self:
        """Return it with exactly these handicaps. A trip through levels could change a digit."""
        moved = self.moved_to(self.knobs.units.to_levels(handicaps))
        moved.handicaps = handicaps
        return moved

    def with_played_levels(self, played_levels: Floats) -> Self:
        """Return it at these levels, centred, with the strategies of weight 0 at break-even."""
        problem = self.knobs.problem
        levels, unplayed = problem.unchanged.copy(), problem.weights == 0
        levels[~unplayed] = problem.played.centred(played_levels)
        if unplayed.any():
            levels = break_even_levels(problem, levels, unplayed)
        return self.with_handicaps(problem.function.to_handicaps(problem.centred(levels)))
