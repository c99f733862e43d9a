"""Performance profiles, time against size, and error against time."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

from evenhand.problems.examples.generated import GENERATORS
from evenhand.problems.messages import listing, printable
from evenhand.reports.figures.drawing import NotebookFigure
from evenhand.studies.summaries import (
    by_solver,
    contests,
    grouped,
    performance_ratios,
    sweeps_accuracy,
    typical,
)
from evenhand.studies.tasks import contest, task_label
from evenhand.trials.runs import Run

# Okabe and Ito's colours, with grey for their yellow. Markers and dashes tell curves apart as well.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "black", "grey")
_MARKERS = "osD^vPX*<>h"
_DASHES = ("-", "--", "-.", ":")
_HOLLOW = {"linestyle": "", "markerfacecolor": "white"}
_LEAST_ERROR = 1e-16  # A smaller error, such as 0, is drawn here.
_PHASES: tuple[tuple[str, Callable[[Run], float | None]], ...] = (
    ("Seconds to solve", lambda run: run.solve_seconds),
    ("Seconds to declare", lambda run: run.build_seconds),
)
_PANELS_ACROSS = 3
_Styles = dict[str, dict[str, Any]]


def profile(runs: Sequence[Run], by: str) -> Figure:
    groups, is_sweep = contests(runs).values(), sweeps_accuracy(runs)
    panels = {
        contest(own[0]) + _accuracy(own[0], is_sweep): performance_ratios(own, by) for own in groups
    }
    styles = _styles(groups)
    figure, every_axes = _figure(list(panels))
    _legend(figure, styles)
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
    runs = _without_families_of_one_size(runs)
    groups, is_sweep = contests(runs).values(), sweeps_accuracy(runs)
    styles = _styles(groups)

    def title_of(run: Run) -> str:
        return _panel(run) + _accuracy(run, is_sweep)

    panels: dict[str, dict[str, list[Run]]] = {title_of(run): {} for run in runs}
    for own in groups:
        for name, group in by_solver(own).items():
            for title, part in grouped(group, title_of).items():
                panels[title][name] = part
    phases = _PHASES if any(run.build_seconds for run in runs) else _PHASES[:1]
    titles = [title for title in panels for _ in phases]
    figure, every_axes = _figure(titles, _PANELS_ACROSS if len(phases) == 1 else 2)
    shown = set()
    drawn = product(panels.values(), phases)
    for axes, (curves, (label, seconds_of)) in zip(every_axes, drawn, strict=True):
        for name, group in curves.items():
            related = grouped(group, lambda run: run.family or run.problem).values()
            has_points = [_draw_times(axes, own, seconds_of, styles[name]) for own in related]
            if any(has_points):
                shown.add(name)
        axes.set(xlabel="Cells", ylabel=label)
        if _frame(axes, "Nothing to show"):
            _name_games(axes, [run for group in curves.values() for run in group])
    for first in range(0, len(every_axes), len(phases)):
        _same_limits([axes for axes in every_axes[first : first + len(phases)] if axes.lines])
    _explain(figure, styles, shown, _marks_explained(runs))
    return figure


def _without_families_of_one_size(runs: Sequence[Run]) -> list[Run]:
    """One size makes no curve, so such a problem joins the named points of its task's panel."""
    sizes = {title: set(map(_cells, own)) for title, own in grouped(runs, _panel).items()}
    return [run if len(sizes[_panel(run)]) > 1 else replace(run, family=None) for run in runs]


def _same_limits(panels: list[Axes]) -> None:
    across = [end for axes in panels for end in axes.get_xlim()]
    up = [end for axes in panels for end in axes.get_ylim()]
    for axes in panels:
        axes.set(xlim=(min(across), max(across)), ylim=(min(up), max(up)))


def _marks_explained(runs: Sequence[Run]) -> list[str]:
    keys = []
    if len({run.seed for run in runs}) > 1:
        keys.append("Points are geometric means, and bars span the seeds.")
    if any(run.has_run and not run.is_certified for run in runs):
        keys.append("Only certified runs are drawn. Hollow: some others of that size were not.")
    return keys


