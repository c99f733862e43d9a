"""Each job of the package, cut into what is timed and what is not."""
