"""Long tables of many lines. The first lines settle the layout, and a library parses the rest.

`find` gives a source to `text` (CSV, which `blocks` parses) or to `columnar` (Parquet and
DataFrames).
"""
