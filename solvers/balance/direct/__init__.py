"""The methods that need no declared model.

newton, sinkhorn   balance without limits; Sinkhorn is also the reference for the others
sqp                a local optimum within linear limits, for every objective
scipy_             Levenberg-Marquardt and SLSQP
starting_points    feasible starts for all of them
least_change       the smallest patch among equally good ones
"""
