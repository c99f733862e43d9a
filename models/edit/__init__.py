"""The model of the least change to a chart's cells.

`least_edit` has the formula and declares it, from the numbers in `program`. `compact` declares the
same LPs in a form that solves faster. `open` and `open_pyomo` hand the model to a user, and carry
the user's constraints back.
"""
