"""The commands that list things: solvers and examples."""

from dataclasses import asdict
from typing import Any

import evenhand as eh
from evenhand.cli.output import AsJson, report_list, working
from evenhand.problems.examples.built_in import DUELS, EXAMPLES, ROSTERS
from evenhand.results.tables import Column, Table
from evenhand.solvers.backends.overview import SolverInfo


def solvers(as_json: AsJson = False) -> None:
    """Show which solvers are installed, and what each can solve."""
    with working("Looking for solvers"):
        found = eh.list_solvers()
    table = Table(
        [
            Column("Solver", [info.name for info in found]),
            Column("Installed", ["yes" if info.installed else "no" for info in found]),
            Column("Through", [_through(info) for info in found]),
            Column("Solves", [", ".join(info.solves) for info in found]),
        ]
    )
    notes = [f"{info.name}: {info.note}" for info in found if info.note]
    report_list("solvers", [asdict(info) for info in found], table, notes, as_json)


def _through(info: SolverInfo) -> str:
    if not info.installed:
        return ""
    return ", ".join(info.modelers) or "direct"


def examples(as_json: AsJson = False) -> None:
    """List the built-in games, duels and rosters."""
    shapes = {name: item.build().payoffs.shape for name, item in EXAMPLES.items()}
    shapes |= {name: item.build().probabilities.shape[:2] for name, item in DUELS.items()}
    shapes |= {name: (len(item.build().fighters),) * 2 for name, item in ROSTERS.items()}
    found: list[dict[str, Any]] = [
        {"name": name, "shape": shapes[name], "about": item.about, "credit": item.credit}
        for group in (EXAMPLES, DUELS, ROSTERS)
        for name, item in group.items()
    ]
    table = Table(
        [
            Column("Name", [item["name"] for item in found]),
            Column("Size", ["{} x {}".format(*item["shape"]) for item in found]),
            Column("What", [item["about"] for item in found]),
            Column("From", [item["credit"] for item in found]),
        ]
    )
    report_list("examples", found, table, [], as_json)
