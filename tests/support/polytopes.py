"""Sets of mixes by brute force in exact arithmetic, owing nothing to the code under test."""

import itertools
from fractions import Fraction

import numpy as np

exact = np.vectorize(Fraction, otypes=[object])


def solved(matrix, right):
    """Gauss-Jordan elimination. None if the matrix is singular."""
    rows = [[*map(Fraction, row), Fraction(last)] for row, last in zip(matrix, right, strict=True)]
    for k in range(len(rows)):
        pivot = next((i for i in range(k, len(rows)) if rows[i][k]), None)
        if pivot is None:
            return None
        rows[k], rows[pivot] = rows[pivot], rows[k]
        lead = [cell / rows[k][k] for cell in rows[k]]
        rows = [[a - row[k] * b for a, b in zip(row, lead, strict=True)] for row in rows]
        rows[k] = lead
    return np.array([row[-1] for row in rows], object)


def _bases(a, spare):
    """Every set of rows, with every set of `spare` fewer columns."""
    for size in range(1, len(a) + 1):
        rows = itertools.combinations(range(len(a)), size)
        cols = itertools.combinations(range(a.shape[1]), size - spare)
        yield from itertools.product(map(list, rows), map(list, cols))


def value(a):
    a, secured = exact(a), []
    for rows, cols in _bases(a, 0):
        ties = [[*a[rows, j], -1] for j in cols]
        x = solved([*ties, [1] * len(rows) + [0]], [0] * len(cols) + [1])
        if x is not None and min(x[:-1]) >= 0:
            secured.append(min(x[:-1] @ a[rows]))
    return max(secured)


def vertices(a, floor):
    """The corners of the set of the rows' mixes that guarantee the floor."""
    a, found = exact(a), set()
    for rows, cols in _bases(a, 1):
        x = solved([*(a[rows, j] for j in cols), [1] * len(rows)], [floor] * len(cols) + [1])
        if x is not None and min(x) >= 0 and min(x @ a[rows]) >= floor:
            found.add(tuple(dict(zip(rows, x, strict=True)).get(i, 0) for i in range(len(a))))
    return np.array(sorted(found), object).reshape(-1, len(a))


def ranges(corners):
    return np.c_[corners.min(axis=0), corners.max(axis=0)].astype(float)


def dominance(a, row):
    """How a mix of the other rows dominates this one, if one does."""
    gains = np.delete(exact(a) - exact(a[row]), row, axis=0)
    if len(gains) and value(gains) > 0:
        return "strict"
    return "weak" if len(gains) and (vertices(gains, 0) @ gains > 0).any() else None
