"""The models that choose handicaps. Each has one file, with its formula and its declarations.

    potential       a convex function whose gradient is 0 at balance
    least_squares   the weighted squares of the residuals
    worst_case      the largest residual; `hazard_lp` is its matrix form for Hazard's costs
    play_range      the least patch that balances some mix within a band of play rates
    cost_scale      two LPs that find the scale of Hazard's costs before a solve

`catalog` says which models suit which handicap function. `base_cvxpy` and `base_pyomo` supply what
all of them share: the levels, the chart at those levels, the limits and a user's constraints.
`base` says how they pick one of the equally balanced answers.

In the formulas, F_ij(r_i, c_j) is the payoff of row i against column j at the levels r and c, wr
and wc are the two mixes, and v is the value. The models divide F − v by the payoff scale, so that a
solver's tolerances mean the same in every game.

A declaration imports its modeling language itself, since loading one takes about a second.
"""
