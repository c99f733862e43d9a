"""The built-in solvers: what each can take, and the options that it gets."""

from typing import Any

from evenhand.models.base import KINDS
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends import endings
from evenhand.solvers.backends.base import LimitedMethod, Method, Solver
from evenhand.solvers.backends.cvxpy_ import CvxpyBackend
from evenhand.solvers.backends.options import (
    Tolerances,
    as_flags,
    for_glpk,
    for_highs,
    for_ipopt,
    whole_as_ints,
)
from evenhand.solvers.backends.piqp_ import Piqp
from evenhand.solvers.backends.pyomo_ import PyomoBackend

_HIGHS: dict[str, Any] = {
    "options": {
        "primal_feasibility_tolerance": 1e-9,
        "dual_feasibility_tolerance": 1e-9,
        "mip_rel_gap": 1e-6,
        "mip_abs_gap": 1e-9,
    },
    "tolerances": Tolerances(
        ("primal_feasibility_tolerance", "dual_feasibility_tolerance"), least=1e-10
    ),
    "typed": for_highs,
    "time_option": "time_limit",
    "how_to_get": "Run: pip install highspy",
}
_IPOPT: dict[str, Any] = {
    "options": {"tol": 1e-12, "max_iter": 300},
    "quiet": {"print_level": 0, "sb": "yes"},
    "time_option": "max_cpu_time",
    # By default it widens every bound by 1e-8, and its answers then violate them.
    "tolerances": Tolerances(("tol",), exact={"bound_relax_factor": 0.0}),
    "typed": for_ipopt,
    "how_to_get": "Get it with `conda install -c conda-forge cyipopt ipopt`, or on Debian with "
    "scripts/get-ipopt in a clone of evenhand (see docs/install.md).",
}
# The constraint that fixes a potential's free offset has the multiplier 0. IPOPT would spend a
# factorization on estimating it.
_CONVEX_IPOPT = {**_IPOPT, "options": {**_IPOPT["options"], "constr_mult_init_max": 0.0}}
_SCIP: dict[str, Any] = {
    # Ctrl-C is the host's to handle. With no gap at all, a nonlinear search may never end.
    "options": {"misc/catchctrlc": False, "limits/gap": 1e-7, "limits/absgap": 1e-9},
    "tolerances": Tolerances(
        ("numerics/feastol", "numerics/dualfeastol", "limits/gap", "limits/absgap"), least=1e-9
    ),
    "is_global": True,
    "takes_piecewise": False,
    # It does not see that log(1 + exp(x)) is convex. On exponentials, this option slows it down.
    "for_potential": {"logistic": {"constraints/nonlinear/assumeconvex": True}},
    "time_option": "limits/time",
    "typed": whole_as_ints,
    "gives_duals": False,  # Those that it gives are not always right.
    "how_to_get": "Run: pip install pyscipopt",
}
# Its LP solver complains on standard error of tolerances that are tightened too far.
_QUIET_SCIP = {"display/verblevel": 0, "constraints/nonlinear/tightenlpfeastol": False}
_PIQP_TOLERANCES = ("eps_abs", "eps_rel", "eps_duality_gap_abs", "eps_duality_gap_rel")
_GET_GLPK = "Run `pip install cvxopt` for CVXPY, or `apt-get install glpk-utils` for Pyomo."
_GET_CBC = "Run `apt-get install coinor-cbc` for Pyomo, or `pip install cylp` for CVXPY."
_GLPK = (
    CvxpyBackend(
        "GLPK",
        ["linear"],
        time_option="tm_lim",
        ticks_per_second=1000,
        tolerances=Tolerances(("tol_bnd", "tol_dj")),
        typed=for_glpk,
        correct_run=endings.bound_if_optimal,
        how_to_get=_GET_GLPK,
        nest="glpk",
        integer_name="GLPK_MI",
        has_global_options=True,
    ),
    PyomoBackend(
        "glpk",
        ["linear"],
        time_option="tmlim",
        ticks_per_second=1,
        typed=as_flags,
        correct_run=endings.glpk_in_pyomo,
        how_to_get=_GET_GLPK,
        integer_kinds=["linear"],
        program="glpsol",
    ),
)


# The direct methods are imported when they run, since they stand on this package.
def _levenberg_marquardt(*arguments: Any, **options: Any) -> Floats:
    from evenhand.solvers.balance.direct import scipy_

    return scipy_.levenberg_marquardt(*arguments, **options)


def _slsqp(*arguments: Any, **options: Any) -> Floats:
    from evenhand.solvers.balance.direct import scipy_

    return scipy_.slsqp(*arguments, **options)


