"""A chart with a few cells changed."""

from dataclasses import dataclass, fields
from typing import Any

from evenhand.problems.game import Game
from evenhand.problems.messages import counted
from evenhand.problems.numeric import Floats
from evenhand.results.base import Result
from evenhand.results.tables import Table

_FRACTIONS = {"0.25": "¼", "0.5": "½", "0.75": "¾"}
_MOST_LINES = 200


@dataclass(frozen=True)
class CellChange:
    """One changed cell. It prints as "Ice against Water: ½ → 1".

    Attributes:
        row, col: The strategies' names.
        before, after: The row's payoff.
    """

    row: str
    col: str
    before: float
    after: float

    def __str__(self) -> str:
        return self._line(_FRACTIONS)

    def _line(self, fractions: dict[str, str]) -> str:
        ends = self.before, self.after
        digits = next((k for k in range(5, 17) if len({f"{end:.{k}g}" for end in ends}) > 1), 17)
        before, after = texts = [f"{end:z.{digits}g}" for end in ends]
        if all(text in fractions or float(text).is_integer() for text in texts):
            before, after = (fractions.get(text, text) for text in texts)
        return f"{self.row} against {self.col}: {before} → {after}"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class EditResult(Result):
    """The cells to change, and what the edited chart is certified to do.

    Attributes:
        status: "balanced": the target is an equilibrium of `payoffs`.
        rows, cols: The strategies' names.
        payoffs: The edited chart.
        value: Its value.
        residual: The most by which a played strategy misses the value, or another beats it, over
            the payoff scale.
        changes: A `CellChange` for each changed cell. A symmetric game lists both of a pair.
        total_change: The sum of the changes' sizes.
        cost: What was minimized: that sum, or with levels the number of changes, each times its
            price.
        bound: No edit costs less than this.
        optimal: Whether `cost` is proved to be the least.
        unique: Whether the target is certified to be the only equilibrium, asked for or not.
        row_weights, col_weights: The target mixes.
        levels: The allowed payoffs, or None.
        symmetric: Whether opposite cells changed together.
        out_of: The top of the scale if the cells are known to be win rates, or None.
        solver, modeler: Who found the edit, and the model's language.

    Example:
        >>> import evenhand as eh
        >>> result = eh.edit(eh.Game([[5, 8], [2, 5]], ["Knight", "Archer"], out_of=10))
        >>> result.changes[0]
        CellChange(row='Knight', col='Archer', before=8.0, after=5.0)
        >>> result.total_change, result.unique
        (6.0, False)
    """

    status: str
    rows: tuple[str, ...]
    cols: tuple[str, ...]
    payoffs: Floats
    value: float
    residual: float
    changes: tuple[CellChange, ...]
    total_change: float
    cost: float
    bound: float
    optimal: bool
    unique: bool
    row_weights: Floats
    col_weights: Floats
    levels: Floats | None
    symmetric: bool
    out_of: float | None
    modeler: str
    _game: Game

    _is_chart = True

    def _parts(self) -> list[str | Table]:
        shown = [one for one in self.changes if not self.symmetric or one.after > one.before]
        lines = [one._line({} if self.out_of else _FRACTIONS) for one in shown[:_MOST_LINES]]
        if len(shown) > _MOST_LINES:
            lines.append(f"And {len(shown) - _MOST_LINES:,} more, which a saved result lists.")
        if self.symmetric and shown:
            lines.append("Each opposite cell falls by as much.")
        summary = f"Solved by {self.solver}, with a residual of {self.residual:.1g}."
        parts = ["\n".join(self._findings()), "\n".join(lines), summary]
        return [part for part in parts if part]

    def _findings(self) -> list[str]:
        count = len(self.changes)
        headline = f"Change {counted(count, 'cell')}, by {self.total_change:.6g} in all."
        is_priced = self.cost != (self.total_change if self.levels is None else count)
        least = "the least change" if self.levels is None else "the fewest cells"
        proof = f"That is proved to be {least}."
        if is_priced or not self.optimal:
            proof = f"That costs {self.cost:.6g}, " + (
                "which is proved to be the least."
                if self.optimal
                else f"and no edit can cost less than {self.bound:.6g}."
            )
        kind = "the only equilibrium" if self.unique else "one of several equilibria"
        outcome = f"{kind}, with the value {self.value:z.6g}."
        if not count:
            return ["Change nothing.", f"The target is {outcome}"]
        return [headline, proof, f"The target is then {outcome}"]

    def _records(self) -> dict[str, Any]:
        """A line for each change."""
        keys = [field.name for field in fields(CellChange)]
        return {key: [getattr(change, key) for change in self.changes] for key in keys}
