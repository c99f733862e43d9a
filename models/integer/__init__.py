"""Balancing in whole steps or with few changes, as a MILP.

`milp` has the formulas and declares them in CVXPY. Pyomo's solvers get its translation. `program`
holds the data of one such model, which solvers/balance/discrete/formulation.py fills in.
"""
