"""Limits that contradict each other: a proof, and a smallest set of them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, linprog, milp
from scipy.sparse import bmat, csr_array, identity

from evenhand.problems.errors import NoSolutionError
from evenhand.problems.limits.constraints import TOLERANCE, AnyRule, CellRule, Rules
from evenhand.problems.limits.expressions import Rule
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.stdout import silence

_MOST_LINES_TO_MINIMIZE = 2000


def check_consistent(rules: Rules) -> None:
    """Raise `NoSolutionError` if the linear rules and budgets can't all hold."""
    if (multipliers := _proof(rules)) is None:
        return
    found = _owners(rules, multipliers)
    if len(found) > 2 and len(multipliers) <= _MOST_LINES_TO_MINIMIZE:
        fewer = _fewest(rules, len(found))
        found = fewer if fewer and _proof(rules.only(fewer)) is not None else found
    raise conflict(rules, irreducible(found, lambda kept: _proof(rules.only(kept)) is not None))


def irreducible(
    items: Sequence[AnyRule], is_impossible: Callable[[list[AnyRule]], bool]
) -> list[AnyRule]:
    """Drop rules, in ever smaller runs, for as long as the rest are still impossible."""
    kept, run = list(items), max(len(items) // 2, 1)
    while run:
        first = 0
        while first < len(kept):
            rest = kept[:first] + kept[first + run :]
            if rest and is_impossible(rest):
                kept = rest
            else:
                first += run
        run //= 2
    return kept


def conflict(rules: Rules, items: Sequence[AnyRule], scope: str = "") -> NoSolutionError:
    knobs = rules.knobs
    at_fault = [knob for item in items if isinstance(item, Rule) for knob in item.terms]
    for item in items:
        if isinstance(item, CellRule):
            at_fault += [
                int(knobs.problem.row_slots[item.row]),
                int(knobs.problem.col_slots[item.col]),
            ]
    at_fault = sorted(set(at_fault))
    rows, cols = (
        [knobs.names[k] for k in at_fault if knobs.sides[k] != other] for other in ("col", "row")
    )
    texts = list(dict.fromkeys(item.text for item in items))
    message = f"These limits can't all hold{scope}: {listing(texts, 20)}. Loosen or remove one."
    if len(texts) == 1:
        message = f"This limit can't hold{scope}: {texts[0]}. Loosen or remove it."
    return NoSolutionError(message, rows, cols)


def _proof(rules: Rules) -> Floats | None:
    """Multipliers with which the lines sum to 0 ≤ a negative number (Farkas), checked here."""
    bound = rules.polytope.bound
    if not (bound < 0).any() or (rules.is_box and np.less_equal(*rules.box).all()):
        return None
    matrix = rules.polytope.matrix
    found = linprog(
        np.clip(bound, -1e15, 1e15),
        A_eq=np.vstack([matrix.T, np.ones(len(bound))]),
        b_eq=np.append(np.zeros(matrix.shape[1]), 1),
        options={"dual_feasibility_tolerance": 1e-10},
    )
    if found.x is None:
        return None
    y: Floats = np.maximum(found.x, 0)
    is_proof = np.abs(y @ matrix).max() <= 1e-12 and y @ bound < -TOLERANCE - 1e-12 * y @ np.abs(
        bound
    )
    return y if is_proof else None


def _owners(rules: Rules, multipliers: Floats) -> list[AnyRule]:
    owners = rules.polytope.owners[multipliers > 1e-9]
    return [rules.items[owner] for owner in np.unique(owners[owners >= 0])]


@silence()
def _fewest(rules: Rules, to_beat: int) -> list[AnyRule]:
    """Look for a proof that needs fewer rules, as a MILP with a switch for each line."""
    polytope = rules.polytope
    lines, counted = len(polytope.bound), 1.0 * (polytope.owners >= 0)
    sums = csr_array(np.vstack([polytope.matrix.T, np.ones(lines), polytope.bound]))
    zeros = np.zeros(polytope.matrix.shape[1])
    blocks: Any = [
        [sums, None],
        [identity(lines), -identity(lines)],
        [None, csr_array(counted[None])],
    ]
    found = milp(
        np.append(np.zeros(lines), counted),
        constraints=LinearConstraint(
            bmat(blocks),
            [*zeros, 1, -np.inf, *[-np.inf] * lines, 0],
            [*zeros, 1, -1e-5, *[0] * lines, to_beat - 1],
        ),
        integrality=np.repeat([0, 1], lines),
        bounds=Bounds(0, 1),
        options={"node_limit": 200, "time_limit": 3},
    )
    return [] if found.x is None else _owners(rules, found.x[:lines])
