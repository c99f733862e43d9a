"""What changed between two charts of one game, and whether chance explains it.

`comparison` matches the `evidence` of the two charts, computes intervals for the changes, and
gives each strategy one of the `verdicts`.
"""
