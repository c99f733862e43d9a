"""What the first lines of a large table say about all of it."""

from evenhand.reading.long.headings import (
    MOST_HEADED_COLUMNS,
    SAMPLE_LINES,
    Headings,
    find_headings,
)
from evenhand.reading.options import Options
from evenhand.reading.tables import only_table
from evenhand.reading.text.grid import TextGrid


def long_from_the_start(grid: TextGrid, options: Options) -> Headings | None:
    """The headings of a large grid, if its first lines hold one long table and nothing else."""
    if len(grid.lines) <= SAMPLE_LINES or grid.text.shape[1] > MOST_HEADED_COLUMNS:
        return None
    first = grid.head(SAMPLE_LINES)
    is_alone = options.range is not None or only_table(first, []) is first
    return find_headings(first, options) if is_alone else None
