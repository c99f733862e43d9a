"""How it is stated: models declared in CVXPY or Pyomo. Nothing here solves."""
