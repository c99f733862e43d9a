"""The machine and the versions on which a run depends."""

import os
import platform
import re
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from evenhand.solvers.backends.base import Backend
from evenhand.solvers.backends.pyomo_ import PyomoBackend

_LIBRARIES = ("evenhand", "numpy", "scipy", "cvxpy", "pyomo")
# Any other solver's package has the solver's own name.
_PACKAGES = {"highs": "highspy", "ipopt": "cyipopt", "gurobi": "gurobipy", "scip": "pyscipopt"}


@cache
def machine() -> str:
    processor = platform.processor()
    with suppress(OSError):
        found = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
        processor = found[1] if found else processor
    parts = [processor, f"{os.cpu_count()} cores", f"{platform.system()} {platform.machine()}"]
    return ", ".join(filter(None, parts))


@cache
def packages(solver: str) -> dict[str, str]:
    """Return the installed versions, without importing anything."""
    found = {"python": platform.python_version()}
    solvers = ("clarabel", "highs", "ipopt", "piqp") if solver == "auto" else (solver,)
    for name in (*_LIBRARIES, *(_PACKAGES.get(one, one) for one in solvers)):
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def versions(solver: str, backend: Backend | None) -> dict[str, str]:
    """Return the packages' versions, and that of the solver's own program or library."""
    found = dict(packages(solver))
    if solver == "ipopt" and (ipopt := getattr(sys.modules.get("cyipopt"), "IPOPT_VERSION", None)):
        found["ipopt"] = ".".join(map(str, ipopt))
    if isinstance(backend, PyomoBackend) and backend.program:
        found |= backend.program_version()
    elif backend and backend.name.startswith("GLPK"):
        found["cvxopt"] = metadata.version("cvxopt")  # It has GLPK built in.
    return found
