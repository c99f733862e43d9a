"""Ready-made problems: the published examples, and families with planted answers."""
