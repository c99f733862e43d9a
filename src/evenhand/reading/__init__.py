"""Games, weights and other tables, from files as people save them.

`games` takes a chart through four steps, each of which notes what it guessed:

1. `formats` turns a file or a DataFrame into a `TextGrid`, and `large` streams a long log.
2. `text` says what each cell holds, and `tables` picks one table from a sheet of several.
3. `guess` finds what each line is and each column's role, unless one of the `layouts` says so. Then
   `layout` reads a wide `Chart`, `long` a line for each matchup or game, and `teams` other logs.
4. `reconcile` matches the names, checks opposite cells and fills the gaps.

`skill` then fits a log's chart at equal skill, if the `options` ask for it. Other tables need only
the first two steps, through `records`: `moves` and `move_columns` read duels and rosters, `stats`
reads sheets of stats, with `nested` for JSON and YAML, and `elements` reads what strategies are
made of. `limits` reads TOML files, and `sizes` limits the size of each kind of file.
"""

from evenhand.reading.formats.load import is_file
from evenhand.reading.games import read_game
from evenhand.reading.records import Lines, Records, read_lines, read_records, read_weights

__all__ = ["Lines", "Records", "is_file", "read_game", "read_lines", "read_records", "read_weights"]
