"""Sparse matrices times Pyomo's variables."""

from typing import Any

from scipy.sparse import csr_array


def line_times(matrix: csr_array, line: int, variables: Any) -> Any:
    part = slice(*matrix.indptr[line : line + 2])
    terms = zip(matrix.data[part].tolist(), matrix.indices[part].tolist(), strict=True)
    return sum(coefficient * variables[i] for coefficient, i in terms)
