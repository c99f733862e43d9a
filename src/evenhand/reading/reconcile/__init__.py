"""From a chart as it was typed to a game: names, counts, opposite cells and gaps."""
