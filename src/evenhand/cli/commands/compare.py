"""The command that compares solvers."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import evenhand as eh
from evenhand.cli.output import AsJson, report, working, write_files
from evenhand.cli.wildcards import expanded
from evenhand.jobs.inputs.charts import READING
from evenhand.jobs.inputs.fights import COLUMNS
from evenhand.jobs.options import parse_path, parse_solver_options, parse_weights
from evenhand.jobs.statement import Group, Noted, Option
from evenhand.solvers.parallel.executor import Executor
from evenhand.solvers.progress import count
from evenhand.studies.comparing import Study
from evenhand.studies.results import PLOT_FORMATS, TABLE_FORMATS
from evenhand.studies.summaries import cost_called
from evenhand.writing.files import check_output, check_place


def _parse_paths(names: list[str], _: str) -> list[Path]:
    return [Path(name) for name in names]


Problems = Annotated[
    list[str],
    Option(
        "PROBLEM...",
        "An example, a file, a .toml study, or FAMILY:SIZES:"
        "DIFFICULTIES of dense, sparse, decomposable or lopsided, such as sparse:10,30,100:2.",
        is_positional=True,
        repeats=True,
    ),
]
Seeds = Annotated[str | None, Option("N|A,B,...", "How many seeds, or which. Default: 1.")]
Outs = Annotated[
    list[Path] | None,
    Option(
        "FILE", "Also write the result, as .json, .csv, .md or .tex.", _parse_paths, repeats=True
    ),
]
Profile = Annotated[
    Path | None, Option("FILE", "Draw performance profiles, as .png, .svg or .pdf.", parse_path)
]
ProfileBy = Annotated[str | None, Option("time|iterations", "What it compares. Default: time.")]
Scaling = Annotated[Path | None, Option("FILE", "Draw time against size, likewise.", parse_path)]


def compare(
    problems: Problems,
    reading: Annotated[dict[str, Any], Group(READING)],
    extras: Annotated[dict[str, Any], Group(COLUMNS)],
    solvers: Annotated[
        str | None, Option("A,B,...", "Default: usual, which is all that suit a problem.")
    ] = None,
    tasks: Annotated[
        str | None,
        Option(
            "A,B,...",
            "balance, nash, duel, band, edit, teams, skill (of a log) or tune (of a stat sheet). "
            "Default: balance, or a move table's duel.",
        ),
    ] = None,
    handicaps: Annotated[
        str | None, Option("A,B,...", "For balancing. Default: by the chart.")
    ] = None,
    objectives: Annotated[
        str | None,
        Option("A,B,...", "potential, least-squares or worst-case. Default: each solver's best."),
    ] = None,
    modelers: Annotated[
        str | None, Option("A,B", "cvxpy or pyomo, for all tasks but balance.")
    ] = None,
    seeds: Seeds = None,
    hp: Annotated[
        tuple[int, int] | None, Option("H1 H2", "The hit points in duels. Default: 10 10.")
    ] = None,
    time_limit: Annotated[
        float | None, Option("SECONDS", "For building and solving, in each run. Default: 60.")
    ] = None,
    options: Annotated[
        list[str] | None,
        Option(
            "SOLVER.NAME=VALUE",
            "An option for one solver.",
            parse_solver_options,
            name="option",
            repeats=True,
        ),
    ] = None,
    limits: Annotated[
        list[str] | None,
        Option("FILE.toml", "Balance within the limits in this file.", repeats=True),
    ] = None,
    accuracies: Annotated[
        str | None, Option("A,B,...", "Set tolerances and score answers by each. Default: 1e-9.")
    ] = None,
    start: Annotated[
        str | None, Option("cold|warm", "Where balancing sets out. Default: cold.")
    ] = None,
    play_range: Annotated[
        tuple[str, str] | None, Option("LO HI", "For band. Default: half to twice an even rate.")
    ] = None,
    levels: Annotated[str | None, Option("L,L,...", "For edit: the only payoffs allowed.")] = None,
    team: Annotated[int | None, Option("K", "For teams: their size. Default: 3.")] = None,
    copies: Annotated[
        int | None, Option("C", "For teams: the most copies of one strategy.")
    ] = None,
    costs: Annotated[str | None, Option("C,C,...|FILE", "For teams: each strategy's cost.")] = None,
    points: Annotated[str | None, Option("P", "For teams: the most that one may cost.")] = None,
    jobs: Annotated[int | None, Option("N", "How many runs at once. Default: 1.")] = None,
    scheduler: Annotated[str | None, Option("ADDRESS", "Run on this Dask scheduler.")] = None,
    save: Annotated[
        Path | None,
        Option("FILE", "Keep each run here as it ends, and repeat none that is here.", parse_path),
    ] = None,
    as_json: AsJson = False,
    out: Outs = None,
    profile: Profile = None,
    profile_by: ProfileBy = None,
    scaling: Scaling = None,
) -> None:
    """Run solvers on problems, and score their raw answers by one certificate."""
    cost = profile_cost(profile, profile_by)
    executor = Executor.checked(jobs, scheduler)
    if limits and len(limits) > 1:
        raise eh.InputError("A problem takes one file of limits. Merge them, or use a study file.")
    with working("Reading the problems"):
        study = Study.checked(
            expanded(problems),
            reading,
            solvers=solvers,
            tasks=tasks,
            handicaps=handicaps,
            objectives=objectives,
            modelers=modelers,
            seeds=seeds,
            hp=hp,
            **extras,
            time_limit=time_limit,
            options=_by_solver(options),
            limits=limits[0] if limits else None,
            accuracies=accuracies,
            start=start,
            play_range=play_range,
            levels=levels,
            team=team,
            copies=copies,
            costs=_costs(costs),
            points=points,
        )
    tables, plots = out or [], [path for path in (profile, scaling) if path]
    check_outputs(tables, plots, save, [*study.files, *([Path(costs)] if costs else [])])
    # Without --save, the runs are kept only until the files that were asked for are written.
    unfinished = next((Path(f"{path}.unfinished") for path in tables + plots if not save), None)
    with working("Comparing"):
        result = study.run(executor, save or unfinished, partial(count, "Runs"))
    try:
        write_study(result, tables, profile, cost, scaling)
        if unfinished:
            unfinished.unlink(missing_ok=True)
    finally:
        report(result, as_json, {})


def _costs(text: str | None) -> Any:
    found = None if text is None else parse_weights(text, "--costs", "cost")
    return found.value if isinstance(found, Noted) else found


def _by_solver(pairs: Any) -> dict[str, dict[str, Any]]:
    options: dict[str, dict[str, Any]] = {}
    for key, setting in (pairs or {}).items():
        solver, _, name = key.partition(".")
        if not solver or not name:
            raise eh.InputError(f"--option {key} names no solver. Write it like scs.eps_abs=1e-6.")
        options.setdefault(solver, {})[name] = setting
    return options


def profile_cost(profile: Path | None, by: str | None) -> str:
    if by and not profile:
        raise eh.InputError("--profile-by is for a profile. Name its file with --profile.")
    return cost_called(by or "time")


def write_study(
    result: eh.StudyResult,
    tables: list[Path],
    profile: Path | None,
    cost: str,
    scaling: Path | None,
) -> None:
    drawers: dict[Path | None, Callable[[Path], object]] = {
        profile: partial(result.plot_profile, by=cost),
        scaling: result.plot_scaling,
    }
    write_files(
        {
            **dict.fromkeys(tables, result.write),
            **{path: draw for path, draw in drawers.items() if path},
        }
    )


def check_outputs(
    tables: list[Path], plots: Sequence[Path | None], save: Path | None, inputs: list[Path]
) -> None:
    for paths, formats in ((tables, TABLE_FORMATS), (plots, PLOT_FORMATS)):
        for path in filter(None, paths):
            check_output(path, formats, inputs)
    if save:
        check_place(save, (), f"--save {save}")
    every = [path.resolve() for path in (*tables, *plots, save) if path]
    if twice := next((path for path in every if every.count(path) > 1), None):
        raise eh.InputError(f"{twice.name} is named for two outputs. Give each a file of its own.")
