"""The one model of games that were played: duels, teams, and records against the field.

`matches` finds the matches behind a game, and the markers among their ratings.
`regression` poses the logistic regression, with its `pair_terms`, and `priors` learns how far to
shrink its variables. `posterior` draws charts from a finished fit, which is in problems/fitted.py.
"""
