"""Questions about limits alone, whatever their variables stand for.

    active_set    quadratic programs within linear limits, by DAQP
    projection    the nearest feasible point
    differences   bounds and limits on differences, by shortest paths
    conflicts     a Farkas proof that limits contradict each other, and a smallest set of them
    grid          the levels that steps or whole costs allow
    whole_steps   limits on differences, rounded inwards to those steps

A "row" here is one inequality of the limits' `Polytope`.
"""
