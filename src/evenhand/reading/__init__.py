"""Games, weights and other tables, from files as people save them.

`sources` turns any container into a `Table` of text, and `cells` says what each cell holds.
`records` stops there. For a game, `wide` or `long` finds the `Chart` in the table, and `games`
takes it through `rosters`, `counts`, `rules`, `opposites` and `gaps`. Each notes what it guessed.
"""

from evenhand.reading.games import read_game
from evenhand.reading.records import Lines, Records, read_lines, read_records, read_weights

__all__ = ["Lines", "Records", "read_game", "read_lines", "read_records", "read_weights"]
