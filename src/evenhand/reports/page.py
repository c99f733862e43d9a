"""One HTML file that needs nothing else: no script, no font and no picture from elsewhere."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jinja2

from evenhand.problems.messages import listing, printable
from evenhand.problems.provenance import sources_of
from evenhand.reports.figures.drawing import Drawing, Panel, picture
from evenhand.reports.view import View
from evenhand.results.tables import Table

_MOST_LINES, _MOST_COLUMNS = 200, 30
_MOST_PANELS = 24


@dataclass(frozen=True)
class _Picture:
    address: str
    description: str
    width: int  # In CSS pixels.


def page(view: View[Any], details: Sequence[str | Table], notes: Sequence[str]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("evenhand.reports", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"printable": printable, "abridged": abridged}
    return environment.get_template("page.html").render(
        title=view.title,
        heading=view.heading,
        sources=listing(sources_of(view.result)),
        advice=view.advice(),
        tables=view.tables(),
        figures=[figure_of(drawing) for drawing in view.drawings()],
        details=details,
        notes=notes,
    )


def figure_of(drawing: Drawing) -> dict[str, Any]:
    """Each panel is a picture of its own, so that a narrow screen can stack them."""
    panels, caption = drawing.panels, drawing.caption
    if len(panels) > _MOST_PANELS:
        caption += f" These are the first {_MOST_PANELS} of {len(panels)}. A picture file has all."
    pictures = [_picture(panel) for panel in panels[:_MOST_PANELS]]
    return {"heading": drawing.heading, "caption": caption, "pictures": pictures}


def _picture(panel: Panel) -> _Picture:
    content = picture([[panel]], "svg", dpi=100)
    points = float(content.partition(b'width="')[2].partition(b"pt")[0])
    address = f"data:image/svg+xml;base64,{base64.b64encode(content).decode()}"
    return _Picture(address, panel.description, round(points * 4 / 3))


def abridged(table: Table) -> Table:
    """The two ends of a long table's changes, since a sorted one has its largest there."""
    count, cuts = len(table.columns[0].cells), []
    leading, half = count if table.leading is None else table.leading, _MOST_LINES // 2
    if leading > _MOST_LINES:
        table = table.picked([*range(half), *range(leading - half, leading)])
        lines = "lines" if leading == count else "changes"
        cuts.append(f"Only the first and the last {half} of {leading:,} {lines} are shown.")
    elif count > _MOST_LINES:
        table = table.picked(range(_MOST_LINES))
        cuts.append(f"Only the first {_MOST_LINES} of {count:,} lines are shown.")
    if len(table.columns) > _MOST_COLUMNS:
        cuts.append(f"Only the first {_MOST_COLUMNS} of {len(table.columns):,} columns are shown.")
    return Table(table.columns[:_MOST_COLUMNS], " ".join([table.caption, *cuts]).strip())
