"""The commands that let other tools take part in a study."""

from pathlib import Path
from typing import Annotated

import typer

import evenhand as eh
from evenhand.cli.commands.compare import (
    Outs,
    Profile,
    ProfileBy,
    Scaling,
    Seeds,
    check_outputs,
    profile_cost,
    write_study,
)
from evenhand.cli.output import AsJson, report, working
from evenhand.cli.wildcards import expanded
from evenhand.jobs.options import parse_path
from evenhand.jobs.statement import Option

Families = Annotated[
    list[str],
    Option(
        "FAMILY...",
        "FAMILY:SIZES:DIFFICULTIES of dense, sparse, decomposable or lopsided, such as "
        "sparse:10,30,100:2.",
        is_positional=True,
        repeats=True,
    ),
]


def planted(
    families: Families,
    out: Annotated[Path, Option("FILE.json", "Where to write them.", parse_path)],
    tasks: Annotated[
        str | None, Option("A,B,...", "balance, nash or duel. Default: balance.")
    ] = None,
    handicaps: Annotated[
        str | None, Option("A,B,...", "multiplicative, the default, logistic or additive.")
    ] = None,
    seeds: Seeds = None,
    hp: Annotated[
        tuple[int, int] | None, Option("H1 H2", "The hit points in duels. Default: 10 10.")
    ] = None,
) -> None:
    """Write a family's problems with their planted answers, for other tools."""
    with working("Drawing the problems"):
        problems = eh.planted_problems(
            families,
            tasks=tasks,
            handicaps=handicaps,
            seeds=seeds,
            hp=hp,
        )
        eh.write_problems(problems, out)
    typer.echo(f"Wrote {len(problems)} problem{'s' * (len(problems) > 1)}.")


def certify(
    problems: Annotated[
        Path,
        Option("PROBLEMS.json", "What `evenhand planted` wrote.", parse_path, is_positional=True),
    ],
    answers: Annotated[
        list[Path],
        Option(
            "ANSWERS.json...",
            "Lists of objects with id, solver, rows and cols, and perhaps seconds and iterations.",
            is_positional=True,
            repeats=True,
        ),
    ],
    accuracies: Annotated[
        str | None, Option("A,B,...", "Score the answers by each. Default: 1e-9.")
    ] = None,
    time_limit: Annotated[
        float | None, Option("SECONDS", "What the tools were allowed. Default: 60.")
    ] = None,
    as_json: AsJson = False,
    out: Outs = None,
    profile: Profile = None,
    profile_by: ProfileBy = None,
    scaling: Scaling = None,
) -> None:
    """Score other tools' answers to planted problems, as a study would."""
    cost = profile_cost(profile, profile_by)
    answers = [Path(name) for name in expanded(answers)]
    check_outputs(out or [], [profile, scaling], None, [problems, *answers])
    with working("Certifying"):
        result = eh.certify_answers(
            problems,
            answers,
            accuracies=accuracies,
            time_limit=time_limit,
        )
    try:
        write_study(result, out or [], profile, cost, scaling)
    finally:
        report(result, as_json, {})
