"""The models of a matrix game's equilibria."""
