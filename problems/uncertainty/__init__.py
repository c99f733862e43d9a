"""What counts of games say about the true win rates."""
