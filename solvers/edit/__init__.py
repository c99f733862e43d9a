"""Finding and certifying the least change to a chart's cells."""
