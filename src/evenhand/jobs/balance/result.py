"""The result of balancing, and how it reads."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from evenhand.jobs.balance.groups import group_table
from evenhand.jobs.balance.verdicts import FitReport
from evenhand.problems.balance.band import PatchSize
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.game import Game
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.results import shortfall, wording
from evenhand.results.base import Result, strategy_columns
from evenhand.results.earnings import Earnings
from evenhand.results.skill import SkillReport, skill_parts
from evenhand.results.tables import Column, Table, number_spec, told_apart
from evenhand.results.uncertainty import UncertaintyResult
from evenhand.solvers.balance.core.posed import OWN_OBJECTIVE
from evenhand.solvers.balance.core.solution import Binding
from evenhand.solvers.balance.diagnostics.hard_counters import (
    HardCounter,
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BalanceResult(Result):
    """Handicaps, and the game that they give. Payoffs are in the input's units.

    Attributes:
        status: "balanced" if the certificate holds; "closest" for the best answer within the
            limits that was found, which only `optimal` proves; "inaccurate" for an unrefined answer
            that fails the certificate.
        handicap: The name of the handicap function.
        symmetric: Whether the two sides share their handicaps.
        rows, cols: The strategies' names.
        row_handicaps, col_handicaps: A higher handicap weakens its strategy.
        unchanged: The handicap that changes nothing.
        payoffs: The chart after the handicaps.
        value: What every strategy should earn.
        residual: The largest distance of any strategy's expected payoff from the value. With a
            play range, a strategy that is not played may fall short of it.
        tolerance: The largest residual that the certificate accepts, beyond `within`.
        within: The distance from the value that was allowed, in payoffs, or None for exact balance.
        total_change: With `within`, the sum of the sizes of the changes: of the handicaps, or of
            their logs if they are ratios. `optimal` is then about this.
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
        too_strong, too_weak: By how much each such strategy misses the value, worst first. The
            printed result leaves out what is below the chart's precision.
        elements: With an elements table, the handicap of each element.
        row_relative_handicaps, col_relative_handicaps: With elements, the strategies' handicaps
            against the average strategy, as the tables show them. They give the same chart. None
            without elements, and for a function such as Hazard's that has no free offset.
        confounded_elements: The elements that the strategies are too few or too alike to tell
            apart. Other handicaps for them give the same chart.
        costs: With whole costs, the new ones.
        patch_sizes: With a play range, a `PatchSize` for the band and for ever narrower ones. The
            weights are then the mix that was chosen, and `optimal` is about the patch's size.
        unique: Whether the target is the only equilibrium of the balanced chart. None if the chart
            is not balanced, or too large to tell quickly.
        hard_counters: The ten most lopsided matchups that handicaps can't remove, hardest first.
            Each is a `HardCounter`.
        objective: What was minimized. None for a direct method without limits.
        modeler: The language in which the solver got its model. None for a direct method.
        refined: Whether Newton steps, or under integer limits the search, followed the solver.
        sinkhorn_difference: The largest relative distance from Sinkhorn's handicaps. None if
            the handicaps are not multiplicative, or Sinkhorn did not converge.
        skill: A `SkillReport` if the chart was fitted at equal skill, or else None.
        fit: If the chart was fitted to games, a `FitReport` with the intervals behind `verdicts`.
            `row_before` is then the fitted win rate.
        groups: With `by`, a `FitReport` for each value in that column, against an even field.
        uncertainty: An `UncertaintyResult` if the chart has counts of games, or else None.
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
    within: float | None = None
    total_change: float | None = None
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
    row_relative_handicaps: Floats | None = None
    col_relative_handicaps: Floats | None = None
    confounded_elements: tuple[str, ...] = ()
    costs: dict[str, int] | None
    patch_sizes: tuple[PatchSize, ...] = ()
    unique: bool | None
    hard_counters: tuple[HardCounter, ...]
    objective: str | None
    modeler: str | None = None
    refined: bool
    sinkhorn_difference: float | None
    skill: SkillReport | None = None
    fit: FitReport | None = None
    groups: dict[str, FitReport] | None = None
    uncertainty: UncertaintyResult | None = None
    _problem: BalanceProblem | None = None  # For verdicts at another confidence.
    _is_whole: bool = False  # Whether it prints more than one screen of verdicts.
    _game: Game  # Before the handicaps.
    _payoffs_before: Floats  # What the handicap function makes of it, with nothing changed.
    _bounds: Floats  # The lowest and the highest handicap that the limits allow each knob.
    _earnings: Earnings
    _scale: float  # The size of a payoff.
    _most_held: float  # The most elements in one strategy, or 1.

    _optional_keys = ("within", "total_change", "verdicts", "fit", "groups", "uncertainty")
    _is_chart = True

    @property
    def verdicts(self) -> tuple[str, ...] | None:
        """For each of `rows`, "nerf", "buff", "watch" or "leave". None without a fit to games."""
        if self.fit is None:
            return None
        return tuple(line.verdict for line in self.fit.strategies[: len(self.rows)])

    def _parts(self) -> list[str | Table]:
        if self.fit is None:
            return self._of_patch()
        screen: list[str | Table] = [self._fit_headline(self.fit)]
        screen += self._verdict_tables(self._is_whole).values()
        remarks = self.fit._remarks()
        if self._is_whole:
            return [*screen, *(["\n".join(remarks)] if remarks else []), *self._of_patch()]
        if self.status != "balanced" or self.within:
            screen.append(self._verdict())
        remarks.append(f"For the handicaps and what to playtest, give {option('verbose', True)}.")
        return [*screen, *self._within_limits(self._handicap_spec), "\n".join(remarks)]

    def _fit_headline(self, fit: FitReport) -> str:
        handicaps = np.r_[self.row_handicaps, self.col_handicaps]
        return fit._headline(self._rates_after, list(np.isclose(handicaps, [self.unchanged])))

    @property
    def _rates_after(self) -> list[float] | None:
        """Each strategy's win rate under the patch, if the handicaps give win rates."""
        if not wording.function_named(self.handicap).keeps_chart:
            return None
        return list(Earnings(self._game.out_of, 0).own(self.row_after, self.col_after).tolist())

    def _verdict_tables(self, is_whole: bool) -> dict[str, Table]:
        if self.fit is None:
            return {}
        tables = {"Verdicts": self.fit._table(self._rates_after, is_whole=is_whole)}
        if self.groups:
            parts = group_table(self.fit._names, self.groups)
            tables["Parts"] = parts.picked(self.fit._shown(is_whole))
        return tables

    @property
    def _handicap_spec(self) -> str:
        handicaps = self._shown_handicaps.tolist()
        if self.unchanged == 1:  # A small ratio needs its digits as much as a large one.
            return ".4f" if min(handicaps) >= 0.01 else ".3e"
        return number_spec(handicaps, noise=self._handicap_noise())

    def _of_patch(self) -> list[str | Table]:
        records = self._records() | {"handicap": self._shown_handicaps.tolist()}
        handicap_spec = self._handicap_spec

        def side(heading: str, lines: slice, caption: str = "") -> Table:
            columns = [
                Column(heading, records["strategy"][lines]),
                *self._earning_columns(lines),
                Column("Handicap", records["handicap"][lines], handicap_spec),
                Column("Change", records["change"][lines]),
            ]
            if len(set(records["weight"][lines])) > 1:
                columns.insert(1, Column("Target", records["weight"][lines], ".1%"))
            if self.row_relative_handicaps is not None:
                caption = f"{caption} {wording.AGAINST_THE_AVERAGE}".strip()
            is_changed = wording.are_changes(records["change"][lines])
            return Table(columns, caption).changes_first(is_changed)

        rows, cols = slice(len(self.rows)), slice(len(self.rows), None)
        if self.symmetric:
            tables = [side("Strategy", rows)]
        elif self._earnings.are_win_rates:
            tables = [side("Row", rows), side("Column", cols)]
        else:
            tables = [
                side("Row", rows, "Rows: a higher payoff is stronger."),
                side("Column", cols, "Columns: a lower payoff is stronger."),
            ]
        return [
            "\n".join([*self._win_rate_summary(), self._verdict()]),
            *tables,
            *self._within_limits(handicap_spec),
            *shortfall.band_tables(self.patch_sizes).values(),
            "\n".join([self._earnings.caption, *self._meaning, self._how_found()]),
            *skill_parts(self.skill),
            *(self.uncertainty._parts() if self.uncertainty else []),
        ]

    def _earning_columns(self, lines: slice) -> list[Column]:
        before = self._earnings.own(self.row_before, self.col_before)
        after = self._earnings.own(self.row_after, self.col_after)
        return self._earnings.columns(before, after, lines)

    def _win_rate_summary(self) -> list[str]:
        if not self._earnings.are_win_rates:
            return []
        whose = "Win rates" if self.symmetric else "The rows' win rates"
        before, after = map(self._earnings.span, (self.row_before, self.row_after))
        if before == after:
            return [f"{whose} stay {'' if 'between' in after else 'at '}{after}."]
        return [f"{whose} go from {before} to {after}."]

    @property
    def _goal(self) -> str:
        value = self._earnings.level(self.value)
        who, verb = "strategy", "earns"
        if self._earnings.are_win_rates:
            who, verb = "strategy" if self.symmetric else "row", "wins"
        if self.within:
            return (
                f"every {who} {verb} {value}, give or take {self._earnings.distance(self.within)}"
            )
        after = np.concatenate([self.row_after, self.col_after])
        if self.status == "balanced" and np.abs(after - self.value).max() > 100 * self.tolerance:
            return (
                f"no {who} does better than those that are played, and each of those {verb} {value}"
            )
        return f"every {who} {verb} {value}"

    def _verdict(self) -> str:
        if self.status == "balanced":
            return f"Balanced with {self.handicap} handicaps: {self._goal}."
        value = self._earnings.level(self.value)
        goal = value if self._earnings.are_win_rates else f"the value {value}"
        if self.status == "inaccurate":
            return f"Inaccurate: unrefined {self.handicap} handicaps for {goal}."
        if self.objective == OWN_OBJECTIVE:
            return f"For your objective, {self.handicap} handicaps that stop short of {goal}."
        if self._changes_nothing:
            return self._nothing_helps()
        these = f"These {self.handicap} handicaps"
        if self.optimal and not self.within:
            return f"The limits forbid exact balance. {these} come closest to {goal}."
        balance = "exact balance"
        if self.within:
            balance = f"balance to {self._earnings.distance(self.within)}"
        return (
            f"No {balance} was found within the limits. {these} are the closest to {goal} "
            "that were found."
        )

    @property
    def _changes_nothing(self) -> bool:
        return all(
            (side == self.unchanged).all() for side in (self.row_handicaps, self.col_handicaps)
        )

    def _nothing_helps(self) -> str:
        if self.residual < self._precision:
            return "Change nothing."
        size = self._earnings.distance
        return shortfall.nothing_helps(self.binding, self.residual, self._precision, size)

    def _how_found(self) -> str:
        """Say in one line who solved, and how closely."""
        solver = f"Solver {self.solver}, refined" if self.refined else f"Solver {self.solver}"
        if self.status == "balanced" and self.within:
            proof = "proved" if self.optimal else "not proved"
            return f"{solver}; total change {self.total_change:.7g}, {proof} least."
        if self.status != "closest":
            return f"{solver}; largest residual {self.residual:.2g}."
        residual, rms = (self._earnings.distance(one, 5) for one in (self.residual, self.rms))
        return (
            f"{solver}; residual {residual}, root mean square {rms}; "
            f"{'proved' if self.optimal else 'not proved'} optimal for {self.objective}."
        )

    def _within_limits(self, handicap_spec: str) -> list[str | Table]:
        parts: list[str | Table] = []
        if self.elements:
            handicaps = list(self.elements.values())
            words = self._words(handicaps)
            columns = [
                Column("Element", list(self.elements)),
                Column("Handicap", handicaps, handicap_spec),
                Column("Change", words),
                *told_apart(self.elements, self.confounded_elements),
            ]
            parts.append(Table(columns).changes_first(wording.are_changes(words)))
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
        if self.residual < self._precision:
            return [*parts, self._as_good_as_balanced()]
        by = self._earnings.distance
        lines = [
            f"Still too {kind}: {listing(f'{name} by {by(miss)}' for name, miss in some.items())}."
            for kind, some in self._misses_that_matter().items()
        ]
        parts += ["\n".join(lines)] if lines else []
        if self.binding:
            parts.append(
                shortfall.binding_summary(self.binding, self.tolerance, self._precision, by)
            )
        return parts

    @cached_property
    def _precision(self) -> float:
        """The least miss that is shown."""
        return max(self._chart_precision, self._earnings.least_shown)

    @cached_property
    def _chart_precision(self) -> float:
        chart = self._payoffs_before
        return shortfall.chart_precision(chart, self.value, self._scale, 100 * self.tolerance)

    def _misses_that_matter(self) -> dict[str, dict[str, float]]:
        kinds = {"strong": self.too_strong, "weak": self.too_weak}
        kept = {kind: shortfall.that_matter(one, self._precision) for kind, one in kinds.items()}
        return {kind: misses for kind, misses in kept.items() if misses}

    def _as_good_as_balanced(self) -> str:
        return (
            f"Every strategy is within {self._earnings.distance(self._precision)} of its goal, "
            "which is as good as balanced at this chart's precision."
        )

    @property
    def _shown_handicaps(self) -> Floats:
        """The rows' and then the columns'. Elements' sums have an offset that means nothing."""
        if self.row_relative_handicaps is None or self.col_relative_handicaps is None:
            return np.concatenate([self.row_handicaps, self.col_handicaps])
        return np.concatenate([self.row_relative_handicaps, self.col_relative_handicaps])

    @property
    def _is_in_points(self) -> bool:
        return self.fit is not None and self.handicap == "logistic"

    @property
    def _meaning(self) -> list[str]:
        return (
            [wording.meaning_in_points()] if self._is_in_points else wording.meaning(self.handicap)
        )

    def _words(self, handicaps: Iterable[float]) -> list[str]:
        noise = self._handicap_noise()
        if self._is_in_points:
            return [wording.change_in_points(one) for one in handicaps]
        return [wording.change(self.handicap, one, self.unchanged, noise) for one in handicaps]

    def _records(self) -> dict[str, Any]:
        def both(of_rows: Floats, of_cols: Floats) -> list[float]:
            return [*of_rows.tolist(), *of_cols.tolist()]

        shown, is_relative = self._shown_handicaps.tolist(), self.row_relative_handicaps is not None
        return {
            **strategy_columns(self.rows, self.cols),
            "weight": both(self.row_weights, self.col_weights),
            "before": both(self.row_before, self.col_before),
            "after": both(self.row_after, self.col_after),
            "handicap": both(self.row_handicaps, self.col_handicaps),
            **({"relative_handicap": shown} if is_relative else {}),
            "change": self._words(shown),
            **({"verdict": self._verdicts_of_both_sides} if self.fit else {}),
        }

    @property
    def _verdicts_of_both_sides(self) -> list[str]:
        lines = self.fit.strategies if self.fit else ()
        of_cols = {line.name: line.verdict for line in lines}  # A column's own comes last.
        return [*(self.verdicts or ()), *(of_cols[name] for name in self.cols)]

    def _handicap_noise(self) -> float:
        """The largest change that is shown as none. It moves no payoff by a shown amount."""
        function = wording.function_named(self.handicap)
        rounding = self.tolerance if function.shifts_chart else 1e-9
        if not function.keeps_chart:  # Near a tie, the least change of a cost can decide a fight.
            return rounding
        slope = self._most_held * (1 if function.shifts_chart else self._scale)
        return max(self._chart_precision / slope / 10, rounding)
