"""Proofs that no handicaps can balance a game.

Take some rows R and some columns C. The weighted sum of R's advantages and C's advantages holds
only the cells between that group and the rest, since the cells within it cancel. If the sum stays
above 0 however hard the group is nerfed, or below 0 however much it is buffed, the game has no
solution. For one-parameter handicaps the converse holds too, and a maximum flow finds the group.
The flow only proposes: each proof is checked on the chart itself.

One fault often gives several proofs: whoever always loses to an unbeaten strategy may be too weak.
The error names the smallest group that is found, and among those the one with the largest sum.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import NoSolutionError
from evenhand.problems.messages import listing
from evenhand.problems.numeric import EPSILON, Floats, Mask, strips
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.direct import newton

_TIE = 16 * EPSILON  # Weights such as 0.1 + 0.2 and 0.3 are meant to be equal.
_MOST_CANDIDATES = 32
_MOST_TO_MINIMIZE = 16  # Each member that a group loses costs a proof for every other.
_MOST_FLOW_CELLS = 10_000  # A flow can take minutes on a large chart, so it is the last resort.
_TRIAL_STEPS = 20


@dataclass(frozen=True, eq=False)
class _StuckGroup:
    slots: Mask
    too_strong: bool

    @property
    def size(self) -> int:
        return int(self.slots.sum())


@dataclass(frozen=True, eq=False)
class _Proof:
    group: _StuckGroup
    margin: float  # The weighted sum that stays, and so the group's share of the fault.
    in_limit: bool  # Whether only infinite handicaps would balance the group.


def _clearest(proofs: Iterable[_Proof]) -> _Proof | None:
    """Return the proof with the smallest group, and among those the largest margin."""

    def rank(proof: _Proof) -> tuple[int, bool, float]:
        margin = 0 if proof.in_limit else float(f"{proof.margin:.9g}")  # Rounding breaks no tie.
        return proof.group.size, proof.in_limit, -margin

    return min(proofs, key=rank, default=None)


def check_solvable(problem: BalanceProblem) -> None:
    """Raise `NoSolutionError` if the game balances never, or only in the limit."""
    # Quick proofs that balance exists spare most games the search for a stuck group.
    if problem.reach[0][1] < problem.value < problem.reach[1][0]:
        return  # The constant chart is within reach.
    if _has_few_zeros(problem):
        return
    levels = _trial_levels(problem)
    if levels is not None and _has_room(problem, levels):
        return
    low, high = problem.function.reach(problem.game.payoffs)
    low, high = low - problem.value, high - problem.value
    _check_each_strategy(problem, low, high)
    played = np.ix_(problem.row_weights > 0, problem.col_weights > 0)
    problem, low, high = problem.played, low[played], high[played]
    if problem.function.scales_chart and low.size > _MOST_FLOW_CELLS:
        _check_groups(problem, _sparsest_rows(problem), low, high)
    if levels is not None and low.size > _MOST_FLOW_CELLS:
        _check_groups(problem, _most_nerfed(problem, levels, low, high), low, high)
    _check_groups(problem, _flow_candidates(problem, low, high), low, high)


def _check_groups(
    problem: BalanceProblem, groups: Iterator[_StuckGroup], low: Floats, high: Floats
) -> None:
    simplest_first = sorted(groups, key=lambda group: (group.size, not group.too_strong))
    for _, equals in groupby(simplest_first[:_MOST_CANDIDATES], key=lambda group: group.size):
        proofs = filter(None, (_proof(problem, group, low, high) for group in equals))
        if proof := _clearest(proofs):
            raise _explained(problem, _minimized(problem, proof, low, high))


def _minimized(problem: BalanceProblem, proof: _Proof, low: Floats, high: Floats) -> _Proof:
    """Return a proof with a smaller group: the complement, or one without needless members."""
    slots, too_strong = proof.group.slots, proof.group.too_strong
    smaller = [_StuckGroup(~slots, not too_strong)] if slots.mean() > 0.5 else []
    if 1 < slots.sum() <= _MOST_TO_MINIMIZE:
        each = np.arange(problem.size)
        smaller += [_StuckGroup(slots & (each != slot), too_strong) for slot in each[slots]]
    proofs = filter(None, (_proof(problem, one, low, high) for one in smaller))
    better = _clearest(one for one in proofs if proof.in_limit or not one.in_limit)
    return _minimized(problem, better, low, high) if better else proof


def _check_each_strategy(problem: BalanceProblem, low: Floats, high: Floats) -> None:
    """Try each strategy as a group of its own. This covers those of weight 0."""
    wr, wc = problem.row_weights, problem.col_weights
    if problem.symmetric:  # A mirror match stays even.
        mirror = problem.row_slots[:, None] == problem.col_slots
        low, high = np.where(mirror, 0, low), np.where(mirror, 0, high)

    def mean(of_rows: Floats, of_cols: Floats) -> Floats:
        return problem.by_slot(of_rows[:, wc > 0] @ wc[wc > 0], wr[wr > 0] @ of_cols[wr > 0])

    movable = problem.movable.astype(float)
    moves = mean(movable, movable) > 0
    proofs = []
    for too_strong, cells in ((False, (-high, low)), (True, (low, -high))):
        margins = mean(*cells)
        slack = _TIE * mean(*(np.abs(np.nan_to_num(side, neginf=0)) for side in cells))
        for slot in np.flatnonzero(np.where(moves, margins >= -slack, margins > slack)):
            group, margin = _StuckGroup(np.arange(problem.size) == slot, too_strong), margins[slot]
            proofs.append(_Proof(group, margin * problem.weights[slot], margin <= slack[slot]))
    if proof := _clearest(proofs):
        raise _explained(problem, proof)


def _sparsest_rows(problem: BalanceProblem) -> Iterator[_StuckGroup]:
    """Yield as candidates the k rows with the most zeros, and the columns that they can hurt."""
    order = np.argsort(problem.movable @ problem.col_weights)
    hurt = np.logical_or.accumulate(problem.movable[order])
    margins = problem.row_weights[order].cumsum() - hurt @ problem.col_weights
    for last in np.flatnonzero(margins[:-1] > -1e-9)[:_MOST_CANDIDATES]:
        rows = np.isin(problem.row_slots, order[: last + 1])
        yield _smaller_part(np.concatenate([rows, hurt[last]]), too_strong=False)


def _most_nerfed(
    problem: BalanceProblem, levels: Floats, low: Floats, high: Floats
) -> Iterator[_StuckGroup]:
    """Yield as candidates the k highest levels, since Newton nerfs a stuck group for ever."""
    rank = np.argsort(np.argsort(-levels))
    w = np.outer(problem.row_weights, problem.col_weights) / problem.scale
    far, row_is_higher = 1e6 * problem.scale, np.less(*problem.sides(rank.astype(float)))
    # A cell joins the sum with the first of its two strategies, and leaves with the second.
    terms = w * np.where(row_is_higher, low, high).clip(-far, far)
    margins = np.bincount(rank[problem.row_slots], terms.sum(axis=1), problem.size)
    margins -= np.bincount(rank[problem.col_slots], terms.sum(axis=0), problem.size)
    for last in np.flatnonzero(margins.cumsum()[:-1] > -1e-9):
        yield _smaller_part(rank <= last, too_strong=True)


def _smaller_part(slots: Mask, too_strong: bool) -> _StuckGroup:
    """Return the group or its complement. If a group is too strong, the rest are too weak."""
    if slots.mean() <= 0.5:
        return _StuckGroup(slots, too_strong)
    return _StuckGroup(~slots, not too_strong)


def _flow_candidates(problem: BalanceProblem, low: Floats, high: Floats) -> Iterator[_StuckGroup]:
    """Yield as candidates the minimum cuts of a maximum flow."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order, connected_components

    from evenhand.solvers.balance.diagnostics.max_flow import spare_capacity

    # Put each cell as near the value as it goes. A flow along a cell then lowers it.
    w = np.outer(problem.row_weights, problem.col_weights) / problem.scale
    nearest = np.clip(0, low, high)
    supply = problem.by_slot((w * nearest).sum(axis=1), -(w * nearest).sum(axis=0))
    edges = problem.movable
    if problem.symmetric:
        edges = edges & (problem.row_slots[:, None] < problem.col_slots)
    i, j = np.nonzero(edges)
    tails, heads = problem.row_slots[i], problem.col_slots[j]
    down, up, supply = spare_capacity(
        tails,
        heads,
        (w * (nearest - low))[edges],
        (w * (high - nearest))[edges],
        supply,
        precision=EPSILON * float(problem.weights.min()),
    )
    dust = 8 * EPSILON * np.minimum(problem.weights[tails], problem.weights[heads])
    for threshold in (dust, np.full(len(dust), _TIE)):
        starts = np.concatenate([tails[down > threshold], heads[up > threshold]])
        ends = np.concatenate([heads[down > threshold], tails[up > threshold]])
        graph = csr_array((np.ones(len(starts)), (starts, ends)), shape=(problem.size,) * 2)
        count, parts = connected_components(graph, connection="strong")
        # A part is suspect if it has supply left over, or a cell at its bound leads into it.
        crossing = parts[tails] != parts[heads]
        suspect = np.abs(np.bincount(parts, supply)) > _TIE * np.bincount(parts, problem.weights)
        suspect[parts[tails[crossing]]] = suspect[parts[heads[crossing]]] = True
        left_over = np.bincount(parts, supply, count)
        representatives = np.unique(parts, return_index=True)[1]
        for too_strong, arcs, outward in ((True, graph, starts), (False, graph.T, ends)):
            is_closed = np.ones(count, bool)
            is_closed[parts[outward[parts[starts] != parts[ends]]]] = False
            excess = left_over if too_strong else -left_over
            chosen = np.flatnonzero(suspect & (excess >= -_TIE) & (is_closed | (excess > _TIE)))
            for slot in representatives[chosen[:_MOST_CANDIDATES]]:
                reached = breadth_first_order(arcs, slot, return_predecessors=False)
                yield _StuckGroup(np.isin(np.arange(problem.size), reached), too_strong)


