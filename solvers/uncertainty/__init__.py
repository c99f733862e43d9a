"""Solving the many charts that fit the counts, and what more games would tell."""
