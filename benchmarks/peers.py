"""The peers, written as their own users would write them. None checks its answer."""

import numpy as np
import ot
from scipy.optimize import root
from scipy.special import expit, logit


def lm_logistic(a: np.ndarray) -> object:
    """The paper's method: one handicap fixed, and an analytic Jacobian."""
    leads = logit(a)

    def payoffs(h: np.ndarray) -> np.ndarray:
        h = np.append(0, h)
        return expit(leads + h - h[:, None])

    def jacobian(h: np.ndarray) -> np.ndarray:
        f = payoffs(h)
        slopes = f * (1 - f) / len(a)
        return (slopes - np.diag(slopes.sum(axis=1)))[:, 1:]

    return root(
        lambda h: payoffs(h).mean(axis=1) - 0.5, np.zeros(len(a) - 1), jac=jacobian, method="lm"
    )


def lm_multiplicative(a: np.ndarray) -> object:
    height, width = a.shape

    def payoffs(h: np.ndarray) -> np.ndarray:
        h = np.exp(np.append(0, h))
        return a * h[height:] / h[:height, None]

    def residuals(h: np.ndarray) -> np.ndarray:
        f = payoffs(h)
        return np.append(f.mean(axis=1) - 1, 1 - f.mean(axis=0))

    def jacobian(h: np.ndarray) -> np.ndarray:
        f = payoffs(h)
        blocks = [[-np.diag(f.mean(axis=1)), f / width], [f.T / height, -np.diag(f.mean(axis=0))]]
        return np.block(blocks)[:, 1:]

    return root(residuals, np.zeros(height + width - 1), jac=jacobian, method="lm")


def pot_sinkhorn(a: np.ndarray) -> object:
    weights = np.full(len(a), 1 / len(a))
    return ot.sinkhorn(weights, weights, -np.log(a), 1.0, stopThr=1e-12, log=True)
