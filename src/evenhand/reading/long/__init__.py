"""Tables with a line for each matchup, set or game.

`headings` has the columns' roles, with `sides` for paired headings. `read` takes the `table` of
those columns, splits any `versus` column, keeps the lines of its `body` that meet `where`, reads
their `figures` (or `outcomes`, or `points`), and has `tally` add them up to a chart. `skill`
gathers the matches, with their ratings, players and `patches`.
"""
