"""Solvers reached through Pyomo."""

import ctypes
import logging
import math
import os
import shutil
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from importlib import import_module
from io import StringIO
from pathlib import Path
from typing import Any

from evenhand.models.base import KINDS, Kind
from evenhand.problems.errors import SolverError
from evenhand.solvers.backends.base import POINT_TOLERANCE, Backend
from evenhand.solvers.backends.cvxpy_ import cyipopt_obstacle
from evenhand.solvers.backends.quiet import without_solver_warnings
from evenhand.solvers.backends.settings import Ending, Settings, SolverRun

# Pyomo runs these as AMPL programs, and does not list them.
AMPL_PROGRAMS = ("bonmin", "couenne")
_NONLINEAR = ("ipopt", "knitro", "baron", "scip", "conopt", "gams", "maingo", *AMPL_PROGRAMS)
_CONTINUOUS = ("ipopt", "conopt")
# Options silence these. SCIP holds Python's lock, and would hang once its log had filled the pipe.
_NEVER_CAPTURED = ("cyipopt", "scip_direct")
# While it solves, Pyomo swaps the process's standard output and its stack of temporary files.
_ONE_AT_A_TIME = threading.RLock()
_ENDINGS = {
    "optimal": Ending.OPTIMAL,
    "locallyOptimal": Ending.OPTIMAL,
    "infeasible": Ending.INFEASIBLE,
    "infeasibleOrUnbounded": Ending.INFEASIBLE,
    "maxTimeLimit": Ending.LIMIT,
    "maxIterations": Ending.LIMIT,
    "maxEvaluations": Ending.LIMIT,
}


@dataclass(frozen=True)
class PyomoBackend(Backend):
    language = "pyomo"
    integer_kinds: Collection[Kind] = ()
    program: str | None = None  # The name of the program that Pyomo runs, if it runs one.

    def obstacle(self) -> str | None:
        if self.name == "cyipopt":  # Pyomo calls it available without checking either library.
            return cyipopt_obstacle() or _asl_obstacle()
        with _silence():
            try:
                found = self._solver().available(exception_flag=False)
            except Exception:  # Some of Pyomo's plugins raise when their solver is missing.
                found = False
        return None if found else f"Pyomo does not find {self.program or self.name}"

    def takes_integers(self, kind: Kind = "linear") -> bool:
        return kind in self.integer_kinds and kind in self.kinds

    def program_version(self) -> dict[str, str]:
        """Return the version by the program's name, or nothing if the program does not tell."""
        with _silence():
            numbers = self._solver().version()
        return {self.program: ".".join(map(str, numbers[:3]))} if self.program and numbers else {}

    def keeps_time(self) -> bool:
        """Whether it takes a time limit. Pyomo's newer interfaces know the option themselves."""
        if self.time_option:
            return True
        with _silence():
            return "time_limit" in getattr(self._solver(), "config", ())

    def run(self, native: Any, options: dict[str, Any], settings: Settings) -> SolverRun:
        import pyomo.environ as pyo

        is_integer = any(variable.is_integer() for variable in _free_variables(native))
        if is_integer and not self.integer_kinds:
            name = self.name.removeprefix("cy").upper()
            raise SolverError(f"{name} can't take integer variables.")
        extras: dict[str, Any] = {}
        if settings.time_limit is not None and not self.time_option and self.keeps_time():
            extras["timelimit"] = math.ceil(settings.time_limit)
        steps: list[int] = []
        if settings.runs is not None and self.name == "cyipopt":
            extras["intermediate_callback"] = lambda _nlp, _mode, step, *_: steps.append(step)
        with _silence(), _uncaptured() if self.name in _NEVER_CAPTURED else nullcontext():
            solver, typed = self._solver(), self.typed(options)
            results = solver.solve(
                native, options=typed, tee=settings.verbose, load_solutions=False, **extras
            )
            run = self.correct_run(_reported(results, max(steps, default=None)), solver)
            if run.has_point:
                # Pyomo would refuse the point of a run that ended badly. The certificate decides.
                results.solver.status = pyo.SolverStatus.ok
                native.solutions.load_from(results)
        # A MILP solver that is stopped early may hand back zeros, or a relaxation's answer.
        if run.has_point and not run.claims_optimal and self.integer_kinds:
            run = replace(run, has_point=_is_feasible(native))
        objectives = native.component_data_objects(pyo.Objective, active=True)
        minimizes_integers = is_integer and all(one.is_minimizing() for one in objectives)
        return run if minimizes_integers else replace(run, bound=None)

    def _solver(self) -> Any:
        if self.program and not shutil.which(self.program):
            # Where a conda environment that is not activated has it. The second is for Windows.
            folder = Path(sys.executable).parent
            beside = os.pathsep.join(map(str, (folder, folder / "Library" / "bin")))
            if found := shutil.which(self.program, path=beside):
                return _factory()(self.name, executable=found)
        return _factory()(self.name)


def _reported(results: Any, iterations: int | None) -> SolverRun:
    condition, bound = results.solver.termination_condition, results.problem.lower_bound
    return SolverRun(
        str(condition),
        _ENDINGS.get(str(condition), Ending.FAILED),
        has_point=len(results.solution) > 0 and condition != "infeasible",
        seconds=_solver_seconds(results),
        iterations=iterations,
        bound=float(bound) if isinstance(bound, int | float) else None,
    )


def _free_variables(native: Any) -> list[Any]:
    import pyomo.environ as pyo

    return [one for one in native.component_data_objects(pyo.Var, active=True) if not one.fixed]


def _is_feasible(native: Any) -> bool:
    from pyomo.util.infeasible import find_infeasible_constraints

    if next(find_infeasible_constraints(native, tol=POINT_TOLERANCE), None):
        return False
    return not any(
        (one.has_lb() and one.lb - one.value > POINT_TOLERANCE)
        or (one.has_ub() and one.value - one.ub > POINT_TOLERANCE)
        or (one.is_integer() and abs(one.value - round(one.value)) > POINT_TOLERANCE)
        for one in _free_variables(native)
        if not one.stale  # A variable in no constraint never reaches the solver.
    )


def describe(name: str) -> PyomoBackend | None:
    """Return the backend for any solver that Pyomo knows by this name."""
    if name not in _factory() and name not in AMPL_PROGRAMS:
        return None
    return PyomoBackend(
        name,
        KINDS if any(known in name for known in _NONLINEAR) else ["linear"],
        gives_duals=False,  # Pyomo does not say which solvers give them.
        how_to_get="Put its program on the PATH.",
        integer_kinds=() if any(known in name for known in _CONTINUOUS) else KINDS,
        program=name if name in AMPL_PROGRAMS else None,
    )


def _factory() -> Any:
    return import_module("pyomo.environ").SolverFactory


def _solver_seconds(results: Any) -> float | None:
    """Return the time without writing the model, which each interface keeps in its own place."""
    places = (
        getattr(results, "timing_info", {}).get("highs_time"),
        getattr(results.solver, "wallclock_time", None),
        getattr(results.solver, "time", None),
    )
    return next((seconds for seconds in places if isinstance(seconds, float)), None)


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
    """Keep Pyomo from logging to standard output what its results also say."""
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


@contextmanager
def _uncaptured() -> Iterator[None]:
    """Keep Pyomo from swapping the standard streams, on which other threads may be printing."""
    from pyomo.common import tee

    mode, tee.OVERRIDE_CAPTURE_OUTPUT = tee.OVERRIDE_CAPTURE_OUTPUT, tee.CaptureOutputMode.DISABLE
    try:
        yield
    finally:
        tee.OVERRIDE_CAPTURE_OUTPUT = mode
