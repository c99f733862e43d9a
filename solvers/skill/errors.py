"""How far the characters' strengths may be off, because skill is only estimated."""

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array, hstack

from evenhand.problems.numeric import Floats
from evenhand.problems.uncertainty.skill_problem import SkillProblem

_CELLS_AT_ONCE = 5_000_000


def strength_errors(problem: SkillProblem, weights: Floats) -> Floats:
    """Return a square root of the covariance that unknown skills add to the strengths.

    This is Laplace's approximation. The whole Hessian is too large to invert, so it is taken along
    the directions in which skill is confounded with strength.
    """
    hessian = _hessian_along(_directions(problem, weights), problem, weights)
    hessian += 1e-9 * np.eye(len(hessian))  # A direction is empty if nobody played its character.
    strengths = problem.blocks.strengths
    own = slice(strengths.stop - strengths.start)
    added = np.linalg.inv(hessian)[own, own] - np.linalg.inv(hessian[own, own])
    variances, axes = np.linalg.eigh(added)
    root = axes * np.sqrt(variances.clip(0))
    return np.asarray(root - root.mean(axis=0), float)


def _directions(problem: SkillProblem, weights: Floats) -> csr_array:
    """Return the directions as columns, with those of the strengths first.

    Each variable moves together with those whose prior mean it is.
    """
    blocks, moves = problem.blocks, csr_array(eye_array(len(problem.spreads)) + problem.means)
    information = problem.squared_design.T @ weights
    data_shares = information / (information + problem.spreads**-2)
    # Each character's players, as far as their own games can move them from their prior means.
    absorbing = diags_array(data_shares) @ problem.means[:, blocks.followings]
    parts = [blocks.strengths, blocks.followings, blocks.slope, blocks.edge]
    return csr_array(hstack([*(moves[:, part] for part in parts), absorbing]))


def _hessian_along(directions: csr_array, problem: SkillProblem, weights: Floats) -> Floats:
    """Return Dᵀ·H·D for the directions D, a few columns at a time."""
    by_variable = problem.design.T.tocsr()
    by_variable.data *= weights[by_variable.indices]
    of_loss, (size, count) = by_variable @ problem.design, directions.shape
    width = _CELLS_AT_ONCE // size + 1
    columns = []
    for first in range(0, count, width):
        some = directions[:, first : first + width].toarray(order="C")
        of_priors = problem.deviations(some) / problem.spreads[:, None] ** 2
        columns.append(directions.T @ (of_loss @ some + of_priors - problem.means.T @ of_priors))
    return np.hstack(columns)
