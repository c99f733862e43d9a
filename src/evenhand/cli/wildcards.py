"""Patterns such as *.csv in a list of files, which the shells of Windows leave to the program."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path


def expanded(names: Iterable[str | Path]) -> list[str]:
    """Replace each pattern with the files that match it. Any other name stays as it is."""
    files = []
    for name in map(str, names):
        matches = [] if os.path.lexists(name) else glob.glob(name)  # noqa: PTH207  May be absolute.
        files += sorted(matches) or [name]
    return files
