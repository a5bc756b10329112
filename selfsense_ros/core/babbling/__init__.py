"""Safe, seeded movements for a robot to learn from."""
