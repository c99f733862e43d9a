"""What an edited chart achieves, and how little any edit can cost, in NumPy alone."""

from dataclasses import dataclass

import numpy as np

from evenhand.models.edit.program import EditProgram
from evenhand.problems.edit.problem import EditProblem
from evenhand.problems.numeric import EPSILON, Floats

TOLERANCE = 1e-9
TIE = 1e-7  # In the problem's unit. A smaller margin or singular value counts as 0.


@dataclass(frozen=True, eq=False)
class Edit:
    cells: Floats
    value: float
    residual: float
    cost: float
    holds: bool
    unique: bool


def certify(problem: EditProblem, cells: Floats) -> Edit:
    x, y, is_played = problem.row_weights, problem.col_weights, problem.is_played
    value = float(x @ cells @ y) if problem.value is None else problem.value
    excess = problem.earnings(cells - value) * np.repeat([1, -1], cells.shape)
    scale = max(float(problem.earnings(np.abs(cells - value)).max()), problem.unit)
    slack = TOLERANCE * scale + 8 * EPSILON * abs(value)
    holds = np.where(is_played, np.abs(excess), excess + problem.margin).max() <= slack
    holds &= ((problem.low - slack <= cells) & (cells <= problem.high + slack)).all()
    residual = np.where(is_played, np.abs(excess), excess).max() / scale
    is_strict = (excess[~is_played] < -TIE * problem.unit).all()
    is_square = np.count_nonzero(x) == np.count_nonzero(y)
    unique = holds and is_strict and is_square and not ties(problem, cells)[0].size
    value = float(f"{value:.15g}") if problem.value is None else value  # 1, not 0.9999999999999998
    return Edit(cells, value, float(residual), problem.cost(cells), bool(holds), bool(unique))


def ties(problem: EditProblem, cells: Floats, size: float = TIE) -> tuple[Floats, Floats]:
    """Shifts of each side's mix, one to a line, that the other's played strategies don't feel.

    They span the null spaces of [[R − v, 1], [1ᵀ, 0]] on the supports, which must be of one size.
    """
    x, y = problem.row_weights, problem.col_weights
    played = (cells - x @ cells @ y)[np.ix_(x > 0, y > 0)] / problem.unit
    bordered = np.pad(played, (0, 1), constant_values=1)
    bordered[-1, -1] = 0
    left, singular, right = np.linalg.svd(bordered)
    is_null = singular < max(size, 16 * EPSILON * singular[0])
    rows, cols = np.zeros((is_null.sum(), len(x))), np.zeros((is_null.sum(), len(y)))
    rows[:, x > 0], cols[:, y > 0] = left.T[is_null, :-1], right[is_null, :-1]
    return rows, cols


def lower_bound(program: EditProgram, multipliers: Floats, cost: float) -> float:
    """Lagrange's bound on the LP, which holds for any multipliers.

    It looks only at edits that cost at most `cost`, so that every variable has a finite range.
    """
    weights = np.where(program.is_played, multipliers, multipliers.clip(min=0))
    reach = cost / program.prices
    low, high = np.maximum(program.low, -reach), np.minimum(program.high, reach)
    corners = np.array([low, high, np.clip(0, low, high)])
    bound = (program.prices * np.abs(corners) + (weights @ program.S) * corners).min(axis=0).sum()
    bound += weights @ (program.lead + program.margin * ~program.is_played)
    farthest = (np.abs(program.lead) + abs(program.S) @ reach)[program.is_played].min()
    values = np.array([-farthest, farthest] if program.value is None else [program.value])
    return max(float(bound - (weights @ program.side * values).max()), 0.0)
