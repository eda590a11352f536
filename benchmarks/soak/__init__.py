"""Three owners' jobs on two API processes and two workers, under random faults. Needs root."""