def _newton(*arguments: Any, **options: Any) -> Floats:
    from evenhand.solvers.balance.direct import newton

    return newton.solve(*arguments, **options)


def _sqp(*arguments: Any, **options: Any) -> Floats:
    from evenhand.solvers.balance.direct import sqp

    return sqp.descend(*arguments, **options)


def _sinkhorn(*arguments: Any, **options: Any) -> Floats:
    from evenhand.solvers.balance.direct import sinkhorn

    return sinkhorn.solve(*arguments, **options)


SOLVERS = (
    Solver(
        "highs",
        (
            CvxpyBackend(
                "HIGHS",
                ("linear", "quadratic"),
                correct_run=endings.highs_in_cvxpy,
                nest="highs_options",
                **_HIGHS,
            ),
            PyomoBackend(
                "highs",
                ("linear", "quadratic"),
                correct_run=endings.highs_in_pyomo,
                integer_kinds=["linear"],
                **_HIGHS,
            ),
        ),
    ),
    Solver(
        "ipopt",
        (
            CvxpyBackend("IPOPT", KINDS, gives_duals=False, **_CONVEX_IPOPT),
            PyomoBackend("ipopt", KINDS, program="ipopt", **_IPOPT),
            PyomoBackend("cyipopt", KINDS, gives_duals=False, **_IPOPT),
        ),
    ),
    Solver(
        "clarabel",
        (
            CvxpyBackend(
                "CLARABEL",
                ("linear", "quadratic", "exponential"),
                tolerances=Tolerances(("tol_gap_abs", "tol_gap_rel", "tol_feas")),
                time_option="time_limit",
                typed=whole_as_ints,
                how_to_get="Run: pip install clarabel",
            ),
        ),
    ),
    Solver(
        "scs",
        (
            CvxpyBackend(
                "SCS",
                ("linear", "quadratic", "exponential"),
                options={"eps_abs": 1e-8, "eps_rel": 1e-8},
                tolerances=Tolerances(("eps_abs", "eps_rel")),
                time_option="time_limit_secs",
                typed=whole_as_ints,
                how_to_get="Run: pip install scs",
            ),
        ),
    ),
    Solver(
        "piqp",
        (
            Piqp(
                "PIQP",
                ("linear", "quadratic"),
                options=dict.fromkeys(_PIQP_TOLERANCES, 1e-10),
                tolerances=Tolerances(_PIQP_TOLERANCES),
                typed=whole_as_ints,
                how_to_get="Run: pip install piqp",
            ),
        ),
    ),
    Solver(
        "scipy",
        method=Method(_levenberg_marquardt, tolerances=Tolerances(("xtol", "ftol"))),
        limited_method=LimitedMethod(
            _slsqp,
            ("least-squares", "worst-case"),
            counts_iterations=False,
            tolerances=Tolerances(("ftol",)),
        ),
    ),
    Solver(
        "newton",
        method=Method(_newton),
        limited_method=LimitedMethod(_sqp),
        is_refiner=True,
    ),
    Solver(
        "sinkhorn",
        method=Method(_sinkhorn, ("multiplicative",), tolerances=Tolerances(("tol",))),
    ),
    Solver("simplex", is_simplex=True),
    Solver(
        "scip",
        (
            CvxpyBackend(
                "SCIP",
                ("linear", "quadratic"),
                correct_run=endings.scip_in_cvxpy,
                nest="scip_params",
                **_SCIP,
            ),
            PyomoBackend("scip_direct", KINDS, quiet=_QUIET_SCIP, integer_kinds=KINDS, **_SCIP),
            PyomoBackend("scip", KINDS, integer_kinds=KINDS, program="scip", **_SCIP),
        ),
        is_optional=True,
    ),
    Solver("glpk", _GLPK, is_optional=True),
    Solver("glpk_mi", _GLPK, is_optional=True),
    Solver(
        "cbc",
        (
            CvxpyBackend(
                "CBC",
                ["linear"],
                time_option="maximumSeconds",
                correct_run=endings.bound_if_optimal,
                gives_duals=False,
                how_to_get=_GET_CBC,
            ),
            PyomoBackend(
                "cbc",
                ["linear"],
                # By default it looks only for points that are better by 1e-5.
                options={"increment": 1e-9, "timeMode": "elapsed"},
                tolerances=Tolerances(("primalTolerance", "dualTolerance"), least=1e-12),
                time_option="seconds",
                typed=as_flags,
                correct_run=endings.cbc_in_pyomo,
                how_to_get=_GET_CBC,
                integer_kinds=["linear"],
                program="cbc",
            ),
        ),
        is_optional=True,
    ),
)
