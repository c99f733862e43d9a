"""Changing single cells of a chart, so that a target mix is an equilibrium.

`build` checks a user's arguments, and makes the `EditProblem` of `problem`. `obstacles` refuses the
requests that are impossible for a reason that needs no solver.
"""
