"""Built-in robots and rooms, posed and drawn by MuJoCo, with ground truth for scoring."""

import os
import sys

# MuJoCo picks its OpenGL back end on import, and its default needs a display.
if sys.platform == "linux":
    os.environ.setdefault("MUJOCO_GL", "egl")