def _proof(problem: BalanceProblem, group: _StuckGroup, low: Floats, high: Floats) -> _Proof | None:
    """Check the group's inequality on the chart. Return None if it proves nothing."""
    rows, cols = group.slots[problem.row_slots], group.slots[problem.col_slots]
    w = np.outer(problem.row_weights, problem.col_weights)
    as_rows, as_cols = np.ix_(rows, ~cols), np.ix_(~rows, cols)
    of_rows, of_cols = (low, -high) if group.too_strong else (-high, low)
    terms = np.concatenate([(w * of_rows)[as_rows].ravel(), (w * of_cols)[as_cols].ravel()])
    margin, slack = terms.sum(), _TIE * np.abs(terms).sum()
    if not np.isfinite(margin):
        return None
    if margin > slack:
        return _Proof(group, margin, in_limit=False)
    moves = problem.movable[as_rows].any() or problem.movable[as_cols].any()
    return _Proof(group, margin, in_limit=True) if moves and margin >= -slack else None


def _explained(problem: BalanceProblem, proof: _Proof) -> NoSolutionError:
    group, in_limit = proof.group, proof.in_limit
    if problem.function.scales_chart:
        return _explained_by_zeros(problem, group, in_limit)
    names = [problem.names[slot] for slot in np.flatnonzero(group.slots)]
    verb, it = ("stays", "it is") if len(names) == 1 else ("stay, as a group,", "they are")
    fault = f"too strong however much {it} nerfed"
    if not group.too_strong:
        fault = f"too weak however much {it} buffed"
    limit = " Only an infinite handicap would close that gap." if in_limit else ""
    return NoSolutionError(
        f"{listing(names)} {verb} {fault}, because of matchups that handicaps can't move far "
        f"enough, such as sure wins and sure losses.{limit} Soften those matchups, or change the "
        "target weights.",
        *problem.members(group.slots),
    )


