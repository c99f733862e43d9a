"""The balancing problem: a game, a handicap function, the targets, and its knobs."""
