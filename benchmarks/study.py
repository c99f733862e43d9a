"""Run the published benchmark, and write its tables and plots to build/benchmark."""

import argparse
import re
import runpy
import shutil
import sys
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

import evenhand as eh
from evenhand.cli.output import working
from evenhand.results.tables import Column, Page, Table
from evenhand.solvers.backends import registry
from evenhand.solvers.balance.discrete.solver_alone import agree
from evenhand.studies import patches, summaries
from evenhand.studies.summaries import grouped
from evenhand.trials.runs import ACCURACY, Run

ROOT = Path(__file__).resolve().parent.parent
# By version: a study file for each track, and the files that register the peers.
TRACKS = {
    1: [ROOT / "studies/benchmark/study.toml"],
    2: sorted((ROOT / "studies/benchmark-2").glob("*.toml"), key=lambda path: path.stem),
}
PEERS = {1: ["methods.py"], 2: ["methods.py", "methods_2.py"]}
OUT = ROOT / "build/benchmark"
PAGE = ROOT / "docs/explanation/benchmark.md"
LARGE = "nash-large"  # It has solvers and a time limit of its own, so it is shown apart.
SCALED = {("balance", "dense"), ("balance", "elo"), ("nash", "dense")}  # Tasks and families.
TRACED = {
    "balance": ("sparse:100:2", "decomposable:30:3"),
    "nash": ("kuhn:3", "blotto:5:5"),
    LARGE: ("goofspiel:6", "elo:1000:0.5"),
}

Tracks = dict[str, Sequence[Run]]


def run_track(path: Path, own: list[str], save: Path) -> eh.StudyResult:
    """Run a study file, with the user's methods beside the solvers that it lists."""
    listed = tomllib.loads(path.read_text("utf-8"))["solvers"]
    with working(path.stem):
        return eh.compare(path, solvers=[*listed, *own], save=save)


def write(study: eh.StudyResult, tracks: Tracks, folder: Path) -> None:
    for name in ("runs.csv", "tables.md", "tables.tex"):
        study.write(folder / name)
    strict = {name: [x for x in runs if x.accuracy == ACCURACY] for name, runs in tracks.items()}
    small = [run for name, runs in strict.items() if name != LARGE for run in runs]
    plain = [run for name in ("balance", "nash", "study") for run in strict.get(name, ())]
    traced = [x for name, runs in tracks.items() for x in runs if x.problem in TRACED.get(name, ())]
    for plot, runs in {
        "profile": summaries.timed(small),
        "scaling": [run for run in plain if (run.task, run.family) in SCALED and not run.limits],
        "errors": traced,
    }.items():
        if runs:
            draw = getattr(replace(study, runs=tuple(runs)), f"plot_{plot}")
            draw(folder / f"benchmark-{plot}.svg")


def results(study: eh.StudyResult, tracks: Tracks) -> str:
    parts: list[str | Table] = []
    if lines := list(ranking(tracks)):
        parts += [table(lines, 2), summaries.method(summaries.timed(study.runs))]
    if LARGE in tracks:
        parts.append(times_by_problem(tracks[LARGE]))
    if scored := [run for run in study.runs if run.task == "patch" and run.has_run]:
        parts += [patches.ranking(scored), patches.EXPLANATION, imbalance_by_problem(scored)]
    return Page([*parts, *summaries.machines(study.runs)]).as_markdown()


def ranking(tracks: Tracks) -> Iterator[dict[str, str]]:
    """The solvers that take most of a track's problems come first, and the fastest among those."""
    for track, runs in tracks.items():
        contests = summaries.contests(runs)
        is_one_task = len({task for task, _ in contests}) == 1
        for (task, accuracy), contest in contests.items():
            title = track if is_one_task else task
            if accuracy != ACCURACY:
                title += f", to {accuracy:g}"
            solvers = summaries.by_solver(contest).items()
            ranked = sorted(solvers, key=lambda x: (-len(x[1]), summaries.mean_seconds(x[1])))
            for place, (name, own) in enumerate(ranked):
                answers = [run for run in own if run.is_certified]
                yield {
                    "Track": "" if place else title,
                    "Solver": name,
                    "Certified": summaries.certified(own),
                    "Timeouts": str(summaries.timeouts(own) or ""),
                    "Best found": str(best_found(own, contest)) if own[0].is_integer else "",
                    "Mean ms": milliseconds(summaries.mean_seconds(own)),
                    "Build ms": typical([run.build_seconds for run in answers]),
                    "Solve ms": typical([run.solve_seconds for run in answers]),
                }


def best_found(own: Sequence[Run], contest: Sequence[Run]) -> int:
    """Count the answers that are certified or, without a proof, as good as any solver's."""
    valid = (run for run in contest if run.is_certified or run.status == "feasible")
    rivals = grouped(valid, summaries.instance)

    def is_best(run: Run) -> bool:
        least = min(other.objective_value for other in rivals[summaries.instance(run)])
        return agree(run.objective_value, least)

    return sum(run.is_certified or (run.status == "feasible" and is_best(run)) for run in own)


