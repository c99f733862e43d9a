"""Where a wide chart is in a grid, and the `Chart` that every layout gives."""
