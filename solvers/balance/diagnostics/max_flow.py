"""Maximum flow with real capacities, on SciPy's integer solver."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow

from evenhand.problems.numeric import Floats, Ints

_UNITS = 2**29  # SciPy counts in 32 bits, and adds the capacities of opposite arcs.
_MOST_ROUNDS = 12


def spare_capacity(
    tails: Ints, heads: Ints, forward: Floats, backward: Floats, supply: Floats, precision: float
) -> tuple[Floats, Floats, Floats]:
    """Carry as much of the supply to the demand (negative supply) as the edges allow.

    Each edge has a capacity in each direction, and no two edges join the same nodes. Returns the
    capacities and the supply that are left. Every round carries what the last one rounded off.
    """
    size = len(supply)
    nodes, source, sink = np.arange(size), np.full(size, size), np.full(size, size + 1)
    arcs = (
        np.concatenate([tails, heads, source, nodes]),
        np.concatenate([heads, tails, nodes, sink]),
    )
    bound = float(np.maximum(supply, 0).sum())
    for _ in range(_MOST_ROUNDS):
        if bound <= precision:
            break
        unit = bound / _UNITS
        capacities = np.clip(np.concatenate([forward, backward, supply, -supply]), 0, bound) / unit
        network = csr_array((capacities.astype(np.int32), arcs), shape=(size + 2, size + 2))
        network.eliminate_zeros()
        flow = maximum_flow(network, size, size + 1).flow
        carried = unit * np.asarray(flow[arcs]).ravel()
        along, _, from_source, to_sink = np.split(carried, np.cumsum([len(tails)] * 2 + [size]))
        forward, backward = forward - along, backward + along
        supply = supply - from_source + to_sink
        bound = min(float(np.maximum(supply, 0).sum()), unit * len(capacities))
    return forward, backward, supply
