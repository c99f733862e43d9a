"""The result of balancing, and how it reads."""

from dataclasses import dataclass
from typing import Any, Literal

from evenhand.problems.game import Game
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats
from evenhand.results import wording
from evenhand.results.base import Result, strategy_columns
from evenhand.results.tables import Column, Table, number_spec
from evenhand.solvers.balance.core.solution import Binding
from evenhand.solvers.balance.diagnostics.hard_counters import MOST_COUNTERS, HardCounter


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BalanceResult(Result):
    """Handicaps, and the game that they give. Payoffs are in the input's units.

    Attributes:
        status: "balanced" if the certificate holds; "closest" if the limits forbid that;
            "inaccurate" for an unrefined answer that fails the certificate.
        handicap: The name of the handicap function.
        symmetric: Whether the two sides share their handicaps.
        rows, cols: The strategies' names.
        row_handicaps, col_handicaps: A higher handicap weakens its strategy.
        unchanged: The handicap that changes nothing.
        payoffs: The chart after the handicaps.
        value: What every strategy should earn.
        residual: The largest distance of any strategy's expected payoff from the value.
        tolerance: The largest residual that the certificate accepts.
        row_weights, col_weights: The target mixes.
        row_before, col_before, row_after, col_after: The row player's expected payoff when that
            strategy meets the other side's target mix.
        rms: The root mean square of those distances, under the target weights.
        optimal: Whether it is proved that nothing within the limits does better.
        binding: The limits that hold the answer back, and what dropping each would reach.
        too_strong, too_weak: By how much each such strategy misses the value, worst first.
        elements: With an elements table, the handicap of each element.
        costs: With whole costs, the new ones.
        unique: Whether the target is the only equilibrium of the balanced chart. None if the chart
            is not balanced, or too large to tell quickly.
        hard_counters: The ten most lopsided matchups that handicaps can't remove, hardest first.
        objective: What was minimized. None for a direct method without limits.
        refined: Whether Newton steps followed the solver.
        sinkhorn_difference: The largest relative distance from the reference's handicaps. None if
            the handicaps are not multiplicative, or Sinkhorn did not converge.
    """

    status: Literal["balanced", "closest", "inaccurate"]
    handicap: str
    symmetric: bool
    rows: tuple[str, ...]
    cols: tuple[str, ...]
    row_handicaps: Floats
    col_handicaps: Floats
    unchanged: float
    payoffs: Floats
    value: float
    residual: float
    tolerance: float
    row_weights: Floats
    col_weights: Floats
    row_before: Floats
    col_before: Floats
    row_after: Floats
    col_after: Floats
    rms: float
    optimal: bool
    binding: tuple[Binding, ...]
    too_strong: dict[str, float]
    too_weak: dict[str, float]
    elements: dict[str, float] | None
    costs: dict[str, int] | None
    unique: bool | None
    hard_counters: tuple[HardCounter, ...]
    objective: str | None
    refined: bool
    sinkhorn_difference: float | None
    _game: Game  # Before the handicaps.
    _payoffs_before: Floats  # What the handicap function makes of it, with nothing changed.
    _bounds: Floats  # The lowest and the highest handicap that the limits allow each knob.

    def _parts(self) -> list[str | Table]:
        records = self._records()
        payoff_spec = number_spec(records["before"] + records["after"], noise=self.tolerance)
        handicap_spec = number_spec(records["handicap"], noise=self._handicap_noise())
        if self.unchanged == 1:  # A small ratio needs its digits as much as a large one.
            handicap_spec = ".4f" if min(records["handicap"]) >= 0.01 else ".3e"

        def side(heading: str, lines: slice, caption: str) -> Table:
            columns = [
                Column(heading, records["strategy"][lines]),
                Column("Before", records["before"][lines], payoff_spec),
                Column("After", records["after"][lines], payoff_spec),
                Column("Handicap", records["handicap"][lines], handicap_spec),
                Column("Change", records["change"][lines]),
            ]
            if len(set(records["weight"][lines])) > 1:
                columns.insert(1, Column("Target", records["weight"][lines], ".1%"))
            return Table(columns, caption)

        rows, cols = slice(len(self.rows)), slice(len(self.rows), None)
        tables = [side("Strategy", rows, "")]
        if not self.symmetric:
            tables = [
                side("Row", rows, "Rows: a higher payoff is stronger."),
                side("Column", cols, "Columns: a lower payoff is stronger."),
            ]
        obstacle = "The limits forbid exact balance"
        if not self.optimal:
            obstacle = "No exact balance was found within the limits"
        verdict = {
            "balanced": f"Balanced with {self.handicap} handicaps: every strategy earns",
            "closest": f"{obstacle}. These {self.handicap} handicaps come closest to the value",
            "inaccurate": f"Inaccurate: unrefined {self.handicap} handicaps for the value",
        }[self.status]
        return [
            f"{verdict} {self.value:z.6g}.",
            *tables,
            *self._within_limits(handicap_spec),
            "Before and After are mean payoffs against the target mix.\n"
            f"{wording.meaning(self.handicap)}\n"
            f"Solver {self.solver}; largest residual {self.residual:.2g}.",
        ]

    def _within_limits(self, handicap_spec: str) -> list[str | Table]:
        parts: list[str | Table] = []
        if self.elements:
            handicaps, noise = list(self.elements.values()), self._handicap_noise()
            words = [wording.change(self.handicap, h, self.unchanged, noise) for h in handicaps]
            parts.append(
                Table(
                    [
                        Column("Element", list(self.elements)),
                        Column("Handicap", handicaps, handicap_spec),
                        Column("Change", words),
                    ]
                )
            )
        if self.costs:
            parts.append(
                Table(
                    [
                        Column("Name", list(self.costs)),
                        Column("New cost", list(self.costs.values()), "d"),
                    ]
                )
            )
        if self.status != "closest":
            return parts
        lines = [
            f"Still too {kind}: {listing(f'{name} by {by:.3g}' for name, by in misses.items())}."
            for kind, misses in (("strong", self.too_strong), ("weak", self.too_weak))
            if misses
        ]
        proof = "proved optimal" if self.optimal else "not proved optimal"
        lines.append(
            f"Residual {self.residual:.5g}, root mean square {self.rms:.5g}; "
            f"{proof} for {self.objective}."
        )
        parts.append("\n".join(lines))
        if self.binding:
            parts.append(binding_table(self.binding, self.tolerance))
        return parts

    def _records(self) -> dict[str, Any]:
        def both(of_rows: Floats, of_cols: Floats) -> list[float]:
            return [*of_rows.tolist(), *of_cols.tolist()]

        handicaps, noise = both(self.row_handicaps, self.col_handicaps), self._handicap_noise()
        return {
            **strategy_columns(self.rows, self.cols),
            "weight": both(self.row_weights, self.col_weights),
            "before": both(self.row_before, self.col_before),
            "after": both(self.row_after, self.col_after),
            "handicap": handicaps,
            "change": [wording.change(self.handicap, h, self.unchanged, noise) for h in handicaps],
        }

    def _handicap_noise(self) -> float:
        return self.tolerance if self.handicap == "additive" else 1e-9


