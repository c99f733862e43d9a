"""The result of balancing, and how it reads."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from evenhand.problems.balance.knobs import BalanceKnobs, BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.game import Game
from evenhand.problems.limits.base import Limit
from evenhand.problems.limits.discrete import WholeCosts, base_costs
from evenhand.problems.limits.elements import Elements
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats
from evenhand.results import wording
from evenhand.results.base import Result, strategy_columns
from evenhand.results.tables import Column, Table, number_spec
from evenhand.solvers.backends.stages import Stage
from evenhand.solvers.balance.core.job import OWN_OBJECTIVE
from evenhand.solvers.balance.core.solution import Binding, Solution
from evenhand.solvers.balance.diagnostics.hard_counters import (
    MOST_COUNTERS,
    HardCounter,
    hard_counters,
)
from evenhand.solvers.balance.diagnostics.uniqueness import is_only_equilibrium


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
        rms: The root mean square of the strategies' distances from the value, under the target
            weights.
        optimal: Whether it is proved that nothing within the limits does better.
        bound: With integer limits, what the objective is proved not to go below: in the units of
            `rms` for least squares, and of `residual` for the worst case. Otherwise None.
        binding: A `Binding` for each limit that holds the answer back, with what dropping it would
            reach.
        too_strong, too_weak: By how much each such strategy misses the value, worst first.
        elements: With an elements table, the handicap of each element.
        costs: With whole costs, the new ones.
        unique: Whether the target is the only equilibrium of the balanced chart. None if the chart
            is not balanced, or too large to tell quickly.
        hard_counters: The ten most lopsided matchups that handicaps can't remove, hardest first.
            Each is a `HardCounter`.
        objective: What was minimized. None for a direct method without limits.
        modeler: The language in which the solver got its model. None for a direct method.
        refined: Whether Newton steps, or under integer limits the search, followed the solver.
        sinkhorn_difference: The largest relative distance from Sinkhorn's handicaps. None if
            the handicaps are not multiplicative, or Sinkhorn did not converge.
        format, solver, notes: The JSON format's version, who solved, and the choices made.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[0, 4], [-4, 0]], ["A", "B"])
        >>> result = eh.balance(game, limits=[eh.Lock("B"), eh.Bounds(high=3, names="A")])
        >>> result.row_before.round(3).tolist(), result.row_after.round(3).tolist()
        ([2.0, -2.0], [0.5, -0.5])
        >>> result.status, list(result.too_strong), sorted(one.limit for one in result.binding)
        ('closest', ['A'], ['A at most 3', 'B locked at 0'])
        >>> result.to_dict()["rows"]
        ['A', 'B']
        >>> result.to_json()
        '{"format": 1, ...}'
        >>> result.to_pandas().columns.tolist()
        ['side', 'strategy', 'weight', 'before', 'after', 'handicap', 'change']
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
    bound: float | None = None
    binding: tuple[Binding, ...]
    too_strong: dict[str, float]
    too_weak: dict[str, float]
    elements: dict[str, float] | None
    costs: dict[str, int] | None
    unique: bool | None
    hard_counters: tuple[HardCounter, ...]
    objective: str | None
    modeler: str | None = None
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
        if (self.status, self.objective) == ("closest", OWN_OBJECTIVE):
            verdict = f"For your objective, {self.handicap} handicaps that stop short of the value"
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
        return self.tolerance if wording.function_named(self.handicap).shifts_chart else 1e-9


def balance_result(
    solution: Solution, feasible: BalanceLimits, limits: list[Limit], stages: tuple[Stage, ...]
) -> BalanceResult:
    """The result of a solution. `feasible` and `limits` are as the user stated them."""
    knobs, problem, certificate = solution.knobs, solution.knobs.problem, solution.certificate
    function, is_balanced = problem.function, solution.status == "balanced"
    row_before, col_before = problem.before
    row_after, col_after = (problem.value + leads for leads in certificate.leads)
    advantages = problem.advantages(*certificate.leads)
    mean_square = problem.weights @ (advantages / problem.scale) ** 2 / problem.weights.sum()
    too_strong, too_weak = _misses(problem, advantages, 100 * certificate.tolerance)
    unique = is_only_equilibrium(problem, certificate) if is_balanced else None
    counters = hard_counters(problem, certificate.payoffs, is_balanced)
    findings = [_uniqueness_note(unique)] * is_balanced + _counters_notes(counters)
    read = [note for limit in limits if isinstance(limit, Elements) for note in limit.notes]
    return BalanceResult(
        status=solution.status,
        handicap=function.name,
        symmetric=problem.symmetric,
        rows=problem.game.rows,
        cols=problem.game.cols,
        row_handicaps=solution.slot_handicaps[problem.row_slots],
        col_handicaps=solution.slot_handicaps[problem.col_slots],
        unchanged=function.unchanged,
        payoffs=certificate.payoffs,
        value=problem.value,
        residual=certificate.residual,
        tolerance=certificate.tolerance,
        row_weights=problem.row_weights,
        col_weights=problem.col_weights,
        row_before=row_before,
        col_before=col_before,
        row_after=row_after,
        col_after=col_after,
        rms=float(np.sqrt(mean_square)) * problem.scale,
        optimal=solution.is_proved_best or (is_balanced and solution.objective != OWN_OBJECTIVE),
        binding=solution.binding,
        too_strong=too_strong,
        too_weak=too_weak,
        elements=None if knobs.counts is None else _by_label(knobs, solution.handicaps.tolist()),
        costs=_new_costs(solution, limits),
        unique=unique,
        hard_counters=counters,
        solver=solution.solver,
        stages=stages,
        bound=None if solution.bound is None else solution.bound * problem.scale,
        objective=solution.objective,
        modeler=solution.modeler,
        refined=solution.refined,
        sinkhorn_difference=solution.sinkhorn_difference,
        notes=(*problem.notes, *read, *findings, *solution.notes),
        _game=problem.game,
        _payoffs_before=problem.payoffs_before,
        _bounds=function.to_handicaps(np.array(feasible.box)),
    )


def _misses(
    problem: BalanceProblem, advantages: Floats, noise: float
) -> tuple[dict[str, float], dict[str, float]]:
    """By how much strategies are too strong, and too weak, each worst first."""
    slots = np.flatnonzero(np.abs(advantages) > noise)
    labels = BalanceKnobs.of_strategies(problem).labels if slots.size else ()
    off = [(labels[slot], float(advantages[slot])) for slot in slots]
    return (
        {name: by for name, by in sorted(off, key=lambda one: -one[1]) if by > 0},
        {name: -by for name, by in sorted(off, key=lambda one: one[1]) if by < 0},
    )


def _new_costs(solution: Solution, limits: list[Limit]) -> dict[str, int] | None:
    for limit in limits:
        if isinstance(limit, WholeCosts):
            costs = base_costs(limit, solution.knobs) * solution.handicaps
            return _by_label(solution.knobs, map(round, costs.tolist()))
    return None


def _by_label(knobs: BalanceKnobs, amounts: Iterable[Any]) -> dict[str, Any]:
    return dict(zip(knobs.labels, amounts, strict=True))


def _uniqueness_note(unique: bool | None) -> str:
    if unique:
        return "The target is the only equilibrium of the balanced chart."
    return (
        f"The target {'may be' if unique is None else 'is'} only one of several equilibria of the "
        "balanced chart, so a solver may leave out strategies that are worth playing. Save the "
        "chart with --out, and `nash --ranges` shows how much each can be played."
    )


def _counters_notes(counters: tuple[HardCounter, ...]) -> list[str]:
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
