"""How often the 95% intervals of `uncertainty` hold the truth, on simulated games.

    python benchmarks/intervals.py [TRIALS]

Each trial invents a symmetric chart, plays games on it, and reads their log as a user's file would
be read. The true handicaps and equilibrium are those of the invented chart.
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
    spread: float  # Of strengths, and half of it of single matchups, in log odds.
    drawn: float = 0.0
    missing: float = 0.0


SETTINGS = [
    Setting(6, 5, 0.4),
    Setting(6, 30, 0.4),
    Setting(6, 300, 0.4),
    Setting(6, 30, 0.4, drawn=0.3),
    Setting(6, 10, 1.0),
    Setting(16, 5, 0.4),
    Setting(16, 5, 1.0),
    Setting(16, 30, 0.4),
    Setting(16, 30, 0.4, missing=0.6),
]


def simulated(setting: Setting, rng: np.random.Generator) -> tuple[np.ndarray, eh.Game]:
    """A true chart, and the game that is read from matches on it."""
    size, spread = setting.size, setting.spread
    strengths = rng.normal(0, spread, size)
    quirks = np.triu(rng.normal(0, spread / 2, (size, size)), 1)
    wins = (1 - setting.drawn) * expit(strengths[:, None] - strengths + quirks - quirks.T)
    lines = [
        (f"S{i}", f"S{j}", *rng.multinomial(setting.games, [wins[i, j], wins[j, i], setting.drawn]))
        for i, j in zip(*np.triu_indices(size, 1), strict=True)
        if j == i + 1 or rng.random() >= setting.missing
    ]
    table = pd.DataFrame(lines, columns=["deck", "opponent", "won", "lost", "drawn"])
    game = eh.read_game(table, gaps="estimate")
    order = [int(name[1:]) for name in game.rows]
    return (wins + setting.drawn / 2)[np.ix_(order, order)], game


def trial(setting: Setting, seed: int) -> np.ndarray:
    """For each strategy: is its handicap covered, is its play rate, is it played, and is a call of
    nerf or buff with a chance of 95% made, and made rightly."""
    truth, game = simulated(setting, np.random.default_rng([seed, 1]))
    found = eh.uncertainty(game, samples=SAMPLES, seed=seed)
    handicaps = eh.balance(truth, "logistic", solver="newton").row_handicaps
    rates = eh.nash(truth).row_strategy
    nerfs, buffs = found.row_nerf_chances >= 0.95, found.row_buff_chances >= 0.95
    return np.c_[
        within(handicaps, found.row_handicap_intervals),
        within(rates, found.row_play_intervals),
        rates > 1e-9,
        nerfs | buffs,
        (nerfs & (handicaps > 0)) | (buffs & (handicaps < 0)),
    ]


def within(truth: np.ndarray, intervals: np.ndarray) -> np.ndarray:
    return (intervals[:, 0] - 1e-9 <= truth) & (truth <= intervals[:, 1] + 1e-9)


def main(trials: int) -> None:
    print("| Strategies | Games | Spread | Other | Handicaps | Play rates | If played | Calls |")
    print("|---" * 8 + "|")
    for setting in SETTINGS:
        outcomes = np.vstack([trial(setting, seed) for seed in range(trials)])
        handicap, rate, is_played, is_called, is_right = outcomes.T
        shares = {"drawn": setting.drawn, "missing": setting.missing}
        other = ", ".join(f"{share:.0%} {name}" for name, share in shares.items() if share)
        figures = handicap, rate, rate[is_played], is_right[is_called]
        cells = [*map(str, setting[:3]), other, *(f"{hits.mean():.0%}" for hits in figures)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 40)
