"""The uncertainty that `nash` and `balance` add by themselves to an answer from counts."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import evenhand as eh
from evenhand.cli.arguments import option
from evenhand.cli.output import progress_bar, working
from evenhand.jobs.uncertainty import FEWEST_SAMPLES, checked_confidence, uncertainty
from evenhand.problems.numeric import whole_number
from evenhand.results.base import Result

Samples = Annotated[
    int | None, option("N", "With counts: charts to draw for the intervals. 0 turns them off.")
]
Seed = Annotated[int | None, option("N", "With counts: the seed of those draws. Default: 0.")]
Confidence = Annotated[
    float | None, option("P", "With counts: the intervals' confidence. Default: 0.95.")
]

# Beyond this many cells, the samples take more than a few seconds.
_MOST_CELLS, _MOST_CELLS_WITH_LIMITS = 125**2, 30**2


@dataclass(frozen=True)
class Sampling:
    """The flags, checked before any time is spent on solving."""

    samples: int | None
    seed: int | None
    confidence: float | None

    def __post_init__(self) -> None:
        if self.samples:
            whole_number(self.samples, "--samples", least=2)
        if self.seed is not None:
            whole_number(self.seed, "--seed")
        if self.confidence is not None:
            checked_confidence(self.confidence)

    def is_wanted(self, game: eh.Game) -> bool:
        has_flags = any(flag is not None for flag in vars(self).values())
        return self.samples != 0 and (has_flags or game.counts is not None)

    def added_to(self, result: Result, game: eh.Game, **question: Any) -> Result:
        """The result with its uncertainty under `keys`, or with a note on why it has none."""
        given = {name: flag for name, flag in vars(self).items() if flag is not None}
        if not self.is_wanted(game):
            return result
        most_cells = _MOST_CELLS_WITH_LIMITS if question.get("limits") else _MOST_CELLS
        if game.counts is not None and self.samples is None and game.payoffs.size > most_cells:
            reason = f"They are slow at this size. Ask for them with --samples {FEWEST_SAMPLES}."
            return _without_intervals(result, reason)
        try:
            with working("Finding the intervals"), progress_bar("Samples") as progress:
                found = uncertainty(game, **question, **given, progress=progress)
        except eh.EvenhandError as error:
            return _without_intervals(result, str(error))
        return found._added_to(result)


def _without_intervals(result: Result, reason: str) -> Result:
    return replace(result, notes=(*result.notes, f"Left out the intervals. {reason}"))
