"""Run the published benchmark, and write its tables and plots to build/benchmark."""

import argparse
import re
import runpy
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import evenhand as eh
from evenhand.cli.output import working
from evenhand.results.tables import Column, Page, Table
from evenhand.solvers.backends import registry
from evenhand.studies import summaries
from evenhand.studies.tasks import contest
from evenhand.trials.runs import ACCURACY, Run

ROOT = Path(__file__).resolve().parent.parent
STUDY = ROOT / "studies/benchmark/study.toml"
OUT = ROOT / "build/benchmark"
PAGE = ROOT / "docs/explanation/benchmark.md"
LOOSE = 1e-6
PLOTS = ("benchmark-profile.svg", "benchmark-scaling.svg")


def write(study: eh.StudyResult) -> None:
    for name in ("runs.csv", "tables.md", "tables.tex"):
        study.write(OUT / name)
    strictest = tuple(run for run in study.runs if run.accuracy == ACCURACY)
    replace(study, runs=strictest).plot_profile(OUT / PLOTS[0])
    families = (run for run in strictest if run.family == "dense" and not run.is_integer)
    sized = tuple(run for run in families if run.task in ("balance", "nash"))
    replace(study, runs=sized).plot_scaling(OUT / PLOTS[1])


def results(study: eh.StudyResult) -> str:
    words = [summaries.method(study.runs), *summaries.machines(study.runs)]
    return Page([ranking(study.runs), integer_balances(study.runs), " ".join(words)]).as_markdown()


def ranking(runs: Sequence[Run]) -> Table:
    """The solvers that take most of a task's problems come first, and the fastest among those."""
    contests = summaries.contests(runs)
    lines = []
    for task in sorted({task for task, _ in contests}):
        strict, loose = (
            summaries.by_solver(contests.get((task, x), [])) for x in (ACCURACY, LOOSE)
        )
        ranked = sorted(strict, key=lambda x: (-len(strict[x]), summaries.mean_seconds(strict[x])))
        for name in ranked:
            own, looser = strict[name], loose.get(name)
            lines.append(
                {
                    "Task": task * (name == ranked[0]),
                    "Solver": name,
                    "Certified": summaries.certified(own),
                    "Timeouts": str(summaries.timeouts(own) or ""),
                    "Mean ms": milliseconds(summaries.mean_seconds(own)),
                    "Seeds ms": "\N{EN DASH}".join(map(milliseconds, summaries.spread(own))),
                    "Certified to 1e-6": summaries.certified(looser) if looser else "",
                    "Mean ms to 1e-6": milliseconds(summaries.mean_seconds(looser))
                    if looser
                    else "",
                }
            )
    return table(lines)


def integer_balances(runs: Sequence[Run]) -> Table:
    """An answer without a proof counts as a failure in the ranking, and may still be the best."""
    firsts = (run for run in runs if contest(run) == "balance, integer" and run.seed == 0)
    lines = []
    for (problem, task, _), own in summaries.grouped(firsts, summaries.instance).items():
        for number, run in enumerate(run for run in own if run.has_run):
            lines.append(
                {
                    "Problem": f"{problem}, {task}" * (number == 0),
                    "Solver": run.solver,
                    "Objective": figure(run.objective_value),
                    "Bound": figure(run.bound),
                    "ms": run.status if run.solve_seconds is None else milliseconds(run.seconds),
                }
            )
    return table(lines, "Balancing under integer limits, with the first seed:")


def table(lines: list[dict[str, str]], title: str = "") -> Table:
    """Two columns of names, and then figures."""
    columns = [
        Column(heading, [line[heading] for line in lines], ">" * (number > 1))
        for number, heading in enumerate(lines[0])
    ]
    return Table(columns, title)


def figure(number: float | None) -> str:
    return "" if number is None else f"{number:.4g}"


def milliseconds(seconds: float) -> str:
    return f"{float(f'{1000 * seconds:.2g}'):,g}"


def publish(text: str) -> None:
    section = re.compile(r"(?<=^## Results\n\n).*?(?=\n^## )", re.DOTALL | re.MULTILINE)
    PAGE.write_text(section.sub(lambda _: text, PAGE.read_text("utf-8"), 1), "utf-8")
    for name in PLOTS:
        shutil.copy(OUT / name, PAGE.parent)


def register(path: Path) -> list[str]:
    """Run a file of methods as a script, and return the names that it registered."""
    before = {solver.name: solver for solver in registry.registered()}
    sys.path.insert(0, str(path.resolve().parent))
    runpy.run_path(str(path), run_name="__main__")
    if names := [one.name for one in registry.registered() if before.get(one.name) is not one]:
        return names
    raise SystemExit(f"{path} registers no solver. Call evenhand.register_solver in it.")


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
    register(Path(__file__).with_name("methods.py"))
    own = [name for path in given.methods for name in register(path)]
    OUT.mkdir(parents=True, exist_ok=True)
    if not given.resume:
        (OUT / "runs.jsonl").unlink(missing_ok=True)
    with working("Comparing"):
        study = eh.compare(STUDY, save=OUT / "runs.jsonl")
    write(study)
    print(text := results(study))
    for reason in summaries.reasons([run for run in study.runs if run.solver in own]):
        print(reason)
    if missing := sorted({run.solver for run in study.runs if run.status == "missing"}):
        print(f"Left out where they are not installed: {', '.join(missing)}.")
    print(f"Every run, the full tables and the plots are in {OUT}.")
    if given.publish:
        publish(text)


if __name__ == "__main__":
    main()
