"""Results, games and models into files."""
