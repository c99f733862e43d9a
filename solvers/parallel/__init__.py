"""Many independent calls, in local processes or on Dask. Nothing here knows of games."""
