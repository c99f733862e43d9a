"""The command of a job, with the options that say where its result or its model goes."""

import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import typer

import evenhand as eh
from evenhand.cli.build import add_command, call
from evenhand.cli.output import AS_JSON, print_notes, report, working, write_files
from evenhand.jobs.fitting import fitted
from evenhand.jobs.inputs.charts import Chart
from evenhand.jobs.options import AsObserved
from evenhand.jobs.statement import Given, Job, Option, Statement, check_taken, files_read
from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing
from evenhand.problems.options import option_name
from evenhand.writing import models
from evenhand.writing.files import check_output, check_place
from evenhand.writing.results import (
    PICTURES,
    check_game_target,
    check_target,
    formats_of,
    write_game,
    write_result,
)

_MODEL_FILES = Option("FILE", "The model's file: .lp, .mps or .nl.", repeats=True, topic="Output")


def add_job(app: typer.Typer, job: Job) -> None:
    add_command(app, job.name, job.summary, job.options | _outputs(job), partial(_run, job))


def add_export(app: typer.Typer) -> None:
    """Add `export`, which does what --export does for `balance` and `nash`."""
    options = {
        **Statement(eh.balance_model).options,
        "nash": Option(help="Write the Nash LP, and not a balancing model."),
        "out": replace(_MODEL_FILES, is_required=True),
    }
    summary = "Write a game's model as an LP, MPS or NL file, for a solver outside Python."
    add_command(app, "export", summary, options, _export)


def _export(given: Given) -> None:
    rest = {key: words for key, words in given.items() if key not in ("nash", "out")}
    why_not = "has no part in the Nash LP, which has no handicaps, targets or limits. Leave it out."
    _export_model(_chart if "nash" in given else eh.balance_model, rest, given["out"], why_not)


def _chart(game: Chart, as_observed: AsObserved = False) -> Chart:
    """A chart is written as its Nash LP."""
    return fitted(game, as_observed)


def _export_model(
    declare: Callable[..., Any], given: Given, names: list[str], why_not: str
) -> None:
    """Write the model that this function declares. `why_not` refuses an option that it lacks."""
    statement, paths = Statement(declare), [Path(name) for name in names]
    check_taken(given, statement.options, why_not)
    for path in paths:
        check_output(path, models.FORMATS, files_read(statement.options, given))
    with working("Declaring the model"):
        model = call(statement, given)
    write_files(dict.fromkeys(paths, partial(models.write_model, model)))
    print_notes(models.notes_on(model))


def _outputs(job: Job) -> dict[str, Option]:
    suffixes = listing([x for group in formats_of(job.result) for x in group], 12, "or")
    outputs = {"out": Option("FILE", f"Also write the result: {suffixes}.", repeats=True)}
    if len(job.figures) > 1:
        shown = f"What a picture shows: {listing(job.figures, last='or')}. Default: the first."
        outputs["figure"] = Option("NAME", shown)
    outputs |= {key: Option("FILE", chart.help) for key, chart in job.charts.items()}
    if job.model:
        help = "Write the model for another solver, as .lp, .mps or .nl, and solve nothing."
        outputs["export"] = replace(_MODEL_FILES, help=help)
    return {"json": AS_JSON} | {key: replace(one, topic="Output") for key, one in outputs.items()}


def _run(job: Job, given: Given) -> None:
    if job.model and "export" in given:
        rest = {key: words for key, words in given.items() if key != "export"}
        _export_model(job.model, rest, given["export"], "can't go with --export. Leave one out.")
        return
    figures = _checked_files(job, given)
    # A job with no workers and no file of its own has nothing to stop or to save.
    with nullcontext() if "jobs" in job.options else _ended_at_once_by_ctrl_c():
        try:
            with working():
                result = job.run({key: given[key] for key in given if key in job.options})
        except KeyboardInterrupt as interrupt:
            print_notes(getattr(interrupt, "__notes__", []))  # Where the work so far is kept.
            raise
        writers = {path: partial(write_result, result, figure=own) for path, own in figures.items()}
        for key, chart in job.charts.items():
            if key in given:
                writers[Path(given[key])] = partial(write_game, chart.chart_of(result))
        report(result, "json" in given, writers, verbose="verbose" in given)
    if result._exit_code:
        raise typer.Exit(result._exit_code)


def _checked_files(job: Job, given: Given) -> Mapping[Path, str | None]:
    """Refuse any file that can't be written, before time is spent. Returns each --out's figure."""
    inputs, figure = files_read(job.options, given), given.get("figure")
    out = [Path(name) for name in given.get("out", ())]
    figures = {path: figure if path.suffix.lower() in PICTURES else None for path in out}
    if figure is not None and figure not in figures.values():
        if out:
            raise InputError(f"--out {out[0]} is no picture. Add a .png or .svg file for --figure.")
        raise InputError("--figure needs a file to draw in. Add --out NAME.png or --out NAME.svg.")
    for path, own in figures.items():
        check_target(path, inputs, job.result, own, flag="--out")
    others = [*job.charts, *(key for key, one in job.options.items() if one.is_output)]
    for key in [key for key in others if key in given]:
        path, flag = Path(given[key]), option_name(key)
        if key in job.charts:
            check_game_target(path, inputs, flag=flag)
        else:
            check_place(path, inputs, f"{flag} {path}")
        if path.resolve() in (one.resolve() for one in out):
            raise InputError(f"--out and {flag} name one file. Give each a file of its own.")
    return figures


@contextmanager
def _ended_at_once_by_ctrl_c() -> Iterator[None]:
    """Let the system end the process on Ctrl-C. Python would wait for a compiled solver."""
    is_ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    if is_ours:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
