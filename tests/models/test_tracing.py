import numpy as np
import pyomo.environ as pyo
import pytest
import scipy.special

import evenhand as eh
from evenhand.models.translate import numpy_to_pyomo


def in_pyomo(function, at):
    x = pyo.Var(initialize=at)
    x.construct()
    wrapped = eh.OneParameter(lambda a, d: function(d))
    return pyo.value(numpy_to_pyomo.traced_payoff(wrapped, 1.0, 0.0, x))


@pytest.mark.parametrize("name", sorted(numpy_to_pyomo._IN_PYOMO.keys() - {"where", "clip"}))
def test_pyomo_computes_what_numpy_does(name):
    ufunc = getattr(np, name, None) or getattr(scipy.special, name)
    others = [0.4] * (ufunc.nin - 1)
    for at in (0.3, 0.7):
        assert in_pyomo(lambda d: ufunc(d, *others), at) == pytest.approx(ufunc(at, *others))


@pytest.mark.parametrize("at", [-2, -0.5, 0.5, 2])
def test_branches(at):
    def function(d):
        d += 0.25
        return np.where(d > 0, np.clip(d, 0, 1), np.sign(d) * abs(d) ** 0.5)

    assert in_pyomo(function, at) == pytest.approx(function(np.float64(at)))


@pytest.mark.parametrize(
    ("function", "message"), [(lambda d: d if d > 0 else 0, "np.where"), (np.floor, "no floor")]
)
def test_what_cannot_be_traced(function, message):
    with pytest.raises(eh.SolverError, match=message):
        in_pyomo(function, 1.0)
