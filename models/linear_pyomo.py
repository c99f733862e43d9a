"""Matrices and linear limits as Pyomo expressions, for any model whose variables are knobs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyomo.environ as pyo
from scipy.sparse import csr_array

from evenhand.problems.limits.polytope import Polytope


def times(matrix: Any, variables: Any) -> list[Any]:
    """matrix·variables, as one expression a line."""
    sparse = csr_array(matrix)
    numbers, columns, first = sparse.data.tolist(), sparse.indices.tolist(), sparse.indptr
    return [
        pyo.quicksum(numbers[n] * variables[columns[n]] for n in range(first[i], first[i + 1]))
        for i in range(sparse.shape[0])
    ]


def all_of(relations: list[Any]) -> Any:
    return pyo.Constraint(range(len(relations)), rule=dict(enumerate(relations)))


def limit_constraints(polytope: Polytope, point: Sequence[Any]) -> Any:
    lines = list(zip(times(polytope.sparse, point), polytope.bound.tolist(), strict=True))
    return all_of(
        [lines[n][0] == lines[n][1] for n in np.flatnonzero(polytope.equal)]
        + [lines[n][0] <= lines[n][1] for n in np.flatnonzero(polytope.open)]
    )
