"""The balancing problem: a game, a handicap function, the targets, and its knobs.

build           from a user's arguments to a `BalanceProblem`
problem         that problem, with its residuals and their derivatives
knobs           the variables that limits constrain, and a matchup range as constraints on them
band            a band of play rates, in place of a target mix
break_even      the level at which one strategy earns the value
"""
