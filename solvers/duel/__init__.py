"""Duels, state by state. Start at `rounds`."""
