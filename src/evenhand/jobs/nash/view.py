"""How an equilibrium is shown."""

from functools import cached_property
from itertools import compress

import numpy as np

from evenhand.jobs.nash import play_rates
from evenhand.jobs.nash.play_rates import Side
from evenhand.jobs.nash.result import NashResult
from evenhand.problems.game import has_games
from evenhand.problems.messages import listing
from evenhand.problems.options import job_name
from evenhand.problems.symmetry import mirror_of
from evenhand.reports.figures.drawing import BLUE, SKY, Drawing
from evenhand.reports.figures.strategy_bars import PLAYED, Ranges, Series
from evenhand.reports.view import Charts, Figures, View
from evenhand.results.tables import Column, Table, number_spec


class NashView(View[NashResult]):
    @property
    def title(self) -> str:  # type: ignore[override]
        if self.result.team:
            return "Team report"
        return "Constrained play report" if self.result.constraints else "Equilibrium report"

    def _advice(self) -> list[str]:
        nouns = ["strategies"] if len(self._sides) == 1 else ["rows", "columns"]
        sides = list(zip(self._sides, nouns, strict=True))
        if self.result._within:
            about = (
                f", give or take {self.result.gap:.2g}" if self.result.status != "optimal" else ""
            )
            return [
                f"{self._restriction}, the row player earns {self._value:z.6g}{about}.",
                *self.result._remarks(),
                *(
                    f"{self._restriction}, the {noun} can be played as {_leaders(side)}."
                    for side, noun in sides
                ),
            ]
        unplayed = listing(
            f"{len(_unplayed(side))} of the {len(side.names)} {noun}"
            for side, noun in sides
            if _unplayed(side)
        )
        return [
            self._headline(unplayed),
            *(_choices(side, noun, self.result.floor is not None) for side, noun in sides),
            f"The row player earns {self._value:z.6g}. {self._caption} For the size of each "
            f"nerf and buff, run {job_name('balance')}.",
        ]

    def _headline(self, unplayed: str) -> str:
        """Call a strategy unplayed only if its range is known: another equilibrium may use it."""
        if unplayed and has_games(self.result._game):  # Noise alone leaves many out.
            return f"On these games' chart, good play leaves out {unplayed}. That is no verdict."
        if self.result.floor is not None:
            if unplayed:
                return f"Buff what no mix above the floor can use: {unplayed}."
            return "Every strategy fits some mix above the floor."
        if not unplayed:
            return "Every strategy has a use."
        if self._sides[0].ranges is None:
            return f"Look at what this equilibrium leaves out: {unplayed}."
        return f"Buff what goes unplayed: {unplayed}."

    @property
    def _restriction(self) -> str:
        return self.result._within.strip().capitalize()

    @property
    def _value(self) -> float:
        return self.result.value if abs(self.result.value) > self.result._noise() else 0.0

    def _tables(self) -> dict[str, Table]:
        sides, records = self._sides, self.result._records()
        count = sum(len(side.names) for side in sides)
        cells = {key: column[:count] for key, column in records.items()}
        columns = [Column("Strategy", cells["strategy"])]
        if len(sides) == 2:
            names = ["column" if side == "col" else side for side in cells["side"]]
            columns.append(Column("Side", names))
        columns.append(Column("Play rate", cells["play_rate"], ".1%"))
        if "inclusion" in cells:
            columns.append(Column("Inclusion", cells["inclusion"], ".1%"))
        if ranges := [side.ranges for side in sides if side.ranges is not None]:
            low, high = np.vstack(ranges).T.tolist()
            columns += [Column("Lowest", low, ".1%"), Column("Highest", high, ".1%")]
        if "payoff" in cells:
            spec = number_spec(cells["payoff"], noise=self.result._noise())
            columns.append(Column("Payoff", cells["payoff"], spec))
        if any(cells.get("dominated", ())):
            columns.append(Column("Dominated", [one and f"{one}ly" for one in cells["dominated"]]))
        order = np.lexsort([-np.round(cells["play_rate"], 9), np.equal(cells["side"], "col")])
        rates = {"Play rates": Table(columns).picked(order.tolist())}
        return rates | self.result._team_tables() | self.result._binding_tables()

    def charts(self) -> Charts:
        game = self.result._game
        return Charts({"Chart": game}, self._value, out_of=game.out_of)

    def _play_rates(self) -> Drawing:
        def series(side: Side) -> list[Series]:
            chosen = "Most even equilibrium" if self.result.maxent else "One equilibrium"
            chosen = self._restriction or chosen
            if side.ranges is None:
                return [Series(chosen, BLUE, rates=side.rates)]
            among = "All equilibria" if self.result.floor is None else "All mixes above the floor"
            return [Series(among, SKY, side.ranges, side.rates, rates_label=chosen)]

        panels = []
        for k, side in enumerate(self._sides):
            intervals = [self.uncertainty.play_rates(k)] if self.uncertainty else []
            panels.append(Ranges(side.title, side.names, series(side) + intervals))
        return Drawing(f"What optimal players choose{self.result._within}", self._caption, [panels])

    def _chart(self) -> Drawing:
        return self.charts().drawing("The chart")

    def figures(self) -> Figures:
        return {"play-rates": self._play_rates, "chart": self._chart}

    @cached_property
    def _sides(self) -> list[Side]:
        result, game = self.result, self.result._game
        if result._within:  # The ranges and the symmetry are those of the plain game.
            return play_rates.sides_of(result, is_shared=False)
        lacks_ranges = result.row_ranges is None and play_rates.has_quick_ranges(game)
        ranged = play_rates.solved(game) if lacks_ranges else result
        mirror = mirror_of(game)
        return play_rates.sides_of(result, bool(mirror and mirror.holds), ranged)

    @property
    def _caption(self) -> str:
        if self.result._within:
            return " ".join(self.result._remarks())
        if self._sides[0].ranges is None:
            return play_rates.ONE_OF_MANY
        if self.result.floor is None:
            return "Ranges are over all equilibria."
        return f"Ranges are over all mixes that guarantee the row player {self.result.floor:g}."


def _unplayed(side: Side) -> list[str]:
    highest = side.rates if side.ranges is None else side.ranges[:, 1]
    return list(compress(side.names, highest <= PLAYED))


def _leaders(side: Side) -> str:
    order = [k for k in np.argsort(-side.rates, kind="stable") if side.rates[k] > PLAYED]
    return listing((f"{side.names[k]} {side.rates[k]:.0%}" for k in order), 6)


def _choices(side: Side, noun: str, has_floor: bool) -> str:
    chosen = f"Among the {noun}, optimal players can choose {_leaders(side)}."
    if side.ranges is not None:
        is_spare = (side.rates <= PLAYED) & (side.ranges[:, 1] > PLAYED)
        if spare := listing(compress(side.names, is_spare), 6):
            others = "mixes above the floor" if has_floor else "equilibria"
            chosen += f" Other {others} use {spare}."
    if not (unplayed := _unplayed(side)):
        return chosen
    opening = "This equilibrium leaves out" if side.ranges is None else "They never choose"
    return f"{chosen} {opening} {listing(unplayed, 14, 'or')}."
