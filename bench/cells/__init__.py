"""Simulated work cells: real arms' meshes on tables, recorded as bags with truth beside them."""

# Chooses MuJoCo's OpenGL back end before any module here imports it.
import selfsense_ros.sim  # noqa: F401
