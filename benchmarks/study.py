"""Run the published benchmark, and write its tables and plots to build/benchmark."""

import argparse
import re
import runpy
import shutil
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import evenhand as eh
from evenhand.cli.output import progress_bar
from evenhand.results.tables import Page
from evenhand.studies import summaries
from evenhand.studies.runs import ACCURACY, Run

ROOT = Path(__file__).resolve().parent.parent
STUDY = ROOT / "studies/benchmark/study.toml"
OUT = ROOT / "build/benchmark"
PAGE = ROOT / "docs/explanation/benchmark.md"
PLOTS = ("benchmark-profile.svg", "benchmark-scaling.svg")


def write(study: eh.StudyResult) -> None:
    for name in ("runs.csv", "tables.md", "tables.tex"):
        study.write(OUT / name)
    strictest = tuple(run for run in study.runs if run.accuracy == ACCURACY)
    replace(study, runs=strictest).plot_profile(OUT / PLOTS[0])
    families = (run for run in strictest if run.family == "dense")
    sized = tuple(run for run in families if run.task in ("balance", "nash"))
    replace(study, runs=sized).plot_scaling(OUT / PLOTS[1])


def ranking(study: eh.StudyResult) -> str:
    """The fastest first, with the looser accuracy beside the strict one."""
    contests = summaries.contests(study.runs)
    loose = {key[0]: summaries.by_solver(x) for key, x in contests.items() if key[1] != ACCURACY}
    lines = [
        "| Task | Solver | Certified | Timeouts | Mean ms | Seeds ms | At 1e-6: certified | Mean ms |",
        "|---|---|---:|---:|---:|---:|---:|---:|",
    ]
    for task in sorted({task for task, _ in contests}):
        solvers = summaries.by_solver(contests[task, ACCURACY])
        ranked = sorted(solvers, key=lambda name: summaries.mean_seconds(solvers[name]))
        for name in ranked:
            runs, looser = solvers[name], loose.get(task, {}).get(name, [])
            cells = [
                task * (name == ranked[0]),
                f"`{name}`",
                certified(runs),
                str(sum(run.status == "timeout" for run in runs) or ""),
                milliseconds(summaries.mean_seconds(runs)),
                " to ".join(map(milliseconds, summaries.spread(runs))),
                certified(looser) if looser else "",
                milliseconds(summaries.mean_seconds(looser)) if looser else "",
            ]
            lines.append(f"| {' | '.join(cells)} |")
    peers = " and ".join(f"{name} {metadata.version(name)}" for name in ("Nashpy", "POT"))
    words = [
        summaries.method(study.runs),
        *summaries.machines(study.runs),
        f"The peers are {peers}.",
    ]
    return "\n".join(lines) + "\n\n" + Page([" ".join(words)]).as_markdown()


def certified(runs: list[Run]) -> str:
    return f"{sum(run.is_certified for run in runs)} of {len(runs)}"


def milliseconds(seconds: float) -> str:
    return f"{float(f'{1000 * seconds:.2g}'):,g}"


def publish(table: str) -> None:
    section = re.compile(r"(?<=^## Results\n\n).*?(?=\n^## )", re.DOTALL | re.MULTILINE)
    PAGE.write_text(section.sub(lambda _: table, PAGE.read_text("utf-8"), 1), "utf-8")
    for name in PLOTS:
        shutil.copy(OUT / name, PAGE.parent)


def main() -> None:
    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    parser.add_argument("methods", nargs="*", type=Path, help="Python files that register solvers.")
    parser.add_argument(
        "--resume", action="store_true", help="Keep the runs that were made before."
    )
    parser.add_argument("--publish", action="store_true", help="Also rewrite the page in docs/.")
    given = parser.parse_args()
    if absent := [str(path) for path in given.methods if not path.is_file()]:
        parser.error(f"There is no file {absent[0]}.")
    for path in (Path(__file__).with_name("methods.py"), *given.methods):
        runpy.run_path(str(path), run_name="__main__")
    OUT.mkdir(parents=True, exist_ok=True)
    if not given.resume:
        (OUT / "runs.jsonl").unlink(missing_ok=True)
    with progress_bar("Runs") as progress:
        study = eh.compare(STUDY, save=OUT / "runs.jsonl", progress=progress)
    write(study)
    print(table := ranking(study))
    if missing := sorted({run.solver for run in study.runs if run.status == "missing"}):
        print(f"Left out where they are not installed: {', '.join(missing)}.")
    print(f"Every run, the full tables and the plots are in {OUT}.")
    if given.publish:
        publish(table)


if __name__ == "__main__":
    main()
