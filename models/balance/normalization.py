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
    if problem.function.one_parameter:
        members = offset_members(problem).T
        return members / members.sum(axis=1, keepdims=True), 0.0
    played = problem.weights[None] > 0
    return played / played.sum(), problem.function.mean_level


def farthest_offset(feasible: BalanceLimits) -> float:
    """Far more than any limit needs. With no bound, an interior-point solver lets it drift."""
    return 100 + float(np.abs(feasible.polytope.bound).clip(max=1e6).max(initial=0))