def _explained_by_zeros(
    problem: BalanceProblem, group: _StuckGroup, in_limit: bool
) -> NoSolutionError:
    """Return the error for a multiplicative chart, in terms of who can hurt whom.

    A group is too strong if only its rows hurt its columns, and too weak if they hurt no other.
    """
    rows, cols = problem.members(group.slots)
    row_weight = problem.row_weights[group.slots[problem.row_slots]].sum()
    col_weight = problem.col_weights[group.slots[problem.col_slots]].sum()
    need = "more than" if in_limit else "at least"
    if not rows:
        cause = f"Nothing that is played can hurt {listing(cols)}."
    elif not cols:
        cause = f"{listing(rows)} can hurt nothing that is played."
    elif group.too_strong:
        cause = (
            f"Only {listing(rows)} can hurt {listing(cols)}, and "
            f"{'it has' if len(rows) == 1 else 'they have'} too little weight: {row_weight:.4g} "
            f"of the rows, where {need} {col_weight:.4g} is needed."
        )
    else:
        cause = (
            f"{listing(rows)} can hurt only {listing(cols)}, which "
            f"{'has' if len(cols) == 1 else 'have'} too little weight: {col_weight:.4g} of the "
            f"columns, where {need} {row_weight:.4g} is needed."
        )
    limit = " Equal weights would do only in the limit of infinite handicaps." if in_limit else ""
    return NoSolutionError(
        f"{cause}{limit} Change the target weights, or raise a cell from 0.", rows, cols
    )


