"""Tuning a game's own stats.

The `stats` that have a range are the `knobs` of a `problem`. `step` holds the numbers of one step
of the search, and `lanchester` is a built-in simulator.
"""
