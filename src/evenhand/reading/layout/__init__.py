"""Where a wide chart is in a grid, and the `Chart` that every reader gives.

`wide` finds the names with `wide_headers`, drops `wide_margins` and `wide_totals`, and parses the
cells with `chart`. `stat_sheets` refuses a sheet of stats that was given as a chart.
"""