def _draw_times(
    axes: Axes, runs: list[Run], seconds_of: Callable[[Run], float | None], style: dict[str, Any]
) -> bool:
    """Draw the certified times against size, and return whether there are any."""
    sizes = dict(sorted(grouped(runs, _cells).items()))
    times = [
        [seconds for run in same if run.is_certified and (seconds := seconds_of(run))]
        for same in sizes.values()
    ]
    if not any(times):
        return False
    means = [typical(own) if own else math.nan for own in times]  # A gap breaks the line.
    axes.loglog(list(sizes), means, **style)
    spans = [(size, min(own), max(own)) for size, own in zip(sizes, times, strict=True) if own]
    cells, lows, highs = zip(*spans, strict=True)
    axes.vlines(cells, lows, highs, color=style["color"], linewidth=3, alpha=0.4)
    is_partial = [0 < len(x) < len(same) for x, same in zip(times, sizes.values(), strict=True)]
    if any(is_partial):
        axes.loglog(list(sizes), means, markevery=is_partial, **style | _HOLLOW)
    return True


def _name_games(axes: Axes, runs: list[Run]) -> None:
    """Label the points of problems that belong to no family."""
    for cells, same in grouped((run for run in runs if not run.family), _cells).items():
        names = printable(listing(dict.fromkeys(run.problem for run in same), most=2))
        top = axes.get_xaxis_transform()
        label = axes.annotate(names, (cells, 1), (-5, 0), xycoords=top, textcoords="offset points")
        label.set(ha="right", va="top", rotation=90, size="x-small", parse_math=False)


def errors(runs: Sequence[Run]) -> Figure:
    styles = _styles(contests(runs).values())
    panels = grouped(runs, lambda run: f"{run.problem}, {task_label(run)}")
    figure, every_axes = _figure(list(panels))
    shown = set()
    for axes, own in zip(every_axes, panels.values(), strict=True):
        curves: dict[str, list[Run]] = {}
        for same_accuracy in contests(own).values():
            for name, group in by_solver(same_accuracy).items():
                curves.setdefault(name, []).extend(run for run in group if run.seed == own[0].seed)
        for name, group in curves.items():
            if name in styles and _draw_errors(axes, group, styles[name]):
                shown.add(name)
        if axes.lines:
            _draw_accuracies(axes, {run.accuracy for run in own})
        axes.set(xlabel="Seconds to declare and solve", ylabel="Relative residual")
        _frame(axes, "No run has a relative residual")
    keys = [
        "A curve joins iterates. A point is an answer, hollow if it is not certified.",
        f"A grey line is an accuracy. Residuals below {_LEAST_ERROR:g}, and 0, are drawn at that.",
    ]
    _explain(figure, styles, shown, keys)
    return figure


def _draw_errors(axes: Axes, runs: list[Run], style: dict[str, Any]) -> bool:
    """Draw one solver's iterates, or else its answers, and return whether it has any."""

    def draw(points: list[tuple[float, float]], **changes: Any) -> None:
        seconds, residuals = [x for x, _ in points], [max(y, _LEAST_ERROR) for _, y in points]
        axes.loglog(seconds, residuals, clip_on=False, **style | changes)

    def fill(is_certified: bool) -> str:
        return str(style["color"]) if is_certified else "white"

    if traced := [run for run in runs if run.trace]:
        run = min(traced, key=lambda run: run.accuracy)
        points = [(seconds, error) for seconds, _, error in run.trace or ()]
        error, (last_seconds, last_error) = run.relative_residual, points[-1]
        if error is not None and error != last_error and run.seconds > last_seconds:
            points.append((run.seconds, error))  # The answer came after the last kept iterate.
        draw(points, markevery=[-1], markerfacecolor=fill(run.is_certified))
        return True
    known = [run for run in runs if run.seconds and run.relative_residual is not None]
    for is_certified, own in grouped(known, lambda run: run.is_certified).items():
        points = [(run.seconds, run.relative_residual or 0.0) for run in own]
        draw(points, linestyle="", markerfacecolor=fill(is_certified))
    return bool(known)


