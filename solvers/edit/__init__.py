"""Finding and certifying the least change to a chart's cells.

`solve` is the way in. `amounts` solves the LPs for cells that may take any payoff, and `ties` then
makes the target the only equilibrium if that is asked. `levels` solves the MILPs for cells that
take one of a few. All run their models through an `EditSolver` from `running`. `cleaning` removes
a solver's noise, and `certificate` checks the chart and bounds its cost in NumPy.
"""
