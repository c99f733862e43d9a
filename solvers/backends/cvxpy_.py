"""Solvers reached through CVXPY."""

import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from importlib import import_module
from numbers import Integral
from typing import Any

import numpy as np

from evenhand.models.base import KINDS, Kind
from evenhand.problems.errors import SolverError
from evenhand.problems.options import option
from evenhand.solvers.backends.base import POINT_TOLERANCE, Backend
from evenhand.solvers.backends.options import Options, Tolerances
from evenhand.solvers.backends.quiet import without_solver_warnings
from evenhand.solvers.backends.settings import Ending, Settings, SolverRun

CVXPY_KEYWORDS = ("warm_start", "canon_backend", "enforce_dpp", "ignore_dpp", "solver_verbose")
_GLOBAL_OPTIONS = threading.Lock()
_CLOCK_RESOLUTION = 2e-3  # In seconds.
_ENDINGS = {
    "optimal": Ending.OPTIMAL,
    "optimal_inaccurate": Ending.OPTIMAL,
    "infeasible": Ending.INFEASIBLE,
    "infeasible_or_unbounded": Ending.INFEASIBLE,
    "user_limit": Ending.LIMIT,
}


@dataclass(frozen=True)
class CvxpyBackend(Backend):
    language = "cvxpy"
    nest: str | None = None  # The keyword that keeps its options apart from CVXPY's own.
    integer_name: str | None = None  # If CVXPY has it twice. That one's options are not nested.
    has_global_options: bool = False  # Then threads take turns.

    def obstacle(self) -> str | None:
        if self.name not in installed():
            return f"CVXPY does not find {self.name}"
        # CVXPY lists IPOPT without loading its library.
        return cyipopt_obstacle() if self.name == "IPOPT" else None

    def takes_integers(self, kind: Kind = "linear") -> bool:
        defines = import_module("cvxpy.reductions.solvers.defines")
        able = {"linear": defines.MI_SOLVERS, "quadratic": defines.MI_SOCP_SOLVERS}
        return kind in self.kinds and (self.integer_name or self.name) in able.get(kind, ())

    def run(self, native: Any, options: dict[str, Any], settings: Settings) -> SolverRun:
        import cvxpy as cp

        is_integer = native.is_mixed_integer()
        if is_integer and "nonlinear" in self.kinds:  # CVXPY would relax them without a word.
            raise SolverError(f"{self.name} can't take integer variables.")
        keywords, watch = self._keywords(options, is_integer), _NonlinearWatch()
        if settings.runs is not None and keywords.get("nlp"):
            native._solver_cache["NLP"] = watch
        turn = _GLOBAL_OPTIONS if self.has_global_options else nullcontext()
        with turn, without_solver_warnings(), _raw_answers(native) as answers:
            start, failure = time.perf_counter(), None
            try:
                # Clarabel panics if it has to log and there is no standard output.
                native.solve(verbose=settings.verbose and sys.stdout is not None, **keywords)
            except cp.SolverError as error:
                if not answers:
                    raise
                failure = error
        seconds = time.perf_counter() - (watch.compiled or start + (native.compilation_time or 0))
        is_late = seconds >= self._seconds_allowed(options)
        if failure:  # CVXPY also raises when a solver is stopped before it has a point.
            status = "user_limit" if is_late else "error"
            run = SolverRun(status, _ENDINGS.get(status, Ending.FAILED), seconds=seconds)
        else:
            run = _reported(native, seconds, watch.iterations)
        if answers:
            run = self._ended(run, native, *answers[-1])
        if failure and run.ending is Ending.FAILED:
            raise failure
        # A MILP solver that is stopped early may hand back zeros, or a relaxation's answer.
        is_suspect = is_integer or (is_late and self.takes_integers())
        if run.has_point and not run.claims_optimal and is_suspect:
            run = replace(run, has_point=_is_feasible(native))
        return run

    def _ended(self, run: SolverRun, native: Any, raw: Any, inverse_data: Any) -> SolverRun:
        import cvxpy as cp

        run = self.correct_run(run, raw)
        minimizes_integers = native.is_mixed_integer() and isinstance(native.objective, cp.Minimize)
        if run.bound is None or not minimizes_integers:
            return replace(run, bound=None)
        return replace(run, bound=float(run.bound + inverse_data[-1][cp.settings.OFFSET]))

    def _flat(self, options: Mapping[str, Any]) -> Mapping[str, Any]:
        """Undo any nesting of the options, which CVXPY's manual asks of users."""
        outer = {name: value for name, value in options.items() if name != self.nest}
        return {**outer, **options.get(self.nest or "", {})}

    def _keywords(self, options: Options, is_integer: bool) -> Options:
        if "verbose" in options:
            raise SolverError(f"CVXPY sets the option verbose. Use {option('verbose', True)}.")
        keywords = {name: options[name] for name in CVXPY_KEYWORDS if name in options}
        own = self.typed({name: value for name, value in options.items() if name not in keywords})
        if "nonlinear" in self.kinds:
            keywords["nlp"] = True
        if is_integer and self.integer_name:
            return dict(solver=self.integer_name, **keywords, **own)
        return dict(solver=self.name, **keywords, **({self.nest: own} if self.nest else own))

    def _seconds_allowed(self, options: Options) -> float:
        """Return a little less than the time limit, since solvers' clocks are coarse."""
        limit = options.get(self.time_option or "", np.inf)
        return float(limit) / (self.ticks_per_second or 1) - _CLOCK_RESOLUTION


