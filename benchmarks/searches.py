"""Time two searches that have no peer, beside an earlier commit of evenhand.

Run in a clone: python benchmarks/searches.py [COMMIT]
The default commit is version 0.2.0. Each search runs once for each version, in a new process, and
its time is in CPU seconds on one thread. Both versions must give the same answer.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from scipy.special import expit

import evenhand as eh

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "ba6006c"
MAPPED = ("models", "problems", "solvers")  # The folders that a wheel puts inside the package.


def damages() -> object:
    result = eh.balance_moves(eh.example("situations"), (6, 6), min_usage=0.1)
    return [result.changes, len(result.unmended)]


def budget() -> object:
    """The two sides have different rosters, so that the value is a test of the answer."""
    rng = np.random.default_rng(0)
    rows, cols = 0.4 * rng.normal(size=(2, 1000))
    chart = expit(rows[:, None] - cols + 0.7 * rng.normal(size=(1000, 1000)))
    costs = rng.integers(1, 11, 2000).tolist()
    names = ([f"{side}{i}" for i in range(1000)] for side in "RC")
    result = eh.nash(eh.Game(chart, *names), team=5, costs=costs, points=20, time_limit=600)
    return [result.status, round(result.value, 8)]


ROWS = {
    "`--min-usage 0.1` on `situations`, 6 × 6": damages,
    "teams of 5 from 1,000, with 20 points and costs of 1 to 10": budget,
}


def installed(source: Path, folder: Path) -> Path:
    """Lay a version out as its wheel does, and return the path that imports it."""
    package = folder / "evenhand"
    shutil.copytree(source / "src" / "evenhand", package, ignore=shutil.ignore_patterns(*MAPPED))
    for name in MAPPED:
        shutil.copytree(source / name, package / name)
    return folder


def measured(row: str, path: Path) -> tuple[float, object]:
    command, environment = [sys.executable, "-P", __file__], {"PYTHONPATH": str(path), "ROW": row}
    return tuple(json.loads(subprocess.check_output(command, env=os.environ | environment)))


def compare(commit: str, folder: Path) -> None:
    archive = folder / "source.zip"
    subprocess.run(["git", "-C", ROOT, "archive", "--output", archive, commit], check=True)
    shutil.unpack_archive(archive, folder / "source")
    paths = installed(ROOT, folder / "now"), installed(folder / "source", folder / "before")
    print(f"| Work | evenhand | {commit} | Times as fast |\n|---|---|---|---|")
    for row in ROWS:
        (ours, answer), (theirs, earlier) = (measured(row, path) for path in paths)
        if answer != earlier:
            raise SystemExit(f"{row}: the answer is {answer}, and was {earlier}.")
        print(f"| {row} | {ours:.3g} s | {theirs:.3g} s | {theirs / ours:.2g} |", flush=True)


if __name__ == "__main__":
    if row := os.environ.get("ROW"):
        eh.nash([[0, 1], [1, 0]])  # Loading CVXPY is no part of a search.
        start = time.process_time()
        answer = ROWS[row]()
        print(json.dumps([time.process_time() - start, answer]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            compare(sys.argv[1] if len(sys.argv) > 1 else RELEASE, Path(scratch))
