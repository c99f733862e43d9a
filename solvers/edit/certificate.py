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
    holds: bool  # Whether the chart meets every constraint.
    unique: bool  # Whether the target is also its only equilibrium.


def certify(problem: EditProblem, cells: Floats) -> Edit:
    """Return what the edited chart achieves, by the problem's own data."""
    value, excess, scale = _excess(problem, cells)
    residual = np.where(problem.is_played, np.abs(excess), excess).max() / scale
    holds = not violated(problem, cells)
    is_strict = (excess[~problem.is_played] < -TIE * problem.unit).all()
    is_square = np.count_nonzero(problem.row_weights) == np.count_nonzero(problem.col_weights)
    unique = holds and is_strict and is_square and not ties(problem, cells)[0].size
    value = float(f"{value:.15g}") if problem.value is None else value  # 1, not 0.9999999999999998
    return Edit(cells, value, float(residual), problem.cost(cells), holds, bool(unique))


def violated(problem: EditProblem, cells: Floats) -> list[str]:
    """Return the names of the constraints that the edited chart violates."""
    value, excess, scale = _excess(problem, cells)
    slack = TOLERANCE * scale + 8 * EPSILON * abs(value)
    changes = cells - problem.game.payoffs
    violations = {
        "played": np.abs(excess[problem.is_played]),
        "unplayed": excess[~problem.is_played] + problem.margin,
        "lower bound": problem.low - cells,  # A kept cell is both of its own bounds.
        "upper bound": cells - problem.high,
    }
    if problem.opposite is not None:
        violations["symmetry"] = np.abs(changes + changes.flat[problem.opposite])
    if problem.levels is not None:
        violations["levels"] = np.abs(cells[~problem.is_kept, None] - problem.levels).min(axis=1)
    return [name for name, amounts in violations.items() if not (amounts <= slack).all()]


def _excess(problem: EditProblem, cells: Floats) -> tuple[float, Floats, float]:
    """Return the value, by how much each strategy beats it, and the scale of those payoffs."""
    x, y = problem.row_weights, problem.col_weights
    value = float(x @ cells @ y) if problem.value is None else problem.value
    excess = problem.earnings(cells - value) * np.repeat([1, -1], cells.shape)
    return value, excess, max(float(problem.earnings(np.abs(cells - value)).max()), problem.unit)


def ties(problem: EditProblem, cells: Floats, size: float = TIE) -> tuple[Floats, Floats]:
    """Return bases of the ties: shifts of one side's mix that change no played opponent's payoff.

    They span the null spaces of [[R − v, 1], [1ᵀ, 0]] on the supports, which must be of one size.
    Singular values below `size` count as 0. Each shift is a row of its array.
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
    """Return the Lagrangian bound on the LP's cost. It is valid for any multipliers.

    It looks only at edits that cost at most `cost`, so that every variable has a finite range.
    """
    A, is_played = program.A, program.is_played
    multipliers = np.where(is_played, multipliers, multipliers.clip(min=0))
    reach = cost / program.pair_prices
    least, most = np.maximum(program.low - A, -reach), np.minimum(program.high - A, reach)
    corners = np.array([least, most, np.clip(0, least, most)])
    terms = program.prices * np.abs(corners) + cell_slopes(program, multipliers) * corners
    # The value is a mean of cells, so it moves no further than they can.
    today, shift = program.value_of(A), program.value_of(reach)
    values = (today - shift, today + shift) if program.value is None else (program.value,)
    margins = program.margin * ~is_played
    rest = min(multipliers @ (program.excess(A, value) + margins) for value in values)
    return max(float(terms.min(axis=0).sum() + rest), 0.0)


def cell_slopes(program: EditProgram, multipliers: Floats) -> Floats:
    """Return the slope of Σ multiplier·excess in each cell. Opposite cells share theirs."""
    of_rows, of_cols = np.split(multipliers, [len(program.x)])
    slopes = np.outer(of_rows, program.y) - np.outer(program.x, of_cols)
    return slopes if program.opposite is None else (slopes - slopes.flat[program.opposite]) / 2
