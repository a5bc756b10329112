"""The second stage: the pose, the lag and the commands behind each frame."""
