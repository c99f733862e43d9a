"""Long tables of many lines. The first lines settle the layout, and a library parses the rest."""
