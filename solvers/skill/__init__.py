"""Fitting a chart at equal skill to a log of games, and certifying the fit.

`chart` is the way in, and turns the fit into win rates. `solve` runs the named solver on the model
of models/skill.py, or `newton` alone, and certifies the answer. `errors` estimates how uncertain
the characters' strengths are.
"""
