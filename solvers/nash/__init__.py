"""Equilibria of matrix games. Start at `solve`."""
