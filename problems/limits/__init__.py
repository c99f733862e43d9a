"""Limits on named variables. Nothing here knows which problem the variables belong to.

A limit (`base`) is `continuous` or `discrete`, or redefines the variables as `elements`, and
`catalog` lists them all. It compares `expressions` in the `knobs`, which gives `constraints`. A
`feasible_set` gathers those, and keeps the linear ones as a `polytope`.
"""
