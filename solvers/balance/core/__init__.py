"""What every stage of balancing shares: the job, its solution, objectives and derivatives."""
