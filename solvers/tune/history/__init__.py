"""Tuning without a simulator, from the stats and the games of past patches.

strengths.py   a strength for each strategy and patch, from the fit to that patch's games
effects.py     what each stat is worth, by a regression of those strengths on the stats
forecast.py    the win rates that this predicts for a patch
proposing.py   the patch to advise, through the model of a tuning step
findings.py    what the history says of each stat
"""
