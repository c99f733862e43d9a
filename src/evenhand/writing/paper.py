"""Figures 2 to 5 of Liu and Marschner (2017), from their games."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from evenhand.jobs.balance.function import balance
from evenhand.jobs.nash.function import nash
from evenhand.problems.examples.built_in import example
from evenhand.problems.game import Game
from evenhand.reports.figures.drawing import Panel
from evenhand.reports.figures.heat_maps import ChartMap, Colours
from evenhand.reports.figures.scatter import Scatter
from evenhand.reports.figures.strategy_bars import PLAYED, Scale

_Rows: TypeAlias = Sequence[Sequence[Panel]]


def type_handicaps(name: str, only_played_defenders: bool) -> _Rows:
    game = example(name)
    result, found = balance(game, value=1), nash(game)
    scale = Scale("Handicap", unchanged=1, is_ratio=True)
    shown = found.col_strategy > (PLAYED if only_played_defenders else -1)
    defenders = [game.cols[j] for j in np.flatnonzero(shown)]
    rates, handicaps = found.col_strategy[shown], result.col_handicaps[shown]
    return [
        [
            Scatter("Attacker", game.rows, found.row_strategy, result.row_handicaps, scale),
            Scatter("Defender", defenders, rates, handicaps, scale),
        ]
    ]


def wound_tables() -> _Rows:
    games = {f"{edition}th edition": example(f"wh40k-{edition}") for edition in (7, 8)}
    results = {title: balance(game, value=1) for title, game in games.items()}
    wounds = Colours.around(3, [game.payoffs for game in games.values()], "Wounds out of 6", False)
    payoffs = Colours.around(1, [one.payoffs for one in results.values()], "Payoff", False)
    balanced = [
        ChartMap(
            f"{title}, balanced, with handicaps along the edges",
            Game(one.payoffs, one.rows, one.cols),
            payoffs,
            (one.row_handicaps / one.row_handicaps[0], one.col_handicaps / one.col_handicaps[0]),
        )
        for title, one in results.items()
    ]
    return [[ChartMap(title, game, wounds) for title, game in games.items()], balanced]


def street_fighter() -> _Rows:
    before = example("ssf2t")
    after = Game(balance(before, "logistic").payoffs, before.rows)
    colours = Colours.around(5, [before.payoffs, after.payoffs], "The row's wins out of 10", False)
    return [[ChartMap("Before", before, colours), ChartMap("After", after, colours)]]


FIGURES: dict[int, Callable[[], _Rows]] = {
    2: partial(type_handicaps, "pokemon", only_played_defenders=False),
    3: wound_tables,
    4: street_fighter,
    5: partial(type_handicaps, "pokemon-dual", only_played_defenders=True),
}
