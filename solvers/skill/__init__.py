"""Fitting a chart at equal skill to a log of games, and certifying the fit."""
