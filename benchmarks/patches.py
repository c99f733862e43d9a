"""How good the advice from games is, on seasons whose truth is known and on real logs.

    python benchmarks/patches.py [--seasons N] [--wild FOLDER] [PART ...]

The parts are alarms, ladders, splits, teams and million. No job is given any option that
changes its advice. `splits` and `teams` need a folder with pokemon_tcg_counts.csv, dota_5v5.csv and
lol_pro_5v5.csv, which are other people's files and are not in this repository.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from logs import cost, in_new_process, times_as_long
from scipy import sparse
from scipy.special import expit, logit

import evenhand as eh
from evenhand.jobs.balance.trial_patch import game_of_wins
from evenhand.problems.fit.matches import sample_of
from evenhand.solvers.fit.unseen import scored

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from ranked import duels, ladder, sets, teams

Rows = Iterator[list[str]]

LADDER_SKILL = 0.8  # The spread of the players' skills that `ladder` draws.
PLANTED_PAIRS = {frozenset(("H0", "H1")), frozenset(("H2", "H3"))}


def advice(game: eh.Game, **options: bool) -> eh.BalanceResult:
    """Sampling adds intervals to the handicaps, which change neither them nor the verdicts."""
    return eh.balance(game, samples=0, solver="newton", **options)


def left_by_patches(wins: np.ndarray, log_odds: np.ndarray) -> list[float]:
    """The imbalance in points under no patch, that of the observed chart, and the default."""
    game = game_of_wins(wins)
    found = [advice(game, as_observed=True).row_handicaps, advice(game).row_handicaps]
    rates = [expit(log_odds - h[:, None] + h).mean(axis=1) for h in [0 * found[0], *found]]
    return [100 * float(np.sqrt(np.mean((one - 0.5) ** 2))) for one in rates]


def splits(seasons: int, wild: Path) -> Rows:
    yield ["Games used", "No patch", "Observed", "Fitted"]
    counts = eh.read_game(wild / "pokemon_tcg_counts.csv", gaps="estimate").counts
    assert counts is not None
    wins = counts[:, :, 0].round().astype(int) * (1 - np.eye(len(counts), dtype=int))
    for share in (0.1, 0.25, 0.5):
        left = []
        for seed in range(seasons):
            seen = np.random.default_rng(seed).binomial(wins, share)
            left.append(left_by_patches(seen, logit(game_of_wins(wins - seen).payoffs)))
        yield [f"{share:.0%}", *(f"{mean:.2f}" for mean in np.mean(left, axis=0))]


def alarms(seasons: int, _: Path) -> Rows:
    yield ["Even games", "Seasons with a nerf or a buff"]
    kinds = {
        "Plain: 20 strategies, 2,000 games": lambda rng: game_of_wins(
            duels(np.zeros(20), 2000, rng)
        ),
        "In sets of 10: 8 strategies, 8,000 games": lambda rng: eh.read_game(
            sets(np.zeros(8), rng)
        ),
        "On a ladder: 8 strategies, 20,000 games": lambda rng: eh.read_game(
            ladder(np.zeros(8), rng)
        ),
    }
    for name, season in kinds.items():
        found = [advice(season(np.random.default_rng(seed))).verdicts for seed in range(seasons)]
        yield [name, f"{np.mean([bool({'nerf', 'buff'} & set(one or ())) for one in found]):.0%}"]


def best_possible(log: pd.DataFrame, strengths: np.ndarray, bonus: float) -> np.ndarray:
    """Return a ladder's win rates as fitted under its true model and spreads, without evenhand.

    It knows that there are no counters, knacks or sets, and that skill has no bearing on the main.
    """
    players = log[["player1", "player2"]].to_numpy().T
    picks = np.array([log[f"character{k}"].str[1:].astype(int) for k in (1, 2)])
    size, count, games = len(strengths), players.max() + 1, np.arange(len(log))
    uses = np.zeros((count, size))
    np.add.at(uses, (players, picks), 1)
    is_main = 1.0 * (picks == uses.argmax(axis=1)[players])

    def leads(places: np.ndarray, width: int) -> sparse.csr_array:
        ours, theirs = (
            sparse.csr_array((1.0 + 0 * games, (games, x)), (len(log), width)) for x in places
        )
        return ours - theirs

    of_mains = (is_main[0] - is_main[1])[:, None]
    design = sparse.hstack([leads(picks, size), leads(players, count), of_mains]).tocsr()
    spreads = np.r_[np.full(size, strengths.std()), np.full(count, LADDER_SKILL), bonus or 1e-6]
    theta, won = np.zeros(len(spreads)), (log.result == "win").to_numpy()
    for _ in range(6):  # Newton's method.
        chances = expit(design @ theta)
        hessian = (design.T @ (design * (chances * (1 - chances))[:, None])).toarray()
        gradient = design.T @ (chances - won) + theta / spreads**2
        theta -= np.linalg.solve(hessian + np.diag(spreads**-2), gradient)
    return np.asarray(expit(theta[:size, None] - theta[:size]).mean(axis=1))


def ladders(seasons: int, _: Path) -> Rows:
    errors = ["Raw error", "Error", "Best possible", "Worst"]
    yield ["Games", "Loyalty", "Bonus for the main", *errors, "Intervals held"]
    strengths = np.linspace(-0.45, 0.45, 8)
    truth = expit(strengths[:, None] - strengths).mean(axis=1)
    for games, loyalty, bonus in ((40_000, 0.8, 0.0), (40_000, 0.97, 0.4)):
        found, held = [], []
        for seed in range(seasons):
            log = ladder(strengths, np.random.default_rng(seed), games, loyalty, bonus)
            report = advice(eh.read_game(log)).fit
            assert report is not None
            lines = sorted(report.strategies, key=lambda line: line.name)
            raw, rates, low, high = np.transpose([(x.raw, x.win_rate, *x.interval) for x in lines])
            held.append(((low <= truth) & (truth <= high)).all())
            estimates = np.array([raw, rates, best_possible(log, strengths, bonus)])
            found.append(100 * np.abs(estimates - truth).max(axis=1))
        points = (f"{x:.1f}" for x in (*np.median(found, axis=0), np.max(found, axis=0)[1]))
        yield [f"{games:,}", f"{loyalty:.0%}", f"{bonus:g}", *points, f"{np.mean(held):.0%}"]


def real_teams(_: int, wild: Path) -> Rows:
    yield ["Log", "Player ids", "Games fitted", "Log loss of the side alone", "Of the fit"]
    for name, has_ids in (
        ("dota_5v5.csv", False),
        ("lol_pro_5v5.csv", True),
        ("lol_pro_5v5.csv", False),
    ):
        matches = sample_of(eh.read_game(wild / name), []).matches
        if not has_ids:
            matches = replace(matches, players=None)
        found = scored(
            matches, matches.results * (np.arange(len(matches.results)) % 5 == 4)[:, None]
        )
        losses = f"{found.baseline_log_loss:.4f}", f"{found.log_loss:.4f}"
        yield [name, "yes" if has_ids else "no", f"{found.fitted_games:,}", *losses]


def write_teams(path: Path) -> None:
    rng = np.random.default_rng(0)
    log = teams(rng.normal(0, 0.1, 150), rng, 1_000_000, 5, counter=0.3, synergy=0.3)
    log.to_csv(path, index=False)


def balance_teams(path: Path) -> None:
    report = eh.balance(eh.read_game(path)).fit
    assert report is not None
    assert {frozenset((x.first, x.second)) for x in report.pairs} == PLANTED_PAIRS


def million(*_: object) -> Rows:
    """Time it as logs.py does: the best of three calls, in a new process."""
    yield ["Reading, fit and balance", "pandas' read_csv", "Times as long", "On the clock"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        in_new_process(write_teams, path)
        ours, theirs = (
            in_new_process(cost, partial(x, path)) for x in (balance_teams, pd.read_csv)
        )
    yield [str(ours), str(theirs), *times_as_long(ours, theirs)]


PARTS = {part.__name__: part for part in (alarms, ladders, splits, million)}
PARTS["teams"] = real_teams


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["alarms", "ladders", "million"])
    parser.add_argument("--seasons", type=int, default=100)
    parser.add_argument("--wild", type=Path, default=Path())
    given = parser.parse_args()
    for name in given.parts:
        for k, cells in enumerate(PARTS[name](given.seasons, given.wild)):
            print(f"| {' | '.join(cells)} |", flush=True)
            if k == 0:
                print("|---" * len(cells) + "|")
        print()


if __name__ == "__main__":
    main()
