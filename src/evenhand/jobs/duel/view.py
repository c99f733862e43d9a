"""How a duel is shown."""

from itertools import compress

import numpy as np
from matplotlib.colors import Normalize, TwoSlopeNorm

from evenhand.jobs.duel import usage
from evenhand.jobs.duel.moves_result import MovesResult
from evenhand.jobs.duel.result import DuelResult
from evenhand.problems.duel.choices import SIDE_NAMES
from evenhand.problems.duel.duel import heals
from evenhand.problems.duel.fight import DRAW, Fight
from evenhand.problems.duel.situations import in_situation
from evenhand.problems.game import Game
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Ints
from evenhand.reports.figures.drawing import Drawing, Panel
from evenhand.reports.figures.flow import FlowMap
from evenhand.reports.figures.heat_maps import Colours, StateMap
from evenhand.reports.view import Charts, Figures, View
from evenhand.results.tables import Column, Table
from evenhand.solvers.duel.usage import has_hope

_MOST_PIXELS, _MOST_SHEET_LINES = 1000, 300
_MAPS_IN_A_ROW = 4
_MOST_SITUATIONS_DRAWN = 10
_EVEN = 0.01  # Chances to win and to lose that are this close make an even fight.
_WIDEST_TO_ADVISE = 0.2  # Of a log's interval for the value. A wider one can't size a change.


