"""How near the fit at equal skill comes to the truth, and how often `review` cries wolf.

    python benchmarks/seasons.py [TRIALS]

Each trial invents a ranked season. Its logs go straight to the fit, since reading them as text
would take most of the time.
"""

import sys
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import evenhand as eh
from evenhand.jobs.fitting import fitted
from evenhand.problems.game import with_matches
from evenhand.problems.matches import Matches

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from ranked import Season

FITS = ("none", "ratings", "players")
NERF = 0.3  # In log odds, which is about 7 points of win rate.


class Setting(NamedTuple):
    characters: int
    players: int
    games: int
    loyalty: float = 0.6

    def cells(self) -> list[str]:
        return [*(f"{count:,}" for count in self[:3]), f"{self.loyalty:.0%}"]


SETTINGS = [
    Setting(12, 400, 60_000),
    Setting(12, 400, 20_000, loyalty=0.97),
    Setting(12, 4000, 20_000),
    Setting(30, 400, 5000),
    Setting(4, 40, 500),
]


def charts(season: Season, games: int, seed: int) -> list[eh.Game]:
    """One log's chart by each of the fits."""
    p, q, a, b, won = season.games(games, seed)
    wins = np.zeros(season.leads.shape)
    np.add.at(wins, (np.where(won, a, b), np.where(won, b, a)), a != b)
    counts = np.stack([wins, wins.T, 0 * wins], axis=2)
    raw = eh.Game((wins + 1) / (wins + wins.T + 2), season.names, out_of=1, counts=counts)
    members, results = np.c_[a, b][:, :, None], np.c_[won, ~won, 0 * won].astype(float)
    log, players = (
        Matches(names=raw.rows, members=members, results=results),
        np.c_[p, q][:, :, None],
    )
    logs = log, replace(log, ratings=1.0 * season.ratings[players]), replace(log, players=players)
    return [fitted(with_matches(copy(raw), one)) for one in logs]


def trial(setting: Setting, seed: int) -> list[list[float]]:
    season = Season.made_up(seed, setting.characters, setting.players, loyalty=setting.loyalty)
    seasons = season, season, season.nerfed({"Hero 1": NERF})
    samples = (charts(one, setting.games, 3 * seed + k) for k, one in enumerate(seasons))
    return [scores(season, *games) for games in zip(*samples, strict=True)]


def scores(season: Season, first: eh.Game, second: eh.Game, patched: eh.Game) -> list[float]:
    """The worst error, and whether the intervals held, chance was flagged and a nerf was seen."""
    same, changed = eh.review(first, second), eh.review(first, patched)
    truth, (low, high) = season.win_rates(same.rows), np.transpose(same.before_intervals)
    return [
        np.abs(same.before - truth).max(),
        ((low <= truth) & (truth <= high)).all(),
        bool(same.matchups) or set(same.verdicts) != {"within noise"},
        changed.change_intervals[changed.rows.index("Hero 1")][1] < 0,
    ]


def main(trials: int) -> None:
    headings = "Characters, Players, Games, Loyalty, Fit, Error, Worst, Held, False alarms, Seen"
    print(f"| {headings.replace(',', ' |')} |\n{'|---' * 10}|")
    for setting in SETTINGS:
        found = np.transpose([trial(setting, seed) for seed in range(trials)], (1, 2, 0))
        for fit, (errors, *shares) in zip(FITS, found, strict=True):
            points = [f"{100 * error:.1f}" for error in (np.median(errors), errors.max())]
            cells = [*setting.cells(), fit, *points, *(f"{one.mean():.0%}" for one in shares)]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
