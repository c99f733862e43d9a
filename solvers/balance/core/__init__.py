"""What every stage of balancing shares: the problem, its solution, objectives and derivatives."""
