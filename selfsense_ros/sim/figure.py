"""A robot as a body scene needs it."""

from dataclasses import dataclass

EYE_HEIGHT = 1.15
"""Every camera starts about this high over the origin and looks along x."""


@dataclass(frozen=True)
class Figure:
    body: str
    """MJCF of the robot, about its own origin."""
    placement: str
    """MJCF attributes that stand it in the room."""
    twin_placement: str
    grip: str
    """The site where it holds things; they take its size."""
    ranges: dict[str, tuple[float, float]]
    home: dict[str, float]
    """Joints that are not named rest at zero."""
    camera_joints: tuple[str, ...]
    front_depth: float
    """Things this far from the camera pass in front of the body."""
    shelf_depth: float
    """Things this far from the camera are behind it."""
    ball_radius: float
    tripod: str = ""
    """MJCF of a camera that is not part of the body."""
    furniture: str = ""
    assets: str = ""
