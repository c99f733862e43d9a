"""The options that say how accurate a solver is to be, under each solver's own names."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Tolerances:
    names: tuple[str, ...] = ()
    least: float = 0.0  # The solver refuses anything tighter.
    exact: Mapping[str, Any] = field(default_factory=dict)  # Options that stop it cutting corners.

    def at(self, tolerance: float | None) -> dict[str, Any]:
        if tolerance is None:
            return {}
        return {**dict.fromkeys(self.names, max(tolerance, self.least)), **self.exact}

    def without(self, fixed: Collection[str]) -> "Tolerances":
        return Tolerances(
            tuple(name for name in self.names if name not in fixed),
            self.least,
            {name: value for name, value in self.exact.items() if name not in fixed},
        )


NONE = Tolerances()
HIGHS = Tolerances(("primal_feasibility_tolerance", "dual_feasibility_tolerance"), least=1e-10)
# By default it widens every bound by 1e-8, and its answers then break them.
IPOPT = Tolerances(("tol",), exact={"bound_relax_factor": 0.0})
CLARABEL = Tolerances(("tol_gap_abs", "tol_gap_rel", "tol_feas"))
SCS = OSQP = Tolerances(("eps_abs", "eps_rel"))
SCIP = Tolerances(("numerics/feastol", "numerics/dualfeastol", "limits/gap", "limits/absgap"), 1e-9)
GLPK = Tolerances(("tol_bnd", "tol_dj"))
CBC = Tolerances(("primalTolerance", "dualTolerance"), least=1e-12)
LEASTSQ = Tolerances(("xtol", "ftol"))
SLSQP = Tolerances(("ftol",))
SINKHORN = Tolerances(("tol",))
