"""Ready-made problems: the `built_in` examples, and random families with `planted` answers."""
