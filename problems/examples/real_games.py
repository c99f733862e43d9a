"""Games that are generated from their rules, in normal form.

No answer is planted in them. Ties, repeated strategies and a low rank make most of them degenerate,
as the payoff tables of real games are.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations_with_replacement, permutations, product
from typing import NamedTuple

import numpy as np

from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats


def blotto(coins: int, fields: int) -> Floats:
    """Colonel Blotto: the fields won less those lost, when each side splits its coins."""
    placings = combinations_with_replacement(range(fields), coins)
    splits = np.array([np.bincount(placing, minlength=fields) for placing in placings])
    return _contest(splits, np.ones(fields))


def goofspiel(cards: int) -> Floats:
    """Goofspiel with hidden bids: the points won less those lost.

    Each player bids each of the cards 1 to n on one of the prizes 1 to n. Nobody gets a tied one.
    """
    return _contest(np.array(list(permutations(range(cards)))), np.arange(1.0, cards + 1))


def _contest(bids: Floats, prizes: Floats) -> Floats:
    """What each line of bids wins from each other, when a prize goes to the higher bid."""
    won = (prize * np.sign(bid[:, None] - bid) for bid, prize in zip(bids.T, prizes, strict=True))
    return sum(won, np.zeros((len(bids), len(bids))))


def kuhn(cards: int) -> Floats:
    """Kuhn poker: the first player's mean winnings, with an ante of 1 and one bet of 1.

    A strategy has a plan for each card. The first player bets, checks and folds, or checks and
    calls. The second decides whether to call a bet, and whether to bet after a check.
    """
    first = np.array(list(product(("bet", "fold", "call"), repeat=cards)))
    second = np.array(list(product((False, True), repeat=2 * cards))).reshape(-1, cards, 2)
    total = np.zeros((len(first), len(second)))
    for own, other in permutations(range(cards), 2):
        showdown = 1 if own > other else -1
        plan, (calls, bets) = first[:, own, None], second[:, other].T
        after_bet = np.where(calls, 2 * showdown, 1)
        after_check = np.where(bets, np.where(plan == "call", 2 * showdown, -1), showdown)
        total += np.where(plan == "bet", after_bet, after_check)
    return total / (cards * (cards - 1))


def elo(size: int, noise: float, seed: int) -> Floats:
    """Win rates whose log odds are a difference of standard normal ratings, plus normal noise."""
    rng = np.random.default_rng(seed)
    ratings, upsets = rng.normal(size=size), np.triu(rng.normal(size=(size, size)), 1)
    log_odds = ratings[:, None] - ratings + noise * (upsets - upsets.T)
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def disc(size: int, seed: int) -> Floats:
    """The disc game: each strategy is a point of the unit disc, and earns the cross product."""
    rng = np.random.default_rng(seed)
    radii, angles = np.sqrt(rng.random(size)), rng.uniform(0, 2 * np.pi, size)
    products = np.outer(radii * np.cos(angles), radii * np.sin(angles))
    return products - products.T


class Rules(NamedTuple):
    """How a kind of game is named and generated.

    Attributes:
        form: Its name with the meaning of its numbers. The first one is its size.
        defaults: The numbers, if they are left out. Their types say which must be whole.
        shape, game: They take the numbers, and `game` then the seed.
    """

    form: str
    defaults: tuple[float, ...]
    shape: Callable[..., tuple[int, int]]
    game: Callable[..., Game]


def _square(count: int) -> tuple[int, int]:
    return count, count


REAL_GAMES = {
    "blotto": Rules(
        "blotto:COINS:FIELDS",
        (5, 3),
        lambda coins, fields: _square(math.comb(coins + fields - 1, coins)),
        lambda coins, fields, seed: Game(blotto(coins, fields)),
    ),
    "kuhn": Rules(
        "kuhn:CARDS",
        (3,),
        lambda cards: (3**cards, 4**cards),
        lambda cards, seed: Game(kuhn(cards)),
    ),
    "goofspiel": Rules(
        "goofspiel:CARDS",
        (4,),
        lambda cards: _square(math.factorial(cards)),
        lambda cards, seed: Game(goofspiel(cards)),
    ),
    "elo": Rules(
        "elo:SIZE:NOISE",
        (30, 0.5),
        lambda size, noise: _square(size),
        lambda size, noise, seed: Game(elo(size, noise, seed), out_of=1),
    ),
    "disc": Rules("disc:SIZE", (30,), _square, lambda size, seed: Game(disc(size, seed))),
}


@dataclass(frozen=True)
class RealGame:
    """One of `REAL_GAMES`, with its numbers. A seed matters only to Elo and disc games."""

    name: str
    numbers: tuple[float, ...]

    def __str__(self) -> str:
        return ":".join([self.name, *(f"{number:g}" for number in self.numbers)])

    @property
    def difficulty(self) -> float | None:
        """The number that is not its size: Blotto's fields, or an Elo game's noise."""
        return self.numbers[1] if len(self.numbers) > 1 else None

    @property
    def shape(self) -> tuple[int, int]:
        return REAL_GAMES[self.name].shape(*self.numbers)

    def game(self, seed: int) -> Game:
        return REAL_GAMES[self.name].game(*self.numbers, seed)