def uniqueness_note(unique: bool | None) -> str:
    if unique:
        return "The target is the only equilibrium of the balanced chart."
    return (
        f"The target {'may be' if unique is None else 'is'} only one of several equilibria of the "
        "balanced chart, so a solver may leave out strategies that are worth playing. Save the "
        "chart with --out, and `nash --ranges` shows how much each can be played."
    )


def counters_notes(counters: tuple[HardCounter, ...]) -> list[str]:
    def named(fixed: bool, most: int) -> str:
        chosen = [one for one in counters if one.fixed == fixed][:most]
        return listing((f"{one.row} against {one.col} ({one.payoff:.3g})" for one in chosen), most)

    notes = []
    if fixed := named(True, MOST_COUNTERS):
        notes.append(f"The hard counters that no handicap moves at all include {fixed}.")
    if cyclic := named(False, 5):
        notes.append(f"The worst hard counters that no balancing removes: {cyclic}.")
    return notes


def binding_table(binding: tuple[Binding, ...], noise: float) -> Table:
    def shown(number: float | None) -> str:
        return "" if number is None else f"{number if number > noise else 0:.4g}"

    columns = [
        Column("Limit", [one.limit for one in binding]),
        Column("Residual", [shown(one.residual_without) for one in binding], "s"),
        Column("Root mean square", [shown(one.rms_without) for one in binding], "s"),
    ]
    return Table(columns, "The limits that bind, and the result without each one:")
