"""All of a state but its hit points: a situation, and what both fighters hold. That is a *mode*."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from evenhand.problems.duel.choices import SIDE_NAMES, StateChoices, Style
from evenhand.problems.duel.duel import Duel
from evenhand.problems.duel.situations import MOST_MODES, Situation, in_situation
from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing
from evenhand.problems.numeric import LARGEST_WHOLE, Floats, Ints, Mask

FATAL = 4 * LARGEST_WHOLE
_QUICK_LEVELS = 8  # A search that ends so soon takes less time than building SciPy's graph.
# An ending acts as a knock-out: a win, a draw and a loss deal these damages.
_ENDING_DAMAGES = np.array([[0, FATAL], [FATAL, FATAL], [FATAL, 0]])


@dataclass(frozen=True, eq=False)
class Modes:
    """Numbers the modes, by situation and then by each side's amount of each resource."""

    duel: Duel
    amounts: tuple[Ints, ...]  # All that can be held, for each resource and side in turn.

    @classmethod
    def of(cls, duel: Duel, have: Ints) -> "Modes":
        """List the modes that can follow a start at which `have[resource, side]` is held."""
        changes = np.concatenate([one.changes for one in duel._situations])
        runs = []
        for (resource, cap), side in product(enumerate(duel.resources.values()), (0, 1)):
            start = int(have[resource, side])
            if step := math.gcd(*changes[:, resource, side].tolist()):
                runs.append([range(one, cap + 1, step) for one in {0, start % step, cap % step}])
            else:
                runs.append([range(one, one + 1) for one in {0, start}])
        count = len(duel.situations) * math.prod(sum(map(len, some)) for some in runs)
        if count > MOST_MODES:
            raise InputError(
                f"The situations and resources make {count:,} states for each pair of hit points, "
                f"and the limit is {MOST_MODES:,}. Lower the caps, or count in larger units."
            )
        return cls(duel, tuple(np.array(sorted(x for run in some for x in run)) for some in runs))

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.duel.situations), *map(len, self.amounts)

    def __len__(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def situation(self) -> Ints:
        return np.arange(len(self)) // math.prod(self.shape[1:])

    @cached_property
    def held(self) -> Ints:
        """The amounts that are held, as `[mode, resource, side]`."""
        places = np.unravel_index(np.arange(len(self)), self.shape)[1:]
        held = [amounts[place] for amounts, place in zip(self.amounts, places, strict=True)]
        return np.array(held, np.int64).T.reshape(len(self), -1, 2)

    def number(self, situation: Any, held: Ints) -> Any:
        """The mode of each `held[..., resource, side]`. Gains stop at the cap, and drains at 0."""
        number = situation + np.zeros(held.shape[:-2], np.int64)
        for k, amounts in enumerate(self.amounts):
            place = np.searchsorted(amounts[:-1], held[..., k // 2, k % 2])
            number = number * len(amounts) + place
        return number

    def in_words(self, mode: int) -> str:
        """Describe a mode for a message, such as " in corner with meter 1 and 0"."""
        pairs = zip(self.duel.resources, self.held[mode].tolist(), strict=True)
        held = listing((f"{name} {own} and {other}" for name, (own, other) in pairs), 20)
        situation = in_situation(self.duel.situations[self.situation[mode]])
        return f"{situation} with {held}" if held else situation


@dataclass(frozen=True, eq=False)
class Menu:
    """The modes of one situation in which the same moves are legal."""

    situation: Situation
    modes: Ints
    legal: tuple[Mask, Mask]  # Each side's moves that it can pay for, and that are not banned.
    choices: StateChoices
    damages: Ints  # [effect, side], with the endings as knock-outs.
    leads_to: Ints  # [effect, place among `modes`]

    @cached_property
    def probabilities(self) -> Floats:
        """Each effect's chance, as `[row's choice, column's choice, effect]`."""
        rows, cols = self.choices.rows, self.choices.cols
        return cols @ np.tensordot(rows, self.situation.probabilities, axes=1)

    @property
    def is_stuck(self) -> bool:
        return not (len(self.choices.rows) and len(self.choices.cols))

    def steps(self) -> Ints:
        """Each pair of modes that one exchange can join, as `[from or to, pair]`."""
        goes_on = self.probabilities.any(axis=(0, 1)) & (self.damages < FATAL).all(axis=1)
        return np.array(np.broadcast_arrays(self.modes, self.leads_to[goes_on])).reshape(2, -1)

    def why_stuck(self, modes: Modes, mode: int) -> str:
        side = 1 if len(self.choices.rows) else 0
        fighter, place = f"{SIDE_NAMES[side]} fighter", modes.in_words(mode)
        if self.legal[side].any():
            return (
                f"The {fighter}'s fixed mix gives 0 to every move that is legal{place}. Give one "
                "of them some weight."
            )
        costs = self.situation.costs[side]
        if (costs <= modes.held[mode, :, side]).all(axis=1).any():
            return f"Every move of the {fighter} is banned{place}. Leave at least one."
        return (
            f"{self.situation.where}: the {fighter} has no legal move{place}, since "
            f"{listing(self.situation.moves(side))} can cost more than it has. Add a move that "
            "costs nothing, such as wait."
        )


def damages_in(situation: Situation, duel: Duel) -> Ints:
    ending = situation.next[:, None] - len(duel.situations)
    return np.where(ending < 0, situation.damages, _ENDING_DAMAGES[ending.ravel() % 3])


def menus_of(modes: Modes, styles: tuple[Style, Style]) -> Iterable[Menu]:
    duel = modes.duel
    by_situation = np.arange(len(modes)).reshape(len(duel.situations), -1)
    for own, situation in zip(by_situation, duel._situations, strict=True):
        held = modes.held[own]
        legal = [
            (situation.costs[side] <= held[:, None, :, side]).all(axis=2)
            & style.allows(situation, side)
            for side, style in enumerate(styles)
        ]
        following = np.where(situation.next < len(duel.situations), situation.next, 0)
        leads_to = modes.number(following[:, None], held + situation.changes[:, None])
        damages, both = damages_in(situation, duel), np.hstack(legal)
        _, firsts, kinds = np.unique(both, return_index=True, return_inverse=True, axis=0)
        for kind, first in enumerate(firsts):
            rows, cols = legal[0][first], legal[1][first]
            mixes = styles[0].choices(situation, rows), styles[1].choices(situation, cols)
            choices, alike = StateChoices(*mixes), kinds == kind
            yield Menu(situation, own[alike], (rows, cols), choices, damages, leads_to[:, alike])


def reached(steps: Ints, starts: Mask) -> Mask:
    """Find the nodes that `steps[from or to, step]` reach from `starts`, breadth first."""
    for _ in range(_QUICK_LEVELS):
        frontier = steps[1][starts[steps[0]] & ~starts[steps[1]]]
        if not len(frontier):
            return starts
        starts = starts.copy()
        starts[frontier] = True
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    root, firsts = len(starts), np.flatnonzero(starts)
    ends = np.r_[steps[0], np.full(len(firsts), root)], np.r_[steps[1], firsts]
    graph = csr_array((np.ones(len(ends[0])), ends), (root + 1, root + 1))
    found = np.zeros(root + 1, bool)
    found[breadth_first_order(graph, root, return_predecessors=False)] = True
    return found[:-1]
