"""Cutting the robot out of depth images."""
