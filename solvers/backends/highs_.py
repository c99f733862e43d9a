"""HiGHS on an LP that is solved again and again, with new parameters in its matrix.

For each solve CVXPY builds several sparse matrices and a new instance of HiGHS, which starts
without a basis. On a small LP that is ten times the work of the pivots.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, fields
from importlib import import_module
from typing import Any, Self

import numpy as np

from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.cvxpy_ import CVXPY_KEYWORDS, CvxpyBackend
from evenhand.solvers.backends.endings import highs_iterations
from evenhand.solvers.backends.settings import Ending, Settings, SolverRun

# CVXPY itself acts on these, but for the time limit: the clock of one HiGHS is never reset.
_NEED_A_FULL_SOLVE = frozenset({*CVXPY_KEYWORDS, "write_model_file", "time_limit"})


@dataclass(frozen=True)
class ResumingHighs(CvxpyBackend):
    """CVXPY compiles the model and solves it first. That HiGHS then goes on from its last basis.

    From one solve of a model to the next, only coefficients of its constraints may change.
    """

    @classmethod
    def of(cls, backend: CvxpyBackend) -> Self:
        return cls(**{field.name: getattr(backend, field.name) for field in fields(backend)})

    def run(self, native: Any, options: dict[str, Any], settings: Settings) -> SolverRun:
        # This reads CVXPY's internals. Where a release has moved them, only the speed is lost.
        with suppress(AttributeError, KeyError):
            highs, data, *_ = native._solver_cache[self.name]
            if _NEED_A_FULL_SOLVE.isdisjoint(options) and (run := _resumed(native, highs, data)):
                return run
        if native.parameters():  # CVXPY's default for small models takes three times as long.
            options = {"canon_backend": "COO", **options}
        return super().run(native, options, settings)


def _resumed(native: Any, highs: Any, data: dict[str, Any]) -> SolverRun | None:
    """Solve from the last basis. Return None short of an optimum, for a full solve to follow."""
    highspy, program = import_module("highspy"), data["param_prob"]
    entries, (rows, starts, _) = _entries(program), program.reduced_A.problem_data_index
    height, width = data["A"].shape
    count, basis, start = starts[width], highs.getBasis(), time.perf_counter()
    lower, upper = (
        np.full(width, default) if data[name] is None else data[name]
        for name, default in (("lower_bounds", -np.inf), ("upper_bounds", np.inf))
    )
    passed = highs.passModel(
        *(width, height, count, highspy.MatrixFormat.kColwise, highspy.ObjSense.kMinimize),
        *(0.0, data["c"], lower, upper, data["l"], data["u"]),
        *(starts[:width], rows[:count], -entries[:count], np.zeros(width, np.int32)),
    )
    if passed == highspy.HighsStatus.kError:
        return None
    highs.setBasis(basis)
    highs.run()
    if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    seconds = time.perf_counter() - start
    _unpack(highs.getSolution(), program, native)
    return SolverRun("optimal", Ending.OPTIMAL, True, seconds, highs_iterations(highs.getInfo()))


def _entries(program: Any) -> Floats:
    """Return the compiled matrix's entries, by CVXPY's linear map from the parameters and a 1."""
    values = np.ones(program.total_param_size + 1)
    for parameter in program.parameters:
        first = program.param_id_to_col[parameter.id]
        values[first : first + parameter.size] = np.ravel(parameter.value, order="F")
    return np.asarray(program.reduced_A.reduced_mat @ values)


def _unpack(solution: Any, program: Any, native: Any) -> None:
    point, multipliers = np.array(solution.col_value), -np.array(solution.row_dual)
    for variable in native.variables():
        part = point[program.var_id_to_col[variable.id] :][: variable.size]
        variable.save_value(part.reshape(variable.shape, order="F"))
    declared = {constraint.id: constraint for constraint in native.constraints}
    for compiled in program.constraints:
        part, multipliers = multipliers[: compiled.size], multipliers[compiled.size :]
        constraint = declared[compiled.id]
        constraint.save_dual_value(part.reshape(constraint.shape, order="F"))
