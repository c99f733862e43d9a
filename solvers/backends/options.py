"""Options in the types that each solver wants, and errors for those that it would ignore."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from numbers import Real
from typing import Any

Options = dict[str, Any]

_INT_LIMIT = 2**31  # Solvers hold whole options in 32 bits.

# IPOPT can't be asked for an option's type. All its other numbers are floats.
_IPOPT_INTEGERS = re.compile(
    r"\w*(print_level|_iter|_iters|_steps|_trigger|_nemin|_block_size|_pivot_order|_msglvl)"
    r"|derivative_test_first_index|limited_memory_max_\w+|max_filter_resets|max_soc|soc_method"
    r"|num_linear_variables|watchdog_trial_iter_max|ma57_(node_amalgamation|small_pivot_flag)"
    r"|ma77_(buffer_[ln]page|file_size|maxstore)|mumps_(mem_percent|mpi_communicator|\w*scaling)"
    r"|pardiso(mkl)?_(iter_coarse_size|iter_max_\w+|max_droptol_corrections)"
    r"|wsmp_(num_threads|ordering_option2?|scaling|write_matrix_iteration)"
)
_GLPK_NUMBERS = {
    **dict.fromkeys(("it_lim", "tm_lim", "out_frq", "out_dly"), int),
    **dict.fromkeys(("tol_bnd", "tol_dj", "tol_piv", "tol_int", "tol_obj"), float),
    **dict.fromkeys(("obj_ll", "obj_ul", "mip_gap"), float),
}
_GLPK_SWITCHES = ("presolve", "binarize", "fp_heur", "gmi_cuts", "mir_cuts", "cov_cuts", "clq_cuts")
_GLPK_CHOICES = {
    **dict.fromkeys(_GLPK_SWITCHES, ("GLP_ON", "GLP_OFF")),
    "msg_lev": ("GLP_MSG_OFF", "GLP_MSG_ERR", "GLP_MSG_ON", "GLP_MSG_ALL"),
    "meth": ("GLP_PRIMAL", "GLP_DUAL", "GLP_DUALP"),
    "pricing": ("GLP_PT_STD", "GLP_PT_PSE"),
    "r_test": ("GLP_RT_STD", "GLP_RT_HAR"),
    "br_tech": ("GLP_BR_FFV", "GLP_BR_LFV", "GLP_BR_MFV", "GLP_BR_DTH", "GLP_BR_PCH"),
    "bt_tech": ("GLP_BT_DFS", "GLP_BT_BFS", "GLP_BT_BLB", "GLP_BT_BPH"),
    "pp_tech": ("GLP_PP_NONE", "GLP_PP_ROOT", "GLP_PP_ALL"),
}


@dataclass(frozen=True)
class Tolerances:
    """The options that say how accurate a solver is to be, under its own names."""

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


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def whole_as_ints(options: Mapping[str, Any]) -> Options:
    """Make whole numbers ints, for a solver that takes 1 for a float but not 1e3 for an int."""
    return {
        name: int(value)
        if is_number(value) and abs(value) < _INT_LIMIT and value % 1 == 0
        else value
        for name, value in options.items()
    }


def as_flags(options: Mapping[str, Any]) -> Options:
    """Convert options for a program whose switches take no value."""
    given = whole_as_ints(options).items()
    return {name: "" if value is True else value for name, value in given if value is not False}


def for_highs(options: Mapping[str, Any]) -> Options:
    """Raise for an option that HiGHS refuses, which Pyomo would ignore and CVXPY only print."""
    highspy = import_module("highspy")
    highs, typed = highspy.Highs(), whole_as_ints(options)
    for name, value in typed.items():
        highs.setOptionValue("output_flag", False)
        if highs.setOptionValue(name, value) == highspy.HighsStatus.kError:
            raise ValueError(f"HiGHS refuses the option {name}={value}")
    return typed


def for_ipopt(options: Mapping[str, Any]) -> Options:
    typed = dict(options)
    for name, value in options.items():
        if isinstance(value, bool):
            typed[name] = "yes" if value else "no"
        elif is_number(value):
            typed[name] = _number(name, value, int if _IPOPT_INTEGERS.fullmatch(name) else float)
    return typed


def for_glpk(options: Mapping[str, Any]) -> Options:
    """Raise for an unknown name or value, which CVXOPT would drop on its way to GLPK."""
    typed = dict(options)
    for name, value in options.items():
        if name in _GLPK_NUMBERS:
            typed[name] = _number(name, value, _GLPK_NUMBERS[name])
            _check_glpk_range(name, typed[name])
        elif name not in _GLPK_CHOICES:
            raise ValueError(f"GLPK has no option {name} under CVXPY")
        elif name in _GLPK_SWITCHES and isinstance(value, bool):
            typed[name] = "GLP_ON" if value else "GLP_OFF"
        elif value not in _GLPK_CHOICES[name]:
            raise ValueError(f"{name} is {value!r}, not one of {', '.join(_GLPK_CHOICES[name])}")
    return typed


def _check_glpk_range(name: str, value: float) -> None:
    """Raise for a number that is out of range, over which GLPK would end the whole process."""
    if name.startswith("tol_"):
        fits = 0 < value < 1
    else:
        least = 1 if name == "out_frq" else 0
        fits = name.startswith("obj_") or least <= value < _INT_LIMIT
    if not fits:
        raise ValueError(f"{name}={value} is out of range")


def _number(name: str, value: Any, kind: type) -> Any:
    if not is_number(value) or (kind is int and value % 1 != 0):
        wanted = "whole number" if kind is int else "number"
        raise ValueError(f"{name} is {value!r}, not a {wanted}")
    return kind(value)
