"""Performance profiles and scaling plots."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

from evenhand.problems.messages import listing, printable
from evenhand.reports.figures.drawing import NotebookFigure
from evenhand.studies.summaries import (
    by_solver,
    contests,
    grouped,
    mean_seconds,
    performance_ratios,
    spread,
    sweeps_accuracy,
)
from evenhand.studies.tasks import contest, task_label
from evenhand.trials.runs import Run

# Okabe and Ito's colours, with grey for their yellow. Markers and dashes tell curves apart as well.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "black", "grey")
_MARKERS = "osD^vPX*<>h"
_DASHES = ("-", "--", "-.", ":")
_HOLLOW = {"linestyle": "", "markerfacecolor": "white"}
_CROSSED = {"linestyle": "", "marker": "x", "markersize": 14}
_PANELS_ACROSS = 3
_Styles = dict[str, dict[str, Any]]


def profile(runs: Sequence[Run], by: str) -> Figure:
    groups, is_sweep = contests(runs).values(), sweeps_accuracy(runs)
    panels = {
        contest(own[0]) + _accuracy(own[0], is_sweep): performance_ratios(own, by) for own in groups
    }
    styles = _styles(groups)
    figure, every_axes = _figure(list(panels), styles)
    for axes, ratios in zip(every_axes, panels.values(), strict=True):
        finite = {name: [x for x in own if x < math.inf] for name, own in ratios.items()}
        end = 2 * max((x for own in finite.values() for x in own), default=5)
        for name, own in finite.items():
            shares = [count / len(ratios[name]) for count in range(len(own) + 1)]
            first = own.count(1)
            x, y = [1, *own[first:], end], [*shares[first:], shares[-1]]
            axes.step(x, y, where="post", markevery=[0, -1], clip_on=False, **styles[name])
        axes.set(xscale="log", xlim=(1, end), ylim=(-0.03, 1.03))
        axes.set(xlabel=f"{by.capitalize()}, as a multiple of the best")
        axes.set(ylabel="Problems certified within it")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        if end > 10:
            axes.xaxis.set_minor_formatter(NullFormatter())
        else:
            axes.xaxis.set_minor_formatter(StrMethodFormatter("{x:g}"))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    drawn = zip(groups, panels.values(), strict=True)
    if left_out := [name for own, ratios in drawn for name in by_solver(own) if name not in ratios]:
        names = printable(listing(dict.fromkeys(left_out)))
        figure.supxlabel(
            f"Left out where they give no count: {names}.", size="small", parse_math=False
        )
    return figure


def scaling(runs: Sequence[Run]) -> Figure:
    groups, is_sweep = contests(runs).values(), sweeps_accuracy(runs)
    styles = _styles(groups)

    def title_of(run: Run) -> str:
        return _panel(run) + _accuracy(run, is_sweep)

    panels: dict[str, dict[str, list[Run]]] = {title_of(run): {} for run in runs}
    for own in groups:
        for name, group in by_solver(own).items():
            for title, part in grouped(group, title_of).items():
                panels[title][name] = part
    figure, every_axes = _figure(list(panels), styles)
    for axes, curves in zip(every_axes, panels.values(), strict=True):
        for name, group in curves.items():
            _draw_times(axes, group, styles[name])
        if curves:
            axes.set(xlim=_decades(*axes.dataLim.intervalx), ylim=_decades(*axes.dataLim.intervaly))
            axes.tick_params(which="minor", labelbottom=False, labelleft=False)
        else:
            axes.text(0.5, 0.5, "No solver ran", ha="center", transform=axes.transAxes)
            axes.set(xticks=[], yticks=[])
        axes.set(xlabel="Cells", ylabel="Mean seconds to build and solve")
    figure.supxlabel(_marks_explained(runs), size="small")
    return figure


def _marks_explained(runs: Sequence[Run]) -> str:
    keys = []
    if len({run.seed for run in runs}) > 1:
        keys.append("Bars span the seeds.")
    if any(run.has_run and not run.is_certified for run in runs):
        keys.append("Hollow: some runs are uncertified, and count as the time limit.")
    if any(run.status == "timeout" for run in runs):
        keys.append("Crossed: some timed out.")
    return "\n".join(keys)


def _draw_times(axes: Axes, runs: list[Run], style: dict[str, Any]) -> None:
    sizes = dict(sorted(grouped(runs, _cells).items()))
    seconds = [mean_seconds(same) for same in sizes.values()]
    axes.loglog(list(sizes), seconds, **style)
    lows, highs = zip(*map(spread, sizes.values()), strict=True)
    axes.vlines(list(sizes), lows, highs, color=style["color"], linewidth=3, alpha=0.4)
    uncertified = [not all(run.is_certified for run in same) for same in sizes.values()]
    late = [any(run.status == "timeout" for run in same) for same in sizes.values()]
    for where, look in ((uncertified, _HOLLOW), (late, _CROSSED)):
        if any(where):
            axes.loglog(list(sizes), seconds, markevery=where, **style | look)


def _accuracy(run: Run, is_sweep: bool) -> str:
    return f", to {run.accuracy:g}" if is_sweep else ""


def _decades(low: float, high: float) -> tuple[float, float]:
    """A little more than the powers of ten around this range, so that two ticks have labels."""
    first, last = math.floor(round(math.log10(low), 9)), math.ceil(round(math.log10(high), 9))
    return 10 ** (first - 0.1), 10 ** (max(last, first + 1) + 0.1)


def _panel(run: Run) -> str:
    task = run.task if run.hp else task_label(run)  # Hit points are part of the size.
    if run.family and run.difficulty is None:
        return f"{task}: {run.family}"
    return f"{task}: {run.family}, difficulty {run.difficulty:g}" if run.family else task


def _cells(run: Run) -> int:
    """The size of a problem. A duel counts the cells of all its stage games."""
    return math.prod(run.shape) * math.prod(run.hp or ())


def _styles(tasks: Iterable[list[Run]]) -> _Styles:
    """A solver looks the same in every panel of both plots."""
    names = dict.fromkeys(name for runs in tasks for name in by_solver(runs))
    return {
        name: {
            "color": _COLOURS[k % len(_COLOURS)],
            "marker": _MARKERS[k % len(_MARKERS)],
            # A colour that comes round again gets other dashes.
            "linestyle": _DASHES[(k + k // len(_COLOURS)) % len(_DASHES)],
            "markersize": 6,
        }
        for k, name in enumerate(names)
    }


def _figure(titles: list[str], styles: _Styles) -> tuple[Figure, list[Axes]]:
    down = math.ceil(len(titles) / _PANELS_ACROSS)
    across = math.ceil(len(titles) / down)
    figure = NotebookFigure(figsize=(4.2 * across + 2, 3.6 * down), dpi=150, layout="constrained")
    every_axes = [figure.add_subplot(down, across, k + 1) for k in range(len(titles))]
    for axes, title in zip(every_axes, titles, strict=True):
        axes.set_title(printable(title), fontsize="medium", parse_math=False)
        axes.grid(color="0.9")
        axes.spines[["top", "right"]].set_visible(False)
    if styles:
        handles = [Line2D([], [], **style) for style in styles.values()]
        legend = figure.legend(
            handles, ["solver"] * len(styles), loc="outside right upper", frameon=False
        )
        # Set afterwards, a name is not hidden for a leading _, nor taken as mathematics for a $.
        for text, name in zip(legend.get_texts(), styles, strict=True):
            text.set(text=printable(name), parse_math=False, usetex=False)
    return figure, every_axes
