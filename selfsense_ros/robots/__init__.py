"""What differs from robot to robot: thin adapters, and the graph that each launch file starts."""
