"""The fit of a chart at equal skill to a log of games."""
