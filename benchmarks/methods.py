"""The peers that pip installs, as registered methods. Running this file registers them."""

from typing import Any

import nashpy
import numpy as np
import ot
from scipy.optimize import root

import evenhand as eh


def by_nashpy(chart: np.ndarray) -> Any:
    return nashpy.Game(chart).linear_program()


def by_pot(equations: Any, stopThr: float = 1e-12) -> np.ndarray:
    """POT scales a kernel to given sums: here the chart, with each cell weighted by its play."""
    x, y = np.split(equations.weights, [len(equations.chart)])
    with np.errstate(divide="ignore"):
        costs = -np.log(np.outer(x, y) * equations.chart / equations.value)
    _, found = ot.sinkhorn(
        x, y, costs, 1.0, stopThr=stopThr, numItermax=10**5, log=True, warn=False
    )
    return np.log(np.concatenate([1 / found["u"], found["v"]]))


def by_lm(equations: Any, xtol: float = 1e-12, ftol: float = 1e-12) -> np.ndarray:
    """The paper's method: Levenberg-Marquardt, with the first handicap fixed."""

    def levels(free: np.ndarray) -> np.ndarray:
        return np.append(equations.start[0], free)

    found = root(
        lambda free: equations.residuals(levels(free)),
        equations.start[1:],
        jac=lambda free: equations.jacobian(levels(free))[:, 1:],
        method="lm",
        options={"xtol": xtol, "ftol": ftol},
    )
    return levels(found.x)


eh.register_solver("nashpy", nash_method=by_nashpy)
eh.register_solver(
    "pot", method=by_pot, handicaps=["multiplicative"], tolerance_options=["stopThr"]
)
eh.register_solver("scipy-lm", method=by_lm, tolerance_options=["xtol", "ftol"])
