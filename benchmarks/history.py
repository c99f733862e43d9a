"""Score `tune --history` on made-up histories, against the truth and against changing nothing.

    python benchmarks/history.py [SEEDS] [CASE ...]

Twelve fighters have hit points, damage, speed and weight. After each of five patches the designers
nerf the two that looked strongest, buff the two that looked weakest, and try two other changes. The
last patch, today, has a reworked fighter that is over 10 points too strong, but for the even games.
Each case then breaks the product's model in its own way.
"""

import sys
from dataclasses import dataclass
from statistics import median

import numpy as np
import pandas as pd
from scipy.special import expit

import evenhand as eh

STATS = ("hp", "damage", "speed", "weight")
USUAL = np.array([1000, 100, 50, 80])
WORTH = np.array([3.0, 2.0, 0.5, 0])  # Log odds for each log of a stat.
PATCHES = ("1.6", "1.7", "1.8", "1.9", "1.10", "1.11")
SIZE = 12


@dataclass(frozen=True)
class Case:
    games: int = 40_000
    log: str = "duels"
    spread: float = 0.2  # Of the strengths in the first patch.
    rework: float = 0.55
    worth: float = 1.0
    is_nonlinear: bool = False  # Effects saturate, and differ between fighters.
    hidden: float = 0.0  # The chance that a fighter changes in a way that no stat shows.
    reversion: float = 0.0  # The share of a lead that players learn away in each patch.
    has_turnover: bool = False


CASES = {
    "duels": Case(),
    "teams": Case(log="teams"),
    "win rates": Case(log="rates"),
    "few games": Case(games=2000),
    "turnover": Case(has_turnover=True),
    "nonlinear": Case(is_nonlinear=True),
    "hidden changes": Case(hidden=0.15),
    "players adapt": Case(reversion=0.25),
    "idle stats": Case(worth=0, reversion=0.25),
    "even today": Case(rework=0),
    "always even": Case(spread=0, rework=0, worth=0, games=5000),
}


