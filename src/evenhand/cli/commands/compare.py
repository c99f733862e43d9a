"""The commands of studies: `compare`, and `planted` and `certify` for other tools to take part."""

import glob
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import evenhand as eh
from evenhand.cli.build import add_command
from evenhand.cli.output import AS_JSON, print_notes, report, working, write_files
from evenhand.jobs.inputs.charts import READING
from evenhand.jobs.options import parse_path, parse_solver_options
from evenhand.jobs.statement import Given, Group, Option, files_read
from evenhand.problems.examples.generated import GENERATORS, form_of
from evenhand.problems.messages import counted, listing
from evenhand.solvers.parallel.executor import Executor
from evenhand.studies.comparing import Study
from evenhand.studies.results import NO_PLOTS, PLOT_FORMATS, TABLE_FORMATS
from evenhand.studies.summaries import cost_called
from evenhand.studies.tasks import (
    DEFAULT_TASK,
    PLANTINGS,
    READERS,
    TASKS,
    task_options,
    tasks_taking,
)
from evenhand.writing.files import check_output, check_place

_FAMILIES_HELP = (
    "FAMILY:SIZES:DIFFICULTIES of dense, sparse, decomposable or lopsided, such as "
    "sparse:10,30,100:2."
)
_GENERATED_HELP = ", ".join(map(form_of, GENERATORS))


def _parse_options(pairs: list[str], name: str) -> dict[str, dict[str, Any]]:
    options: dict[str, dict[str, Any]] = {}
    for key, setting in parse_solver_options(pairs, name).items():
        solver, _, option = key.partition(".")
        if not solver or not option:
            raise eh.InputError(f"{name} {key} names no solver. Write it like scs.eps_abs=1e-6.")
        options.setdefault(solver, {})[option] = setting
    return options


def _parse_limits(files: list[str], _: str) -> str:
    if len(files) > 1:
        raise eh.InputError("A problem takes one file of limits. Merge them, or use a study file.")
    return files[0]


def _for_tasks(key: str) -> str:
    return f"For {listing(tasks_taking(key))}:"


_TASK_NAMES = [f"{name} (of {READERS[name].what})" if name in READERS else name for name in TASKS]
_CHOICES = {
    "solvers": Option("A,B,...", "Default: usual, which is all that suit a problem."),
    "tasks": Option(
        "A,B,...", f"{listing(_TASK_NAMES, len(TASKS), 'or')}. Default for a chart: {DEFAULT_TASK}."
    ),
    "handicaps": Option(
        "A,B,...", f"{_for_tasks('handicaps')} the functions. Default: by the chart."
    ),
    "objectives": Option(
        "A,B,...", "potential, least-squares or worst-case. Default: each solver's best."
    ),
    "modelers": Option("A,B", f"{_for_tasks('modelers')} cvxpy or pyomo."),
    "seeds": Option("N|A,B,...", "How many seeds, or which. Default: 1."),
    "time_limit": Option("SECONDS", "For building and solving, in each run. Default: 60."),
    "options": Option(
        "SOLVER.NAME=VALUE",
        "An option for one solver.",
        _parse_options,
        name="option",
        repeats=True,
    ),
    "limits": Option(
        "FILE.toml", f"{_for_tasks('limits')} design limits.", _parse_limits, repeats=True
    ),
    "accuracies": Option("A,B,...", "Set tolerances and score answers by each. Default: 1e-9."),
    "start": Option("cold|warm", f"{_for_tasks('start')} the starting point. Default: cold."),
}
_RUNNING = {
    "jobs": Option("N", "How many runs at once. Default: 1.", topic="Running in parallel"),
    "scheduler": Option("ADDRESS", "Run on this Dask scheduler.", topic="Running in parallel"),
    "save": Option("FILE", "Keep each run here as it ends, and repeat none that is here."),
}
_written = partial(Option, "FILE", is_output=True, topic="Output")
_OUTPUTS = {
    "json": AS_JSON,
    "out": _written(
        "Also write the result, as .json, .csv, .md or .tex.",
        lambda names, _: [Path(name) for name in names],
        repeats=True,
    ),
    "profile": _written("Draw performance profiles, as .png, .svg or .pdf.", parse_path),
    "profile_by": Option(
        "time|solving|iterations", "What they compare. Default: time.", topic="Output"
    ),
    "scaling": _written("Draw time against size, as .png, .svg or .pdf.", parse_path),
    "errors": _written("Draw error against time, as .png, .svg or .pdf.", parse_path),
}


