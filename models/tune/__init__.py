"""The model of one step in tuning a game's stats."""
