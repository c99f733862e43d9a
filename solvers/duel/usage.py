"""What the moves are for: one pass forwards through the fight counts the visits to each state."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from evenhand.problems.duel.duel import is_plain, moves_of
from evenhand.problems.duel.fight import DRAW, LOSS, WIN, Fight
from evenhand.problems.duel.modes import Menu
from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.solvers.duel.rounds import FightSolution
from evenhand.solvers.duel.solution import RoundSolution
from evenhand.solvers.duel.waves import Wave, waves

LEAST_USE = 1e-9  # A smaller play rate is rounding, unless it ends a stand-off.
_LEAST_REGRET = 1e-12
_NEGLIGIBLE_CHANCE = 1e-15
_MOST_CELLS_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class MoveUse:
    """One side's moves in one situation, over the exchanges in which each is legal."""

    _exchanges: Floats
    _played: Floats
    _lost: Floats

    @property
    def is_ever_legal(self) -> Mask:
        return self._exchanges > LEAST_USE

    @property
    def shares(self) -> Floats:
        return self._mean(self._played, LEAST_USE)

    @property
    def regrets(self) -> Floats:
        """The payoff that is lost by playing the move once, and as before from then on."""
        return self._mean(self._lost, _LEAST_REGRET)

    def _mean(self, sums: Floats, noise: float) -> Floats:
        means = sums / np.where(self.is_ever_legal, self._exchanges, np.inf)
        return np.where(np.abs(means) > noise, means, 0)


