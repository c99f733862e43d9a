"""Other tools in a study: planted problems go out to them, and their answers are certified."""
