"""What a solver is, and which ones there are. Jobs reach them through `solvers/solve.py`.

`base` defines a solver, `built_in` lists ours, and `registry` finds or adds one by name.
`selection` matches a solver's backends with a model, and `overview` lists what is installed.
`cvxpy_`, `pyomo_`, `highs_` and `piqp_` run a model, helped by `options`, `endings` and `quiet`.
`settings` holds what the user asked for and how a run ended, and `stages` records what ran.
`user_methods` is what a direct method of the user's is given.
"""
