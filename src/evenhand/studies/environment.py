"""The machine and the versions on which a run depends."""

import os
import platform
import re
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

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
    """The installed versions, found without importing anything."""
    found = {"python": platform.python_version()}
    solvers = ("clarabel", "highs", "ipopt") if solver == "auto" else (solver,)
    for name in (*_LIBRARIES, *(_PACKAGES.get(one, one) for one in solvers)):
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def versions(solver: str) -> dict[str, str]:
    """IPOPT is a library apart from its package, and tells its version once it is loaded."""
    ipopt = (
        getattr(sys.modules.get("cyipopt"), "IPOPT_VERSION", None) if solver == "ipopt" else None
    )
    return packages(solver) | ({"ipopt": ".".join(map(str, ipopt))} if ipopt else {})
