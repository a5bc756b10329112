"""A learned model as plain data: what a model file holds."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from selfsense_ros.core.arrays import Array

Kind = Literal["body", "face"]
Method = Literal["learned", "paper"]


@dataclass(frozen=True)
class Model:
    kind: Kind
    method: Method
    joint_names: tuple[str, ...]
    """The joints that the model needs, in the order of its poses."""
    image_size: tuple[int, int]
    """Width and height of the images it was learned on."""
    lag_s: float
    """An image stamped t shows the joints stamped t - lag_s."""
    thresholds: dict[str, float] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    quality: dict[str, float] = field(default_factory=dict)
    """Figures measured on frames held aside, under names fit to print."""
    dropped_joints: tuple[str, ...] = ()
    """Those that moved while it learned, and did not show in the picture."""
    arrays: dict[str, Array] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # As in its file: BLAS rounds by the layout, and saving must not change a result.
        self.arrays.update({name: np.asarray(x, order="C") for name, x in self.arrays.items()})
