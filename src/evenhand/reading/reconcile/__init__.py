"""From a chart as it was typed to a game.

`names` matches the rows with the columns, and `counts` turns games into win rates. For other cells,
`multipliers` fills the blanks that mean 1, `diagonal` explains uneven mirror matches, `scale` finds
the rule that opposite cells follow, and `opposites` enforces it. `gaps` deals with what is still
missing. `game` runs those steps in order.
"""
