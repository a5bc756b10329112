"""The topics that join the nodes. All are relative, to be placed by namespace and remapping."""

from dataclasses import dataclass

from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Bool, Float64, String
from trajectory_msgs.msg import JointTrajectory

from selfsense_ros.msg import Agency, MotionGrid, Prediction, Recognition, Residual


@dataclass(frozen=True)
class Topic:
    name: str
    type: type
    description: str
    depth: int = 5
    """How many messages wait for a slow reader before the oldest is dropped."""
    latched: bool = False
    batched: bool = False
    """All waiting messages are taken at once."""
    compressible: bool = True
    """An image is also offered on `<name>/compressed`."""

    @property
    def is_image(self) -> bool:
        return self.type is Image


CLOCK = Topic("/clock", Clock, "Simulated time.")
IMAGE = Topic("image", Image, "The camera.")
JOINT_STATES = Topic(
    "joint_states", JointState, "Measured joint positions.", depth=200, batched=True
)
JOINT_TRAJECTORY = Topic("joint_trajectory", JointTrajectory, "Commands to the robot.", depth=20)
MOTION_GRID = Topic("motion_grid", MotionGrid, "Where each frame changed.")
PREDICTION = Topic("prediction", Prediction, "What the robot's own movement should look like.")
RESIDUAL = Topic("residual", Residual, "The motion that the robot does not explain.")
AGENCY = Topic("agency", Agency, "Whether something else moves, or why that can't be judged.")
CLEAR = Topic(
    "clear",
    Bool,
    "True only while frames are judged and nothing is present. Sent for each frame and at least "
    "four times a second, so take silence for false.",
)
HELD_MASK = Topic("held_mask", Image, "What the robot carries or pushes, mono8.")
RECOGNITION = Topic("recognition", Recognition, "Whether the figure in view is the robot itself.")
MARK_MASK = Topic("mark_mask", Image, "A mark on the robot, after each expression or gesture.")
BABBLING = Topic("babbling", String, "The babbler's state.", depth=1, latched=True)
LEARNING = Topic(
    "learning", String, "`gathering`, `learning`, `ready` or `failed`.", depth=1, latched=True
)
MODEL = Topic("model", String, "The path of the model in use.", depth=1, latched=True)
UPTIME = Topic(
    "~/uptime", Float64, "Seconds since its start. A younger namesake ends.", depth=1, latched=True
)
KEPT_MODEL = Topic(
    "kept_model",
    String,
    "The same path, kept for the learning node should it restart.",
    depth=1,
    latched=True,
)
