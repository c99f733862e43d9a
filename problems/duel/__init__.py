"""Hit-point duels, and rosters of fighters.

A `duel` is a move table: its rows are `outcomes`, gathered into `situations`. A `fight` adds the
hit points, the rounds and each side's `choices`. Its states are the rungs of two `ladder`s of hit
points, times the `modes`. `damages` says what a patch may change, and a `roster` holds a duel for
each pair of fighters.
"""