@dataclass(frozen=True)
class _StudyOutputs:
    """The values of the `_OUTPUTS`."""

    json: bool = False
    out: Sequence[Path] = ()
    profile: Path | None = None
    profile_by: str | None = None
    scaling: Path | None = None
    errors: Path | None = None

    def __post_init__(self) -> None:
        if self.profile_by and not self.profile:
            raise eh.InputError("--profile-by is for a profile. Name its file with --profile.")
        cost_called(self.profile_by or "time")

    @property
    def plots(self) -> list[Path]:
        return [path for path in (self.profile, self.scaling, self.errors) if path]

    def check(self, inputs: list[Path], save: Path | None = None) -> None:
        """Refuse a file that could not be written, or that would overwrite another."""
        for paths, formats in ((self.out, TABLE_FORMATS), (self.plots, PLOT_FORMATS)):
            for path in paths:
                check_output(path, formats, inputs)
        if save:
            check_place(save, (), f"--save {save}")
        every = [path.resolve() for path in (*self.out, *self.plots, save) if path]
        if twice := next((path for path in every if every.count(path) > 1), None):
            raise eh.InputError(
                f"{twice.name} is named for two outputs. Give each a file of its own."
            )

    def report(self, result: eh.StudyResult, unfinished: Path | None = None) -> None:
        """Write the files, delete the runs that were kept until then, and print the result."""
        writers: dict[Path, Callable[[Path], object]] = dict.fromkeys(self.out, result.write)
        if self.profile:
            writers[self.profile] = partial(result.plot_profile, by=self.profile_by or "time")
        if self.scaling:
            writers[self.scaling] = result.plot_scaling
        if self.errors:
            writers[self.errors] = result.plot_errors
        try:
            write_files(writers)
            if unfinished:
                unfinished.unlink(missing_ok=True)
        finally:
            report(result, self.json, {})


def add_compare(app: typer.Typer) -> None:
    # A task's option that also says how to read a chart is taken as that, and reaches its reader.
    choices = _CHOICES | {key: one for key, one in task_options().items() if key not in READING}
    problems = Option(
        "PROBLEM...",
        f"An example, a file, a .toml study, {_GENERATED_HELP}, or {_FAMILIES_HELP}",
        is_positional=True,
        is_required=True,
        repeats=True,
    )
    options = {"problems": problems, **choices, **READING, **_RUNNING, **_OUTPUTS}
    summary = "Run solvers on problems, and score their raw answers by one certificate."
    add_command(app, "compare", summary, options, partial(_compare, choices))


def _compare(choices: dict[str, Option], given: Given) -> None:
    notes: list[str] = []
    outputs: _StudyOutputs = Group(_OUTPUTS, _StudyOutputs).value(given, notes)
    executor = Executor.checked(given.get("jobs"), given.get("scheduler"))
    with working("Reading the problems"):
        reading, chosen = Group(READING).value(given, notes), Group(choices).value(given, notes)
        study = Study.checked(_expanded(given["problems"]), reading, **chosen)
    print_notes(notes)
    if outputs.plots and not any(TASKS[trial.task].has_certificate for trial in study.trials):
        raise eh.InputError(NO_PLOTS)
    save = Path(given["save"]) if "save" in given else None
    outputs.check([*study.files, *map(Path, files_read(choices, given))], save)
    # Without --save, the runs are kept only until the files that were asked for are written.
    files = [*outputs.out, *outputs.plots]
    unfinished = Path(f"{files[0]}.unfinished") if files and not save else None
    with working("Comparing"):
        result = study.run(executor, save or unfinished)
    outputs.report(result, unfinished)


_DRAWING = {
    "tasks": Option("A,B,...", f"{listing(PLANTINGS, last='or')}. Default: {DEFAULT_TASK}."),
    "handicaps": Option("A,B,...", "multiplicative, the default, logistic or additive."),
    "seeds": _CHOICES["seeds"],
    "hp": task_options()["hp"],
}
_SCORING = {
    "accuracies": replace(_CHOICES["accuracies"], help="Score the answers by each. Default: 1e-9."),
    "time_limit": replace(_CHOICES["time_limit"], help="What the tools were allowed. Default: 60."),
}


def planted(
    families: Annotated[
        list[str], Option("FAMILY...", _FAMILIES_HELP, is_positional=True, repeats=True)
    ],
    out: Annotated[Path, Option("FILE.json", "Where to write them.", parse_path)],
    **choices: Annotated[Any, Group(_DRAWING)],
) -> None:
    """Write a family's problems with their planted answers, for other tools."""
    with working("Drawing the problems"):
        problems = eh.planted_problems(families, **choices)
        eh.write_problems(problems, out)
    typer.echo(f"Wrote {counted(len(problems), 'problem')}.")


def certify(
    problems: Annotated[
        Path,
        Option("PROBLEMS.json", "What `evenhand planted` wrote.", parse_path, is_positional=True),
    ],
    answers: Annotated[
        list[str],
        Option(
            "ANSWERS.json...",
            "Lists of objects with id, solver, rows and cols, and perhaps seconds and iterations.",
            is_positional=True,
            repeats=True,
        ),
    ],
    outputs: Annotated[_StudyOutputs, Group(_OUTPUTS, _StudyOutputs)],
    **choices: Annotated[Any, Group(_SCORING)],
) -> None:
    """Score other tools' answers to planted problems, as a study would."""
    files = [Path(name) for name in _expanded(answers)]
    outputs.check([problems, *files])
    with working("Certifying"):
        result = eh.certify_answers(problems, files, **choices)
    outputs.report(result)


def _expanded(names: Iterable[str | Path]) -> list[str]:
    """Replace each pattern such as *.csv with its files, since the shells of Windows don't."""
    files = []
    for name in map(str, names):
        matches = [] if os.path.lexists(name) else glob.glob(name)  # noqa: PTH207  May be absolute.
        files += sorted(matches) or [name]
    return files
