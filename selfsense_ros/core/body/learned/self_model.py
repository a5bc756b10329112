"""Everything that the learned method knows, and its form as a model's named arrays."""

from dataclasses import asdict, dataclass

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.body_map import BodyMap
from selfsense_ros.core.body.learned.camera import Camera
from selfsense_ros.core.body.learned.landmarks import Landmarks
from selfsense_ros.core.body.learned.out_of_distribution import OutOfDistributionTest
from selfsense_ros.core.body.working_size import SIDE_MULTIPLE
from selfsense_ros.core.model import Model


@dataclass(frozen=True)
class SelfModel:
    camera: Camera
    body_map: BodyMap
    familiarity: OutOfDistributionTest
    landmarks: Landmarks
    refiner: dict[str, Array]
    """Its weights."""
    motion_weights: Array
    reach: Array
    """Left, top, right and bottom of all that the camera can look at, in the reference view."""
    base: Array
    """uint8, over all that reach: where the body is in every pose."""
    room: Array
    """uint8, over all that reach: the room's colours while learning, and 255 where it was seen."""
    palette: Array
    """uint8 (32, 32, 32), by colour: the greatest chance of the body that a pixel can have."""

    def __post_init__(self) -> None:
        """The kernels check no index."""
        left, top, right, bottom = self.reach
        shapes = self.base.shape, self.room.shape, self.palette.shape
        extent = bottom - top, right - left
        if shapes != (extent, (*extent, 4), (32,) * 3) or np.any(self.camera.size % SIDE_MULTIPLE):
            raise ValueError("its arrays don't fit each other")

    @property
    def size(self) -> tuple[int, int]:
        return int(self.camera.size[0]), int(self.camera.size[1])

    def arrays(self) -> dict[str, Array]:
        named: dict[str, Array] = {}
        for group, content in asdict(self).items():
            if isinstance(content, dict):
                named |= {f"{group}/{name}": array for name, array in content.items()}
            else:
                named[group] = content
        return named

    @classmethod
    def stored_in(cls, model: Model) -> "SelfModel":
        def group(prefix: str) -> dict[str, Array]:
            return {
                name.removeprefix(prefix): array
                for name, array in model.arrays.items()
                if name.startswith(prefix)
            }

        return cls(
            Camera(**group("camera/")),
            BodyMap(**group("body_map/")),
            OutOfDistributionTest(**group("familiarity/")),
            Landmarks(**group("landmarks/")),
            group("refiner/"),
            model.arrays["motion_weights"],
            model.arrays["reach"],
            model.arrays["base"],
            model.arrays["room"],
            model.arrays["palette"],
        )
