"""How a duel is shown."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from matplotlib.colors import TwoSlopeNorm

from evenhand.problems.duel.duel import in_units
from evenhand.problems.game import Game
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats, Ints
from evenhand.reports.figures.drawing import Drawing, Panel
from evenhand.reports.figures.heat_maps import Colours, StateMap
from evenhand.reports.views.base import Charts, View
from evenhand.results import wording
from evenhand.results.duel import DuelResult
from evenhand.results.tables import Column, Table
from evenhand.solvers.duel.stage_games import DRAW

_MOST_PIXELS, _MOST_SHEET_LINES = 1000, 300
_MAPS_IN_A_ROW = 4
_EVEN = 0.01  # Chances to win and to lose that are this close make an even fight.


class DuelView(View[DuelResult]):
    title = "Duel report"

    def _advice(self) -> list[str]:
        result = self.result
        sides = (("row", result.row_unused), ("column", result.col_unused))
        return [
            self._evening_out(),
            f"At {result.hp[0]} against {result.hp[1]} hit points, with {result._play()}, the row "
            f"fighter wins {result.win:.1%}, draws {result.draw:.1%} and loses {result.loss:.1%}.",
            *(
                # A move that is idle against one fixed mix may be needed against others.
                f"Against that mix, the {side} fighter never uses {listing(moves, last='or')}."
                if result.fixed
                else f"Within the constraints, the {side} fighter never uses {listing(moves)}."
                if result.constrained
                else f"Buff or drop the {side} fighter's {listing(moves)}, which it never uses."
                for side, moves in sides
                if moves
            ),
        ]

    def _tables(self) -> dict[str, Table]:
        records = self.result._records()
        columns = [
            Column("Fighter", wording.side_names(records["side"])),
            Column("Move", records["move"]),
            Column("Play rate", records["play_rate"], ".1%"),
        ]
        return {"Moves": Table(columns, "How often each move is played at the start.")}

    def charts(self) -> Charts:
        h1, h2 = self._sampled(_MOST_SHEET_LINES)
        values = self._at(self.result._states.values, h1, h2)
        return Charts({"Values": Game(values, h1, h2)}, 0.5)

    def workbook_notes(self) -> list[str]:
        notes = super().workbook_notes()
        notes.append("Values: by the row fighter's hit points (down) and the column's (across).")
        if max(self.result.hp) > _MOST_SHEET_LINES:
            notes.append("Values holds evenly spaced hit points. A .csv file holds them all.")
        return notes

    def _wins(self) -> Drawing:
        result = self.result
        values = self._at(result._states.values, *self._sampled(_MOST_PIXELS))
        title, meaning, white = "The row fighter's chance to win", "Chance to win", "even"
        if result._states.solution.chances[DRAW, 1:, 1:].any():
            title = f"The row fighter's value, with a draw worth {result.draw_value:g}"
            meaning = f"Win + {result.draw_value:g} × draw"
            white = "even" if result.draw_value == 0.5 else "50%"
        colours = Colours(TwoSlopeNorm(0.5, 0, 1), "RdBu_r", meaning, is_share=True)
        panel = StateMap(title, values, result.hp, colours, side=4.6)
        caption = (
            f"Red favours the row fighter, and white is {white}. The fight starts at top right."
        )
        return Drawing("Who wins from each state", caption, [[panel]])

    def _moves(self) -> Drawing:
        states, points = self.result._states, self._sampled(_MOST_PIXELS)
        solution, colours = states.solution, Colours.of_play_rates()
        row_played, col_played = solution.played(states.draw_value)
        rows: list[list[Panel]] = []
        for side, moves, mixes, choices, played in (
            ("Row", self.result.row_moves, solution.x, states.choices.rows, row_played),
            ("Column", self.result.col_moves, solution.y, states.choices.cols, col_played),
        ):
            rates = np.tensordot(choices.T, self._at(mixes, *points), axes=1)
            if len(choices) > 1:
                rates[:, ~self._at(played, *points).any(axis=0)] = np.nan
            maps: list[Panel] = [
                StateMap(f"{side}: ", cells, self.result.hp, colours, side=2.4, move=move)
                for move, cells in zip(moves, rates, strict=True)
            ]
            rows += [maps[k : k + _MAPS_IN_A_ROW] for k in range(0, len(maps), _MAPS_IN_A_ROW)]
        caption = (
            "How often each move is played. Other mixes may do as well. In grey states the "
            "fighter has no hope, whatever it plays."
        )
        return Drawing("The moves at each state", caption, rows)

    figures: ClassVar[Mapping[str, Callable[[Any], Drawing]]] = {"wins": _wins, "moves": _moves}

    def _sampled(self, most: int) -> list[Ints]:
        """Each fighter's hit points, or evenly spaced ones if there are more than `most`."""
        counts = [min(hp, most) for hp in self.result.hp]
        return [
            np.array([-(-k * hp // count) for k in range(1, count + 1)])
            for hp, count in zip(self.result.hp, counts, strict=True)
        ]

    def _at(self, table: Any, h1: Ints, h2: Ints) -> Floats:
        """A table of the solution, whose common factors are divided out, at real hit points."""
        units = self.result._states.units
        return np.asarray(table[..., in_units(h1[:, None], units[0]), in_units(h2, units[1])])

    def _evening_out(self) -> str:
        """Only fewer hit points have been solved, so the favourite is the one to change."""
        result, states = self.result, self.result._states
        win, _, loss = states.solution.chances
        lead = result.win - result.loss
        if abs(lead) <= _EVEN and result.draw > 0.5:
            return (
                f"Change the moves: the fight is even, but {result.draw:.0%} of fights are drawn."
            )
        if abs(lead) <= _EVEN:
            return "Leave the hit points as they are: the fight is even."
        side = 0 if lead > 0 else 1
        line = np.s_[1:, -1] if side == 0 else np.s_[-1, 1:]
        leads = win[line] - loss[line]
        best = len(leads) - 1 - int(np.abs(leads[::-1]).argmin())
        fighter = ("row", "column")[side]
        if best == len(leads) - 1:
            return (
                f"The {fighter} fighter is ahead, and fewer hit points would not even the fight. "
                "Change the moves, or give its opponent more hit points."
            )
        return (
            f"Cut the {fighter} fighter's hit points from {result.hp[side]} to "
            f"{(best + 1) * states.units[side]}. The row fighter then wins "
            f"{win[line][best]:.1%} and loses {loss[line][best]:.1%}."
        )
