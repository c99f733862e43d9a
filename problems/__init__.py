"""What is asked: games, handicap functions and targets, as plain data."""