class DuelView(View[DuelResult]):
    title = "Duel report"

    @property
    def _fight(self) -> Fight:
        return self.result._solution.fight

    def _advice(self) -> list[str]:
        result = self.result
        if result.exchanges is None:
            return self._advice_if_exact()
        doubt = f"The row fighter's value is {result._value_from_log()}."
        low, high = result.log_interval or (0, 1)
        if high - low <= _WIDEST_TO_ADVISE:
            first, *rest = self._advice_if_exact()
            return [first, doubt, *rest]
        as_logged = f"If the log's shares were exact: {self._chances()}"
        first = "Log more exchanges" if result.log_interval else "Measure the log's error"
        return [f"{first} before you change anything.", doubt, as_logged]

    def _advice_if_exact(self) -> list[str]:
        if isinstance(self.result, MovesResult):
            return [*self.result._patch(), self._chances(), *self._worths()]
        result, moves = self.result, self._unused()
        rest = [self._chances(), *moves, *self._worths()]
        if self._is_a_whole_fight() and not (moves and len(self._fight.modes) > 1):
            return [self._evening_out(), *rest]
        if moves and not (result.fixed or result.constrained):
            return [rest.pop(1), *rest]
        lead = result.win - result.loss
        ahead = f"The {SIDE_NAMES[lead < 0]} fighter is ahead from this start."
        return ["The fight is even." if abs(lead) <= _EVEN else ahead, *rest]

    def _chances(self) -> str:
        result, (low, high) = self.result, self.result.value_interval
        chances = (
            f"{result._start()}, with {result._play()}, the row fighter wins {result.win:.1%}, "
            f"draws {result.draw:.1%} and loses {result.loss:.1%}."
        )
        if result.status == "optimal":
            return chances
        return f"{chances} The value is proved only to lie from {low:.10g} to {high:.10g}."

    def _is_a_whole_fight(self) -> bool:
        """Whether a lead speaks of the fighters, and not of a start that favours one by design.

        Where the two share no move, as on waking up, they have roles. And only in one round
        without healing do the states with fewer hit points tell what a cut would do.
        """
        fight, first = self._fight, self._fight.duel._situations[0]
        has_roles = set(first.row_moves).isdisjoint(first.col_moves) and (
            min(len(first.row_moves), len(first.col_moves)) > 1 or len(fight.duel.situations) > 1
        )
        is_even_start = not (fight.situation or np.diff(fight.have).any())
        can_heal = heals(fight.duel, 0) or heals(fight.duel, 1)
        return is_even_start and not (has_roles or can_heal or fight.rounds > 1)

    def _unused(self) -> list[str]:
        """A sentence for each fighter who could play a move in this fight, and never does."""
        result, sentences = self.result, []
        for side, uses in enumerate(result._usage.moves):
            idle = {
                move + in_situation(situation.name): regret
                for situation, use in zip(self._fight.duel._situations, uses, strict=True)
                if situation.name not in self._fight.styles[side].mixes
                for move, share, regret in zip(
                    situation.moves(side), use.shares, use.regrets, strict=True
                )
                if not share and regret > 0
            }
            if not idle:
                continue
            fighter = f"the {SIDE_NAMES[side]} fighter"
            losses = listing(f"{100 * regret:.3g}" for regret in idle.values())
            # A move that is idle against one fixed mix may be needed against others.
            sentences.append(
                f"Against that mix, {fighter} never uses {listing(idle, last='or')}."
                if result.fixed
                else f"Within the constraints, {fighter} never uses {listing(idle)}."
                if result.constrained
                else f"Buff or drop {fighter}'s {listing(idle)}, which it never uses. One use "
                f"costs {losses} points of win rate."
            )
        return sentences

    def _worths(self) -> list[str]:
        result = self.result
        starts = {name: gain for name, gain in result.situation_worth.items() if gain}
        worths = [
            f"starting in {name} is worth {100 * starts[name]:+.1f}"
            for name in sorted(starts, key=lambda name: -abs(round(starts[name], 9)))[:4]
        ]
        for name, sides in result.resource_worth.items():
            amount, gain = next(iter(sides["row"]), (0, None))  # The least amount.
            if gain is not None:
                worths.append(f"{amount} of {name} is worth {100 * gain:+z.1f}")
        if not worths:
            return []
        return [f"In points of the row fighter's win rate, {listing(worths, 20)}."]

    def _tables(self) -> dict[str, Table]:
        result = self.result
        (rows, x), (cols, y) = (result._first_moves(side).columns for side in (0, 1))
        sides = ["row"] * len(rows.cells) + ["column"] * len(cols.cells)
        columns = [
            Column("Fighter", sides),
            Column("Move", [*rows.cells, *cols.cells]),
            Column("Play rate", [*x.cells, *y.cells], ".1%"),
        ]
        first = Table(columns, "How often each move is played at the start.")
        return {"Moves": first} | usage.tables(result._solution, result._usage)

    def charts(self) -> Charts:
        h1, h2 = self._sampled(_MOST_SHEET_LINES)
        values = self.result._solution.first.values(self.result.draw_value, self._states(h1, h2))
        return Charts({"Values": Game(values, h1, h2)}, 0.5)

    def workbook_notes(self) -> list[str]:
        notes = super().workbook_notes()
        notes.append(
            "Values: by the row fighter's hit points (down) and the column's (across)."
            + self._which_states()
        )
        if max(self.result.hp) > _MOST_SHEET_LINES:
            notes.append("Values holds evenly spaced hit points. A .csv file holds them all.")
        return notes

    def drawings(self) -> list[Drawing]:
        flows = [self._flow()] if len(self._fight.duel.situations) > 1 else []
        return [*flows, self._wins(), self._moves()]

    def _wins(self) -> Drawing:
        result, solved = self.result, self.result._solution.first
        states = self._states(*self._sampled(_MOST_PIXELS))
        title, meaning, white = "The row fighter's chance to win", "Chance to win", "even"
        if solved.chances[DRAW, states].any():
            title = f"The row fighter's value, with a draw worth {result.draw_value:g}"
            meaning = f"Win + {result.draw_value:g} × draw"
            white = "even" if result.draw_value == 0.5 else "50%"
        values = solved.values(result.draw_value, states)
        panel = StateMap(title, values, result.hp, _around_even(meaning), side=4.6)
        caption = (
            f"Red favours the row fighter, and white is {white}. The fight starts at top right."
        )
        return Drawing("Who wins from each state", caption + self._which_states(), [[panel]])

    def _moves(self) -> Drawing:
        fight, solved = self._fight, self.result._solution.first
        states, menu = self._states(*self._sampled(_MOST_PIXELS)), fight.menu(fight.start_mode)
        colours = Colours(Normalize(0, 1), "viridis", "Play rate", is_share=True)
        rows: list[list[Panel]] = []
        for side, fighter in enumerate(("Row", "Column")):
            rates = solved.rates(menu, side, states.ravel()).reshape(-1, *states.shape)
            if len(menu.choices.of(side)) > 1:
                rates[:, ~has_hope(fight, solved, side, states)] = np.nan
            is_paid_for = menu.legal[side] | ~fight.styles[side].allows(menu.situation, side)
            maps: list[Panel] = [
                StateMap(f"{fighter}: ", cells, fight.hp, colours, side=2.4, move=move)
                for move, cells in compress(
                    zip(menu.situation.moves(side), rates, strict=True), is_paid_for
                )
            ]
            rows += [maps[k : k + _MAPS_IN_A_ROW] for k in range(0, len(maps), _MAPS_IN_A_ROW)]
        caption = (
            "How often each move is played. Other mixes may do as well. In grey states the "
            "fighter has no hope, whatever it plays."
        )
        return Drawing("The moves at each state", caption + self._which_states(), rows)

    def _flow(self) -> Drawing:
        result, names = self.result, self._fight.duel.situations
        flows, gains = result._usage.flow, np.array(list(result.situation_worth.values()), float)
        shown = np.sort(np.argsort(-flows.sum(axis=1), kind="stable")[:_MOST_SITUATIONS_DRAWN])
        panel = FlowMap(
            "Exchanges in each situation, and steps between them",
            tuple(names[k] for k in shown),
            flows[shown].sum(axis=1),
            result.value + gains[shown],
            flows[np.ix_(shown, shown)],
            _around_even("Value of starting there"),
        )
        caption = "The numbers are means for one fight. Red favours the row fighter."
        if len(shown) < len(names):
            caption += f" These are the {len(shown)} busiest of {len(names):,} situations."
        return Drawing("The flow of a fight", caption, [[panel]])

    def figures(self) -> Figures:
        return {"wins": self._wins, "moves": self._moves, "flow": self._flow}

    def _which_states(self) -> str:
        fight = self._fight
        words = fight.modes.in_words(fight.start_mode)
        if fight.rounds > 1:
            words += " in the first round"
        return f" These are the states{words}." if words else ""

    def _sampled(self, most: int) -> list[Ints]:
        """Each fighter's hit points, or evenly spaced ones if there are more than `most`."""
        counts = [min(hp, most) for hp in self.result.hp]
        return [
            np.array([-(-k * hp // count) for k in range(1, count + 1)])
            for hp, count in zip(self.result.hp, counts, strict=True)
        ]

    def _states(self, h1: Ints, h2: Ints) -> Ints:
        """Return the states with each pair of these hit points, and all else as at the start."""
        fight = self._fight
        rungs = fight.ladders[0].rung(h1[:, None]), fight.ladders[1].rung(h2)
        return np.asarray(np.ravel_multi_index((*rungs, fight.start_mode), fight.shape))

    def _evening_out(self) -> str:
        """Advise a cut of the favourite's hit points. Only fewer than today's have been solved."""
        result, fight = self.result, self._fight
        lead = result.win - result.loss
        if abs(lead) <= _EVEN and result.draw > 0.5:
            return (
                f"Change the moves: the fight is even, but {result.draw:.0%} of fights are drawn."
            )
        if abs(lead) <= _EVEN:
            return "Leave the hit points as they are: the fight is even."
        side = 0 if lead > 0 else 1
        chances = result._solution.first.chances.reshape(3, *fight.shape)[..., fight.start_mode]
        win, _, loss = chances[:, 1:, -1] if side == 0 else chances[:, -1, 1:]
        best = len(win) - 1 - int(np.abs(win - loss)[::-1].argmin())
        fighter = SIDE_NAMES[side]
        if best == len(win) - 1:
            return (
                f"The {fighter} fighter is ahead, and fewer hit points would not even the fight. "
                "Change the moves, or give its opponent more hit points."
            )
        return (
            f"Cut the {fighter} fighter's hit points from {result.hp[side]} to "
            f"{fight.ladders[side].points[best + 1]}. The row fighter then wins {win[best]:.1%} "
            f"and loses {loss[best]:.1%}."
        )


def _around_even(meaning: str) -> Colours:
    return Colours(TwoSlopeNorm(0.5, 0, 1), "RdBu_r", meaning, is_share=True)
