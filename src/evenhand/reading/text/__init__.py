"""A grid of text, and what each of its cells and labels says."""
