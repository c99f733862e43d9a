"""Made-up ranked seasons, in which strong players favour weak characters. The truth is known."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from evenhand.problems.examples.made_up import sampled_wins

RATINGS = {"ratings": ("rating1", "rating2")}
PLAYERS = {"players": ("player1", "player2")}
ELO = 400 / np.log(10)  # Points of rating for each unit of log odds.


@dataclass(frozen=True)
class Season:
    """`leads`, `skills` and `edge` are in log odds. `picks` has each player's mix of characters."""

    leads: np.ndarray
    skills: np.ndarray
    picks: np.ndarray
    edge: float = 0.0

    @classmethod
    def made_up(cls, seed, characters=12, players=400, *, loyalty=0.6, edge=0.0):
        """Each player has a main character, and plays it in `loyalty` of their games at least."""
        rng = np.random.default_rng([seed, 0])
        strengths = rng.permutation(np.linspace(-0.4, 0.4, characters))
        quirks = np.triu(rng.normal(0, 0.2, (characters, characters)), 1)
        skills = rng.normal(0, 0.9, players)
        tastes = np.exp(-4 * skills[:, None] * strengths)
        mains = (np.log(tastes) + rng.gumbel(size=tastes.shape)).argmax(axis=1)
        picks = (1 - loyalty) * tastes / tastes.sum(axis=1, keepdims=True)
        picks[np.arange(players), mains] += loyalty
        return cls(strengths[:, None] - strengths + quirks - quirks.T, skills, picks, edge)

    @property
    def names(self):
        return [f"Hero {k + 1}" for k in range(len(self.leads))]

    def win_rates(self, names):
        """The true ones of these characters, against an even field at equal skill."""
        return expit(self.leads).mean(axis=1)[[self.names.index(name) for name in names]]

    def nerfed(self, handicaps):
        """`handicaps` are in log odds, by name."""
        levels = np.array([handicaps.get(name, 0.0) for name in self.names])
        return replace(self, leads=self.leads - levels[:, None] + levels)

    @property
    def ratings(self):
        return (1500 + ELO * self.skills).round().astype(int)

    def games(self, games, seed):
        """Both players, both characters, and whether the first side won."""
        rng, count = np.random.default_rng([seed, 1]), len(self.skills)
        p = rng.integers(count, size=games)
        q = (p + rng.integers(1, count, size=games)) % count
        ladder = self.picks.cumsum(axis=1)[:, :-1]
        a, b = ((rng.random((games, 1)) > ladder[who]).sum(axis=1) for who in (p, q))
        odds = self.leads[a, b] + self.skills[p] - self.skills[q] + self.edge
        return p, q, a, b, rng.random(games) < expit(odds)

    def log(self, games, seed=0):
        (p, q, a, b, won), names = self.games(games, seed), np.array(self.names)
        return pd.DataFrame(
            {
                "player1": p,
                "player2": q,
                "character1": names[a],
                "character2": names[b],
                "rating1": self.ratings[p],
                "rating2": self.ratings[q],
                "result": won.astype(int),
            }
        )


def duels(strengths, games, rng):
    """The wins of each strategy against each other one, in games between random pairs."""
    return sampled_wins(strengths[:, None] - strengths, games, rng)


def _log(p, q, a, b, won, **more):
    characters = {"character1": [f"C{k}" for k in a], "character2": [f"C{k}" for k in b]}
    results = np.where(won, "win", "loss")
    return pd.DataFrame({"player1": p, "player2": q, **characters, **more, "result": results})


def _picks(mains, who, size, loyalty, rng):
    others = rng.integers(size, size=np.shape(who))
    return np.where(rng.random(np.shape(who)) < loyalty, mains[who], others)


def sets(strengths, rng, count=800, length=10, players=300):
    """Sets between two players who keep their characters, and each have a good or a bad day."""
    size = len(strengths)
    skills, mains = rng.normal(0, 0.8, players), rng.integers(size, size=players)
    p = rng.integers(players, size=count)
    q = (p + rng.integers(1, players, size=count)) % players
    a, b = _picks(mains, np.array([p, q]), size, 0.6, rng)
    odds = strengths[a] - strengths[b] + skills[p] - skills[q] + rng.normal(0, 0.7, count)
    p, q, a, b, odds = (np.repeat(one, length) for one in (p, q, a, b, odds))
    return _log(p, q, a, b, rng.random(len(odds)) < expit(odds))


def ladder(strengths, rng, games=20_000, loyalty=0.8, bonus=0.0, players=400):
    """A live Elo ladder, which pairs neighbours. Players get `bonus` with their main character."""
    size, rounds = len(strengths), []
    skills, mains = rng.normal(0, 0.8, players), rng.integers(size, size=players)
    ratings = np.full(players, 1500.0)
    for _ in range(2 * games // players):
        pairs = np.argsort(ratings + rng.normal(0, 40, players)).reshape(-1, 2)
        p, q = who = rng.permuted(pairs, axis=1).T
        a, b = picks = _picks(mains, who, size, loyalty, rng)
        ours, theirs = strengths[picks] + skills[who] + bonus * (picks == mains[who])
        won = rng.random(len(p)) < expit(ours - theirs)
        rounds.append([p, q, a, b, won, *ratings[who].round()])
        moves = 32 * (won - expit((ratings[p] - ratings[q]) / ELO))
        ratings[p] += moves
        ratings[q] -= moves
    *sides, first, second = np.hstack(rounds).astype(int)
    return _log(*sides, rating1=first, rating2=second)


def teams(strengths, rng, games, size, *, counter=0.0, synergy=0.0, edge=0.0, together=0.0):
    """Random teams of heroes H0, H1, …, in which H0 counters H1, and H2 and H3 suit each other.

    In the share `together` of the games, H4 and H5 are picked first, for one side.
    """
    picks = np.empty((games, 2, size), int)
    for part in np.array_split(picks, games // 50_000 + 1):
        keys = rng.random((len(part), len(strengths)))
        keys[rng.random(len(part)) < together, 4:6] = -1
        part[:] = np.argsort(keys, axis=1)[:, : 2 * size].reshape(part.shape)
    is_swapped = rng.random(games) < 0.5
    picks[is_swapped] = picks[is_swapped, ::-1]
    has = [(picks == k).any(axis=2) for k in range(4)]
    power = strengths[picks].sum(axis=2) + counter * (has[0] & has[1][:, ::-1])
    power += synergy * (has[2] & has[3])
    won = rng.random(games) < expit(power @ [1, -1] + edge)
    names = np.array([f"H{k}" for k in range(len(strengths))], object)
    columns = {
        f"{side}_hero{slot + 1}": names[picks[:, k, slot]]
        for k, side in enumerate(("blue", "red"))
        for slot in range(size)
    }
    return pd.DataFrame(columns | {"winner": np.where(won, "blue", "red")})
