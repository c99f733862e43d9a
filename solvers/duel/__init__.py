"""Duels, which are stochastic games. Start at `rounds`, which solves a fight from its end.

`waves` orders the states so that each depends only on earlier ones, or on its own cycle.
Without cycles, `backward_induction` solves each wave's stage games, and fills a `solution`.
With them, `cyclic_induction` builds `cycles` and solves those by Newton's method on Markov
`chains`, and `best_response` certifies the result. `corners` handles constraints on mixes.
From solved fights come `usage`, `simulation`, `log_interval`, `pair_tables` and `damage_search`.
"""
