"""The command that redraws the paper's figures."""

from pathlib import Path
from typing import Annotated

import typer

import evenhand as eh
from evenhand.cli.output import working
from evenhand.jobs.options import parse_path
from evenhand.jobs.statement import Option
from evenhand.problems.messages import printable
from evenhand.writing.files import check_place, save


def paper_figures(
    folder: Annotated[
        Path, Option("FOLDER", "It is made if it is missing.", parse_path, is_positional=True)
    ],
    svg: Annotated[bool, Option(help="Write SVG instead of PNG.")] = False,
) -> None:
    """Redraw figures 2 to 5 of Liu and Marschner's paper, by solving its games."""
    from evenhand.reports.figures.drawing import picture
    from evenhand.writing.paper import FIGURES

    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise eh.InputError(f"{folder} can't be made a folder: {error.strerror}.") from None
    kind = "svg" if svg else "png"
    paths = {folder / f"figure-{number}.{kind}": draw for number, draw in FIGURES.items()}
    for path in paths:
        check_place(path, (), str(path))
    for path, draw in paths.items():
        with working(f"Drawing {path.name}"):
            save(picture(draw(), kind), path, str(path))
        typer.echo(printable(str(path)))
