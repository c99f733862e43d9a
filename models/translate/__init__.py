"""From one notation to another: NumPy and CVXPY to Pyomo, and Pyomo to files."""
