"""How a balance is shown."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand.jobs.balance.result import BalanceResult
from evenhand.jobs.nash import play_rates
from evenhand.problems.game import Game
from evenhand.problems.messages import listing, with_sides
from evenhand.problems.numeric import Floats
from evenhand.reports.figures.drawing import Drawing
from evenhand.reports.figures.scales import drawing_unit, in_unit, largest_first
from evenhand.reports.figures.scatter import Scatter
from evenhand.reports.figures.strategy_bars import Bars, Scale
from evenhand.reports.view import Charts, Figures, Standings, View
from evenhand.results import shortfall, wording
from evenhand.results.tables import Column, Table, number_spec, told_apart
from evenhand.solvers.balance.core.posed import OWN_OBJECTIVE


@dataclass(frozen=True)
class _Group:
    """The strategies of one side, or of both if they share. `slots` is their place in a list."""

    title: str
    names: tuple[str, ...]
    handicaps: Floats
    slots: slice


class BalanceView(View[BalanceResult]):
    title = "Balance report"

    def _advice(self) -> list[str]:
        result = self.result
        names, handicaps = self._knobs
        words, nerfs = self._knob_words, self.scale.distances(handicaps)
        needs = None if result.elements else np.sign(nerfs) * self._strengths
        order = largest_first(np.abs(nerfs), needs)
        is_changed = any(wording.are_changes(words))
        headline, *changes = wording.patch_summary([(names[k], words[k]) for k in order])
        if result._changes_nothing and result.status == "closest":
            headline = result._nothing_helps()
        if result.fit and not result.elements:
            return [
                result._fit_headline(result.fit),
                *result.fit._remarks(),
                self._on_whole_patch(is_changed),
            ]
        advice = [
            headline,
            *result._win_rate_summary(),
            *changes,
            *wording.confounding(result.confounded_elements),
            self._outcome(is_changed),
        ]
        if is_changed:
            advice.append(" ".join(result._meaning))
        return advice

    def _on_whole_patch(self, is_changed: bool) -> str:
        return (
            "The tables and figures show the whole patch, with the changes that are not sure. "
            f"{self._outcome(is_changed)} {' '.join(self.result._meaning)}"
        )

    def _tables(self) -> dict[str, Table]:
        tables = self.result._verdict_tables(is_whole=True)
        if table := tables.get("Verdicts"):  # A narrow page cuts off the last columns.
            first = ("Strategy", "Verdict", "Patch", "Fitted", "From", "To", "Raw", "Games")
            columns = sorted(table.columns, key=lambda column: first.index(column.heading))
            tables["Verdicts"] = replace(table, columns=columns)
        return tables | self._of_patch()

    def _of_patch(self) -> dict[str, Table]:
        result = self.result
        names, handicaps = self._strategies
        name, change, handicap = self._change_columns("Strategy", names, handicaps)
        strategies = [name, *result._earning_columns(slice(len(names))), change, handicap]
        caption = result._earnings.caption
        order = largest_first(self.scale.distances(handicaps), self._strengths).tolist()
        binding = shortfall.binding_tables(result.binding, result._precision)
        binding |= shortfall.band_tables(result.patch_sizes)
        if np.ptp(result.row_weights) or np.ptp(result.col_weights):
            weights = [*result.row_weights, *result.col_weights][: len(names)]
            strategies.insert(1, Column("Target", weights, ".1%"))
        is_changed = wording.are_changes(self._knob_words)
        if result.elements is None:
            table = Table([*strategies, *self._limit_columns()], caption)
            return {"Changes": table.changes_first(is_changed, order), **binding}
        elements = [
            *self._change_columns("Element", *self._knobs),
            *self._limit_columns(),
            *told_apart(result.elements, result.confounded_elements),
        ]
        by_size = largest_first(self.scale.distances(self._knobs[1])).tolist()
        if result.row_relative_handicaps is not None:
            caption = f"{wording.AGAINST_THE_AVERAGE} {caption}"
        is_moved = wording.are_changes(result._words(handicaps))
        return {
            "Changes": Table(elements).changes_first(is_changed, by_size),
            "Strategies": Table(strategies, caption).changes_first(is_moved, order),
            **binding,
        }

    def standings(self) -> Standings:
        result, earnings = self.result, self.result._earnings
        names, handicaps = self._strategies
        shown, scale = slice(len(names)), earnings.out_of or 1.0
        before, after = result._earning_columns(shown)
        leads_after = np.r_[result.row_after - result.value, result.value - result.col_after]
        leads = np.array([self._strengths, leads_after[shown]]) / scale
        _, remarks, settings = self._change_columns("", names, handicaps)
        intervals = None
        if result.fit:
            lines = result.fit.strategies[shown]
            remarks = Column("Verdict", [line.verdict for line in lines])
            intervals = np.array([np.subtract(line.interval, line.target) for line in lines])
        standings = Standings(names, before, after, leads, remarks, intervals)
        if result.elements:
            return standings
        if not result.symmetric:
            names = [f"row:{x}" for x in result.rows] + [f"col:{x}" for x in result.cols]
        return replace(standings, lock_names=names, settings=settings)

    def charts(self) -> Charts:
        result = self.result
        cells = {"Before": result._payoffs_before, "After": result.payoffs}
        games = {title: Game(one, result.rows, result.cols) for title, one in cells.items()}
        return Charts(games, result.value, out_of=result._earnings.out_of)

    def drawings(self) -> list[Drawing]:
        if play_rates.is_quick(self.result._game):
            return super().drawings()
        return [self._charts(), self._handicaps()]

    @property
    def scale(self) -> Scale:
        unchanged, noise = self.result.unchanged, self.result._handicap_noise()
        is_ratio = bool(unchanged == 1 and self._strategies[1].min() > 0)
        return Scale("Handicap (higher is weaker)", unchanged, is_ratio, noise)

    @cached_property
    def _unit(self) -> float:
        """What handicaps are divided by, to be drawn."""
        largest = float(np.abs(self._strategies[1]).max())
        return drawing_unit(largest) if self.result.unchanged == 0 else 1.0

    @property
    def _axis(self) -> Scale:
        scale = self.scale
        return replace(
            scale, label=in_unit(scale.label, self._unit), noise=scale.noise / self._unit
        )

    def _charts(self) -> Drawing:
        return self.charts().drawing("The chart before and after")

    def _handicaps(self) -> Drawing:
        groups, uncertainty = self._groups, self.uncertainty
        intervals = uncertainty.handicap_intervals if uncertainty else None
        if self.result.elements is not None:
            names, handicaps = self._knobs
            groups = [_Group("Elements", tuple(names), handicaps, slice(None))]
            intervals = uncertainty.element_intervals(names) if uncertainty else None
        panels = [
            Bars(
                group.title,
                group.names,
                group.handicaps / self._unit,
                self.result._words(group.handicaps),
                self._axis,
                self.result._bounds.T[group.slots] / self._unit,
                None if intervals is None else intervals[group.slots] / self._unit,
                uncertainty.label if uncertainty else "",
                strengths=None if self.result.elements else self._strengths[group.slots],
            )
            for group in groups
        ]
        return Drawing("The size of each change", "Nerfs are red, and buffs are blue.", [panels])

    def _equilibrium(self) -> Drawing:
        panels = [
            Scatter(
                group.title,
                group.names,
                side.rates,
                group.handicaps / self._unit,
                self._axis,
                side.ranges,
            )
            for group, side in zip(self._groups, self._played_before, strict=True)
        ]
        caption = (
            "A strategy can need a nerf though nobody plays it today, if only the favourites "
            "keep it down."
        )
        if self.result.row_relative_handicaps is not None:
            caption += f" {wording.AGAINST_THE_AVERAGE}"
        return Drawing("Handicaps against today's equilibrium", caption, [panels])

    def _play_rates(self) -> Drawing:
        result, after = self.result, self._played("After")
        is_balanced = result.status == "balanced" and not result.within
        if is_balanced and after[0].ranges is None:
            # The LP's equilibrium may leave out strategies that are as good as any.
            targets = (result.row_weights, result.col_weights)
            after = [replace(side, rates=mix) for side, mix in zip(after, targets, strict=False)]
        return play_rates.before_and_after(
            self._played_before, after, is_balanced, self.uncertainty
        )

    def figures(self) -> Figures:
        return {
            "charts": self._charts,
            "handicaps": self._handicaps,
            "play-rates": self._play_rates,
            "equilibrium": self._equilibrium,
        }

    @cached_property
    def _played_before(self) -> list[play_rates.Side]:
        return self._played("Before")

    def _played(self, title: str) -> list[play_rates.Side]:
        found = play_rates.solved(self.charts().games[title])
        return play_rates.sides_of(found, self.result.symmetric)

    @property
    def _groups(self) -> list[_Group]:
        result, handicaps = self.result, self.result._shown_handicaps
        rows, cols = slice(len(result.rows)), slice(len(result.rows), None)
        if result.symmetric:
            return [_Group("Handicaps", result.rows, handicaps[rows], rows)]
        return [
            _Group("Rows", result.rows, handicaps[rows], rows),
            _Group("Columns", result.cols, handicaps[cols], cols),
        ]

    @property
    def _strategies(self) -> tuple[list[str], Floats]:
        """Every strategy that has a handicap of its own, named with its side if there are two."""
        result = self.result
        names = list(result.rows) if result.symmetric else with_sides(result.rows, result.cols)
        return names, result._shown_handicaps[: len(names)]

    @property
    def _strengths(self) -> Floats:
        """How far each of those strategies is ahead today. A strong column has low payoffs."""
        result = self.result
        leads = np.concatenate([result.row_before - result.value, result.value - result.col_before])
        return leads[: len(result.rows)] if result.symmetric else leads

    @property
    def _knobs(self) -> tuple[list[str], Floats]:
        """What the designer changes: the elements if there are any, or else the strategies."""
        elements = self.result.elements
        return (list(elements), np.array([*elements.values()])) if elements else self._strategies

    @property
    def _knob_words(self) -> list[str]:
        result, handicaps = self.result, self._knobs[1]
        if not result.costs:
            return result._words(handicaps)
        costs = zip(result.costs.values(), handicaps, strict=True)
        return [wording.cost_change(cost / handicap, cost) for cost, handicap in costs]

    def _change_columns(self, heading: str, names: list[str], handicaps: Floats) -> list[Column]:
        return [
            Column(heading, names),
            Column("Change", self.result._words(handicaps)),
            Column("Handicap", handicaps.tolist(), self._spec(handicaps)),
        ]

    def _spec(self, handicaps: Floats) -> str:
        return number_spec(handicaps.tolist(), noise=0 if self.scale.is_ratio else self.scale.noise)

    def _limit_columns(self) -> list[Column]:
        result, columns = self.result, []
        if result.costs:
            columns.append(Column("New cost", list(result.costs.values()), "d"))
        spec = self._spec(self._knobs[1])
        for heading, ends in zip(("Lowest", "Highest"), result._bounds, strict=True):
            is_set = np.isfinite(self.scale.distances(ends))
            if is_set.any():
                cells = [end if one else None for end, one in zip(ends, is_set, strict=True)]
                columns.append(Column(f"{heading} allowed", cells, spec))
        return columns

    def _outcome(self, is_changed: bool) -> str:
        result, earnings = self.result, self.result._earnings
        goal = result._goal
        if result.status == "balanced":
            is_even = np.ptp(result.row_weights) == np.ptp(result.col_weights) == 0
            field = "an opponent who picks at random" if is_even else "the target mix"
            return f"{'After that' if is_changed else 'As it is'}, {goal} against {field}."
        if result.status == "inaccurate":
            return f"This is the solver's raw answer, and it misses by {result.residual:.2g}."
        if result.residual < result._precision:
            return result._as_good_as_balanced()
        misses = [
            f"Still too {kind}: {listing(names, 5)}."
            for kind, names in result._misses_that_matter().items()
        ]
        names = self._strategies[0]
        after = np.concatenate([result.row_after, result.col_after])[: len(names)]
        distances = np.abs(after - result.value)
        is_own = result.objective == OWN_OBJECTIVE
        merit = "best" if is_own else "closest"
        scope = "for your objective" if is_own else "within the limits"
        closest = (
            f"This is the {merit} that was found {scope}. The goal is that {goal}. The furthest "
            f"off is {names[distances.argmax()]}, by {earnings.distance(distances.max())}."
        )
        return " ".join([closest, *misses])
