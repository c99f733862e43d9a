"""The solvers by name, and the way to add one."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from evenhand.models.base import KINDS, Kind
from evenhand.problems.errors import InputError, SolverError
from evenhand.problems.messages import listing, position, suggestion
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends import cvxpy_, pyomo_
from evenhand.solvers.backends.base import (
    Backend,
    LimitedMethod,
    Method,
    NashMethod,
    PatchMethod,
    Solver,
)
from evenhand.solvers.backends.built_in import SOLVERS
from evenhand.solvers.backends.cvxpy_ import CvxpyBackend
from evenhand.solvers.backends.options import Tolerances
from evenhand.solvers.backends.pyomo_ import PyomoBackend
from evenhand.solvers.backends.user_methods import OnChart, OnEquations, OnLimitedProblem

_REGISTERED = {solver.name: solver for solver in SOLVERS if not solver.is_optional}
_OPTIONAL = {solver.name: solver for solver in SOLVERS if solver.is_optional}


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
    patch_method: Callable[..., Any] | None = None,
) -> None:
    """Add a solver under `name`: a backend of CVXPY or Pyomo, or direct methods of your own.

    Registering a name again replaces it. The built-in names can't be replaced. A `method`,
    `limited_method` or `nash_method` with a parameter `on_iterate` is given a function to call with
    each iterate. A study then charges it only until the first that is accurate enough.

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
        patch_method: `patch_method(oracle, **options)`, for the task "patch" of a study. From
            the oracle's games it returns a handicap for each strategy, and may add a verdict
            on each.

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
    methods = (method, limited_method, nash_method, patch_method)
    has_method = any(one is not None for one in methods)
    if has_method != (cvxpy is None and pyomo is None):
        raise InputError("Give either a backend (cvxpy= or pyomo=) or a method=, but not both.")
    defaults = dict(options or {})
    names = [tolerance_options] if isinstance(tolerance_options, str) else tolerance_options
    named = Tolerances(tuple(names or ()))
    if has_method:
        own: dict[str, Any] = {"tolerances": named, "options": defaults}
        _REGISTERED[key] = Solver(
            key,
            method=None if method is None else Method(OnEquations(method), handicaps, **own),
            limited_method=None
            if limited_method is None
            else LimitedMethod(OnLimitedProblem(limited_method), **own),
            nash_method=None if nash_method is None else NashMethod(OnChart(nash_method), **own),
            patch_method=None if patch_method is None else PatchMethod(patch_method, **own),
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
    built_in = {(own.language, own.name): own for solver in SOLVERS for own in solver.backends}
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
    """List the registered and optional solvers, and any others that CVXPY or Pyomo has."""
    listed = _REGISTERED | {name: find(name) for name in _OPTIONAL}
    # Probing all of Pyomo's plugins would take seconds. Any other can still be named.
    others = {name.lower() for name in cvxpy_.installed()} | set(pyomo_.AMPL_PROGRAMS)
    found = (_discovered(name) for name in sorted(others - listed.keys()))
    return [*listed.values(), *(solver for solver in found if solver and is_installed(solver))]


def registered() -> list[Solver]:
    return list(_REGISTERED.values())


def added(name: str) -> Solver | None:
    """Return the solver of this name if the user added it. Other processes `adopt` it."""
    return None if is_built_in(name) else _REGISTERED.get(name)


def adopt(solver: Solver | None) -> None:
    if solver:
        _REGISTERED[solver.name] = solver


def is_built_in(name: str) -> bool:
    return any(solver.name == name and not solver.is_optional for solver in SOLVERS)


def is_installed(solver: Solver) -> bool:
    return not solver.backends or any(backend.obstacle() is None for backend in solver.backends)


def _discovered(name: str) -> Solver | None:
    backends = (cvxpy_.describe(name.upper()), pyomo_.describe(name))
    return Solver(name, tuple(filter(None, backends))) if any(backends) else None
