"""What changed between two charts of one game, and whether chance explains it."""
