"""Print what many seeded commands print, for scripts/compare-outputs. The argument counts games."""

import io
import json
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np

from evenhand import cli

HANDICAPS = ("logistic", "multiplicative", "additive", "lanchester", "hazard")
SOLVERS = ("auto", "auto", "newton", "scipy", "clarabel", "highs", "ipopt", "sinkhorn")
OBJECTIVES = ("", "", "--objective least-squares", "--objective worst-case")
FIXED = [
    *(
        f"balance {name}{json}"
        for name in ("ssf2t", "pokemon", "pokemon-dual", "wh40k-7", "wh40k-8", "hazard-units")
        for json in ("", " --json")
    ),
    "balance ssf2t --bounds -0.3 0.3 --lock Ryu",
    "balance hazard-units --handicap lanchester --costs 5,8,13 --bounds 0.5 2",
    "balance hazard-units --handicap hazard --value 0.7",
    "balance ssf2t --bounds 0.1 0.2 --lock Ryu",
    "nash ssf2t --ranges --maxent",
    "nash pokemon --floor 1 --modeler pyomo --json",
    "duel street-fight --hp 6 6 --table --stage 2 3 --simulate 200",
    "duel street-fight --hp 30 20 --ban block --json",
    "duel street-fight --hp 4 4 --solver clarabel --col-mix 1,1,1 --json",
    "roster made-up-roster --step 4 --time-limit 60",
    "roster made-up-roster --step 4 --max-changes 2 --matchup-range 0.2 0.8 --time-limit 60 --json",
    "solvers",
    "examples",
    *(f"{name} --help" for name in ("balance", "nash", "duel", "roster", "compare", "export")),
]


def write_chart(name: str, cells: np.ndarray, is_symmetric: bool) -> None:
    cols = [f"{'r' if is_symmetric else 'c'}{j}" for j in range(cells.shape[1])]
    lines = [["", *cols], *([f"r{i}", *map(str, row)] for i, row in enumerate(cells))]
    Path(name).write_text("".join(",".join(line) + "\n" for line in lines))


def chart_for(handicap: str, is_symmetric: bool, rng: np.random.Generator) -> np.ndarray:
    height = rng.integers(3, 6)
    leads = 0.6 * rng.normal(size=(height, height if is_symmetric else rng.integers(2, 4)))
    leads = leads - leads.T if is_symmetric else leads
    if handicap == "logistic":
        return 1 / (1 + np.exp(-leads))
    if handicap == "multiplicative":
        return np.exp(leads) * (rng.random(leads.shape) > 0.15)
    return leads if handicap == "additive" else np.exp(leads)


def commands_on(seed: int) -> Iterator[str]:
    rng, handicap = np.random.default_rng(seed), HANDICAPS[seed % len(HANDICAPS)]
    is_symmetric = handicap != "multiplicative" and bool(rng.integers(2))
    cells, name = chart_for(handicap, is_symmetric, rng), f"game{seed}.csv"
    write_chart(name, cells, is_symmetric)
    parts = "".join(f"r{i},e{i % 2}\nr{i},f{i // 2}\n" for i in range(len(cells)))
    Path("elements.csv").write_text(f"strategy,element\n{parts}")
    is_signed = handicap in ("logistic", "additive")
    bounds = "--bounds -0.2 0.2" if is_signed else "--bounds 0.8 1.2"
    limits = [
        bounds,
        "--lock r0 --tie r1 r2",
        "--nerfs-only --order r0 r1",
        f"--budget {0.4 if is_signed else 1.5}",
        f"--matchup-range {'0.25 0.75' if handicap == 'logistic' else '-0.9 2'}",
        f"--elements elements.csv {bounds}",
    ]
    weights = f"--row-weights {','.join(map(str, rng.permutation(len(cells))))}"
    balance = f"balance {name} --handicap {handicap}"
    yield balance
    for limit in ("", "", "", *rng.choice(limits, 5)):
        extras = [rng.choice(OBJECTIVES), rng.choice([weights, "--no-refine", "", ""])]
        yield f"{balance} {limit} {' '.join(extras)} --solver {rng.choice(SOLVERS)} --json"
    whole = rng.choice(["--step 0.1", "--max-changes 2", "--step 0.1 --max-changes 2"])
    yield f"{balance} {bounds} {whole} {rng.choice(OBJECTIVES)} --time-limit 60 --json"
    yield f"export {name} --handicap {handicap} {rng.choice(limits)} --out model.nl"
    yield f"nash {name} --ranges --solver {rng.choice(['auto', 'simplex', 'clarabel'])} --json"
    yield f"nash {name} --maxent --modeler {rng.choice(['cvxpy', 'pyomo'])} --json"
    if handicap == "logistic" and is_symmetric:
        won = np.round(20 * cells).astype(int)
        write_chart(name, np.char.add(won.astype(str), (-won.T).astype(str)), is_symmetric)
        yield f"balance {name} --cells counts --samples 20 {rng.choice(['', bounds])} --json"


def run(line: str) -> None:
    out, err = io.StringIO(), io.StringIO()
    sys.argv = ["evenhand", *shlex.split(line)]
    with redirect_stdout(out), redirect_stderr(err):
        try:
            cli.main()
        except SystemExit as ended:
            code = ended.code
    print(f"$ {line}\nexit {code}\n{err.getvalue()}", end="")
    if "--json" in line and not code:
        for key, item in json.loads(out.getvalue()).items():
            print(key, re.sub(r', "seconds": [^,}]*', "", json.dumps(item)))
    elif "model.nl" in line and not code:  # Its comments name CVXPY's running numbers.
        print(re.sub(r"\s*#.*", "", Path("model.nl").read_text()).replace("\n", " "))
    else:
        print(out.getvalue(), end="")


if __name__ == "__main__":
    games = int(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for line in FIXED:
            run(line)
        for seed in range(games):
            for line in commands_on(seed):
                run(line)
