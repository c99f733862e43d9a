"""Solvers reached through CVXPY."""

import time
from importlib import import_module
from numbers import Integral
from typing import Any

from evenhand.models.base import Kind
from evenhand.problems.errors import SolverError
from evenhand.solvers.backends.base import Backend
from evenhand.solvers.backends.quiet import without_solver_warnings
from evenhand.solvers.backends.settings import Settings, SolverRun


class CvxpyBackend(Backend):
    language = "cvxpy"

    def obstacle(self) -> str | None:
        if self.name not in installed():
            return f"CVXPY does not find {self.name}"
        # CVXPY lists IPOPT without loading its library.
        return cyipopt_obstacle() if self.name == "IPOPT" else None

    def takes_integers(self) -> bool:
        return self.name in integer_backends()

    def run(self, native: Any, options: dict[str, Any], settings: Settings) -> SolverRun:
        import cvxpy as cp

        if settings.time_limit is not None and not self.time_option:
            raise SolverError(
                f"evenhand does not know {self.name}'s option for a time limit. Pass it among "
                "the options, or name it with register_solver(time_limit_option=...)."
            )
        if "nonlinear" in self.kinds:
            if native.is_mixed_integer():  # CVXPY would relax them without a word.
                raise SolverError(f"{self.name} can't take integer variables.")
            options["nlp"] = True
        watch = _NonlinearWatch()
        if settings.runs is not None and options.get("nlp"):
            native._solver_cache["NLP"] = watch
        start = time.perf_counter()
        with without_solver_warnings():
            native.solve(solver=self.name, verbose=settings.verbose, **options)
        compiled = watch.compiled or start + (native.compilation_time or 0)
        iterations = native.solver_stats.num_iters
        return SolverRun(
            native.status,
            has_point=native.status in cp.settings.SOLUTION_PRESENT,
            claims_optimal=native.status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE),
            seconds=time.perf_counter() - compiled,
            iterations=int(iterations) if isinstance(iterations, Integral) else watch.iterations,
        )


class _NonlinearWatch(dict[str, Any]):
    """Takes the place of CVXPY's cache, to time a nonlinear solve and count its iterations.

    The model's derivatives are cached as the last step of compiling, and cyipopt then calls their
    `intermediate` once an iteration.
    """

    compiled: float | None = None
    iterations: int | None = None

    def __setitem__(self, key: str, derivatives: Any) -> None:
        self.compiled = time.perf_counter()
        if not hasattr(derivatives, "intermediate"):
            derivatives.intermediate = self._count

    def _count(self, _mode: int, iteration: int, *_: float) -> None:
        self.iterations = iteration


def installed() -> list[str]:
    return list(import_module("cvxpy.reductions.solvers.defines").INSTALLED_SOLVERS)


def integer_backends() -> list[str]:
    return list(import_module("cvxpy.reductions.solvers.defines").MI_SOLVERS)


def describe(name: str) -> CvxpyBackend | None:
    """Any solver that CVXPY knows, with the capabilities that CVXPY declares for it."""
    import cvxpy as cp
    from cvxpy.reductions.solvers import defines

    conic = defines.SOLVER_MAP_CONIC.get(name)
    cones = conic.SUPPORTED_CONSTRAINTS if conic else []
    kinds: list[Kind] = ["linear"] if conic or name in defines.SOLVER_MAP_QP else []
    if cp.SOC in cones or name in defines.SOLVER_MAP_QP:
        kinds.append("quadratic")
    if cp.ExpCone in cones:
        kinds.append("exponential")
    if not kinds and name in defines.SOLVER_MAP_NLP:
        kinds = ["linear", "quadratic", "exponential", "nonlinear"]
    if not kinds:
        return None
    return CvxpyBackend(
        name,
        kinds,
        time_option="time_limit" if name == "OSQP" else None,
        gives_duals="nonlinear" not in kinds and name not in ("GLPK_MI", "CBC"),
        how_to_get="CVXPY's installation guide says how to add it.",
    )


def cyipopt_obstacle() -> str | None:
    try:
        import_module("cyipopt")
    except (ImportError, OSError) as error:
        return f"cyipopt does not load ({error})"
    return None
