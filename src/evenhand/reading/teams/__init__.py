"""Logs of teams and decks, logs with a line for each side or player, and records against the field.

`read` gives each such table's `Matches`, with the `members` in its cells. `joined` first puts the
lines of a match together, and `field` reads records. `chart` makes the raw chart of them.
"""
