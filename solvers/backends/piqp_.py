"""PIQP, an interior-point solver that factors either dense or sparse matrices."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.solvers.backends.cvxpy_ import CvxpyBackend
from evenhand.solvers.backends.settings import Settings, SolverRun

# The dense solver factors a matrix with a row and a column for each variable. That pays if the
# model's coefficients would fill this share of it.
_LEAST_DENSITY = 0.1


@dataclass(frozen=True)
class Piqp(CvxpyBackend):
    """It takes the dense solver for a dense model, unless the option `backend` names one."""

    def run(self, native: Any, options: dict[str, Any], settings: Settings) -> SolverRun:
        variables = sum(variable.size for variable in native.variables())
        arrays = (one.value for one in native.constants() if isinstance(one.value, np.ndarray))
        is_dense = sum(map(np.count_nonzero, arrays)) >= _LEAST_DENSITY * variables**2
        options = {"backend": "dense" if is_dense else "sparse", **options}
        return super().run(native, options, settings)
