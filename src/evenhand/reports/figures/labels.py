"""Names as labels: plain text, of a bounded length, in fonts that have their letters."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from rich.cells import cell_len

from evenhand.problems.messages import printable

_WIDEST_LABEL = 44  # In the widths of a Latin letter.


class Labeler:
    """Turns the names of one figure into labels.

    Args:
        viewer_has_fonts: The text is left to an SVG viewer, so no letter needs a font here.
    """

    def __init__(self, viewer_has_fonts: bool = False) -> None:
        self._viewer_has_fonts = viewer_has_fonts
        self._families = list(mpl.rcParams["font.family"])
        self._usual_font = font_manager.findfont(font_manager.FontProperties())
        self.lacks_letters = False

    def labels(self, names: Iterable[str]) -> list[str]:
        """Labels that differ wherever the names do."""
        letters = (unicodedata.normalize("NFC", printable(name)) for name in names)
        texts = ["".join(map(self._drawable, one)) for one in letters]
        alike = defaultdict(list)
        for text in texts:
            alike[_shortened(text)].append(text)
        starts = {label: _first_difference(group) - 8 for label, group in alike.items()}
        labels = [_showing(text, starts[_shortened(text)]) for text in texts]
        uses = Counter(labels)
        return [f"{one} ({k})" if uses[one] > 1 else one for k, one in enumerate(labels, 1)]

    def style(self, size: float) -> dict[str, Any]:
        """The text properties for the labels that have been made so far."""
        return {"size": size, "family": list(self._families), "parse_math": False, "usetex": False}

    def _drawable(self, letter: str) -> str:
        if letter.isascii() or _has(self._usual_font, letter):
            return letter
        family = _family_with(letter)
        if family and family not in self._families:
            self._families.append(family)
        if family or self._viewer_has_fonts:
            return letter
        # Matplotlib would draw every such letter as the same box, and warn about each.
        self.lacks_letters = True
        return ascii(letter)[1:-1]


def _shortened(text: str) -> str:
    """Cut from the middle, since long names tend to differ at one end."""
    if cell_len(text) <= _WIDEST_LABEL and len(text) <= 2 * _WIDEST_LABEL:
        return text
    kept = _WIDEST_LABEL // 2 - 1
    while cell_len(text[:kept] + text[-kept:]) >= _WIDEST_LABEL:
        kept -= 1
    return f"{text[:kept]}…{text[-kept:]}"


def _first_difference(texts: list[str]) -> int:
    columns = enumerate(zip(*texts, strict=False))
    return next((k for k, letters in columns if len(set(letters)) > 1), 0)


def _showing(text: str, start: int) -> str:
    """A short form that keeps the part from `start`, for long names that differ only there."""
    if start <= 12:
        return _shortened(text)
    kept = f"{text[:12]}…{text[start : start + 28]}"
    return f"{kept}…" if len(text) > start + 28 else kept


@cache
def _family_with(letter: str) -> str | None:
    return next((family for family, path in _spare_fonts().items() if _has(path, letter)), None)


@cache
def _spare_fonts() -> dict[str, str]:
    """The installed upright text fonts, sans-serif first. Matplotlib's own are for mathematics."""
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        if font.style == "normal"
        and font.weight in (400, 500)
        and not font.fname.startswith(mpl.get_data_path())
    ]
    fonts.sort(key=lambda font: (font.weight, "Sans" not in font.name, font.name))
    return {font.name: font.fname for font in fonts}


def _has(path: str, letter: str) -> bool:
    try:
        return font_manager.get_font(path).get_char_index(ord(letter)) != 0
    except (OSError, RuntimeError):  # Matplotlib's list outlives a font that has been removed.
        return False
