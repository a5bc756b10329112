"""The simulated rows of the accuracy benchmark."""

from dataclasses import dataclass, field
from typing import Any

from _takes import Take

from selfsense_ros.sim.chance import generator
from selfsense_ros.sim.settings import SceneSettings

LEARNING_S, TEST_S = 120, 45
SCENES = (
    *("nao", "nao5", "arm3", "arm4", "arm5", "arm6", "arm7", "arm-white"),
    *("nao-head", "arm-head"),
)


@dataclass(frozen=True)
class Row:
    """No ball is there while the robot learns. Rows that learn alike share one model."""

    name: str
    scene: str
    learning: dict[str, Any] = field(default_factory=dict)
    test: dict[str, Any] = field(default_factory=dict)
    wrong_joints: bool = False
    """The test's pictures come with the joints and commands of the learning recording."""
    peekaboo_rounds: int = 0

    def takes(self, seed: int) -> tuple[Take, Take]:
        scene_seed = 100 * seed + SCENES.index(self.scene)
        rng = generator("bench", scene_seed)
        common = {
            "shadows": True,
            "lag_s": round(rng.uniform(0, 0.15), 3),
            "noise": round(rng.uniform(1, 4), 1),
            "jpeg_quality": int(rng.integers(70, 96)),
        }
        learning = SceneSettings(**common, truth="body", ball="none", **self.learning)
        test = SceneSettings(**common, truth="all", take=1, **({"visitors": 0.4} | self.test))
        return (
            Take(self.scene, scene_seed, LEARNING_S, learning),
            Take(self.scene, scene_seed, TEST_S, test, self.peekaboo_rounds),
        )


def _throughout(name: str, scene: str, **settings: Any) -> Row:
    return Row(f"{scene}/{name}", scene, settings, settings)


def _after_learning(scene: str) -> list[Row]:
    changes: dict[str, dict[str, Any]] = {
        "rearranged-room": {"rearranged": True},
        "carried-object": {"carried": True},
        "visitor-in-front": {"visitor": "front"},
        "identical-robot": {"visitor": "twin"},
        "ball-put-down": {"ball": "late"},
        "ball-moved": {"ball": "moved", "visitors": 0},
        "arm-pushed": {"arm_pushes": 0.4, "visitors": 0},
        "robot-pushed": {"robot_pushes": 0.3, "visitors": 0},
    }
    return [
        *(Row(f"{scene}/{name}", scene, test=test) for name, test in changes.items()),
        Row(f"{scene}/wrong-joints", scene, test={"visitors": 0}, wrong_joints=True),
    ]


ROWS = [
    *(Row(scene, scene) for scene in SCENES),
    _throughout("exposure-drift", "nao", exposure_drift=0.25),
    _throughout("camera-sway", "arm5", sway_px=4),
    _throughout("repeated-frames", "arm3", repeats=0.25),
    Row("arm5/walker-while-learning", "arm5", learning={"visitors": 0.12, "visitor": "walker"}),
    *_after_learning("nao5"),
    *_after_learning("arm4"),
    Row("nao-head/robot-pushed", "nao-head", test={"robot_pushes": 0.3, "visitors": 0}),
    *(
        Row(f"{scene}/peekaboo", scene, test={"visitors": 0}, peekaboo_rounds=6)
        for scene in ("nao5", "arm4", "nao-head")
    ),
]
