"""From a file or an object to a grid of text. Start at `load`."""
