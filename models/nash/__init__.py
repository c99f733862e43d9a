"""The models of a matrix game's equilibria. Start at `lp_cvxpy`, the plain Nash LP.

`lp_pyomo` is the same in Pyomo, and `stacked_cvxpy` holds many small games at once, for duels.
`constrained_cvxpy` adds constraints on the mixes, and `team_cvxpy` finds a best team.
`range_cvxpy` and `entropy_cvxpy` search the set of all equilibria.
`open_*` is the model that users add to, and reads what they add. Its interface is in `base`.
`specs` says what a solver must take for each model.
"""