def _reported(native: Any, seconds: float, counted: int | None) -> SolverRun:
    import cvxpy as cp

    iterations = native.solver_stats.num_iters
    ending = _ENDINGS.get(native.status, Ending.FAILED)
    if native.status == cp.OPTIMAL_INACCURATE and native.is_mixed_integer():
        ending = Ending.LIMIT  # For a MILP, that is CVXPY's word for a search that was cut short.
    return SolverRun(
        native.status,
        ending,
        has_point=native.status in cp.settings.SOLUTION_PRESENT,
        seconds=seconds,
        iterations=int(iterations) if isinstance(iterations, Integral) else counted,
    )


@contextmanager
def _raw_answers(native: Any) -> Iterator[list[tuple[Any, Any]]]:
    """Collect what the solver hands to CVXPY, which keeps no bound, and nothing of a failure."""
    answers, unpack = [], native.unpack_results

    def keep(raw: Any, chain: Any, inverse_data: Any) -> None:
        answers.append((raw, inverse_data))
        try:
            unpack(raw, chain, inverse_data)
        except ValueError:  # CVXPY's answer to a status that it does not know.
            raise import_module("cvxpy").SolverError("it ended without an answer") from None

    native.unpack_results = keep
    try:
        yield answers
    finally:
        del native.unpack_results


def _is_feasible(native: Any) -> bool:
    violations = [constraint.violation() for constraint in native.constraints]
    violations += [np.abs(one.value - one.project(one.value)) for one in native.variables()]
    return all(np.max(one, initial=0) <= POINT_TOLERANCE for one in violations)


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


def describe(name: str) -> CvxpyBackend | None:
    """Return the backend for any solver that CVXPY knows, with the capabilities it declares."""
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
        kinds = list(KINDS)
    if not kinds:
        return None
    return CvxpyBackend(
        name,
        kinds,
        time_option="time_limit" if name == "OSQP" else None,
        tolerances=Tolerances(("eps_abs", "eps_rel") if name == "OSQP" else ()),
        gives_duals="nonlinear" not in kinds,
        how_to_get="CVXPY's installation guide says how to add it.",
    )


def cyipopt_obstacle() -> str | None:
    try:
        import_module("cyipopt")
    except (ImportError, OSError) as error:
        return f"cyipopt does not load ({error})"
    return None
