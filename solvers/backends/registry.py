"""The solvers by name, what each can take, and the way to add one."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, cast

from evenhand.models.base import KINDS, Kind
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError, SolverError
from evenhand.problems.messages import listing, position, suggestion
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends import cvxpy_, endings, pyomo_, tolerances
from evenhand.solvers.backends.base import (
    Backend,
    Equations,
    LimitedMethod,
    Method,
    NashMethod,
    Solver,
)
from evenhand.solvers.backends.cvxpy_ import CvxpyBackend
from evenhand.solvers.backends.limited_problem import OnLimitedProblem
from evenhand.solvers.backends.options import (
    as_flags,
    for_glpk,
    for_highs,
    for_ipopt,
    whole_as_ints,
)
from evenhand.solvers.backends.pyomo_ import PyomoBackend
from evenhand.solvers.backends.settings import Clock

# Probing all of Pyomo's plugins would take seconds. Any other can still be named.
_LISTED_FROM_PYOMO = pyomo_.AMPL_PROGRAMS

_HIGHS: dict[str, Any] = {
    "options": {
        "primal_feasibility_tolerance": 1e-9,
        "dual_feasibility_tolerance": 1e-9,
        "mip_rel_gap": 1e-6,
        "mip_abs_gap": 1e-9,
    },
    "tolerances": tolerances.HIGHS,
    "typed": for_highs,
    "time_option": "time_limit",
    "how_to_get": "Run: pip install highspy",
}
_IPOPT: dict[str, Any] = {
    "options": {"tol": 1e-12, "max_iter": 300},
    "quiet": {"print_level": 0, "sb": "yes"},
    "time_option": "max_cpu_time",
    "tolerances": tolerances.IPOPT,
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
    "tolerances": tolerances.SCIP,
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
_GET_GLPK = "Run `pip install cvxopt` for CVXPY, or `apt-get install glpk-utils` for Pyomo."
_GET_CBC = "Run `apt-get install coinor-cbc` for Pyomo, or `pip install cylp` for CVXPY."
_GLPK = (
    CvxpyBackend(
        "GLPK",
        ["linear"],
        time_option="tm_lim",
        ticks_per_second=1000,
        tolerances=tolerances.GLPK,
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


@dataclass(frozen=True)
class _Direct:
    """A function in solvers/balance/direct, as "module:name". Its imports wait until it is run."""

    name: str

    def __call__(self, *arguments: Any, **options: Any) -> Floats:
        function = resolve_name(f"evenhand.solvers.balance.direct.{self.name}")
        return cast(Floats, function(*arguments, **options))


@dataclass(frozen=True)
class _OnEquations:
    """A user's method, which is given the equations and not the problem behind them."""

    method: Callable[..., Floats]

    def __call__(self, problem: BalanceProblem, clock: Clock, **options: Any) -> Floats:
        return self.method(Equations(problem, clock), **options)


