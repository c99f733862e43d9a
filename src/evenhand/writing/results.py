"""Results and games into files, in the format that the file's name asks for."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game, as_game
from evenhand.problems.messages import listing, without_details
from evenhand.problems.provenance import inputs_of
from evenhand.problems.tune.document import LANGUAGES
from evenhand.reports import figure_name
from evenhand.results.base import Result
from evenhand.results.uncertainty import UncertaintyResult
from evenhand.writing import gambit
from evenhand.writing.csv_ import chart_csv, csv_text
from evenhand.writing.files import check_names, check_place, drafting, save
from evenhand.writing.plot import job_of, view_of, with_uncertainty

_Purposes: TypeAlias = dict[tuple[str, ...], str]

PICTURES = (".png", ".svg")
_DATA: _Purposes = {(".json", ".csv"): "data"}
_REPORTS: _Purposes = {(".xlsx",): "a workbook", (".html",): "a report", PICTURES: "a picture"}
_DOCUMENTS: _Purposes = {
    (".yaml", ".yml", ".asset", ".jsonc", ".json5"): "stats that came in such a file"
}
_GAME: _Purposes = {(".nfg",): "Gambit"}


def write_result(
    result: Result,
    path: str | os.PathLike[str],
    *,
    figure: str | None = None,
    uncertainty: UncertaintyResult | None = None,
) -> None:
    """Write a result to a file, whole or not at all, and never over a file that it was read from.

    Args:
        result: What a job returns, such as `balance` or `solve_duel`.
        path: The file. Its extension picks the format: .json, .csv, .xlsx, .html, .png or .svg,
            or .nfg for a balanced game. Stats that were tuned from JSON or YAML are written back
            in that language.
        figure: Which figure a .png or .svg file shows, as for `plot`.
        uncertainty: From `uncertainty` on the same game, to be shown with the result.

    Raises:
        InputError: The result has no such format or figure, or the file can't be written.

    Example:
        >>> import evenhand as eh
        >>> result = eh.balance([[0, 2], [-2, 0]], solver="newton")
        >>> eh.write_result(result, "balanced.csv")
        >>> abs(eh.read_game("balanced.csv").payoffs).round(6)
        array([[0., 0.],
               [0., 0.]])
    """
    if not isinstance(result, Result):
        raise InputError(
            f"{type(result).__name__} is not a result. Give what a job returns, such as balance() "
            "or solve_duel(), or write a game with write_game()."
        )
    path = _as_path(path)
    check_target(path, inputs_of(result), type(result), figure)
    with drafting(path):
        content = _content(with_uncertainty(result, uncertainty), path.suffix.lower(), figure)
    save(content, path, str(path))


def write_game(game: Game, path: str | os.PathLike[str], *, outcomes: bool = False) -> None:
    """Write a game as a .csv or .xlsx chart, or as a .nfg file for Gambit.

    Args:
        game: A `Game`, or anything that `Game` takes.
        path: The file, whose extension picks the format. It may not be the game's own file.
        outcomes: Use the .nfg layout that lists outcomes, instead of the one that lists payoffs.

    Raises:
        InputError: The extension names no format, the format can't hold a strategy's name, or the
            file can't be written.

    Example:
        >>> import evenhand as eh
        >>> from pathlib import Path
        >>> eh.write_game(eh.Game([[5, 6], [4, 5]], ["Ax", "Bow"]), "chart.csv")
        >>> print(Path("chart.csv").read_text())
        ,Ax,Bow
        Ax,5.0,6.0
        Bow,4.0,5.0
    """
    game, path = as_game(game), _as_path(path)
    check_game_target(path, inputs_of(game), outcomes=outcomes)
    content: str | bytes
    if path.suffix.lower() == ".xlsx":
        from evenhand.reports.view import Charts
        from evenhand.writing.workbook import workbook

        even = game.out_of / 2 if game.out_of else float(game.payoffs.mean())
        with drafting(path):
            content = workbook({}, Charts({"Chart": game}, even), notes=())
    else:
        with drafting(path):
            content = _chart_text(game, path.suffix.lower(), outcomes)
    save(content, path, str(path))


def formats_of(kind: type[Result]) -> _Purposes:
    """The extensions that this kind of result can be written with, and what each is for."""
    formats = _DATA | (_REPORTS if job_of(kind) else {}) | (_GAME if kind._is_chart else {})
    return formats | (_DOCUMENTS if kind._has_document else {})


def check_target(
    path: Path,
    inputs: Iterable[str | Path | None],
    kind: type[Result] = Result,
    figure: str | None = None,
    *,
    flag: str = "",
) -> None:
    """Refuse a file that a result of this kind can't go to, before any time is spent on solving."""
    what, suffix = f"{flag} {path}".strip(), path.suffix.lower()
    job, formats = job_of(kind), formats_of(kind)
    if not any(suffix in group for group in formats):
        choices = (f"{' or '.join(group)} for {purpose}" for group, purpose in formats.items())
        endings = listing(choices, last="or")
        raise InputError(f"{what} names no format for this result. End the name in {endings}.")
    inputs = list(inputs)
    languages = {LANGUAGES.get(Path(name).suffix.lower()) for name in inputs if name}
    if suffix != ".json" and suffix in LANGUAGES and LANGUAGES[suffix] not in languages:
        raise _no_document(what, suffix)
    if figure is not None:
        if suffix not in PICTURES or not job:
            raise InputError(f"{what} is no picture. End it in .png or .svg, or name no figure.")
        figure_name(figure, job.figures)
    check_place(path, inputs, what)


def _no_document(what: str, suffix: str) -> InputError:
    return InputError(
        f"{what} would be a patched copy of the stats, which are not records in "
        f"{LANGUAGES[suffix]}. End the name as theirs ends, or in .csv."
    )


def check_game_target(
    path: Path, inputs: Iterable[str | Path | None], *, outcomes: bool = False, flag: str = ""
) -> None:
    what, formats = f"{flag} {path}".strip(), [".nfg"] if outcomes else [".xlsx", ".csv", ".nfg"]
    if path.suffix.lower() not in formats:
        raise InputError(
            f"{what} names no format for this game. End the name in {listing(formats, last='or')}."
        )
    check_place(path, inputs, what)


def _as_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"{path!r} is not a path. Give the name of a file.")
    return Path(path)


def _chart_text(game: Game, suffix: str, outcomes: bool = False) -> str:
    check_names(game)
    return chart_csv(game) if suffix == ".csv" else gambit.as_text(game, outcomes)


def _content(result: Result, suffix: str, figure: str | None) -> str | bytes:
    if suffix in LANGUAGES and (document := result._document(LANGUAGES[suffix])):
        return document
    if suffix == ".json":
        return result.to_json() + "\n"
    if suffix in LANGUAGES:
        raise _no_document(f"A {suffix} file", suffix)
    if result._is_chart and suffix in (".csv", ".nfg"):
        chart = vars(result)
        return _chart_text(Game(chart["payoffs"], chart["rows"], chart["cols"]), suffix)
    if suffix == ".csv":
        return csv_text(result._sheet(), result._separator())
    view = view_of(result)
    if suffix == ".html":
        from evenhand.reports.page import page

        return page(view, result._parts(), without_details(result.notes))
    if suffix == ".xlsx":
        from evenhand.writing.workbook import workbook

        notes = [*view.advice(), *view.workbook_notes(), *without_details(result.notes)]
        return workbook(view.sheets(), view.charts(), notes)
    from evenhand.reports.figures.drawing import picture

    return picture(view.drawing(figure).rows, suffix[1:])
