"""Why an answer is what it is.

existence       proves that a game can't be balanced, with `max_flow`
binding         the active limits, their multipliers, and the gain from dropping each
confounding     the elements that the strategies can't tell apart
hard_counters   the lopsided matchups that handicaps leave
uniqueness      whether the target is the only equilibrium
"""
