"""Everything that the learned method knows, and its form as a model's named arrays."""

from dataclasses import asdict, dataclass

import torch
from torch import nn

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.body_map import BodyMap
from selfsense_ros.core.body.learned.camera import Camera
from selfsense_ros.core.body.learned.familiarity import Familiarity
from selfsense_ros.core.body.learned.landmarks import Landmarks
from selfsense_ros.core.body.learned.refiner import Refiner
from selfsense_ros.core.model import Model


@dataclass(frozen=True)
class SelfModel:
    camera: Camera
    body_map: BodyMap
    refiner: Refiner
    familiarity: Familiarity
    landmarks: Landmarks
    motion_weights: Array
    reach: Array
    """Left, top, right and bottom of all that the camera can look at, in the reference view."""

    @property
    def size(self) -> tuple[int, int]:
        return int(self.camera.size[0]), int(self.camera.size[1])

    def arrays(self) -> dict[str, Array]:
        groups = {
            "camera": asdict(self.camera),
            "body_map": _weights(self.body_map),
            "refiner": _weights(self.refiner),
            "familiarity": asdict(self.familiarity),
            "landmarks": asdict(self.landmarks),
        }
        return {
            "motion_weights": self.motion_weights,
            "reach": self.reach,
            **{
                f"{group}/{name}": array
                for group, arrays in groups.items()
                for name, array in arrays.items()
            },
        }

    @classmethod
    def stored_in(cls, model: Model) -> "SelfModel":
        def group(prefix: str) -> dict[str, Array]:
            return {
                name.removeprefix(f"{prefix}/"): array
                for name, array in model.arrays.items()
                if name.startswith(f"{prefix}/")
            }

        body_map, refiner = BodyMap(len(model.joint_names)), Refiner()
        for prefix, net in (("body_map", body_map), ("refiner", refiner)):
            net.load_state_dict(
                {name: torch.tensor(array) for name, array in group(prefix).items()}
            )
        return cls(
            Camera(**group("camera")),
            body_map,
            refiner,
            Familiarity(**group("familiarity")),
            Landmarks(**group("landmarks")),
            model.arrays["motion_weights"],
            model.arrays["reach"],
        )


def _weights(net: nn.Module) -> dict[str, Array]:
    return {name: tensor.contiguous().numpy() for name, tensor in net.state_dict().items()}
