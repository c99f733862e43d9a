"""How often the 95% intervals of `uncertainty` hold the truth, on simulated games.

    python benchmarks/intervals.py [TRIALS]

Each trial invents a chart, plays games on it, and reads their log as a user's file would be read.
The true handicaps and equilibrium are those of the invented chart.
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

import evenhand as eh

SAMPLES = 200


class Setting(NamedTuple):
    size: int
    games: int  # In each matchup that is played.
    spread: float  # Of strengths, in log odds.
    quirks: float  # The same for what single matchups add.
    drawn: float = 0.0
    missing: float = 0.0
    counters: float = 0.0  # The share of matchups that are moved by 2 in log odds.
    boss: float = 0.0  # What is added to one strength.
    symmetric: bool = True

    def other(self) -> str:
        shares = {"drawn": self.drawn, "missing": self.missing, "hard counters": self.counters}
        words = [f"{share:.0%} {name}" for name, share in shares.items() if share]
        words += [f"One stronger by {self.boss:g}"] * bool(self.boss)
        return ", ".join(words + ["Not symmetric"] * (not self.symmetric))


SETTINGS = [
    Setting(6, 5, 0.4, 0.2),
    Setting(6, 30, 0.4, 0.2),
    Setting(6, 300, 0.4, 0.2),
    Setting(6, 30, 0.4, 0.2, drawn=0.3),
    Setting(6, 10, 1.0, 0.5),
    Setting(16, 5, 0.4, 0.2),
    Setting(16, 5, 1.0, 0.5),
    Setting(16, 30, 0.4, 0.2),
    Setting(16, 30, 0.4, 0.2, missing=0.6),
    Setting(6, 30, 0.4, 0.0),
    Setting(16, 5, 0.4, 0.0),
    Setting(16, 10, 2.0, 0.5),
    Setting(3, 10, 0.0, 1.0),
    Setting(16, 5, 0.0, 1.0),
    Setting(16, 30, 0.4, 0.1, counters=0.05),
    Setting(16, 5, 0.2, 0.2, boss=1.5),
    Setting(8, 5, 0.4, 0.2, symmetric=False),
    Setting(8, 30, 0.4, 1.0, symmetric=False),
]


def simulated(setting: Setting, rng: np.random.Generator) -> tuple[np.ndarray, eh.Game]:
    """A true chart, and the game that is read from matches on it."""
    size, symmetric = setting.size, setting.symmetric
    ours, theirs = rng.normal(0, setting.spread, (2, size))
    ours[0] += setting.boss
    quirks = rng.normal(0, setting.quirks, (size, size))
    quirks += rng.choice([-2, 2], quirks.shape) * (rng.random(quirks.shape) < setting.counters)
    if symmetric:
        theirs, quirks = ours, np.triu(quirks, 1) - np.triu(quirks, 1).T
    wins = (1 - setting.drawn) * expit(ours[:, None] - theirs + quirks)
    chances = np.stack([wins, 1 - setting.drawn - wins, 0 * wins + setting.drawn], axis=-1)
    lines = [
        (f"S{i}", f"{'S' if symmetric else 'T'}{j}", *rng.multinomial(setting.games, chances[i, j]))
        for i, j in np.ndindex(size, size)
        if (i < j or not symmetric) and (j == i + 1 or rng.random() >= setting.missing)
    ]
    table = pd.DataFrame(lines, columns=["deck", "opponent", "won", "lost", "drawn"])
    game = eh.read_game(table, gaps="estimate")
    rows, cols = ([int(name[1:]) for name in names] for names in (game.rows, game.cols))
    return (wins + setting.drawn / 2)[np.ix_(rows, cols)], game


def trial(setting: Setting, seed: int) -> pd.DataFrame:
    """A line for each row strategy. A call is a nerf or a buff with a chance of 95% or more."""
    truth, game = simulated(setting, np.random.default_rng([seed, 1]))
    question = {"handicap": "logistic", "value": 0.5, "symmetric": setting.symmetric}
    found = eh.uncertainty(game, samples=SAMPLES, seed=seed, **question)
    handicaps = eh.balance(eh.Game(truth, out_of=1), solver="newton", **question).row_handicaps
    rates = eh.nash(truth, solver="simplex").row_strategy
    nerfs, buffs = found.row_nerf_chances >= 0.95, found.row_buff_chances >= 0.95
    holds_rate = within(rates, found.row_play_intervals)
    return pd.DataFrame(
        {
            "Handicaps": within(handicaps, found.row_handicap_intervals),
            "Width": np.ptp(found.row_handicap_intervals, axis=1),
            "Play rates": holds_rate,
            "If played": np.where(rates > 1e-9, holds_rate, np.nan),
            "Rate width": np.ptp(found.row_play_intervals, axis=1),
            "Calls": np.where(nerfs | buffs, nerfs == (handicaps > 0), np.nan),
        }
    )


def within(truth: np.ndarray, intervals: np.ndarray) -> np.ndarray:
    return (intervals[:, 0] - 1e-9 <= truth) & (truth <= intervals[:, 1] + 1e-9)


def main(trials: int) -> None:
    for setting in SETTINGS:
        means = pd.concat([trial(setting, seed) for seed in range(trials)]).mean()
        if setting is SETTINGS[0]:
            headings = ["Strategies", "Games", "Spread", "Quirks", "Other", *means.index]
            print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
        figures = (
            format(mean, ".2f" if name == "Width" else ".0%") for name, mean in means.items()
        )
        print(f"| {' | '.join([*map(str, setting[:4]), setting.other(), *figures])} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 60)
