"""Which of the equally balanced answers a model picks: its pinned means and free offsets."""

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.numeric import Floats


def offset_members(problem: BalanceProblem) -> Floats:
    """Return a matrix of slots by blocks, with 1 where the block's offset moves the slot."""
    return np.equal.outer(problem.blocks, np.arange(problem.blocks.max() + 1)).astype(float)


def pinned_means(problem: BalanceProblem) -> tuple[Floats, float]:
    """Return the weights of each block's slots in its pinned mean, and the value of that mean."""
    function = problem.function
    return problem.pinned_means, 0.0 if function.one_parameter else function.mean_level


def pinned(problem: BalanceProblem, levels: Floats) -> Floats:
    """Return levels with the same payoffs, shifted so that each block's mean is as pinned."""
    if not problem.function.one_parameter:
        return levels
    return np.asarray(levels - (problem.pinned_means @ levels)[problem.blocks])


def farthest_offset(feasible: BalanceLimits) -> float:
    """Return a bound that no limit needs. An interior-point solver lets a free offset drift."""
    return 100 + float(np.abs(feasible.polytope.bound).clip(max=1e6).max(initial=0))
