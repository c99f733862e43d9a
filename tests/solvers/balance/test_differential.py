"""A slice of the cases that `python tests/support/differential.py 5000` runs."""

import pytest
from differential import check


# The later ones have short steps along a limit, saturated payoffs, or a nearly singular LP.
@pytest.mark.parametrize("seed", [*range(40), 59, 235, 605, 607, 719, 1130, 2125])
def test_every_claim_stands_up_to_independent_methods(seed):
    assert check(seed) in ("balanced", "closest", "closest, proved", "conflict", "impossible")
