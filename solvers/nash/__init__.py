"""Equilibria of matrix games. Start at `solve`: rescale, solve the Nash LP, certify, refine.

`constrained` does the same within constraints on the mixes. `conflicts` proves that those leave no
mix, and `binding` finds their multipliers. `teams` solves the game between teams, and `batch` many
small games at once. `equilibria/` describes all of a game's equilibria.
The direct methods are `exact_simplex`, `batch_simplex` and `interior_point`. `certificate` and
`team_certificate` check the answers.
"""
