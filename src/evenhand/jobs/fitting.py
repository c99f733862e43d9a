"""The chart that a job works on: wherever games were counted, the one that is fitted to them."""

from typing import Any

import numpy as np

from evenhand.jobs.memory import kept_chart
from evenhand.problems.errors import InputError
from evenhand.problems.game import Game, as_game, fit_of, has_games
from evenhand.problems.options import option
from evenhand.reading.options import Options
from evenhand.solvers.progress import activity


def fitted(given: Any, as_observed: bool = False) -> Game:
    """Return the game with its fitted chart, or as it is if there is nothing to fit."""
    game = as_game(given)
    if as_observed or not has_games(game) or fit_of(game):
        return game
    from evenhand.reading.fitting import fitted_game  # It loads SciPy.

    reading = game._reading or {}
    options = {key: reading[key] for key in ("prior", "min_games", "gaps") if key in reading}
    try:
        with activity("Fitting the games"), np.errstate(all="ignore"):
            return kept_chart(game, lambda: fitted_game(game, Options(**options)))
    except InputError as error:
        observed = option("as_observed", True)
        raise InputError(f"{error} Or take the chart as exact, with {observed}.") from None
