"""Solvers reached through Pyomo."""

import ctypes
import logging
import math
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from importlib import import_module
from io import StringIO
from typing import Any

from evenhand.models.base import KINDS
from evenhand.problems.errors import SolverError
from evenhand.solvers.backends.base import Backend
from evenhand.solvers.backends.cvxpy_ import cyipopt_obstacle
from evenhand.solvers.backends.quiet import without_solver_warnings
from evenhand.solvers.backends.settings import Settings, SolverRun

# Pyomo runs these as AMPL programs, and does not list them.
AMPL_PROGRAMS = ("bonmin", "couenne")
_NONLINEAR = ("ipopt", "knitro", "baron", "scip", "conopt", "gams", "maingo", *AMPL_PROGRAMS)
# While it solves, Pyomo swaps the process's standard output and its stack of temporary files.
_ONE_AT_A_TIME = threading.RLock()


class PyomoBackend(Backend):
    language = "pyomo"

    def obstacle(self) -> str | None:
        if self.name == "cyipopt":  # Pyomo calls it available without checking either library.
            return cyipopt_obstacle() or _asl_obstacle()
        with _silence():
            try:
                found = _factory()(self.name).available(exception_flag=False)
            except Exception:  # Some of Pyomo's plugins raise when their solver is missing.
                found = False
        return None if found else f"Pyomo does not find {self.name}"

    def takes_integers(self) -> bool:
        return "ipopt" not in self.name

    def run(self, native: Any, options: dict[str, Any], settings: Settings) -> SolverRun:
        import pyomo.environ as pyo

        if self.name in ("ipopt", "cyipopt") and any(
            not variable.is_continuous() for variable in native.component_data_objects(pyo.Var)
        ):
            raise SolverError("IPOPT can't take integer variables.")
        if self.name == "highs":
            _check_highs_options(options)
        extras: dict[str, Any] = {}
        if settings.time_limit is not None and not self.time_option:
            extras["timelimit"] = math.ceil(settings.time_limit)
        steps: list[int] = []
        if settings.runs is not None and self.name == "cyipopt":
            extras["intermediate_callback"] = lambda _nlp, _mode, step, *_: steps.append(step)
        with _silence():
            solver = _factory()(self.name)
            results = solver.solve(
                native, options=options, tee=settings.verbose, load_solutions=False, **extras
            )
            condition = results.solver.termination_condition
            has_point = len(results.solution) > 0 and condition != "infeasible"
            if has_point:
                # Pyomo would refuse the point of a run that ended badly. The certificate decides.
                results.solver.status = pyo.SolverStatus.ok
                native.solutions.load_from(results)
        return SolverRun(
            str(condition),
            has_point,
            claims_optimal=condition in ("optimal", "locallyOptimal"),
            seconds=_solver_seconds(results),
            iterations=_highs_iterations(solver)
            if self.name == "highs"
            else max(steps, default=None),
        )


def describe(name: str) -> PyomoBackend | None:
    """The backend for any solver that Pyomo knows by this name."""
    if name not in _factory() and name not in AMPL_PROGRAMS:
        return None
    return PyomoBackend(
        name,
        KINDS if any(known in name for known in _NONLINEAR) else ["linear"],
        gives_duals=False,  # Pyomo does not say which solvers give them.
        how_to_get="Put its program on the PATH.",
    )


def _factory() -> Any:
    return import_module("pyomo.environ").SolverFactory


def _solver_seconds(results: Any) -> float | None:
    """Each of Pyomo's interfaces has its own place for the time without writing the model."""
    places = (
        getattr(results, "timing_info", {}).get("highs_time"),
        getattr(results.solver, "wallclock_time", None),
        getattr(results.solver, "time", None),
    )
    return next((seconds for seconds in places if isinstance(seconds, float)), None)


def _highs_iterations(solver: Any) -> int | None:
    highs = getattr(solver, "_solver_model", None)
    if highs is None:
        return None
    info = highs.getInfo()
    methods = ("simplex", "ipm", "crossover", "pdlp")
    return sum(max(getattr(info, f"{method}_iteration_count"), 0) for method in methods)


def _check_highs_options(options: dict[str, Any]) -> None:
    """Pyomo ignores an option that HiGHS refuses."""
    highspy = import_module("highspy")
    highs = highspy.Highs()
    for name, value in options.items():
        highs.setOptionValue("output_flag", False)
        if highs.setOptionValue(name, value) == highspy.HighsStatus.kError:
            raise ValueError(f"HiGHS refuses the option {name}={value}")


def _asl_obstacle() -> str | None:
    from pyomo.contrib.pynumero.asl import AmplInterface

    if not AmplInterface.available():
        return "Pyomo finds neither the ipopt program nor PyNumero's ASL library"
    try:
        ctypes.CDLL(AmplInterface.libname)
    except OSError as error:
        return f"PyNumero's ASL library does not load ({error})"
    return None


@contextmanager
def _silence() -> Iterator[None]:
    """Pyomo logs to standard output what its results also say."""
    import_module("pyomo.environ")
    logger = logging.getLogger("pyomo")
    with _ONE_AT_A_TIME, without_solver_warnings():
        level = logger.level
        logger.setLevel(logging.CRITICAL + 1)
        try:
            # Pyomo fails without these streams, which a program with no console lacks.
            with (
                redirect_stdout(sys.stdout or StringIO()),
                redirect_stderr(sys.stderr or StringIO()),
            ):
                yield
        finally:
            logger.setLevel(level)
