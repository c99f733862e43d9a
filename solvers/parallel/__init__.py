"""Many independent calls, in local processes or on Dask. Nothing here knows of games.

The `executor` gives each call to one of the worker `processes`, directly or through `dask_`. A
`keeper` ends each worker with all that it started, and a `journal` saves finished work.
"""
