"""Tables with a line for each matchup, set or game.

`headings` finds the header, and gives the columns their `roles`, with `sides` for paired headings.
`read` then takes the `table` of those columns, keeps the lines of its `body` that meet `where`,
reads their `figures` (or `outcomes`, or `points`), and has `tally` add them up to a chart. `skill`
gathers the ratings and the players.
"""
