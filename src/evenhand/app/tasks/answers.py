"""A result as the page shows it, from its job's view."""

from dataclasses import asdict
from typing import Any

import numpy as np

from evenhand.app.tasks.context import Context, Json
from evenhand.jobs.duel.result import DuelResult
from evenhand.problems.errors import EvenhandError
from evenhand.problems.game import Game
from evenhand.problems.messages import without_details
from evenhand.reports.page import abridged, figure_of
from evenhand.reports.view import Charts, Standings
from evenhand.results.base import Result
from evenhand.results.tables import Column, Table
from evenhand.writing.plot import view_of

MOST_MAPPED = 500  # Rows or columns of a heat map.


def answer(context: Context, request: Json) -> Json:
    question = context.question(request)
    try:
        result = context.result(question)
    except EvenhandError as error:
        return {"error": context.error(error, question)}
    view = view_of(result)
    standings, charts = view.standings(), view.charts()
    return {
        "advice": [context.message(x) for part in view.advice() for x in part.splitlines()],
        "standings": _standings(standings) if standings else None,
        "maps": heat_maps(charts, _editable_chart(result)),
        "tables": [{"title": title, **_table(one)} for title, one in view.tables().items()],
        "binding": [
            {"text": str(one.limit), **place._asdict()}
            for one in getattr(result, "binding", None) or ()
            for place in question.places_of(one.limit)
        ],
        "notes": [context.message(note) for note in without_details(result.notes)],
        "hp": list(result.hp) if isinstance(result, DuelResult) else None,
    }


def figures(context: Context, request: Json) -> Json:
    view = view_of(context.result(context.question(request)))
    drawn = [figure_of(drawing) for drawing in view.drawings()]
    return {"figures": [one | {"pictures": list(map(asdict, one["pictures"]))} for one in drawn]}


def _editable_chart(result: Result) -> Game | None:
    """The chart that the job was given, if it was given one."""
    game = getattr(result, "_game", None)
    return game if isinstance(game, Game) else None


def heat_maps(charts: Charts, given: Game | None) -> list[Json]:
    """Win rates are in percent. The first map can be edited if it is the chart that was given."""
    is_percent = bool(charts.is_share or charts.out_of)
    factor = 100 / (charts.out_of or 1) if is_percent else 1.0
    colours = charts.colours
    low, high = colours.norm.inverse(np.array([0.0, 1.0])) * colours.unit
    maps = []
    for place, (title, game) in enumerate(charts.games.items()):
        shown = np.s_[:MOST_MAPPED, :MOST_MAPPED]
        is_given = given is not None and place == 0 and _are_alike(game, given)
        maps.append(
            {
                "title": title,
                "rows": game.rows[:MOST_MAPPED],
                "cols": game.cols[:MOST_MAPPED],
                "size": game.payoffs.shape,
                "cells": _numbers(game.payoffs[shown] * factor, 2 if is_percent else None),
                "scale": [factor * float(one) for one in (low, charts.value, high)],
                "isPercent": is_percent,
                "meaning": "The row's win rate" if is_percent else charts.meaning,
                "marked": []
                if charts.marked is None
                else np.argwhere(charts.marked[shown]).tolist(),
                "unit": factor if is_given else None,
            }
        )
    return maps


def _are_alike(shown: Game, given: Game) -> bool:
    has_names = (shown.rows, shown.cols) == (given.rows, given.cols)
    return has_names and np.allclose(shown.payoffs, given.payoffs)


def _standings(standings: Standings) -> Json:
    def column(one: Column | None) -> Json | None:
        return None if one is None else {"heading": one.heading, "texts": one.texts()}

    return {
        "names": Column("", standings.names).texts(),
        "before": column(standings.before),
        "after": column(standings.after),
        "remarks": column(standings.remarks),
        "settings": column(standings.settings),
        "leads": _numbers(standings.leads),
        "intervals": None if standings.intervals is None else _numbers(standings.intervals),
        "lockNames": standings.lock_names,
    }


def _table(whole: Table) -> Json:
    table = abridged(whole)
    return {
        "caption": table.caption,
        "headings": table.headings(),
        "areNumbers": [column.spec is not None for column in table.columns],
        "lines": table.lines(),
    }


def _numbers(cells: Any, decimals: int | None = None) -> Any:
    """Lists that JSON can hold, with None for what is not finite."""
    rounded = cells if decimals is None else cells.round(decimals)
    return np.where(np.isfinite(cells), rounded.astype(object), np.array(None)).tolist()
