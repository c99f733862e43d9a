"""Read large seeded logs, each beside pandas on the same file, and a chart of percentages.

Run: pip install ".[benchmarks]" && python benchmarks/logs.py [WORD]
WORD picks the rows whose name holds it. Each reader runs in a new process. Its time is the best of
three calls in CPU seconds, and its memory is the peak of that whole process.
"""

import os
import platform
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["POLARS_MAX_THREADS"] = "1"

import numpy as np

CHARACTERS, HEROES, PLAYERS, MILLION = 30, 150, 50_000, 1_000_000
STRATEGIES = 3000
GAME = ["p1_char", "p2_char", "winner"]
RANKED = ["patch", "time", "p1_id", "p2_id", "p1_elo", "p2_elo", *GAME]


@dataclass(frozen=True)
class Cost:
    first: float
    best: float
    on_the_clock: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.best:.2f} s, {self.megabytes:,.0f} MB"


def million_games(part: int) -> Any:
    """A made-up ranked log, in which the stronger players favour the weaker characters."""
    import pandas as pd

    world, rng = np.random.default_rng(0), np.random.default_rng([1, part])
    strength, skill = np.linspace(0.5, -0.5, CHARACTERS), world.normal(size=PLAYERS)
    players = rng.integers(PLAYERS, size=(2, MILLION))
    picks = np.round(rng.normal(15 + 4 * skill[players], 8)).astype(int) % CHARACTERS
    power = strength[picks] + skill[players]
    is_won = rng.logistic(size=MILLION) < power[0] - power[1]
    names = np.array([f"Fighter{k}" for k in range(CHARACTERS)], object)
    seconds = 2 * (part * MILLION + np.arange(MILLION))
    columns = [
        np.array(["1.1", "1.2"], object)[2 * np.arange(MILLION) // MILLION],
        (np.datetime64("2026-03-01T00:00:00") + seconds).astype(str),
        *players,
        *np.round(1500 + 174 * skill[players] + rng.normal(0, 30, players.shape)).astype(int),
        *names[picks],
        names[np.where(is_won, *picks)],
    ]
    return pd.DataFrame(dict(zip(RANKED, columns, strict=True)))


def million_matches(is_by_player: bool) -> Any:
    """Made-up matches of 5 against 5 among 150 heroes, with a line for each match or player."""
    import pandas as pd

    rng = np.random.default_rng(2)
    names = np.array([f"Hero{k}" for k in range(HEROES)], object)
    picks = rng.integers(HEROES, size=(MILLION, 1)) + rng.integers(1, 15, (MILLION, 10)).cumsum(1)
    picks = rng.permuted(picks % HEROES, axis=1)
    strength = np.linspace(0.3, -0.3, HEROES)[picks]
    is_won = rng.logistic(size=MILLION) < strength[:, :5].sum(1) - strength[:, 5:].sum(1)
    if not is_by_player:
        slots = [f"{side}_hero{k}" for side in ("blue", "red") for k in range(1, 6)]
        return pd.DataFrame(names[picks], columns=slots).assign(blue_win=is_won)
    is_blue = np.tile(np.arange(10) < 5, MILLION)
    return pd.DataFrame(
        {
            "match_id": 7_000_000_000 + np.arange(MILLION).repeat(10),
            "side": np.where(is_blue, "blue", "red"),
            "hero": names[picks.ravel()],
            "win": is_won.repeat(10) == is_blue,
        }
    )


def write(path: Path, millions: int, columns: list[str]) -> None:
    if not columns:
        million_matches(is_by_player=millions > 1).to_csv(path, index=False)
        return
    if path.suffix == ".parquet":
        million_games(0)[columns].to_parquet(path)
        return
    for part in range(millions):
        million_games(part)[columns].to_csv(path, index=False, header=not part, mode="a")


def write_chart(path: Path, spec: str) -> None:
    """Write a symmetric chart of win rates, with each cell in this format."""
    leads = np.triu(np.random.default_rng(3).integers(-300, 301, (STRATEGIES, STRATEGIES)), 1)
    texts = np.array([format(k / 1000, spec) for k in range(1001)], object)
    names = [f"S{k}" for k in range(STRATEGIES)]
    with path.open("w") as stream:
        print("", *names, sep=",", file=stream)
        for name, cells in zip(names, 500 + leads - leads.T, strict=True):
            print(name, ",".join(texts[cells]), sep=",", file=stream)


def chart_cost(folder: str, spec: str) -> Cost:
    path = Path(folder, "chart.csv")
    in_new_process(write_chart, path, spec)
    found: Cost = in_new_process(cost, partial(with_evenhand, path))
    return found


def with_evenhand(path: Path, **options: Any) -> object:
    import evenhand as eh

    return eh.read_game(path, **options)


def with_pandas(path: Path, is_counted: bool) -> object:
    import pandas as pd

    frame = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    return frame.value_counts(GAME) if is_counted else frame


def with_pyarrow(path: Path) -> object:
    from pyarrow import csv

    table = csv.read_csv(path, csv.ReadOptions(use_threads=False))
    return table.group_by(GAME, use_threads=False).aggregate([([], "count_all")])


def with_polars(path: Path) -> object:
    import polars as pl

    return pl.scan_csv(path).group_by(GAME).len().collect()


def with_duckdb(path: Path) -> object:
    import duckdb

    table = duckdb.connect(config={"threads": 1}).read_csv(path)
    return table.aggregate(f"{', '.join(GAME)}, count(*)").fetchall()


def cost(call: Callable[[], object]) -> Cost:
    times, on_the_clock = [], []
    for _ in range(3):
        start, clock = time.process_time(), time.perf_counter()
        call()
        on_the_clock.append(time.perf_counter() - clock)
        times.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Cost(times[0], min(times), min(on_the_clock), megabytes)


def times_as_long(ours: Cost, theirs: Cost) -> list[str]:
    """In CPU time, and on the clock. They differ, since both readers use threads."""
    return [f"{ours.best / theirs.best:.2g}", f"{ours.on_the_clock / theirs.on_the_clock:.2g}"]


def in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


@dataclass(frozen=True)
class Row:
    file: str
    options: dict[str, Any]
    is_counted: bool = True


FILES = {
    "1.csv": (1, GAME),
    "10.csv": (10, GAME),
    "1.csv.gz": (1, GAME),
    "1.parquet": (1, GAME),
    "ranked.csv": (1, RANKED),
    "teams.csv": (1, []),
    "players.csv": (10, []),
}
ROWS = {
    "1 million games": Row("1.csv", {}),
    "10 million games": Row("10.csv", {}),
    "1 million games, gzip": Row("1.csv.gz", {}),
    "1 million games, Parquet": Row("1.parquet", {}),
    "1 million ranked games": Row("ranked.csv", {}),
    "ranked, `--where` a patch": Row("ranked.csv", {"where": ["patch=1.2"]}),
    "ranked, `--where` a week": Row("ranked.csv", {"where": ["time=2026-03-08..2026-03-14"]}),
    "ranked, equal skill by `--ratings`": Row("ranked.csv", {"ratings": "p1_elo,p2_elo"}, False),
    "ranked, equal skill by `--players`": Row("ranked.csv", {"players": "p1_id,p2_id"}, False),
    "1 million matches of 5 against 5": Row("teams.csv", {}, False),
    "5 against 5, a line a player": Row("players.csv", {}, False),
}
LIBRARIES: dict[str, Callable[[Path], object]] = {
    "pandas": partial(with_pandas, is_counted=True),
    "pyarrow": with_pyarrow,
    "Polars": with_polars,
    "DuckDB": with_duckdb,
}


def written(folder: str, name: str) -> Path:
    path = Path(folder, name)
    if not path.exists():
        in_new_process(write, path, *FILES[name])
    return path


def show(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    word = sys.argv[1] if len(sys.argv) > 1 else ""
    print(f"{platform.machine()}, Python {platform.python_version()}\n")
    with tempfile.TemporaryDirectory() as folder:
        show("Log", "File", "evenhand", "pandas", "Times as long", "On the clock")
        print("|---|---|---|---|---|---|")
        for name, row in ROWS.items():
            if word in name:
                path = written(folder, row.file)
                ours = in_new_process(cost, partial(with_evenhand, path, **row.options))
                theirs = in_new_process(cost, partial(with_pandas, path, row.is_counted))
                size = f"{path.stat().st_size / 1e6:.0f} MB"
                show(name, size, ours, theirs, *times_as_long(ours, theirs))
        print("\n| Chart | As percentages | As plain numbers | Times as long |\n|---|---|---|---|")
        if word in "a chart of percentages":
            ours, plain = chart_cost(folder, ".1%"), chart_cost(folder, ".3f")
            show(f"{STRATEGIES:,} × {STRATEGIES:,}", ours, plain, times_as_long(ours, plain)[0])
        print("\n| Library | Parsing and counting | The first time, with imports |\n|---|---|---|")
        for name, count in LIBRARIES.items():
            if word in f"libraries: {name}":
                found = in_new_process(cost, partial(count, written(folder, "1.csv")))
                show(name, found, f"{found.first:.2f} s")
