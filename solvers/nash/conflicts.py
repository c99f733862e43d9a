"""The proof that constraints leave a side no mix."""

from evenhand.models.base import languages
from evenhand.problems.errors import NoSolutionError
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats
from evenhand.problems.play_constraints import SIDE_WORDS, AllowedMixes, Side
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.nash.solve import solve_nash

_MOST_EXACT_CELLS = 2_500


def check_some_mix(
    side: Side,
    allowed: AllowedMixes,
    settings: Settings,
    choices: Floats | None = None,
    where: str = "",
) -> None:
    """Raise if some weighted sum of the constraints is violated by every strategy (Farkas).

    The weights are an optimal mix in the game of the constraints against the strategies.
    `choices` are mixes that take the strategies' place.
    """
    matrix = allowed.loosened if choices is None else allowed.loosened @ choices.T
    solver = "simplex" if matrix.size <= _MOST_EXACT_CELLS else "auto"
    own = Settings(solver, {}, settings.time_limit, verbose=False, refine=True)
    weights = solve_nash(matrix, languages(None), own).equilibrium.x
    if not (weights @ matrix).min() > 0:
        return
    owners = (owner for owner, weight in zip(allowed.owners, weights, strict=True) if weight > 0)
    at_fault = list(dict.fromkeys(filter(None, owners)))
    names = list(dict.fromkeys(name for one in at_fault for name, _ in one.terms))
    raise NoSolutionError(
        f"No mix of the {SIDE_WORDS[side]} player meets {listing(map(str, at_fault))}{where}. "
        f"Play rates are at least 0 and sum to 1. Loosen or drop "
        f"{'it' if len(at_fault) == 1 else 'one of these'}.",
        rows=names if side == "row" else (),
        cols=names if side == "col" else (),
        limits=[one.words for one in at_fault],
    )
