"""Tuning a game's own stats: the stats, the limits on them, and one step of the search."""
