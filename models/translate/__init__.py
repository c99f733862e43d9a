"""From one notation to another.

`cvxpy_to_pyomo` takes a model to Pyomo's solvers, and `files` writes a Pyomo model to a file.
`numpy_to_cvxpy` and `numpy_to_pyomo` trace a handicap function by calling it on `symbols`.
"""
