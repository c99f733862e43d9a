"""What a solver is, which ones there are, and how a declared model reaches one."""
