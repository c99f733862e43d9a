"""Questions about limits alone, whatever their variables stand for."""