def _has_few_zeros(problem: BalanceProblem) -> bool:
    """Return whether a multiplicative chart has too few zeros to be stuck.

    It is stuck only on a rectangle of zeros whose two sides weigh 1 together. Each row of such a
    rectangle has at least the weight of its columns in zeros.
    """
    if not problem.function.scales_chart or not problem.weights.all():
        return False
    a = problem.game.payoffs
    zeros = np.concatenate([(a[rows] == 0) @ problem.col_weights for rows in strips(a.shape)])
    most_first = np.argsort(-zeros)[: np.count_nonzero(zeros)]
    heaviest = zeros[most_first] + problem.row_weights[most_first].cumsum()
    return bool(heaviest.max(initial=0) < 1 - 1e-9)


def _trial_levels(problem: BalanceProblem) -> Floats | None:
    """Return the levels after a few Newton steps, or None if those could prove nothing."""
    function = problem.function
    if not (function.one_parameter and function.has_exact_formulas and problem.weights.all()):
        return None
    return newton.solve(problem, Clock("The existence test", None), max_iter=_TRIAL_STEPS)


def _has_room(problem: BalanceProblem, levels: Floats) -> bool:
    """Return whether these nearly balanced levels prove that exact balance exists.

    The imbalance that is left can be absorbed by the cells of any spanning tree. If cells that can
    each still move by that much join all strategies, a balanced chart is strictly within reach.
    """
    imbalance = problem.weights @ np.abs(problem.residuals(levels)) + 16 * EPSILON
    roomy = np.empty(problem.game.payoffs.shape, bool)
    for rows, payoffs in problem.payoff_strips(levels):
        low, high = problem.function.reach(problem.game.payoffs[rows])
        room = np.minimum(payoffs - low, high - payoffs) * problem.col_weights / problem.scale
        roomy[rows] = room * problem.row_weights[rows, None] > 4 * imbalance
    return not problem.joined_by(roomy).any()
