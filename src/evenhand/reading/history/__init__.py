"""A game's past patches, from a table of stats and a log of games that both name the patch.

`stats` reads the table, `timeline` matches and orders the patches of the two, and `join` makes the
`History` and the sheet of today's stats.
"""
