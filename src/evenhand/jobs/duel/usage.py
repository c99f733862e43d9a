"""What a solved duel says of its moves, situations and resources, by name and as tables."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, TypeAlias

import numpy as np

from evenhand.problems.duel.choices import SIDE_NAMES
from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.play_constraints import SIDES
from evenhand.results.tables import Column, Table
from evenhand.solvers.duel.rounds import FightSolution
from evenhand.solvers.duel.usage import Usage, used

ByMove: TypeAlias = dict[str, dict[str, float]]

_MOST_AMOUNTS_SHOWN = 10


def unused_moves(solution: FightSolution, side: int) -> tuple[str, ...]:
    """The moves that a fighter could choose somewhere, and plays at no state."""
    fight, played = solution.fight, used(solution, side)
    if not any(where.any() for where in played.values()):
        return ()
    offered = {
        move
        for menu in fight.menus
        if len(menu.choices.of(side)) > 1
        for move in compress(menu.situation.moves(side), menu.legal[side])
    }
    return tuple(move for move, where in played.items() if move in offered and not where.any())


def by_move(solution: FightSolution, side: int, numbers: Sequence[Floats]) -> ByMove:
    return {
        one.name: dict(zip(one.moves(side), own.tolist(), strict=True))
        for one, own in zip(solution.fight.duel._situations, numbers, strict=True)
    }


def situation_worth(solution: FightSolution) -> dict[str, float | None]:
    fight = solution.fight
    return {
        name: _gain(solution, place, fight.have, over=fight.have)
        for place, name in enumerate(fight.duel.situations)
    }


def resource_worth(solution: FightSolution) -> dict[str, dict[str, list[Any]]]:
    fight = solution.fight

    def gains(resource: int, side: int) -> list[Any]:
        none, some = fight.have.copy(), fight.have.copy()
        none[resource, side], found = 0, []
        for amount in fight.modes.amounts[2 * resource + side][1:].tolist():
            some[resource, side] = amount
            gain = _gain(solution, fight.situation, some, over=none)
            found.append([amount, -gain if side and gain else gain])
        return found

    return {
        name: {SIDES[side]: gains(resource, side) for side in (0, 1)}
        for resource, name in enumerate(fight.duel.resources)
    }


def tables(solution: FightSolution, usage: Usage) -> dict[str, Table]:
    """Make the tables of usage, situations and resources, by the name of their sheet."""
    duel, found = solution.fight.duel, {"Usage": _usage_table(solution, usage)}
    if len(duel.situations) > 1:
        columns = [
            Column("Situation", duel.situations),
            Column("Exchanges", usage.flow.sum(axis=1).tolist(), ".2f"),
            Column("Worth", list(situation_worth(solution).values()), "+z.4f"),
        ]
        caption = "The mean exchanges a fight, and what the row fighter gains by starting there:"
        found["Situations"] = Table(columns, caption)
    if any(len(amounts) > 1 for amounts in solution.fight.modes.amounts):
        found["Resources"] = _resource_table(solution)
    return found


def _gain(solution: FightSolution, situation: int, have: Ints, over: Ints) -> float | None:
    """The value that another start gains. None if it could leave a fighter with no move."""
    fight = solution.fight
    modes = np.array(
        [fight.modes.number(situation, have), fight.modes.number(fight.situation, over)]
    )
    values = solution.first.values(fight.draw_value, fight.at_full_hp(modes))
    return float(values[0] - values[1]) if fight.playable[modes].all() else None


def _usage_table(solution: FightSolution, usage: Usage) -> Table:
    """A lone move is no choice, and is left out unless the table would be empty."""
    situations = solution.fight.duel._situations
    lines = [
        (one.name, SIDE_NAMES[side].title(), move, *(numbers if legal else (None, None)))
        for place, one in enumerate(situations)
        for side, use in enumerate(moves[place] for moves in usage.moves)
        for move, legal, *numbers in zip(
            one.moves(side),
            use.is_ever_legal,
            use.shares.tolist(),
            use.regrets.tolist(),
            strict=True,
        )
        if len(one.moves(side)) > 1 or place == 0
    ]
    headings = ("Situation", "Fighter", "Move", "Usage", "Regret")
    columns = map(Column, headings, zip(*lines, strict=True), (None, None, None, ".1%", "z.4f"))
    caption = "Over a whole fight, where each move is legal. Regret is the value lost by one use"
    has_blanks = any(regret is None for *_, regret in lines)
    caption += (
        ".\nA move has no figures if its fighter never gets to choose it:" if has_blanks else ":"
    )
    return Table(list(columns)[len(situations) == 1 :], caption)


def _resource_table(solution: FightSolution) -> Table:
    lines = []
    for name, sides in resource_worth(solution).items():
        row, col = (dict(sides[side]) for side in SIDES)
        amounts = sorted(row | col)
        stride = -(-len(amounts) // _MOST_AMOUNTS_SHOWN) or 1
        lines += [(name, one, row.get(one), col.get(one)) for one in amounts[::-stride][::-1]]
    headings = ("Resource", "Amount", "To the row", "To the column")
    columns = map(Column, headings, zip(*lines, strict=True), (None, "d", "+z.4f", "+z.4f"))
    return Table(list(columns), "What a fighter gains by starting with some, rather than none:")
