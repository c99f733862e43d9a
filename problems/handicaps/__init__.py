"""Handicap functions: how a cell responds to the handicaps of its row and its column.

`base` is their interface. `built_in` has the standard formulas, `custom` wraps a user's function,
and `tabulated` interpolates measured payoffs.
"""