class World:
    """A game whose truth is known, played patch by patch."""

    def __init__(self, case, seed):
        rng = self.rng = np.random.default_rng(seed)
        self.case, self.names = case, np.array([f"F{k}" for k in range(SIZE)])
        self.stats = (USUAL * np.exp(rng.normal(0, 0.1, (SIZE, len(STATS))))).round()
        self.slopes = case.worth * WORTH * np.ones((SIZE, 1))
        if case.is_nonlinear:
            self.slopes *= np.exp(rng.normal(0, 0.3, self.slopes.shape))
        counters = np.triu(rng.normal(0, 0.25, (SIZE, SIZE)), 1) * (case.log != "teams")
        counters -= counters.T
        self.counters = counters - counters.mean(axis=1)[:, None] + counters.mean(axis=1)
        self.hidden = rng.normal(0, case.spread, SIZE) - self.of_stats(self.stats)
        self.present = np.arange(SIZE)

    def of_stats(self, stats):
        z = np.log(stats / USUAL)
        if self.case.is_nonlinear:
            z = 0.3 * np.tanh(z / 0.3) + 0.5 * z * z[:, ::-1]
        return (self.slopes * z).sum(axis=1)

    def edges(self, stats):
        strengths = self.hidden + self.of_stats(stats)
        chart = expit(strengths[:, None] - strengths + self.counters)
        return chart[np.ix_(self.present, self.present)].mean(axis=1) - 0.5

    def drift(self):
        """Do what happens between patches, whatever the designers do."""
        strengths = self.hidden + self.of_stats(self.stats)
        self.hidden -= self.case.reversion * (strengths - strengths.mean())
        self.hidden += self.rng.normal(0, 0.15, SIZE) * (self.rng.random(SIZE) < self.case.hidden)

    def play(self):
        """Return a log, and the win rate that it shows for each fighter who is present."""
        case, team = self.case, 3 if self.case.log == "teams" else 1
        picks = self.present[self.rng.random((case.games, len(self.present))).argsort(axis=1)]
        a, b = picks[:, :team], picks[:, team : 2 * team]
        strengths = self.hidden + self.of_stats(self.stats)
        odds = (strengths[a] - strengths[b] + self.counters[a, b]).sum(axis=1)
        won = self.rng.random(case.games) < expit(odds)
        winners, losers = np.where(won[:, None], a, b), np.where(won[:, None], b, a)
        wins, losses = (np.bincount(x.ravel(), None, SIZE)[self.present] for x in (winners, losers))
        rates = wins / (wins + losses)
        if case.log == "rates":
            names = self.names[self.present]
            return pd.DataFrame({"hero": names, "games": wins + losses, "winrate": rates}), rates
        log = {
            f"{side}{k + 1 if team > 1 else ''}": self.names[own[:, k]]
            for side, own in (("winner", winners), ("loser", losers))
            for k in range(team)
        }
        return pd.DataFrame(log), rates

    def patch(self, rates):
        ranked = self.present[rates.argsort()]
        tried = zip(self.rng.choice(ranked, 2), self.rng.choice([-1, 1], 2), strict=True)
        for fighter, sign in [*zip(ranked[[0, 1, -2, -1]], (1, 1, -1, -1), strict=True), *tried]:
            stat = self.rng.choice(3, p=[0.5, 0.3, 0.2])
            self.stats[fighter, stat] *= 1 + sign * self.rng.uniform(0.03, 0.1)
        self.stats = self.stats.round()

    def finish(self):
        """Make today's game: with one fighter reworked, or with hit points that even it."""
        strengths = self.hidden + self.of_stats(self.stats)
        leads = strengths - strengths[self.present].mean()
        if self.case.rework:
            fighter = self.rng.choice(self.present)
            self.hidden[fighter] += self.case.rework - leads[fighter]
        elif self.case.worth:
            self.stats[:, 0] = (self.stats[:, 0] * np.exp(-leads / self.slopes[:, 0])).round()

    def history(self):
        sheets, logs, rates = [], [], None
        for number, name in enumerate(PATCHES):
            if rates is not None:
                self.drift()
                self.patch(rates)
            if self.case.has_turnover:  # Two leave, and two others come.
                self.present = np.arange(SIZE)[slice(0, -2) if number < 3 else slice(2, None)]
            if name == PATCHES[-1]:
                self.finish()
            log, rates = self.play()
            sheet = pd.DataFrame(self.stats, columns=STATS).assign(name=self.names, patch=name)
            sheets.append(sheet.iloc[self.present])
            logs.append(log.assign(patch=name))
        return pd.concat(sheets, ignore_index=True), pd.concat(logs, ignore_index=True)


def scored(case, seed):
    world = World(case, seed)
    stats, log = world.history()
    result = eh.tune(stats, history=log)
    patched = world.stats.copy()
    for change in result.changes:
        patched[int(change["name"][1:]), STATS.index(change["stat"])] = change["after"]
    world.drift()
    unpatched, edges = world.edges(world.stats), world.edges(patched)
    low, high = result.win_rate_intervals.T - 0.5
    worth_held = []
    for one in result.worth:
        fighter, risen = int(one.name[1:]), patched.copy()
        risen[fighter, STATS.index(one.stat)] += one.per
        points = 100 * (world.edges(risen) - edges)[result.rows.index(one.name)]
        worth_held.append(one.low <= points <= one.high)
    return {
        "nothing": 100 * np.abs(unpatched).max(),
        "patched": 100 * np.abs(edges).max(),
        "changes": len(result.changes),
        "harmed": edges @ edges > unpatched @ unpatched,
        "held": np.mean((low <= edges) & (edges <= high)),
        "width": 50 * np.mean(high - low),
        "worth held": np.mean(worth_held),
    }


def main(seeds=20, *names):
    print(
        "| History | Worst edge, no patch | Worst edge, patched | Changes | Any change | Harm "
        "| Intervals held | Margin | Worth held |\n|---|---|---|---|---|---|---|---|---|"
    )
    for name in names or CASES:
        runs = pd.DataFrame([scored(CASES[name], seed) for seed in range(int(seeds))])
        print(
            f"| {name.capitalize()} | {median(runs.nothing):.1f} | {median(runs.patched):.1f} "
            f"| {median(runs.changes):g} | {(runs.changes > 0).sum()} | {runs.harmed.sum()} "
            f"| {runs.held.mean():.0%} | {runs.width.mean():.1f} "
            f"| {runs['worth held'].mean():.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
