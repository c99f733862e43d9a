"""Games that are generated from their rules, in normal form.

No answer is planted in them. Ties, repeated strategies and a low rank make most of them degenerate,
as the payoff tables of real games are.
"""

from itertools import combinations_with_replacement, permutations, product

import numpy as np

from evenhand.problems.numeric import Floats, Ints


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


def _contest(bids: Ints, prizes: Floats) -> Floats:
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
    ratings = rng.normal(size=size)
    return win_rates(ratings[:, None] - ratings + noise * paired_noise(size, rng))


def paired_noise(size: int, rng: np.random.Generator) -> Floats:
    """A standard normal lead for each pair, which one side gains and the other loses."""
    upper = np.triu(rng.normal(size=(size, size)), 1)
    return upper - upper.T


def win_rates(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def disc(size: int, seed: int) -> Floats:
    """The disc game: each strategy is a point of the unit disc, and earns the cross product."""
    rng = np.random.default_rng(seed)
    radii, angles = np.sqrt(rng.random(size)), rng.uniform(0, 2 * np.pi, size)
    products = np.outer(radii * np.cos(angles), radii * np.sin(angles))
    return np.asarray(products - products.T)
