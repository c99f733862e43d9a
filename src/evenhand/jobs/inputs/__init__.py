"""The groups of options that make one argument: a chart, a move table, or a list of limits."""
