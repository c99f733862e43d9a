"""A slice of the cases that `python tests/support/differential.py 5000` runs."""

import pytest
from differential import check


# 59 and 235 once stalled along a limit.
@pytest.mark.parametrize("seed", [*range(40), 59, 235])
def test_every_claim_stands_up_to_independent_methods(seed):
    assert check(seed) in ("balanced", "closest", "closest, proved", "conflict", "impossible")