class Usage:
    """Expected counts over a whole fight. A stand-off that never ends counts as one exchange.

    Attributes:
        moves: By side and situation.
        flow: The exchanges that lead from each situation to each situation, and then to a round's
            win, draw and loss.
    """

    def __init__(self, solution: FightSolution) -> None:
        self._fight = fight = solution.fight
        situations = fight.duel._situations
        self.moves = [
            [MoveUse(*np.zeros((3, len(one.moves(side))))) for one in situations] for side in (0, 1)
        ]
        self.flow = np.zeros((len(situations), len(situations) + 3))
        self._places = {name: place for place, name in enumerate(fight.duel.situations)}
        starts = {score: np.zeros(len(fight.modes)) for score in fight.scores}
        starts[0, 0][fight.start_mode] = 1
        for score in fight.scores:
            ends = self._count_round(solution.rounds[score], starts[score])
            for ending, by_mode in enumerate(ends):
                if not isinstance(following := fight.following(score, ending), int):
                    np.add.at(starts[following], fight.restarts, by_mode)

    def _count_round(self, solved: RoundSolution, starts: Floats) -> list[Floats]:
        """Count a round's exchanges, and return the chance of each ending by mode."""
        fight = self._fight
        table = np.zeros(fight.shape)  # A state's arrivals, which then give way to its visits.
        table[-1, -1] = starts
        counts, is_endless = table.reshape(-1), np.zeros(table.size, bool)
        shapes = [one.probabilities.shape for one in fight.duel._situations]
        cells = max(max(rows * cols, effects) for rows, cols, effects in shapes)
        most = _MOST_CELLS_AT_ONCE // cells
        for whole in waves(fight, from_the_top=True):
            for wave in whole.parts(most // len(fight.modes) or 1):
                if len(states := _visited(fight, wave, table)):
                    counts[states], is_endless[states] = _pass_on(fight, solved, states, counts)
        ends = [table[1:, 0].sum(axis=0), table[0, 0].copy(), table[0, 1:].sum(axis=0)]
        table[0], table[:, 0] = 0, 0
        visited = np.flatnonzero(counts > _NEGLIGIBLE_CHANCE)
        for part in np.array_split(visited, len(visited) // (most or 1) + 1):
            for menu, places in fight.by_menu(part):
                states = part[places]
                self._tally(solved, menu, states, counts[states], is_endless[states])
        return ends

    def _tally(
        self, solved: RoundSolution, menu: Menu, states: Ints, visits: Floats, is_endless: Mask
    ) -> None:
        fight, place = self._fight, self._places[menu.situation.name]
        after = fight.after(menu, states)
        rises = solved.values(fight.draw_value, after) - solved.values(fight.draw_value, states)
        played = [solved.rates(menu, side, states) * visits for side in (0, 1)]
        for side, sign in enumerate((-1, 1)):
            use, legal = self.moves[side][place], menu.legal[side]
            table = menu.situation.probabilities.swapaxes(0, side)
            use._exchanges[legal] += visits.sum()
            use._played[:] += played[side].sum(axis=1)
            use._lost[legal] += sign * np.tensordot(table, played[1 - side] @ rises.T)[legal]
        endings = np.where(is_endless, DRAW, fight.endings(after))
        leads_to = np.where(endings < 0, menu.situation.next[:, None], len(self.flow) + endings)
        counts = (solved.effects(menu, states) * visits).ravel()
        self.flow[place] += np.bincount(leads_to.ravel(), counts, self.flow.shape[1])


def used(solution: FightSolution, side: int) -> dict[str, Mask]:
    """Return for each move the pairs of rungs at which some state plays it.

    A fighter with no hope may play anything, so those states do not count. Nor do the situations
    and resources that no play leads to.
    """
    fight = solution.fight
    found = {move: np.zeros(fight.shape[:2], bool) for move in moves_of(fight.duel, side)}
    for solved, menu in product(solution.rounds.values(), fight.menus):
        choices = menu.choices.of(side)
        for mode in menu.modes[fight.reachable[menu.modes]]:
            states = slice(mode, None, len(fight.modes))
            for k, played in enumerate(_played(fight, solved, menu, side, states)):
                for move in np.flatnonzero(choices[k % len(choices)]):
                    found[menu.situation.moves(side)[move]] |= played.reshape(fight.shape[:2])
    return found


def has_hope(fight: Fight, solved: RoundSolution, side: int, states: slice | Ints) -> Mask:
    """Whether the side's payoff is above 0. Only a plain duel keeps the digits of tiny ones."""
    return _payoffs(fight, solved, side, states) > (0 if is_plain(fight.duel) else LEAST_USE)


def _payoffs(fight: Fight, solved: RoundSolution, side: int, states: slice | Ints) -> Floats:
    draw = 1 - fight.draw_value if side else fight.draw_value
    return solved.chances[LOSS if side else WIN, states] + draw * solved.chances[DRAW, states]


def _played(fight: Fight, solved: RoundSolution, menu: Menu, side: int, states: slice) -> Mask:
    """Return which `[choice, state]` are played. A rare one counts if only it ends a stall."""
    mixes = solved.mixes[side][:, states]
    played = mixes > LEAST_USE
    rare = np.flatnonzero(((mixes > 0) & ~played).any(axis=0))
    hurts = menu.probabilities.swapaxes(0, side) @ menu.damages.any(axis=1) > 0
    hurts = hurts[np.arange(len(mixes)) % len(hurts)]
    draw = 1 - fight.draw_value if side else fight.draw_value
    leads = _payoffs(fight, solved, side, states)[rare] > draw + LEAST_USE
    stalls = ~(hurts.T @ played[:, rare]) & leads
    played[:, rare] |= (mixes[:, rare] > 0) & (hurts @ stalls)
    return played & has_hope(fight, solved, side, states)


def _visited(fight: Fight, wave: Wave, arrivals: Floats) -> Ints:
    """Return the states, in rising order, of the groups at which play arrives."""
    by_group = np.bincount(wave.groups, arrivals[wave.i, wave.j].sum(axis=1))
    kept = by_group[wave.groups] > _NEGLIGIBLE_CHANCE
    pairs = np.sort(np.ravel_multi_index((wave.i[kept], wave.j[kept], 0), fight.shape))
    return np.asarray(pairs[:, None] + np.flatnonzero(fight.playable)).ravel()


def _pass_on(
    fight: Fight, solved: RoundSolution, states: Ints, arrivals: Floats
) -> tuple[Floats, Mask]:
    """Add to the arrivals beyond these states. Returns their visits, and which are never left."""
    if is_plain(fight.duel):
        after, effects = fight.after(fight.menus[0], states), solved.effects(fight.menus[0], states)
        leaves = (effects * (after != states)).sum(axis=0)
        visits = arrivals[states] / np.where(leaves > 0, leaves, 1)
        np.add.at(arrivals, after.ravel(), (effects * visits).ravel())
        return visits, leaves == 0
    from evenhand.solvers.duel.chains import Chain  # It loads SciPy.

    menus = list(fight.by_menu(states))
    sources = np.concatenate([np.tile(places, len(menu.damages)) for menu, places in menus])
    targets = np.concatenate([fight.after(menu, states[at]).ravel() for menu, at in menus])
    chances = np.concatenate([solved.effects(menu, states[at]).ravel() for menu, at in menus])
    places = np.searchsorted(states[:-1], targets)
    inside = states[places] == targets
    leaves = np.bincount(sources, chances * ~inside).astype(float)
    steps = inside & (places != sources)
    chain = Chain(np.array([sources[steps], places[steps]]), chances[steps], leaves)
    visits = chain.visits(arrivals[states])
    np.add.at(arrivals, targets, visits[sources] * chances)
    return visits, chain.endless
