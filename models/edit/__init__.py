"""The model of the least change to a chart's cells."""
