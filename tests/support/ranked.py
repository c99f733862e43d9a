"""Made-up ranked seasons, in which strong players favour weak characters. The truth is known."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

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
