"""The changes of damage that a designer allows.

A change adds one amount to every hit of a move, in all situations and for both fighters. So a fight
between equals stays one.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evenhand.problems.duel.duel import Duel, tabulated
from evenhand.problems.messages import position
from evenhand.problems.numeric import whole_number

Steps = tuple[int, ...]  # How many steps each knob is turned.


@dataclass(frozen=True)
class DamageKnob:
    move: str
    damages: tuple[int, ...]  # Today's, from the least.
    step: int
    lowest: int  # In steps.
    highest: int


def damage_knobs(
    duel: Duel, most_hp: int, max_change: int | None, step: int | None, keep: Iterable[str]
) -> list[DamageKnob]:
    """A knob for each move that may change. By default its weakest hit may halve or double.

    A knob ends where that hit knocks out from `most_hp`, since more damage makes the same fight.
    """
    moves = list(dict.fromkeys([*duel.row_moves, *duel.col_moves]))
    kept = {moves[position(move, moves, "move")] for move in keep}
    hits = defaultdict(set)
    for row in duel._outcomes:
        for move, damage in ((row.move, row.dealt), (row.opponent_move, row.taken)):
            if damage and row.weight:
                hits[move].add(damage)
    lethal = most_hp + max(max(row.heals) for row in duel._outcomes)
    unit, knobs = math.gcd(*(damage for some in hits.values() for damage in some)), []
    for move in (move for move in moves if move in hits and move not in kept):
        least = min(hits[move])
        down, up = least // 2, least
        if max_change is not None:
            up = whole_number(max_change, "The largest change", least=1)
            down = min(up, least - 1)
        size = _step(least, up, unit) if step is None else whole_number(step, "The step", least=1)
        highest = min(up // size, max(math.ceil((lethal - least) / size), 0))
        knobs.append(DamageKnob(move, tuple(sorted(hits[move])), size, -(down // size), highest))
    return knobs


def patched(duel: Duel, knobs: Sequence[DamageKnob], steps: Steps) -> Duel:
    added = {knob.move: knob.step * count for knob, count in zip(knobs, steps, strict=True)}
    rows = list(duel._outcomes)
    for k, row in enumerate(rows):
        if row.weight:  # A damage of 0 is a miss, and stays 0.
            dealt = row.dealt + added.get(row.move, 0) if row.dealt else 0
            taken = row.taken + added.get(row.opponent_move, 0) if row.taken else 0
            rows[k] = row._replace(dealt=dealt, taken=taken)
    return tabulated(rows, duel.resources, duel.notes)


def _step(damage: int, most: int, unit: int) -> int:
    """A round multiple of the table's common factor, of up to a tenth of the damage."""
    sizes = [unit * digit * 10**power for power in range(15) for digit in (1, 2, 5)]
    return max((size for size in sizes if size <= min(damage / 10, most)), default=min(unit, most))