_BUILT_IN = (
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
                tolerances=tolerances.CLARABEL,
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
                tolerances=tolerances.SCS,
                time_option="time_limit_secs",
                typed=whole_as_ints,
                how_to_get="Run: pip install scs",
            ),
        ),
    ),
    Solver(
        "scipy",
        method=Method(_Direct("scipy_:levenberg_marquardt"), tolerances=tolerances.LEASTSQ),
        limited_method=LimitedMethod(
            _Direct("scipy_:slsqp"),
            ("least-squares", "worst-case"),
            counts_iterations=False,
            tolerances=tolerances.SLSQP,
        ),
    ),
    Solver(
        "newton",
        method=Method(_Direct("newton:solve")),
        limited_method=LimitedMethod(_Direct("sqp:descend")),
        is_refiner=True,
    ),
    Solver(
        "sinkhorn",
        method=Method(
            _Direct("sinkhorn:solve"), ("multiplicative",), tolerances=tolerances.SINKHORN
        ),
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
                tolerances=tolerances.CBC,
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
_REGISTERED = {solver.name: solver for solver in _BUILT_IN if not solver.is_optional}
_OPTIONAL = {solver.name: solver for solver in _BUILT_IN if solver.is_optional}


def register_solver(
    name: str,
    *,
    cvxpy: str | None = None,
    pyomo: str | None = None,
    models: Collection[str] | None = None,
    options: Mapping[str, Any] | None = None,
    time_limit_option: str | None = None,
    method: Callable[..., Floats] | None = None,
    handicaps: Collection[str] | None = None,
    tolerance_options: Collection[str] | None = None,
    limited_method: Callable[..., Floats] | None = None,
    nash_method: Callable[..., Any] | None = None,
) -> None:
    """Add a solver under `name`: a backend of CVXPY or Pyomo, or direct methods of your own.

    Registering a name again replaces it. The built-in names can't be replaced.

    Args:
        name: What `solver=` will call it.
        cvxpy: CVXPY's name for the backend.
        pyomo: Pyomo's name for the backend, or the name of an AMPL program.
        models: What the backend takes, of "linear", "quadratic", "exponential" and "nonlinear".
            The default is what is known of it.
        options: Defaults for its options.
        time_limit_option: The backend's option for a limit in seconds.
        method: `method(equations, **options)`, which returns the levels at which
            `equations.residuals` vanish. The `Equations` also have `start`, `weights` and
            `jacobian`.
        handicaps: The handicap functions that `method` takes. The default is all.
        tolerance_options: The options that a study sets from its accuracy. The default is those
            that are known of a backend, unless `options` has them.
        limited_method: `limited_method(problem, **options)`, which balances within limits. It
            returns the point that minimizes a `LimitedProblem`.
        nash_method: `nash_method(chart, **options)`, for `nash` and each stage of a duel. It
            returns the mixes of the rows, who maximize, and of the columns, and may add its
            count of iterations.

    Raises:
        InputError: The name is a built-in one, a kind of model is unknown, or there is not exactly
            one of a backend and a method.

    Example:
        >>> import evenhand as eh
        >>> def nudge(equations, steps=100):
        ...     levels = equations.start
        ...     for _ in range(steps):
        ...         levels = levels + equations.residuals(levels)  # Nerf what is too strong.
        ...     return levels
        >>> eh.register_solver("nudge", method=nudge, handicaps=["additive"])
        >>> result = eh.balance([[0, 4], [-4, 0]], solver="nudge", refine=False)
        >>> result.solver, result.status, result.row_handicaps.round(3).tolist()
        ('nudge', 'balanced', [2.0, -2.0])
    """
    key = str(name).lower()
    if key == "auto" or is_built_in(key):
        raise InputError(f"{key} is a built-in solver. Choose another name.")
    has_method = any(one is not None for one in (method, limited_method, nash_method))
    if has_method != (cvxpy is None and pyomo is None):
        raise InputError("Give either a backend (cvxpy= or pyomo=) or a method=, but not both.")
    defaults = dict(options or {})
    names = [tolerance_options] if isinstance(tolerance_options, str) else tolerance_options
    named = tolerances.Tolerances(tuple(names or ()))
    if has_method:
        own: dict[str, Any] = {"tolerances": named, "options": defaults}
        _REGISTERED[key] = Solver(
            key,
            method=None if method is None else Method(_OnEquations(method), handicaps, **own),
            limited_method=None
            if limited_method is None
            else LimitedMethod(OnLimitedProblem(limited_method), **own),
            nash_method=None if nash_method is None else NashMethod(nash_method, **own),
        )
        return
    backends: list[Backend] = []
    if cvxpy:
        backends.append(cvxpy_.describe(cvxpy.upper()) or CvxpyBackend(cvxpy.upper(), ["linear"]))
    if pyomo:
        unlisted = PyomoBackend(
            pyomo, ["linear"], gives_duals=False, integer_kinds=KINDS, program=pyomo
        )
        backends.append(pyomo_.describe(pyomo) or unlisted)
    # Where a built-in solver has this backend, reuse its options for quiet and for a time limit.
    built_in = {(own.language, own.name): own for solver in _BUILT_IN for own in solver.backends}
    backends = [built_in.get((backend.language, backend.name), backend) for backend in backends]
    kinds: list[Kind] = [KINDS[position(kind, KINDS, "kind of model")] for kind in models or ()]
    _REGISTERED[key] = Solver(
        key,
        tuple(
            replace(
                backend,
                kinds=kinds or backend.kinds,
                options=defaults,
                tolerances=backend.tolerances.without(defaults) if names is None else named,
                time_option=time_limit_option or backend.time_option,
                ticks_per_second=backend.ticks_per_second
                if time_limit_option in (None, backend.time_option)
                else None,
            )
            for backend in backends
        ),
    )


def find(name: str) -> Solver:
    solver = _REGISTERED.get(name) or _OPTIONAL.get(name) or _discovered(name)
    if solver is None and name == "search":
        raise SolverError(
            "search is only for steps, whole costs and a limit on changes. Choose auto."
        )
    if solver is None:
        names = [solver.name for solver in known() if is_installed(solver)]
        raise SolverError(
            f"There is no solver called {name!r}.{suggestion(name, _REGISTERED | _OPTIONAL)} "
            f"Installed: {listing(['auto', *names], most=30)}."
        )
    return solver


def known() -> list[Solver]:
    """The registered and optional solvers, and the others that CVXPY or Pyomo has installed."""
    listed = _REGISTERED | {name: find(name) for name in _OPTIONAL}
    others = {name.lower() for name in cvxpy_.installed()} | set(_LISTED_FROM_PYOMO)
    found = (_discovered(name) for name in sorted(others - listed.keys()))
    return [*listed.values(), *(solver for solver in found if solver and is_installed(solver))]


def registered() -> list[Solver]:
    return list(_REGISTERED.values())


def added(name: str) -> Solver | None:
    """The solver of this name, if the user registered it. Another process must `adopt` it."""
    return None if is_built_in(name) else _REGISTERED.get(name)


def adopt(solver: Solver | None) -> None:
    if solver:
        _REGISTERED[solver.name] = solver


def is_built_in(name: str) -> bool:
    return any(solver.name == name and not solver.is_optional for solver in _BUILT_IN)


def is_installed(solver: Solver) -> bool:
    return not solver.backends or any(backend.obstacle() is None for backend in solver.backends)


def _discovered(name: str) -> Solver | None:
    backends = (cvxpy_.describe(name.upper()), pyomo_.describe(name))
    return Solver(name, tuple(filter(None, backends))) if any(backends) else None
