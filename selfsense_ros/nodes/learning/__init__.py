"""Learning a model in a running node."""
