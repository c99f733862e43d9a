"""From a file or an object to a grid of text.

`load` tells the format from the content, and calls its reader: `delimited` (with `bulk` for large
charts), `workbooks`, `markup` (HTML and Markdown, with `hidden` for what a page does not show),
`documents` (JSON, with `printed` for Python's output), `arrays`, `parquet`, `pgn` or `gambit`.
`sheets` chooses among several tables, `round_trip` reads what evenhand wrote, and `toml` reads
files of settings.
"""
