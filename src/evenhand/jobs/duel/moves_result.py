"""A duel whose damages were changed so that every move is used."""

from dataclasses import dataclass
from typing import Any

from evenhand.jobs.duel.result import DuelResult
from evenhand.jobs.duel.usage import ByMove
from evenhand.problems.duel.duel import Duel
from evenhand.problems.duel.outcomes import ONLY_SITUATION
from evenhand.problems.duel.situations import in_situation
from evenhand.problems.messages import listing
from evenhand.problems.play_constraints import SIDES
from evenhand.results.tables import Table


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MovesResult(DuelResult):
    """New damages, and the solved duel that they give. All that a `DuelResult` has is of that duel.

    Attributes:
        min_usage: The share of use that was asked for.
        changes: For each changed `move`, the `change` to every one of its hits, and its distinct
            damages `before` and `after`.
        unmended: The moves that are still below the share. Each has its `side`, `situation`,
            `move` and `usage`, and the `most_usage` that it had under any damages that were tried.
        optimal: Whether every change of fewer steps was tried. If moves are unmended, whether every
            change within the limits was.
        trials: How many sets of damages were tried.
        value_before, row_usage_before, col_usage_before: Those of today's damages.
        solver: "search", which chose the damages. The `stages` start with the duels' solver.

    Example:
        >>> import evenhand as eh
        >>> result = eh.balance_moves(eh.example("street-fight"), (12, 12), min_usage=0.1)
        >>> [round(one["fight"]["block"], 3) for one in (result.row_usage_before, result.row_usage)]
        [0.094, 0.288]
    """

    min_usage: float
    changes: tuple[dict[str, Any], ...]
    unmended: tuple[dict[str, Any], ...]
    optimal: bool
    trials: int
    value_before: float
    row_usage_before: ByMove
    col_usage_before: ByMove

    @property
    def duel(self) -> Duel:
        """The duel with the new damages."""
        return self._solution.fight.duel

    def _patch(self) -> list[str]:
        """What to change, and what that leaves."""
        share = f"{100 * self.min_usage:.3g}%"
        changes = [
            f"{one['move']} from {'/'.join(map(str, one['before']))} to "
            f"{'/'.join(map(str, one['after']))}"
            for one in self.changes
        ]
        patch = f"Change the damage of {listing(changes, 50)}" if changes else "Change no damage"
        if not (self.unmended or changes):
            return [f"{patch}. Every move earns {share} of use."]
        if not self.unmended:
            proof = " No smaller change does that." if self.optimal else ""
            return [f"{patch}. Every move then earns {share} of use.{proof}"]
        tried = (
            "No change of damages within the limits mends every move."
            if self.optimal
            else f"None of the {self.trials:,} sets of damages that were tried mends every move."
        )
        never = [one for one in self.unmended if one["most_usage"] < self.min_usage]
        hopeless = [one for one in never if self._comes_up(one)]
        lines = [f"{patch}. {tried}", f"Still below {share} of use: {_named(self.unmended)}."]
        if hopeless:
            lines.append(
                f"Damage alone did not mend {_named(hopeless)} in any trial. Change what "
                f"{'it beats or costs' if len(hopeless) == 1 else 'they beat or cost'}."
            )
        if absent := [one for one in never if one not in hopeless]:
            lines.append(
                f"The fight never comes to a state that allows {_named(absent)}. Check what leads "
                "there, the costs, and what the fighters start with."
            )
        return lines

    def _comes_up(self, one: dict[str, Any]) -> bool:
        side, place = SIDES.index(one["side"]), self.duel.situations.index(one["situation"])
        move = self.duel._situations[place].moves(side).index(one["move"])
        return bool(self._usage.moves[side][place].is_ever_legal[move])

    def _parts(self) -> list[str | Table]:
        parts = ["\n".join(self._patch())]
        if self.changes:
            parts.append(
                f"With today's damages the value is {self.value_before:.6g}. With the new ones:"
            )
        return [*parts, *super()._parts()]

    def _sheet(self) -> list[list[Any]]:
        """The new move table, without the optional columns that say nothing."""
        rows = [row.cells(self.resources) for row in self.duel._outcomes]
        idle = {"situation": ONLY_SITUATION, "next": ONLY_SITUATION, "heal": 0, "opponent_heal": 0}
        used = {name for row in rows for name, cell in row.items() if cell != idle.get(name)}
        every = dict.fromkeys(name for row in rows for name in row)
        columns = [name for name in every if name in used]
        return [columns, *([row.get(name, 0) for name in columns] for row in rows)]


def _named(moves: Any) -> str:
    """A move that both fighters have in one situation is named once."""
    sides: dict[str, list[str]] = {}
    for one in moves:
        sides.setdefault(one["move"] + in_situation(one["situation"]), []).append(one["side"])
    owners = {"row": "the row's ", "col": "the column's "}
    return listing((owners.get("".join(some), "") + name for name, some in sides.items()), 50)
