"""Options in the types that each solver wants, and errors for those that it would ignore."""

import re
from collections.abc import Mapping
from importlib import import_module
from numbers import Real
from typing import Any

Options = dict[str, Any]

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


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def whole_as_ints(options: Mapping[str, Any]) -> Options:
    """For a solver that takes an int for a float, but not 1e3 for an int."""
    return {
        name: int(value) if is_number(value) and abs(value) < 2**31 and value % 1 == 0 else value
        for name, value in options.items()
    }


def as_flags(options: Mapping[str, Any]) -> Options:
    """For a program whose switches take no value."""
    given = whole_as_ints(options).items()
    return {name: "" if value is True else value for name, value in given if value is not False}


def for_highs(options: Mapping[str, Any]) -> Options:
    """Pyomo ignores an option that HiGHS refuses, and under CVXPY HiGHS prints its refusal."""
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
    """CVXOPT, through which CVXPY reaches GLPK, drops a name or a value that it does not know."""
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
    """GLPK ends the whole process over a number that is out of range."""
    if name.startswith("tol_"):
        fits = 0 < value < 1
    else:
        fits = name.startswith("obj_") or (name == "out_frq") <= value < 2**31
    if not fits:
        raise ValueError(f"{name}={value} is out of range")


def _number(name: str, value: Any, kind: type) -> Any:
    if not is_number(value) or (kind is int and value % 1 != 0):
        raise ValueError(f"{name} is {value!r}, not a {'whole ' * (kind is int)}number")
    return kind(value)
