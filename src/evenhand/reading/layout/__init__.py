"""Where the chart is in a grid: wide, long, or a log of games."""
