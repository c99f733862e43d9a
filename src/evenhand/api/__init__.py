"""The public functions that solve. Each checks its arguments, solves, and returns a result."""
