"""All the equilibria of a game, once one is known. Start at `analysis`."""
