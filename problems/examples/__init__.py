"""Ready-made problems: `built_in` examples, families with `planted` answers, and `real_games`."""
