"""Sizes past which a data set is refused. Each lies well above real use."""

MAX_EPISODES = 2_000_000
MAX_EPISODE_FRAMES = 10_000_000
MAX_FPS = 1000
MAX_JSON_BYTES = 4 * 2**20
"""Of info.json, and of each line of episodes.jsonl."""
