"""Tuning a game's own stats.

The `stats` that have a range are the `knobs` of a `problem`. `step` holds the numbers of one step
of the search. A `formula` is a simulator that needs no code, and `lanchester` writes one.
"""
