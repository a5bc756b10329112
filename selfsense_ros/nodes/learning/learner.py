"""A node's model: given as a file, kept from before a restart, or learned live and saved."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from std_msgs.msg import String

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.model import Kind, Model
from selfsense_ros.core.settings import Settings, setting
from selfsense_ros.io.model_file import load_model, save_model
from selfsense_ros.io.outputs import unused_path
from selfsense_ros.nodes.common.base import SelfsenseNode
from selfsense_ros.nodes.learning.learning_job import Learn, LearningJob
from selfsense_ros.nodes.topics import BABBLING, KEPT_MODEL, LEARNING, MODEL

TAKES = (BABBLING, KEPT_MODEL)
GIVES = (MODEL, LEARNING)
WRITABLE = ("save_to",)
SERVES = {
    "~/learn": "Learns from what has been gathered. With a model in use, starts gathering anew.",
    "~/save": "Writes the model in use to `save_to`, never over another file.",
}
POLL_PERIOD_S = 0.25


class ModelSettings(Settings):
    model: str = setting("", "A model file to use. If empty, one is learned.")
    save_to: str = setting(
        "",
        "Where to save a learned model; a number is added if the name is taken. "
        "If empty, under `~/.ros/selfsense`.",
    )
    learn_after_s: float = setting(
        0.0,
        "Learn once this much video is gathered. With 0, when the babbler has covered its "
        "ranges or `learn` is called.",
        unit="s",
        low=0,
    )


class JointChoice(Settings):
    joint_names: tuple[str, ...] = setting((), "The joints to learn; all that move if empty.")


class Pupil(Protocol):
    """What a node that learns provides."""

    def start_gathering(self) -> None:
        """Forget what was gathered. Samples are to be kept only while `Learner.gathering`."""

    def gathered_s(self) -> float: ...

    def learning_task(self) -> Learn: ...

    def use(self, model: Model) -> None:
        """Work with this model from now on. What was gathered may be dropped."""


class Learner:
    """For a node that declares `ModelSettings` and this module's four constants."""

    def __init__(self, node: SelfsenseNode, pupil: Pupil, kind: Kind) -> None:
        self.state = ""
        self.model: Model | None = None
        self.path: Path | None = None
        self.job: LearningJob[Model] | None = None
        self.problem = ""
        self._node, self._pupil, self._kind = node, pupil, kind
        self._babbled = False

    def start(self) -> None:
        """Call last in the node's constructor."""
        if given := self._settings.model:
            self._open(given)
        else:
            self._gather()
        self._node.subscribe(KEPT_MODEL, self._on_kept_model)
        self._node.subscribe(BABBLING, self._on_babbling)
        self._node.serve("~/learn", self.learn)
        self._node.serve("~/save", self.save)
        self._node.every(POLL_PERIOD_S, self._poll)

    @property
    def gathering(self) -> bool:
        return self.state in ("gathering", "failed")

    def learn(self, task: Callable[[], Learn] | None = None) -> str:
        """`task` stands in for the pupil's `learning_task`."""
        if self.job:
            raise SelfsenseError("Already learning; wait for `learning` to change.")
        if not self.gathering:
            self._gather()
            return "Gathering anew beside the model in use. Move the robot, then call this again."
        answer = f"Learning from {self._pupil.gathered_s():.0f} s of video."
        self.job = LearningJob((task or self._pupil.learning_task)())
        self._node.get_logger().info(answer)
        self._enter("learning")
        return answer

    def save(self) -> str:
        if self.model is None:
            raise SelfsenseError("There is no model yet; call `learn` first.")
        if self.path is None:
            self._store(self.model)
        elif self._settings.save_to and self._target() != self.path:
            save_model(self.model, self._target())
            return f"Saved to {self._target()}"
        return f"Saved to {self.path}"

    def close(self) -> None:
        if self.job:
            self.job.cancel()

    def health(self) -> dict[str, str]:
        health = {"learning": self.state, "model": str(self.path or "none")}
        if self.gathering:
            health["gathered"] = f"{self._pupil.gathered_s():.0f} s"
        if self.job:
            health["progress"] = "{}: {:.0%}".format(*self.job.progress)
        return health | ({"warning: learning": self.problem} if self.problem else {})

    @property
    def _settings(self) -> ModelSettings:
        return self._node.settings(ModelSettings)

    def _enter(self, state: str, problem: str = "") -> None:
        self.state, self.problem = state, problem
        self._node.publish(LEARNING, String(data=state))

    def _gather(self) -> None:
        self._babbled = False
        self._pupil.start_gathering()
        self._enter("gathering")

    def _on_babbling(self, message: Any) -> None:
        if not self.gathering:
            return
        if message.data == "babbling" and not self._babbled:
            self._gather()  # The robot may have stood still for hours.
            self._babbled = True
        elif message.data == "covered" and not self._babbled:
            self.problem = "the babbler finished before this node was gathering; start it again"
        elif message.data == "covered" and not self._settings.learn_after_s:
            self.learn()

    def _on_kept_model(self, message: Any) -> None:
        if self.model is None and self.job is None:
            self._open(message.data)

    def _poll(self) -> None:
        if self.job and (outcome := self.job.outcome):
            self.job = None
            self._finish(outcome)
        elif (
            self.state == "gathering"
            and 0 < self._settings.learn_after_s <= self._pupil.gathered_s()
        ):
            self.learn()

    def _finish(self, outcome: Model | SelfsenseError) -> None:
        if isinstance(outcome, SelfsenseError):
            self._enter("failed", f"learning failed: {outcome}")
            return
        self.model, self.path = outcome, None
        try:
            self._store(outcome)
        except (SelfsenseError, OSError) as error:
            self._enter("failed", f"can't save the model; set save_to and call save: {error}")

    def _store(self, model: Model) -> None:
        path = unused_path(self._target())
        save_model(model, path)
        self._use(model, path)

    def _target(self) -> Path:
        home = os.environ.get("ROS_HOME") or "~/.ros"
        default = f"{home}/selfsense/{self._kind}-{time.strftime('%Y%m%d-%H%M%S')}.model"
        return Path(self._settings.save_to or default).expanduser().absolute()

    def _open(self, name: str) -> None:
        path = Path(name).expanduser().absolute()
        self._use(load_model(path, self._kind), path)

    def _use(self, model: Model, path: Path) -> None:
        self._pupil.use(model)
        self.model, self.path = model, path
        self._node.publish(MODEL, String(data=str(path)))
        self._node.get_logger().info(f"Using the model {path}")
        self._enter("ready")