def _draw_accuracies(axes: Axes, accuracies: set[float]) -> None:
    ends = [[(0, accuracy), (1, accuracy)] for accuracy in sorted(accuracies)]
    lines = LineCollection(ends, colors="0.5", linewidths=1, transform=axes.get_yaxis_transform())
    axes.add_collection(lines, autolim=False)
    axes.update_datalim([(1, accuracy) for accuracy in accuracies], updatex=False)


def _frame(axes: Axes, if_empty: str) -> bool:
    """Set the limits of logarithmic axes, and return whether they have anything on them."""
    if not axes.lines:
        axes.text(0.5, 0.5, if_empty, ha="center", transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
        return False
    axes.set(xlim=_decades(*axes.dataLim.intervalx), ylim=_decades(*axes.dataLim.intervaly))
    axes.tick_params(which="minor", labelbottom=False, labelleft=False)
    return True


def _accuracy(run: Run, is_sweep: bool) -> str:
    return f", to {run.accuracy:g}" if is_sweep else ""


def _decades(low: float, high: float) -> tuple[float, float]:
    """A little more than the powers of ten around this range, so that two ticks have labels."""
    first, last = math.floor(round(math.log10(low), 9)), math.ceil(round(math.log10(high), 9))
    return 10 ** (first - 0.1), 10 ** (max(last, first + 1) + 0.1)


def _panel(run: Run) -> str:
    task = run.task if run.hp else task_label(run)  # Hit points are part of the size.
    if run.family is None:
        return task
    if run.difficulty is None:
        return f"{task}: {run.family}"
    word = (
        GENERATORS[run.family].numbers[1].name.lower() if run.family in GENERATORS else "difficulty"
    )
    return f"{task}: {run.family}, {word} {run.difficulty:g}"


def _cells(run: Run) -> int:
    """The size of a problem. A duel counts the cells of all its stage games."""
    return math.prod(run.shape) * math.prod(run.hp or ())


def _styles(tasks: Iterable[list[Run]]) -> _Styles:
    """A solver looks the same in every panel of every plot of the same runs."""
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


def _figure(titles: list[str], most_across: int = _PANELS_ACROSS) -> tuple[Figure, list[Axes]]:
    down = math.ceil(len(titles) / most_across)
    across = math.ceil(len(titles) / down)
    figure = NotebookFigure(figsize=(4.2 * across + 2, 3.6 * down), dpi=150, layout="constrained")
    every_axes = [figure.add_subplot(down, across, k + 1) for k in range(len(titles))]
    for axes, title in zip(every_axes, titles, strict=True):
        axes.set_title(printable(title), fontsize="medium", parse_math=False)
        axes.grid(color="0.9")
        axes.spines[["top", "right"]].set_visible(False)
    return figure, every_axes


def _explain(figure: Figure, styles: _Styles, shown: set[str], keys: list[str]) -> None:
    """Add a legend of the solvers that are shown, and a footnote that names the others."""
    _legend(figure, {name: style for name, style in styles.items() if name in shown})
    if absent := [name for name in styles if name not in shown]:
        keys = [*keys, f"No point to draw for {printable(listing(absent))}."]
    figure.supxlabel("\n".join(keys), size="small", parse_math=False)


def _legend(figure: Figure, styles: _Styles) -> None:
    if styles:
        handles = [Line2D([], [], **style) for style in styles.values()]
        legend = figure.legend(
            handles, ["solver"] * len(styles), loc="outside right upper", frameon=False
        )
        # Set afterwards, a name is not hidden for a leading _, nor taken as mathematics for a $.
        for text, name in zip(legend.get_texts(), styles, strict=True):
            text.set(text=printable(name), parse_math=False, usetex=False)
