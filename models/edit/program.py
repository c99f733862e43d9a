"""The model of cell edits as arrays, for both languages:

    minimize    Σ_k price_k·|d_k − start_k|
    subject to  (lead + S·d)_s − side_s·v = 0          for each played strategy s
                (lead + S·d)_s − side_s·v ≤ −margin    for each other one
                low ≤ d ≤ high

d_k is the change of a cell, or in a symmetric game of a pair of opposite cells, and v the value.
side_s is 1 for a row and −1 for a column. `start` is 0, except while ties are being broken.

Many edits cost the least. The gentlest of them has the least largest change:

    minimize    largest
    subject to  the same,   |d_k| ≤ largest,   Σ_k price_k·|d_k| ≤ cutoff

With levels, each cell picks one of its steps, and pays its price unless that step is 0:

    minimize    Σ_c cost_c·pick_c
    subject to  the same,   d_k = Σ_c step_c·pick_c,   Σ_c pick_c = 1   over the c of cell k
                Σ_c cost_c·pick_c ≤ cutoff,   pick binary
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy.sparse import csr_array

from evenhand.problems.numeric import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Cut:
    """Some line of G·d must reach its floor. Where there are several, binaries choose it."""

    G: csr_array
    floors: Floats
    slack: float = 0  # No line can miss its floor by more.


@dataclass(frozen=True, eq=False)
class Choices:
    owners: Ints  # The k of each choice.
    steps: Floats
    costs: Floats

    @cached_property
    def members(self) -> csr_array:
        return csr_array((np.ones(len(self.owners)), (self.owners, np.arange(len(self.owners)))))


@dataclass(frozen=True, eq=False)
class EditProgram:
    lead: Floats
    S: csr_array
    side: Floats
    is_played: Mask
    margin: float
    value: float | None
    low: Floats
    high: Floats
    prices: Floats
    start: Floats
    choices: Choices | None
    cuts: tuple[Cut, ...] = ()
    cutoff: float = np.inf
    minimizes_largest: bool = False
    is_relaxed: bool = False  # Then picks may be fractions.


class DeclaredEdit(Protocol):
    native: Any

    def changes(self) -> Floats:
        """After a solve: d."""

    def cost(self) -> float:
        """After a solve: the objective."""
