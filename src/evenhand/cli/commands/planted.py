"""The commands that let other tools take part in a study."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import evenhand as eh
from evenhand.cli.commands.compare import CHOICES, FAMILIES_HELP, OUTPUTS, StudyOutputs
from evenhand.cli.output import working
from evenhand.cli.wildcards import expanded
from evenhand.jobs.options import parse_path
from evenhand.jobs.statement import Group, Option
from evenhand.problems.messages import counted, listing
from evenhand.studies.tasks import DEFAULT_TASK, PLANTINGS, task_options

_DRAWING = {
    "tasks": Option("A,B,...", f"{listing(PLANTINGS, last='or')}. Default: {DEFAULT_TASK}."),
    "handicaps": Option("A,B,...", "multiplicative, the default, logistic or additive."),
    "seeds": CHOICES["seeds"],
    "hp": task_options()["hp"],
}
_SCORING = {
    "accuracies": replace(CHOICES["accuracies"], help="Score the answers by each. Default: 1e-9."),
    "time_limit": replace(CHOICES["time_limit"], help="What the tools were allowed. Default: 60."),
}


def planted(
    families: Annotated[
        list[str], Option("FAMILY...", FAMILIES_HELP, is_positional=True, repeats=True)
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
    outputs: Annotated[StudyOutputs, Group(OUTPUTS, StudyOutputs)],
    **choices: Annotated[Any, Group(_SCORING)],
) -> None:
    """Score other tools' answers to planted problems, as a study would."""
    files = [Path(name) for name in expanded(answers)]
    outputs.check([problems, *files])
    with working("Certifying"):
        result = eh.certify_answers(problems, files, **choices)
    outputs.report(result)
