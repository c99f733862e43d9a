"""All the equilibria of a game, once one is known. Start at `analysis`.

`optimal_set` is one side's optimal mixes, with their certificates, and `ranges` solves LPs on it.
`support`, `dominance` and `max_entropy` stand on those. `shared_solver` runs all their solves.
"""
