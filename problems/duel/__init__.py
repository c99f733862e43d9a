"""Hit-point duels, and rosters of fighters."""