def times_by_problem(runs: Sequence[Run]) -> Table:
    def cell(run: Run) -> str:
        if run.is_certified:
            return milliseconds(run.seconds)
        error = run.relative_residual
        return run.status if error is None else f"{run.status} ({error:.0e})"

    lines = [
        {"Game": problem, "Strategies": "{:,} \N{MULTIPLICATION SIGN} {:,}".format(*own[0].shape)}
        | {run.solver: cell(run) for run in own}
        for problem, own in grouped((x for x in runs if x.has_run), lambda x: x.problem).items()
    ]
    return table(lines, 1, "The large games: milliseconds, or else the relative residual reached.")


def imbalance_by_problem(runs: Sequence[Run]) -> Table:
    def cell(own: Sequence[Run]) -> str:
        if any(run.imbalance is None for run in own):
            return summaries.statuses(own)
        return f"{100 * sum(run.imbalance for run in own) / len(own):.2f}"

    lines = [
        {"Problem": problem}
        | {name: cell(own) for name, own in grouped(same, lambda run: run.solver).items()}
        for problem, same in grouped(runs, lambda run: run.problem).items()
    ]
    return table(lines, 1, "The imbalance that is left, in points, by problem:")


def table(lines: list[dict[str, str]], names: int, title: str = "") -> Table:
    """So many columns of names, and then figures."""
    headings = dict.fromkeys(heading for line in lines for heading in line)
    columns = [
        Column(heading, [line.get(heading) for line in lines], None if place < names else ">")
        for place, heading in enumerate(headings)
    ]
    return Table(columns, title)


def typical(seconds: list[float]) -> str:
    return milliseconds(median(seconds)) if any(seconds) else ""


def milliseconds(seconds: float) -> str:
    return f"{float(f'{1000 * seconds:.2g}'):,g}"


def publish(text: str, folder: Path) -> None:
    section = re.compile(r"(?<=^## Results\n\n).*?(?=\n^## )", re.DOTALL | re.MULTILINE)
    PAGE.write_text(section.sub(lambda _: text, PAGE.read_text("utf-8"), 1), "utf-8")
    for plot in folder.glob("benchmark-*.svg"):
        shutil.copy(plot, PAGE.parent)


def register(path: Path) -> list[str]:
    """Run a file of methods as a script, and return the names that it registered."""
    before = {solver.name: solver for solver in registry.registered()}
    sys.path.insert(0, str(path.resolve().parent))
    runpy.run_path(str(path), run_name="__main__")
    if names := [one.name for one in registry.registered() if before.get(one.name) is not one]:
        return names
    raise SystemExit(f"{path} registers no solver. Call evenhand.register_solver in it.")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    parser.add_argument("methods", nargs="*", type=Path, help="Python files that register solvers.")
    parser.add_argument("--version", type=int, choices=TRACKS, default=max(TRACKS))
    parser.add_argument("--tracks", default="*", help="Only these, such as nash or 'patch-*'.")
    parser.add_argument("--resume", action="store_true", help="Keep the runs made before.")
    parser.add_argument("--publish", action="store_true", help="Also rewrite the page in docs/.")
    given = parser.parse_args()
    if absent := [str(path) for path in given.methods if not path.is_file()]:
        parser.error(f"There is no file {absent[0]}.")
    every = TRACKS[given.version]
    given.tracks = [path for path in every if path.match(f"{given.tracks}.toml")]
    if not given.tracks:
        parser.error(f"The tracks are {', '.join(path.stem for path in every)}.")
    if given.publish and given.tracks != TRACKS[max(TRACKS)]:
        parser.error("The page has all the tracks of the latest version. Leave --publish out.")
    return given


def main() -> None:
    given = arguments()
    for name in PEERS[given.version]:
        register(Path(__file__).with_name(name))
    own = [name for path in given.methods for name in register(path)]
    folder = OUT / f"version-{given.version}"
    folder.mkdir(parents=True, exist_ok=True)
    saves = {path: folder / f"{path.stem}.jsonl" for path in given.tracks}
    if not given.resume:
        for save in saves.values():
            save.unlink(missing_ok=True)
    studies = {path.stem: run_track(path, own, save) for path, save in saves.items()}
    tracks = {name: study.runs for name, study in studies.items()}
    every = tuple(run for runs in tracks.values() for run in runs)
    study = eh.StudyResult(runs=every, solver="", notes=())
    write(study, tracks, folder)
    print(text := results(study, tracks))
    for reason in summaries.reasons([run for run in every if run.solver in own and run.has_run]):
        print(reason)
    if missing := sorted({run.solver for run in every if run.status == "missing"}):
        print(f"Left out where they are not installed: {', '.join(missing)}.")
    print(f"Every run, the full tables and the plots are in {folder}.")
    if given.publish:
        publish(text, folder)


if __name__ == "__main__":
    main()
