"""Places on a ring, with an arrow for each flow between two of them."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from evenhand.problems.numeric import Floats
from evenhand.reports.figures.drawing import GREY, INK, TEXT_SIZE, Panel, set_title
from evenhand.reports.figures.heat_maps import Colours
from evenhand.reports.figures.labels import Labeler

_LEAST_FLOW, _LEAST_NUMBERED = 0.01, 0.1  # Of the largest.
_BEND = 0.12


@dataclass(frozen=True)
class FlowMap(Panel):
    title: str
    names: tuple[str, ...]
    visits: Floats
    values: Floats  # They colour the places.
    flows: Floats  # [from, to]
    colours: Colours

    @property
    def size(self) -> tuple[float, float]:
        return 5.2, 4.6

    @property
    def description(self) -> str:
        places = zip(self.names, self.visits, strict=True)
        return f"{self.title}: {', '.join(f'{name} {count:.2f}' for name, count in places)}."

    def draw(self, ax: Axes, labeler: Labeler, with_key: bool) -> None:
        angles = 2 * np.pi * np.arange(len(self.names)) / len(self.names)
        places = np.c_[np.sin(angles), np.cos(angles)] * (len(self.names) > 1)
        widths = 14 + 26 * np.sqrt(self.visits / self.visits.max())  # In points.
        dots = ax.scatter(
            places[:, 0],
            places[:, 1],
            s=widths**2,
            c=self.values,
            norm=self.colours.norm,
            cmap=self.colours.palette,
            edgecolors=INK,
            plotnonfinite=True,
            zorder=3,
        )
        labels = labeler.labels(self.names)
        for label, count, (x, y), width in zip(labels, self.visits, places, widths, strict=True):
            way = 1 if y > -0.01 else -1
            ax.annotate(
                f"{label}: {count:.2f}",
                (x, y),
                (0, way * (width / 2 + 3)),
                textcoords="offset points",
                ha="center" if abs(x) < 0.1 else "left" if x > 0 else "right",
                va="bottom" if way > 0 else "top",
                **labeler.style(TEXT_SIZE),
            )
        self._draw_arrows(ax, places, widths)
        ax.set(xlim=(-1.5, 1.5), ylim=(-1.3, 1.35))
        ax.set_axis_off()
        set_title(ax, self.title, labeler)
        if with_key:
            self.colours.add_key(ax, dots)

    def _draw_arrows(self, ax: Axes, places: Floats, widths: Floats) -> None:
        flows = self.flows * (1 - np.eye(len(places)))
        for i, j in np.argwhere(flows > _LEAST_FLOW * flows.max()):
            share = flows[i, j] / flows.max()
            arrow = FancyArrowPatch(
                places[i],
                places[j],
                connectionstyle=f"arc3,rad={_BEND}",
                arrowstyle="-|>",
                mutation_scale=9 + 8 * share,
                linewidth=0.5 + 3.5 * share,
                shrinkA=widths[i] / 2 + 2,
                shrinkB=widths[j] / 2 + 3,
                color=GREY,
                alpha=0.55 + 0.45 * share,
            )
            ax.add_patch(arrow)
            if share >= _LEAST_NUMBERED:
                dx, dy = way = places[j] - places[i]
                x, y = places[i] + 0.27 * way + 0.39 * _BEND * np.array([dy, -dx])
                box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
                text = f"{flows[i, j]:.2f}"
                ax.text(x, y, text, size=TEXT_SIZE - 1, ha="center", va="center", bbox=box)
