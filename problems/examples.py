"""The built-in games, as Liu and Marschner (2017) use them."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from itertools import combinations

import numpy as np

from evenhand.problems.game import Game
from evenhand.problems.names import position


@dataclass(frozen=True)
class Example:
    about: str
    credit: str
    build: Callable[[], Game]


def _chart(stem: str, out_of: float | None = None) -> Game:
    text = (files("evenhand.problems") / "data" / f"{stem}.csv").read_text(encoding="utf-8")
    header, *lines = csv.reader(text.splitlines())
    return Game(
        [line[1:] for line in lines], [line[0] for line in lines], header[1:], out_of=out_of
    )


def _dual_types() -> Game:
    """A defender of two types takes the product of the two multipliers."""
    single = _chart("pokemon")
    pairs = list(combinations(range(len(single.cols)), 2))
    return Game(
        np.hstack([single.payoffs, single.payoffs[:, pairs].prod(axis=2)]),
        single.rows,
        [*single.cols, *(f"{single.cols[a]}/{single.cols[b]}" for a, b in pairs)],
    )


EXAMPLES = {
    "ssf2t": Example(
        "Super Street Fighter 2 Turbo, wins out of 10",
        "Arcadia's chart, posted by nohoho, 2008",
        lambda: _chart("ssf2t", out_of=10),
    ),
    "pokemon": Example(
        "Pokémon generation VI, damage multipliers", "Bulbapedia", lambda: _chart("pokemon")
    ),
    "pokemon-dual": Example("The same, with dual-type defenders", "Bulbapedia", _dual_types),
    "wh40k-7": Example(
        "Warhammer 40,000, 7th edition, wounds out of 6",
        "Games Workshop's rules",
        lambda: _chart("wh40k_7", out_of=6),
    ),
    "wh40k-8": Example(
        "Warhammer 40,000, 8th edition, wounds out of 6",
        "Games Workshop's rules",
        lambda: _chart("wh40k_8", out_of=6),
    ),
    "hazard-units": Example(
        "Relative strengths of three units",
        "C. J. Hazard, Triangle Game Conference 2010",
        lambda: _chart("hazard_units"),
    ),
}


def example(name: str) -> Game:
    """A built-in game, such as "ssf2t" or "pokemon". `evenhand examples` lists them all."""
    position(name, list(EXAMPLES), "example")
    return EXAMPLES[name].build()
