"""The certificate of a whole fight: what one side's strategy secures against any play at all.

With that strategy fixed, the responder faces a Markov decision problem. Where it can keep play
going for ever, those states are merged into one, in which it may stop at the value of a draw. No
other endless play is then left, so any values that no reply can lower on average are a proof.

Policy iteration finds such values, with a cost on each step so that they hold by a margin that is
wider than rounding. They are then checked reply by reply, which takes no trust in that search.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from evenhand.problems.numeric import EPSILON, Floats, Ints
from evenhand.solvers.duel.chains import Chain
from evenhand.solvers.duel.cycles import SECURED, Cycles

_ROUNDING = 8 * EPSILON
_STEP_COST = 3 * _ROUNDING
_MOST_ITERATIONS = 100


def secured(cycles: Cycles, side: int, mix: Floats, draw_value: float, guess: Floats) -> Floats:
    """Return a proved lower bound on this side's payoff at each state. `guess` is the row's."""
    endless, guess = (1 - draw_value, 1 - guess) if side else (draw_value, guess)
    replies = _Replies.to(cycles, side, mix, endless)
    values, policy = np.zeros(replies.nodes.max() + 1), None
    values[replies.nodes] = guess
    for _ in range(_MOST_ITERATIONS):
        leads = replies.leads(values)
        better = replies.best(leads)
        if policy is not None:
            improves = leads[better] < leads[policy] - _ROUNDING / 2
            if not improves.any():
                break
            better = np.where(improves, better, policy)
        policy = better
        values = replies.values(policy)
    values = np.maximum(np.nan_to_num(values), 0)  # Nothing is worse than a sure loss.
    holds = (replies.leads(values).reshape(-1, len(cycles)) >= _ROUNDING).all(axis=0)
    values = values[replies.nodes]
    return np.where(cycles.largest(1.0 * (~holds & (values > 0))) > 0, 0, values)


@dataclass(frozen=True, eq=False)
class _Replies:
    """Each choice of the responder at each state, given that it does not repeat its node."""

    nodes: Ints  # Of each state. Merged states share one.
    owners: Ints  # The node of each reply.
    leaves: Floats
    rewards: Floats
    replies: Ints  # Of each step.
    targets: Ints
    chances: Floats

    @classmethod
    def to(cls, cycles: Cycles, side: int, mix: Floats, endless: float) -> "_Replies":
        leaves, rewards = (
            np.einsum("ijs,js->is" if side else "ijs,is->js", cells, mix).ravel()
            for cells in (cycles.leaves, cycles.ends[SECURED + side])
        )
        chances = cycles.chances * mix[cycles.choices[side], cycles.steps[0]]
        possible = chances > 0
        steps, chances = cycles.steps[:, possible], chances[possible]
        replies = cycles.choices[1 - side, possible] * len(cycles) + steps[0]
        nodes = _merged(len(cycles), steps, replies, leaves == 0)
        apart = nodes[steps[0]] != nodes[steps[1]]
        replies, chances = replies[apart], chances[apart]
        moves = leaves + np.bincount(replies, chances, len(leaves))
        return cls(
            nodes,
            np.resize(nodes, len(leaves)),
            np.where(moves > 0, leaves / moves, 1),
            np.where(moves > 0, rewards / moves, endless),
            replies,
            nodes[steps[1, apart]],
            chances / moves[replies],
        )

    def leads(self, values: Floats) -> Floats:
        """Return how far each reply leaves the payoff above its node's value."""
        own = values[self.owners]
        rises = self.chances * (values[self.targets] - own[self.replies])
        return self.rewards - self.leaves * own + np.bincount(self.replies, rises, len(own))

    def best(self, leads: Floats) -> Ints:
        """Return each node's reply with the least lead."""
        count = len(self.nodes)
        by_state = leads.reshape(-1, count).argmin(axis=0) * count + np.arange(count)
        if self.nodes.max() == count - 1:  # No states are merged.
            return np.asarray(by_state[np.argsort(self.nodes)])
        order = np.lexsort((leads[by_state], self.nodes))
        return np.asarray(by_state[order[np.diff(self.nodes[order], prepend=-1) > 0]])

    def values(self, policy: Ints) -> Floats:
        sources = self.owners[self.replies]
        played = policy[sources] == self.replies
        steps = np.array([sources[played], self.targets[played]])
        chain = Chain(steps, self.chances[played], self.leaves[policy])
        return chain.values(self.rewards[policy] - _STEP_COST, 0)


def _merged(count: int, steps: Ints, replies: Ints, stays: np.ndarray) -> Ints:
    """Number the states, with one number for each maximal end component.

    Those are the largest sets in which the responder can stay for ever and visit every state.
    """
    while True:
        kept = stays[replies]
        graph = csr_array((np.ones(kept.sum()), tuple(steps[:, kept])), (count, count))
        nodes = connected_components(graph, connection="strong")[1]
        strays = replies[kept & (nodes[steps[0]] != nodes[steps[1]])]
        if not len(strays):
            return np.asarray(nodes, np.int64)
        stays[strays] = False
