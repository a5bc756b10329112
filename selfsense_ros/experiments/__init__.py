"""Published experiments, rerun on the built-in robots, and the measures that score them."""
