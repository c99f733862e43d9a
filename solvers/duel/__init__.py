"""Duels, state by state. Start at `backward_induction`."""
