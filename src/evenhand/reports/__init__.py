"""What all jobs' reports share: the `View` of a result, its page, and the kinds of figure.

Only this file may be imported without loading Matplotlib.
"""

import threading
from collections.abc import Sequence

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing

# Matplotlib's settings belong to the whole process, and writing a picture swaps them. Without this
# lock, another thread would draw with them, or restore them for good.
DRAWING = threading.RLock()


def figure_name(name: str | None, figures: Sequence[str]) -> str:
    """Check the name of a figure. The default is the first."""
    if name is not None and name not in figures:
        choices = listing(figures, last="or")
        raise InputError(f"This result has no figure called {name!r}. Choose {choices}.")
    return name or figures[0]
