"""The commands, one job a module."""
