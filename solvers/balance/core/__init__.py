"""What every stage of balancing shares.

posed, solution             a problem that is ready for a solver, and its answer
objectives, tiers           the objectives in NumPy, and their order for light strategies
certificate, stationarity   the checks of balance, and of the KKT conditions
linearization               Newton steps
cost_scale                  the scale of Hazard's costs
"""
