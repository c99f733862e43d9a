"""Balancing, Nash and duels, each cut into what is timed and what is not."""
