"""Limits on named variables. Nothing here knows which problem the variables belong to."""
