"""Adapters for robots that take positions and not trajectories."""
