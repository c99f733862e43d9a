"""Which of the equally balanced answers a model picks: its pinned means and free offsets."""

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.numeric import Floats


def offset_members(problem: BalanceProblem) -> Floats:
    """For each slot and block, 1 if the block's free offset moves the slot."""
    members: Floats = 1.0 * (problem.blocks[:, None] == np.arange(problem.blocks.max() + 1))
    return members * problem.function.one_parameter


def pinned_means(problem: BalanceProblem) -> tuple[Floats, float]:
    """For each block, the weights of its slots in the mean that is pinned; and that mean."""
    function = problem.function
    return problem.pinned_means, 0.0 if function.one_parameter else function.mean_level


def pinned(problem: BalanceProblem, levels: Floats) -> Floats:
    """The same payoffs, at the free offsets that the pinned means leave."""
    if not problem.function.one_parameter:
        return levels
    return np.asarray(levels - (problem.pinned_means @ levels)[problem.blocks])


def farthest_offset(feasible: BalanceLimits) -> float:
    """Far more than any limit needs. With no bound, an interior-point solver lets it drift."""
    return 100 + float(np.abs(feasible.polytope.bound).clip(max=1e6).max(initial=0))
