"""Fitting a chart to the games that were played, and certifying the fit.

`chart` is the way in, and turns the fit into win rates. `solve` runs the named solver on the model
of models/fit.py, or `newton` alone, and certifies the answer. `learning` sets the priors' spreads
before that, and `errors` finds how uncertain the fit is. `unseen` scores it on games held back.
"""
