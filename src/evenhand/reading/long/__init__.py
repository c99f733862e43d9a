"""Tables with a line for each matchup, set or game."""
