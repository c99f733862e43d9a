"""Games, weights and other tables, from files as people save them.

`games` takes a chart through four steps, each of which notes what it guessed:

1. `formats` turns a file or a DataFrame into a `TextGrid`.
2. `text` says what each cell holds.
3. `layout` finds a wide `Chart` in the grid, and `long` one with a line for each matchup or game.
4. `reconcile` matches the names, checks opposite cells and fills the gaps.

Other tables need only the first two steps, through `records`: `moves` reads duels and rosters, and
`elements` reads what strategies are made of. `limits` reads TOML files.
`sizes` has the limit on the size of each kind of file.
"""

from evenhand.reading.formats.load import is_file
from evenhand.reading.games import read_game
from evenhand.reading.records import Lines, Records, read_lines, read_records, read_weights

__all__ = ["Lines", "Records", "is_file", "read_game", "read_lines", "read_records", "read_weights"]
