"""How sure advice is, when the chart comes from counts of games.

`resampling` solves the many charts that are drawn from the posterior. `playtests` estimates which
matchups more games would help most.
"""
