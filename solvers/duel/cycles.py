"""The states of a wave, among which play may go round, with all that lies beyond them summed up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.problems.duel.fight import Fight
from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.solvers.duel.chains import Chain
from evenhand.solvers.duel.waves import Wave

# What is known of a state, after the chances of a win, a draw and a loss: the payoff that the row's
# strategy is proved to secure, and that of the column's. The column's payoff is 1 less the row's.
SECURED = 3


@dataclass(frozen=True, eq=False)
class Cycles:
    """A pair of choices leaves these states, steps to another of them, or repeats its state."""

    groups: Ints  # Of each state. They rise from 0.
    leaves: Floats  # [row's choice, column's choice, state]
    ends: Floats  # [what is known, the same]: its mean after leaving, times the chance to leave.
    choices: Ints  # [side, step]
    steps: Ints  # [from or to, step]
    chances: Floats  # [step]

    def __len__(self) -> int:
        return len(self.groups)

    def largest(self, numbers: Floats) -> Floats:
        """Return for each state the largest of these numbers in its group."""
        firsts, sizes = self._runs
        return np.maximum.reduceat(numbers, firsts).repeat(sizes)

    def part(self, kept: Mask) -> "Cycles":
        """Return the kept states, which must be whole groups."""
        if kept.all():
            return self
        inside = kept[self.steps[0]]
        return Cycles(
            self.groups[kept],
            self.leaves[..., kept],
            self.ends[..., kept],
            self.choices[:, inside],
            (kept.cumsum() - 1)[self.steps[:, inside]],
            self.chances[inside],
        )

    def within(self, rows: Floats, cols: Floats) -> "Cycles":
        """Return the cycles with each side's `[corner, choice, state]` in place of its choices."""
        (i, j), sources = self.choices, self.steps[0]
        chances = rows[:, None, i, sources] * cols[None, :, j, sources] * self.chances
        *corners, steps = found = chances.nonzero()
        leaves, ends = (
            np.einsum("...ajs,bjs->...abs", np.einsum("ais,...ijs->...ajs", rows, cells), cols)
            for cells in (self.leaves, self.ends)
        )
        return Cycles(
            self.groups, leaves, ends, np.array(corners), self.steps[:, steps], chances[found]
        )

    def leads(self, rewards: Floats, values: Floats) -> Floats:
        """Return the stage games, less each state's own value. `rewards` is like `ends[k]`."""
        rises = self.chances * (values[self.steps[1]] - values[self.steps[0]])
        inside = np.bincount(self._cells, rises, self.leaves.size).reshape(self.leaves.shape)
        return rewards - self.leaves * values + inside

    def chain(self, x: Floats, y: Floats, timeout: float = 0.0) -> Chain:
        """Play by these mixes, where each exchange is called a draw at the odds of `timeout`."""
        played = x[self.choices[0], self.steps[0]] * y[self.choices[1], self.steps[0]]
        return Chain(self.steps, self.chances * played, mean(self.leaves, x, y) + timeout)

    @cached_property
    def _runs(self) -> tuple[Ints, Ints]:
        """Each group's first state, and its number of states."""
        firsts = np.flatnonzero(np.diff(self.groups, prepend=-1))
        return firsts, np.diff(firsts, append=len(self))

    @cached_property
    def _cells(self) -> Ints:
        return np.asarray(np.ravel_multi_index((*self.choices, self.steps[0]), self.leaves.shape))


def mean(cells: Floats, x: Floats, y: Floats) -> Floats:
    return np.asarray(np.einsum("...ijs,ijs->...s", cells, x[:, None] * y))


class Transitions:
    """What can happen in each mode, which is the same at all hit points.

    All stage games get one shape, in which a side that has fewer choices repeats them.
    """

    def __init__(self, fight: Fight) -> None:
        self._fight, self.modes = fight, np.flatnonzero(fight.playable)
        menus = [menu for menu in fight.menus if fight.playable[menu.modes].any()]
        self.shape = tuple(max(len(menu.choices.of(side)) for menu in menus) for side in (0, 1))
        self._damages, numbers = np.unique(
            np.vstack([menu.damages for menu in menus]), return_inverse=True, axis=0
        )
        links, chances = [], []
        for menu in menus:
            rows, cols = map(np.mod, map(np.arange, self.shape), menu.probabilities.shape)
            table = menu.probabilities[np.ix_(rows, cols)]
            (i, j, effects), own = table.nonzero(), fight.playable[menu.modes]
            places = np.searchsorted(self.modes, menu.modes[own])[:, None]
            columns = i, j, numbers[effects], places, menu.leads_to[effects][:, own].T
            links.append(np.reshape(np.broadcast_arrays(*columns), (5, -1)))
            chances.append(np.tile(table[i, j, effects], own.sum()))
            numbers = numbers[len(menu.damages) :]
        self._links, self._chances = np.hstack(links), np.concatenate(chances)

    def __len__(self) -> int:
        return len(self._chances)

    def states(self, wave: Wave) -> Ints:
        pairs = np.ravel_multi_index((wave.i, wave.j, 0), self._fight.shape)
        return np.asarray(pairs[:, None] + self.modes).ravel()

    def cycles(self, wave: Wave, known: Floats, places: Ints) -> Cycles:
        """Build a wave's cycles. `known` is by state, as is `places`: its place here, or −1."""
        i, j, damages, modes, following = self._links
        count, pairs = len(wave.i) * len(self.modes), len(wave.i)
        targets = (
            self._fight.hurt(wave.i, wave.j, self._damages).T[:, damages] + following
        ).ravel()
        sources = (np.arange(pairs)[:, None] * len(self.modes) + modes).ravel()
        i, j, chances = (np.tile(one, pairs) for one in (i, j, self._chances))
        inside = places[targets]
        out, on = np.flatnonzero(inside < 0), np.flatnonzero((inside >= 0) & (inside != sources))
        shape = (*self.shape, count)
        cells = np.ravel_multi_index((i[out], j[out], sources[out]), shape)
        beyond, weights = targets[out], chances[out]
        sums = [
            np.bincount(cells, one, np.prod(shape)).reshape(shape)
            for one in (weights, *(weights * table[beyond] for table in known))
        ]
        return Cycles(
            wave.groups.repeat(len(self.modes)),
            sums[0].astype(float),
            np.array(sums[1:], float),
            np.array([i[on], j[on]]),
            np.array([sources[on], inside[on]]),
            chances[on],
        )
