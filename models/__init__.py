"""How it is stated: one CVXPY or Pyomo declaration a file. Nothing here solves."""
